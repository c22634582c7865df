"""Runs a checked query on a connection, and hands its rows over in batches."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ramify.files.engine import Connection, identifier, literal
from ramify.files.guard import QueryError

OVER_MEMORY = "The query went over its memory limit. Filter or group earlier."
_ROWS_COUNTED_BY_FETCHING = 2048
_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class Fetch:
    sql: str
    parameters: dict[str, object]
    max_rows: int | None
    """With a number there is one batch, which counts the rows that it leaves out."""
    into: Path | None = None
    """A Parquet file that gets the rows, in place of the caller."""


@dataclass(frozen=True)
class Batch:
    columns: list[str]
    types: list[str]
    rows: list[tuple[object, ...]]
    row_count: int


def fetch_batches(cursor: Connection, fetch: Fetch) -> Generator[Batch, None, None]:
    """At least one batch, even of no rows."""
    sql = fetch.sql if fetch.into is None else _copying(cursor, fetch.sql, fetch.into)
    description = cursor.execute(sql, fetch.parameters).description
    columns, types = [column[0] for column in description], [str(column[1]) for column in description]
    size = _BATCH_ROWS if fetch.max_rows is None else fetch.max_rows + _ROWS_COUNTED_BY_FETCHING
    rows = cursor.fetchmany(size)
    row_count = len(rows)
    if fetch.max_rows is not None and row_count == size:
        [(row_count,)] = cursor.execute(
            f"SELECT count(*) FROM (\n{fetch.sql}\n)", fetch.parameters
        ).fetchall()
    yield Batch(columns, types, rows[: fetch.max_rows], row_count)
    while fetch.max_rows is None and (rows := cursor.fetchmany(size)):
        yield Batch(columns, types, rows, len(rows))


def _copying(cursor: Connection, sql: str, file: Path) -> str:
    columns = [(name, str(kind)) for name, kind, *_ in cursor.execute(f"DESCRIBE {sql}").fetchall()]
    names = [name.lower() for name, _ in columns]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise QueryError(f"Two columns are called {twice}. Leave one out, or rename it with AS.")
    listed = ", ".join(
        f"CAST({identifier(name)} AS {_storable(kind)}) AS {identifier(name)}" for name, kind in columns
    )
    return f"COPY (SELECT {listed} FROM (\n{sql}\n)) TO {literal(str(file))} (FORMAT parquet)"


def _storable(kind: str) -> str:
    """Parquet would round a HUGEINT, which is what a sum of whole numbers is, and an INTERVAL."""
    return "BIGINT" if kind == "HUGEINT" else "VARCHAR" if "HUGEINT" in kind or "INTERVAL" in kind else kind


@contextmanager
def as_query_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.OutOfMemoryException, MemoryError) as error:
        raise QueryError(OVER_MEMORY) from error
    except (duckdb.Error, OverflowError, UnicodeError) as error:
        raise QueryError(str(error)) from error
