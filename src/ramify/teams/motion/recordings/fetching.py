"""Columns as arrays, with no Python object for each row."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramify.files import Database, Table
from ramify.files.engine import identifier, literal

Codes = tuple[list[str], NDArray[np.int32]]
"""A column's different values as text, and each row's place among them. No value is `""`."""

_MAX_NAMES = 50_000
_CLOCK = r"^(?:(\d+):)?(\d+):(\d\d)(?:[.,:](\d+))?$"
_DAYS_TO_1970 = 25569


def type_of(table: Table, column: str) -> str:
    return next(each.type for each in table.columns if each.name == column)


def was_taken_for_days(table: Table, column: str) -> bool:
    """A column `timestamp` of numbers such as 45658 is typed as dates."""
    return any(note.startswith(f"Column {column!r} has a spreadsheet's day") for note in table.notes)


def fetch_axes(database: Database, table: Table, columns: tuple[str, ...]) -> NDArray[np.float32]:
    values = np.empty((table.row_count, 3), np.float32)
    for axis, column in enumerate(columns):
        values[:, axis] = _fetch(database, table, f"coalesce({_number(table, column, 'FLOAT')}, 'NaN')")
    return values


def fetch_times(database: Database, table: Table, column: str) -> tuple[NDArray[np.float64], str]:
    """The values, and what they are: a `number`, or the seconds of a `date` or of a `time` of day."""
    name, kind = identifier(column), type_of(table, column)
    form, value = "number", _number(table, column, "DOUBLE")
    if was_taken_for_days(table, column):
        value = f"epoch({name}) / 86400 + {_DAYS_TO_1970}"
    elif kind.startswith(("TIME", "DATE", "INTERVAL")):
        form, value = "date" if kind.startswith(("TIMESTAMP", "DATE")) else "time", f"epoch({name})"
    elif kind == "VARCHAR":
        sql = f"SELECT {name} FROM {identifier(table.name)} WHERE {name} IS NOT NULL LIMIT 1"
        first = "".join(str(row[0]) for row in database.query(sql).rows)
        if re.match(_CLOCK, first):
            h, m, s, part = (f"regexp_extract({name}, '{_CLOCK}', {group})" for group in range(1, 5))
            seconds = f"TRY_CAST({s} || '.' || {part} AS DOUBLE)"
            form, value = "time", f"('0' || {h})::DOUBLE * 3600 + TRY_CAST({m} AS DOUBLE) * 60 + {seconds}"
        elif re.match(r"\d{4}-\d\d-\d\d", first):
            tidy = rf"regexp_replace(regexp_replace({name}, ' ([-+]\d)', '\1'), '(:\d\d:\d\d):', '\1.')"
            form, value = "date", f"epoch(TRY_CAST({tidy} AS TIMESTAMPTZ))"
    return _fetch(database, table, f"CASE WHEN isfinite({value}) THEN {value} ELSE 'NaN'::DOUBLE END"), form


def fetch_codes(database: Database, table: Table, column: str) -> Codes | None:
    """None if there are too many values for them to be names."""
    text = f"trim({identifier(column)}::VARCHAR)"
    if type_of(table, column).startswith(("DOUBLE", "FLOAT", "DECIMAL")):
        text = rf"regexp_replace({text}, '\.0+$|^-?nan$', '')"
    text = f"coalesce({text}, '')"
    sql = f"SELECT DISTINCT {text} FROM {identifier(table.name)} ORDER BY 1 LIMIT {_MAX_NAMES + 1}"
    names = [str(name) for name in database.array(sql)] or [""]
    if len(names) > min(_MAX_NAMES, max(10, table.row_count // 2)):
        return None
    return names, _fetch(database, table, f"enum_code({text}::ENUM({', '.join(map(literal, names))}))::INT")


def _number(table: Table, column: str, kind: str) -> str:
    name = identifier(column)
    if type_of(table, column) == "VARCHAR":
        name = f"replace(rtrim({name}, ';'), ',', '.')"
    return f"TRY_CAST({name} AS {kind})"


def _fetch(database: Database, table: Table, value: str) -> NDArray[Any]:
    return np.asarray(database.array(f"SELECT {value} FROM {identifier(table.name)}"))
