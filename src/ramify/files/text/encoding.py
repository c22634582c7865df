"""Tells how a file's text is encoded, and turns it into UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ramify.files.reading import UnreadableFile

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_CHUNK_BYTES = 2**20
_EVIDENCE_BYTES = 2**16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_MIXED = "utf-8 mixed with cp1252"
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")
_OTHER_SCRIPTS = [
    "cp1251", "cp932", "gb18030", "cp949", "big5", "cp1253", "cp1255", "cp1256", "cp874", "euc_jp", "koi8_r",
]  # fmt: skip
_AS_BROWSERS_READ = {
    "iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949",
}  # fmt: skip
_AS_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_HALF_WIDTH_KANA = re.compile("[\uff61-\uff9f]")
_LETTER = r"[^\W\d_¹²³¼½¾]"
_IMPLAUSIBLE = re.compile(
    rf"""[\ufffd\u2500-\u25ff¤¦¨¯¸ˆ˜ˇ˘˙˚˛˝ƒ‡‰∂∏∑√∫≈◊¬]
    | (?<={_LETTER})(?:[^\w\x00-\x7f’´–—·\xa0\xad]|[¹²³¼½¾])(?={_LETTER})
    | (?<![^\s,;"])(?:[£¥³¹](?=[a-z]{{2}})|‚(?=[a-z]))
    | (?<=[a-z])[À-ÞŠŽŸŒ‚„]""",
    re.VERBOSE,
)


def as_utf8(path: Path, chosen: str | None, copy: Path) -> tuple[Path, str | None]:
    """The file itself if it is plain UTF-8, or else `copy`, filled; and a note on the encoding."""
    with path.open("rb") as file:
        encoding = chosen or _detect(file)
        file.seek(0)
        if encoding == "utf-8" and not chosen and file.read(3) != codecs.BOM_UTF8:
            return path, None
        file.seek(0)
        with copy.open("w", encoding="utf-8", errors="replace", newline="") as target:
            target.writelines(_decoded(file, encoding))
    return copy, _note_on(encoding, is_certain=bool(chosen))


def decode(data: bytes) -> str:
    encoding = _detect(io.BytesIO(data))
    return "".join(_decoded(io.BytesIO(data), encoding))


def decode_declared(data: bytes, chosen: str | None, declared: str | None) -> tuple[str, str | None]:
    """The text, and a note. A declaration only replaces a guess, as editors re-encode and leave it in."""
    encoding = chosen or _detect(io.BytesIO(data))
    is_guess = not chosen and encoding in (_MIXED, *_LATIN, *_OTHER_SCRIPTS)
    if is_guess and (codec := _legacy_codec(declared or "")):
        with suppress(UnreadableFile):
            return "".join(_decoded(io.BytesIO(data), codec)), _note_on(codec, is_certain=False)
    return "".join(_decoded(io.BytesIO(data), encoding)), _note_on(encoding, is_certain=bool(chosen))


def _legacy_codec(label: str) -> str | None:
    try:
        name = codecs.lookup(label.lower().replace("windows-", "cp")).name
    except LookupError:
        return None
    name = _AS_BROWSERS_READ.get(name, name)
    return name if re.match(r"cp(125|9[345]|8)|iso8859|koi8|mac-|gb18030|big5|euc_", name) else None


def _note_on(encoding: str, *, is_certain: bool) -> str | None:
    if encoding == "utf-8":
        return None
    is_certain = is_certain or encoding.startswith(("utf-16", "utf-32"))
    return f"Read as {encoding} text." + ("" if is_certain else " Pass --encoding if letters look wrong.")


def _decoded(file: BinaryIO, encoding: str) -> Iterator[str]:
    is_mixed = encoding == _MIXED
    errors = "surrogateescape" if is_mixed else "replace" if encoding in _LATIN else "strict"
    chunks = iter(lambda: file.read(_CHUNK_BYTES), b"")
    try:
        for number, text in enumerate(codecs.iterdecode(chunks, "utf-8" if is_mixed else encoding, errors)):
            text = text.removeprefix("\ufeff") if number == 0 else text
            yield text.translate(_AS_CP1252) if is_mixed else text
    except UnicodeError as error:
        raise UnreadableFile(f"it is not {encoding} text. Name its encoding with --encoding.") from error


def _detect(file: BinaryIO) -> str:
    start = file.read(4096)
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > len(start) / 50 + 1 or start.startswith(b"%PDF"):
        raise UnreadableFile("it is not text, nor a known format of table. Export it as CSV or Excel.")
    file.seek(0)
    evidence, has_utf8 = _lines_that_are_not_utf8(file)
    if not evidence:
        return "utf-8"
    return _MIXED if has_utf8 else _legacy_encoding(evidence)


def _lines_that_are_not_utf8(file: BinaryIO) -> tuple[bytes, bool]:
    """Some such lines, from anywhere in the file; and whether UTF-8 is common in it all the same."""
    evidence = bytearray()
    sound = broken = 0
    while len(evidence) < _EVIDENCE_BYTES and (
        chunk := file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES)
    ):
        if chunk.isascii():
            continue
        while chunk[-1] >= 0x80 and len(chunk) < 3 * _CHUNK_BYTES and (byte := file.read(1)):
            chunk += byte  # A very long line must not be cut inside a character.
        if _is_utf8(chunk):
            sound += 1000
            continue
        for line in chunk.splitlines(keepends=True):
            if not _is_utf8(line):
                broken += 1
                evidence += line
            elif not line.isascii():
                sound += 1
    return bytes(evidence[: 4 * _EVIDENCE_BYTES]), 3 * sound >= broken


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _doubt(match: "CharsetMatch") -> tuple[float, int]:
    """Short samples fit several encodings. Rare letters count against one; then the commoner one wins."""
    text = str(match)
    rare = len(_HALF_WIDTH_KANA.findall(text)) / len(text)
    return round(match.chaos + rare - match.coherence / 2, 1), _OTHER_SCRIPTS.index(match.encoding)


def _legacy_encoding(evidence: bytes) -> str:
    """Latin text has an accent here and there; other scripts have whole words of high bytes."""
    high = len(re.findall(rb"[\x80-\xff]", evidence))
    in_words = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\xfc]){2,}", evidence)))
    if 2 * in_words > high:
        from charset_normalizer import from_bytes

        words = b" ".join(word for word in re.split(rb'[\s,;"]+', evidence) if not word.isascii())
        if matches := list(from_bytes(words, cp_isolation=_OTHER_SCRIPTS)):
            return min(matches, key=_doubt).encoding
    return min(_LATIN, key=lambda name: _count_implausible(evidence.decode(name, "replace")))


def _count_implausible(text: str) -> int:
    """`Bogot‡` is a misread `á`, unless a footnote starts with that mark too."""
    has_footnote = re.search(r'(?m)^"?‡[ A-Z]', text)
    marks = r"(?<![^\W\d_])‡|‡(?![^\W\d_])" if has_footnote else r"(?<=\d)‡"
    return len(_IMPLAUSIBLE.findall(re.sub(marks, "", text)))
