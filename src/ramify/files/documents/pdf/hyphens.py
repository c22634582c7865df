"""Joins lines. The document's own spelling tells a word that was broken from one that has a hyphen."""

from collections.abc import Iterable

import regex

_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_BROKEN = regex.compile(r"(?<!\p{L})(\p{L}+)[-‐]\n(\p{L}+)")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}、。，]"
_NO_SPACE = regex.compile(rf"(?<={_UNSPACED})\n(?={_UNSPACED})|(?<=\w[-‐–—])\n")
_PREFIXES = {"non", "self", "well"}


class Spelling:
    def __init__(self, lines: Iterable[str]) -> None:
        self._words = {*_WORD.findall(_BROKEN.sub(" ", "\n".join(lines)).lower())}

    def joined(self, lines: Iterable[str]) -> str:
        text = _BROKEN.sub(lambda found: self._mended(found[1], found[2]), "\n".join(lines))
        return _NO_SPACE.sub("", text).replace("\n", " ")

    def _mended(self, start: str, end: str) -> str:
        first, second = start.lower(), end.lower()
        has_hyphen = first + second not in self._words and (
            f"{first}-{second}" in self._words
            or first in _PREFIXES
            or start[-1].isupper() != end[0].isupper()
            or (len(first) > 2 and {first, second} <= self._words)
        )
        return f"{start}-{end}" if has_hyphen else start + end
