"""What each column holds."""

import re
from typing import Any

from ramify.files import Column, Database, Table
from ramify.teams.data.catalogue import ColumnFacts, Kind, TableFacts, quoted

_CELLS_SEEN = 2_000_000
"""A large table is judged by its start. Whatever must be exact is looked up in the whole."""
_TEXT_VALUES_KEPT = 300
_OTHER_VALUES_KEPT = 3
_LONGEST_VALUE = 200


def profile_table(database: Database, table: Table) -> TableFacts:
    seen = min(table.row_count, max(_CELLS_SEEN // len(table.columns), 1000), 200_000)
    cells = ", ".join(
        f"left(CAST({quoted(column.name)} AS VARCHAR), {_LONGEST_VALUE}) AS c{place}"
        for place, column in enumerate(table.columns)
    )
    summary = database.query(
        f"""SELECT name, count(*), sum(n), min_by(value, (-n, value), {_TEXT_VALUES_KEPT})
            FROM (SELECT name, value, count(*) AS n
                  FROM (SELECT {cells} FROM {quoted(table.name)} LIMIT {seen})
                  UNPIVOT (value FOR name IN (COLUMNS(*))) GROUP BY ALL)
            GROUP BY name""",
        max_rows=len(table.columns),
        seconds=300,
    )
    found: dict[Any, Any] = {name: rest for name, *rest in summary.rows}
    columns = [
        _facts(column, *found.get(f"c{place}", (0, 0, [])), seen=seen, whole=seen == table.row_count)
        for place, column in enumerate(table.columns)
    ]
    return TableFacts(
        name=table.name, row_count=table.row_count, columns=columns, key=table.primary_key, title=table.title
    )


def _facts(
    column: Column, distinct: int, filled: int, values: list[str], *, seen: int, whole: bool
) -> ColumnFacts:
    kind = _kind(column.type)
    values = values[: _TEXT_VALUES_KEPT if kind == "text" else _OTHER_VALUES_KEPT]
    return ColumnFacts(
        name=column.name,
        type=column.type,
        kind=kind,
        unique=0 < distinct == seen,
        has_nulls=filled < seen or not whole,
        values=values,
        complete=whole and len(values) == distinct and all(len(value) < _LONGEST_VALUE for value in values),
    )


def _kind(type_name: str) -> Kind:
    if type_name == "VARCHAR" or type_name.startswith("ENUM"):
        return "text"
    if re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL\([\d, ]+\)", type_name):
        return "number"
    if type_name == "DATE":
        return "date"
    return "timestamp" if type_name.startswith("TIMESTAMP") and "[" not in type_name else "other"
