"""Samples on which a step can fail quickly. They keep joins whole, and hold the odd rows."""

from collections.abc import Iterator

from ramify.files.engine import identifier
from ramify.teams.data.catalogue import Catalogue, TableFacts

_SIZES = {100: 5_000, 10_000: 200_000}
"""Each size, and the rows from which a sample of that size saves any time."""
_COLUMNS_SEARCHED = 40
_ROW = "ramify_row"


def sample_sizes(tables: list[TableFacts]) -> list[int]:
    largest = max((table.row_count for table in tables), default=0)
    return [size for size, least in _SIZES.items() if largest > least]


def samples(catalogue: Catalogue, whole: dict[str, str], size: int) -> Iterator[tuple[str, str]]:
    """For each table, a query over its `whole` name. One that others point at comes after them."""
    waiting = {table.name: table for table in catalogue.tables if table.name in whole}
    done: set[str] = set()
    while waiting:
        pointed_at = {link.target for link in catalogue.links if link.table in waiting}
        table = waiting.pop(next((name for name in waiting if name not in pointed_at), next(iter(waiting))))
        needed = [
            f"{identifier(link.references[0])}::VARCHAR IN "
            f"(SELECT {identifier(link.columns[0])}::VARCHAR FROM {identifier(link.table)})"
            for link in catalogue.links
            if link.target == table.name and link.table in done
        ]
        done.add(table.name)
        yield table.name, _sample(table, identifier(whole[table.name]), size, needed)


def _sample(table: TableFacts, whole: str, size: int, needed: list[str]) -> str:
    if table.row_count <= size:
        return f"SELECT * FROM {whole}"
    first = identifier(table.columns[0].name)
    # By the first column where that tells rows apart, so that the copies of a record stay together.
    spread = _ROW if table.columns[0].complete else first
    tests = [
        f"hash({spread}) % {table.row_count // size} = 0",
        f"{_ROW} IN (SELECT unnest([{', '.join(_odd_rows(table))}]) FROM numbered)",
        *needed,
    ]
    return (
        f"WITH numbered AS NOT MATERIALIZED (SELECT *, row_number() OVER () AS {_ROW} FROM {whole}) "
        f"SELECT * EXCLUDE ({_ROW}) FROM numbered WHERE {' OR '.join(tests)} ORDER BY {_ROW}"
    )


def _odd_rows(table: TableFacts) -> Iterator[str]:
    for column in table.columns[:_COLUMNS_SEARCHED]:
        name = identifier(column.name)
        yield f"min({_ROW}) FILTER ({name} IS NULL)"
        measures = {"other": [], "text": [name, f"length({name}::VARCHAR)"]}.get(column.kind, [name])
        yield from (f"{pick}({_ROW}, {measure})" for measure in measures for pick in ("arg_min", "arg_max"))
