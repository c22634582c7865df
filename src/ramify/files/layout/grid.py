"""Rows of raw cells, and the blocks of them that make tables."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from ramify.files.columns import dates, numbers
from ramify.files.columns.inference import is_missing

Kind = Literal["empty", "text", "number", "date"]
_PROFILED_ROWS = 30
_PLACEHOLDERS = {"unknown", "pending", "tbd", "tbc", "tba", "absent", "no data", "not available", "withheld"}
"""Words that stand in for a number, and so are no sign of a header."""


@dataclass(slots=True)
class Row:
    number: int
    """Its line in the file, or its row in the sheet."""
    cells: list[str]
    text: str = ""
    has_stray_quote: bool = False
    is_mended: bool = False
    is_heading: bool = False
    """The file itself says so: it is one cell across the whole table."""

    @property
    def filled(self) -> list[int]:
        return [position for position, cell in enumerate(self.cells) if cell.strip()]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


@dataclass
class Block:
    """One table as it stands in the file: nothing is converted, and its totals are still among its rows."""

    header: list[str] | None
    rows: list[Row]
    header_rows: list[Row] = field(default_factory=list)
    above: list[Row] = field(default_factory=list)
    """Titles and notes."""
    below: list[Row] = field(default_factory=list)
    blank_rows: int = 0
    stragglers: list[Row] = field(default_factory=list)
    """The last of `rows`, where they stand apart and look unlike the others."""
    is_header_marked: bool = False
    """The file itself says which rows are the header."""
    is_summary: bool = False


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    if is_missing(cell) or cell.lower() in _PLACEHOLDERS:
        return "empty"
    if not re.search("[0-9]", cell):
        return "text"
    if numbers.is_number(cell) or cell.isdigit():
        return "number"
    return "date" if dates.is_time(cell) or dates.is_date(cell) else "text"


def is_value(cell: str) -> bool:
    return kind_of(cell) in ("number", "date")


def is_year(cell: str) -> bool:
    return re.fullmatch("(19|20)[0-9]{2}", cell) is not None


def is_label(text: str, position: int) -> bool:
    """Whether a cell says what its row is about, and is no amount."""
    return bool(text) and (position == 0 or is_year(text) or not numbers.is_number(text))


def is_right_below(row: Row, upper: Row) -> bool:
    return row.number <= upper.number + 1 + sum(cell.count("\n") for cell in upper.cells)


def value_columns(rows: Sequence[Row]) -> dict[int, Kind]:
    """The columns that hold mostly numbers or mostly dates, going by the first rows."""
    sample = [row for row in rows[:_PROFILED_ROWS] if len(row.filled) > 1] or rows[:_PROFILED_ROWS]
    found: dict[int, Kind] = {}
    for position in range(max((len(row.cells) for row in sample), default=0)):
        kinds = Counter(kind_of(row.cell(position)) for row in sample)
        del kinds["empty"]
        for kind, count in kinds.most_common(1):
            if kind != "text" and count >= 0.6 * kinds.total():
                found[position] = kind
    return found


def quote_row(cells: Sequence[str | None]) -> str:
    """A row as a note shows it."""
    text = " | ".join(" ".join(cell.split()) for cell in cells if cell and cell.strip())
    return repr(text if len(text) <= 120 else text[:119] + "…")
