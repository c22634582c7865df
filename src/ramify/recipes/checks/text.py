"""The answer's text says nothing that the result does not."""

import json
import re
from collections.abc import Iterable

from pydantic import JsonValue

from ramify.answer import Check
from ramify.files import Rows

_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[+-]\d{1,3}(?!\d))?")
_SIGNED_NUMBER = re.compile(rf"(?:(?<!\w)[-−])?{_NUMBER.pattern}")


def check_numbers(text: str, rows: Rows, given: Iterable[str]) -> Check:
    """`given` are the query's own literals, so that a template may say "in 2025" or "the top 3"."""
    cells = (rows.row_count, *rows.columns, *given, *(cell for row in rows.rows for cell in row))
    unseen = unfounded_numbers(text, cells)
    if unseen:
        detail = (
            f"The answer's text says {', '.join(unseen)}, which is not in the result. "
            "In the recipe's [answer], write a column's name in braces in its place."
        )
        return Check(name="numbers", passed=False, detail=detail)
    detail = "every number in the text is in the result" if _NUMBER.search(text) else "the text has no number"
    return Check(name="numbers", passed=True, detail=detail)


def unfounded_numbers(text: str, sources: Iterable[JsonValue], *, signed: bool = False) -> list[str]:
    """The text's numbers that no source rounds to or spells out. Prose often drops a sign: "fell by 3"."""
    unseen = {
        match[0].replace("−", "-"): text.startswith("%", match.end())
        for match in (_SIGNED_NUMBER if signed else _NUMBER).finditer(text)
    }
    for source in sources:
        if not unseen:
            break
        if isinstance(source, int | float):
            number = source if signed else abs(source)
            unseen = {
                shown: percent for shown, percent in unseen.items() if not _rounds(number, shown, percent)
            }
        elif source is not None:
            for spelled in _NUMBER.findall(
                source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)
            ):
                unseen.pop(spelled, None)
    return list(unseen)


def check_preview(template: str, rows: Rows) -> Check:
    if len(rows.rows) == rows.row_count:
        size = "1 row" if rows.row_count == 1 else f"{rows.row_count:,} rows"
        return Check(name="preview", passed=True, detail=f"the table is the whole result, {size}")
    cut = f"the table holds the first {len(rows.rows):,} of {rows.row_count:,} rows"
    if "{first_rows}" in template and "{row_count}" not in template:
        detail = f"The text lists rows without saying how many there are, and {cut}. Add {{row_count}} to it."
        return Check(name="preview", passed=False, detail=detail)
    return Check(name="preview", passed=True, detail=f"{cut}, and a warning says so")


def _rounds(number: float, shown: str, is_percent: bool) -> bool:
    digits, _, exponent = shown.replace(",", "").partition("e")
    step = float(f"1e{int(exponent or 0) - len(digits.partition('.')[2])}")
    value = float(shown.replace(",", ""))
    scales = (1, 100) if is_percent else (1,)
    return any(abs(number * scale - value) <= step / 2 + abs(value) * 1e-14 for scale in scales)
