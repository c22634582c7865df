"""The numbers that Word shows before clauses and headings. The file holds only the rules for them."""

import re

from docx.oxml.ns import qn

from ramify.files.documents.office.shared import Element
from ramify.files.documents.office.word_markup import is_on, value_of

_ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip
_LARGEST_IN_LETTERS = 4000


class Numbering:
    def __init__(self, definitions: Element) -> None:
        self._lists = {each.get(qn("w:numId")): each for each in definitions.num_lst}
        schemes = definitions.findall(qn("w:abstractNum"))
        styled = {name: each for each in schemes if (name := value_of(each, "w:styleLink"))}
        self._schemes = {
            each.get(qn("w:abstractNumId")): styled.get(value_of(each, "w:numStyleLink") or "", each)
            for each in schemes
        }
        self._counts: dict[Element, dict[int, int]] = {}
        self._restarted: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str:
        """Empty for a bullet, and for a kind of numeral that is not known here."""
        if (own := self._lists.get(list_id)) is None:
            return ""
        scheme = self._schemes.get(value_of(own, "w:abstractNumId"), own)
        levels = [*scheme.iter(qn("w:lvl")), *own.iter(qn("w:lvl"))]
        rules = {int(level.get(qn("w:ilvl"), "0")): level for level in levels}
        if depth not in rules:
            return ""
        counts = self._counts.setdefault(scheme, {})
        for outer in (each for each in rules if each < depth):
            counts.setdefault(outer, int(value_of(rules[outer], "w:start") or 0))
        counts[depth] = counts[depth] + 1 if depth in counts else int(value_of(rules[depth], "w:start") or 0)
        restart = value_of(own, f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if restart and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counts[depth] = int(restart)
        for inner in [each for each in counts if each > depth]:
            if inner not in rules or value_of(rules[inner], "w:lvlRestart") != "0":
                del counts[inner]

        def numeral(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            kind = "decimal" if is_on(rules[depth], "w:isLgl") else value_of(rules[level], "w:numFmt")
            return _numeral(counts[level], kind or "decimal")

        pattern = value_of(rules[depth], "w:lvlText") or ""
        try:
            return re.sub(r"%(\d)", numeral, pattern) if "%" in pattern else ""
        except KeyError:
            return ""


def _numeral(number: int, kind: str) -> str:
    numerals = {"decimal": str(number), "decimalZero": f"{number:02}"}
    if 0 < number < _LARGEST_IN_LETTERS:
        letters, roman = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26), ""
        for symbol, worth in _ROMAN.items():
            count, number = divmod(number, worth)
            roman += symbol * count
        numerals |= {"lowerLetter": letters, "upperLetter": letters.upper()}
        numerals |= {"lowerRoman": roman, "upperRoman": roman.upper()}
    return numerals[kind]
