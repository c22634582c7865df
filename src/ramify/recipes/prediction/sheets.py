"""A table in memory, and its columns as the kinds that a model takes, whatever types they were read as."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from ramify.files import Table, open_tables
from ramify.recipes.prediction.inputs import Array
from ramify.words import squash

_EPOCH = datetime(1970, 1, 1)


@dataclass
class Sheet:
    name: str
    types: dict[str, str]
    cells: dict[str, Array]
    """As they were read, with None for no value."""
    warnings: list[str]
    origin: str | None = None
    """The column that says which file a row is from, if the table is made of several."""

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def only(self, rows: Array) -> "Sheet":
        cells = {name: values[rows] for name, values in self.cells.items()}
        return Sheet(self.name, self.types, cells, [], self.origin)

    def find(self, name: str) -> str | None:
        """The column of this name, or the only one whose name differs just in case and spacing."""
        alike = [own for own in self.cells if squash(own) == squash(name) != ""]
        return name if name in self.cells else alike[0] if len(alike) == 1 else None

    def column(self, name: str, kind: str) -> Array:
        read = {"number": _number, "date": _days}.get(kind, _text)
        known = {value: read(value) for value in set(self.cells[name])}
        return np.array([known[value] for value in self.cells[name]], object if read is _text else float)

    def misfits(self, name: str, values: Array) -> Array:
        """The cells of a column that have a value, and gave no number."""
        lost = self.cells[name][np.isnan(values)]
        return np.array([value for value in lost if _text(value)], object)


def read_sheets(paths: Sequence[Path], reading: Mapping[str, str]) -> list[Sheet]:
    """The largest first. Files that are parts of one table count as that table."""
    with open_tables(paths, reading) as database:
        parts = {part for table in database.tables for part in table.parts}
        tables = sorted((one for one in database.tables if one.name not in parts), key=lambda t: -t.row_count)
        sheets = [_sheet(table, database.first_rows(table, table.row_count).rows) for table in tables]
        for sheet in sheets:
            sheet.warnings += database.warnings
        return sheets


def listed(names: Iterable[object], most: int = 8) -> str:
    texts = [str(name)[:60] for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def _sheet(table: Table, rows: Sequence[Sequence[object]]) -> Sheet:
    types = {column.name: column.type for column in table.columns}
    cells = {
        name: np.array(
            [str(row[at]) if isinstance(row[at], list | dict) else row[at] for row in rows], object
        )
        for at, name in enumerate(types)
    }
    added = [name for name in types if table.parts and name.startswith("source_file")]
    return Sheet(table.name, types, cells, [*table.warnings], added[-1] if added else None)


def _text(value: object) -> str:
    """7, 7.0 and "7" are one category, as are true and "TRUE", since another file may be typed otherwise."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip()
    return text.lower() if text.lower() in ("true", "false") else text


def _number(value: object) -> float:
    with suppress(ValueError, OverflowError):
        if isinstance(value, str | int | float) and math.isfinite(number := float(value)):
            return number + 0.0
    return math.nan


def _days(value: object) -> float:
    with suppress(ValueError):
        return (datetime.fromisoformat(str(value)).replace(tzinfo=None) - _EPOCH).total_seconds() / 86400
    return math.nan
