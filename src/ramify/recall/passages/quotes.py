"""Finds a quote in a document. Words and figures are compared whole, so only their spelling may differ."""

import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import regex

from ramify.files.documents import Block
from ramify.files.documents.document import cleaned

_DASH = r"[\p{Pd}−]"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}ʼ]]"
_ALPHANUMERIC = rf"[{_LETTER}\p{{N}}]"
_NUMERALS = "〇零一二三四五六七八九十百千万萬億亿"
_SINGLE, _DOUBLE = "'‘’‚‛‹›`´′ʼ", '"“”„‟«»″「」『』'
_TOKEN = regex.compile(
    rf"""(?P<sign>(?<![{_ALPHANUMERIC}%)]|{_DASH}){_DASH}(?=\p{{Sc}}?\.?\d))
    | (?P<dash>{_DASH}+) | `` | ''
    | (?:(?<![\w.])\.)?\d+(?:[.,]\d+)*
    | {_LETTER}+ | \.\.\. | \S""",
    regex.VERBOSE | regex.VERSION1,
)
_MIDDLE = regex.compile(
    rf"""(?<={_ALPHANUMERIC}){_ALPHANUMERIC}
    | (?<={_ALPHANUMERIC}[-‐‑'’]){_ALPHANUMERIC} | (?<={_ALPHANUMERIC})[-‐‑'’]{_ALPHANUMERIC}
    | (?<=\d(?:[/:]|{_DASH}))\d | (?<=\d)(?:[/:]|{_DASH})\d
    | (?<=(?<!{_ALPHANUMERIC}|{_DASH}){_DASH}\p{{Sc}}?)\p{{Sc}}?\.?\d
    | (?<=(?<![\d.,])\d{{1,3}}\p{{Zs}})\d{{3}}(?!\d) | (?<=(?<![\d.,])\d{{1,3}})\p{{Zs}}\d{{3}}(?!\d)
    | (?<=\d)[%‰⁻] | (?<=[{_NUMERALS}\d])[{_NUMERALS}]""",
    regex.VERBOSE | regex.VERSION1,
)
"""A place inside a word or a figure: `non-|refundable`, `can|'t`, `-|5`, `10-|20`, `1 |250`, `10|⁶`."""
_FOOTNOTE_MARK = regex.compile(r"(?<=\p{L}{3})[⁰¹²³⁴-⁹]")


@dataclass(frozen=True)
class Quote:
    source: str
    text: str
    """In the source's own spelling."""
    page: int | None
    """The one on which it starts."""
    headings: tuple[str, ...]


class QuoteFinder:
    def __init__(self, source: str, blocks: Sequence[Block]) -> None:
        self._source, self._blocks = source, blocks
        self._text = "\n\n".join(block.text for block in blocks)
        self._block_starts = [0, *accumulate(len(block.text) + 2 for block in blocks)]
        self._starts, self._ends, keys = array("I"), array("I"), []
        for token in _TOKEN.finditer(self._text):
            self._starts.append(token.start())
            self._ends.append(token.end())
            keys.append(_key_of(token))
        self._keys = _joined(keys)
        self._key_starts = array("I", accumulate((len(key) + 1 for key in keys), initial=0))

    def find(self, quote: str) -> Quote | None:
        """Failing the quote as given, it is tried without the marks around it and the stop that ends it."""
        quote = cleaned(quote).strip()
        bare = regex.sub(r"^(?:\.\.\.|…)", "", quote.strip(_SINGLE + _DOUBLE)).rstrip(
            ".,;…。" + _SINGLE + _DOUBLE
        )
        if not any(map(str.isalnum, quote)):
            return None
        if regex.search(rf"\d[{_SINGLE}{_DOUBLE}]$", quote) and quote[0] not in _SINGLE + _DOUBLE:
            bare = quote  # The mark may be feet or inches.
        return self._find(quote) or self._find(bare)

    def _find(self, quote: str) -> Quote | None:
        keys = [*map(_key_of, _TOKEN.finditer(quote))]
        wanted, at = _joined(keys), -1
        while keys and (at := self._keys.find(wanted, at + 1)) >= 0:
            first = bisect_right(self._key_starts, at) - 1
            start, end = self._starts[first], self._ends[first + len(keys) - 1]
            text = self._text[start:end]
            if self._is_edge(start) and self._is_edge(end) and _units_of(text) == _units_of(quote):
                block = self._blocks[bisect_right(self._block_starts, start) - 1]
                return Quote(self._source, text, block.page, block.headings)
        return None

    def _is_edge(self, place: int) -> bool:
        return not _MIDDLE.match(self._text, place) or bool(_FOOTNOTE_MARK.match(self._text, place))


def _key_of(token: "regex.Match[str]") -> str:
    text = token[0]
    if token.lastgroup:
        return "−" if token.lastgroup == "sign" else "-"
    if text[0] in _SINGLE or text in _DOUBLE:
        return "'"
    if text.isascii() or unicodedata.category(text[0]) == "No":  # Normalising makes 2 of ².
        return text.lower()
    return unicodedata.normalize("NFKC", text).replace("İ", "i").lower()


def _joined(keys: list[str]) -> str:
    return "\0" + "\0".join(keys) + "\0"


def _units_of(text: str) -> list[bool]:
    """Whether each mark after a figure means inches, not feet, up to the first that opens a quotation."""
    before = regex.split(rf"(?<!\w)[{_SINGLE}{_DOUBLE}]", text, maxsplit=1)[0]
    return [mark in _DOUBLE for mark in regex.findall(rf"(?<=\d)[{_SINGLE}{_DOUBLE}]", before)]
