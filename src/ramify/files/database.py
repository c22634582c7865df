"""The tables that were opened, and the one way to query them."""

import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ramify.files.engine import Connection, describe, file_literal, identifier, interruptible
from ramify.files.fetching import Batch, Fetch, as_query_errors, fetch_batches
from ramify.files.guard import QueryError, check_query, time_limit
from ramify.files.isolation import Blueprint, fetch_in_child
from ramify.files.schema import Rows, Table
from ramify.files.values import to_json

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Database:
    """Made by `open_tables`. Several threads may query it at once."""

    def __init__(
        self,
        connection: Connection,
        blueprint: Blueprint,
        *,
        tables: list[Table],
        files: list[Path],
        file_versions: Mapping[str, str],
        workspace: Path | None,
        warnings: list[str],
        definitions: str,
        fingerprint: str,
    ) -> None:
        self.tables = tables
        self.warnings = warnings
        """The files that were skipped, and why."""
        self.definitions = definitions
        """The text of each README.md and notes.md among the files."""
        self.fingerprint = fingerprint
        """Changes whenever the data or the reading does."""
        self.workspace = workspace
        self._file_versions = file_versions
        self._connection = connection
        self._blueprint = blueprint
        self._is_closed = False
        self._files = files
        self._lock = threading.Lock()
        self._running: set[Connection] = set()

    def query(
        self,
        sql: str,
        parameters: Mapping[str, object] | None = None,
        *,
        max_rows: int = 1000,
        seconds: float = 30,
    ) -> Rows:
        """Runs one SELECT, whose `$name`s come from `parameters`. Raises `QueryError`."""
        with self._batches(sql, parameters, max_rows, seconds) as batches:
            batch = next(batches)
        rows = [[to_json(value) for value in row] for row in batch.rows]
        return Rows(columns=batch.columns, types=batch.types, rows=rows, row_count=batch.row_count)

    def first_rows(self, table: Table, count: int) -> Rows:
        count = min(count, table.row_count)
        return self.query(
            f"SELECT * FROM {identifier(table.name)} LIMIT {count}", max_rows=count, seconds=600
        )

    def array(self, sql: str) -> "NDArray[Any]":
        """The one column of a SELECT, whole. It has no time limit, so it is not for a model's SQL."""
        with as_query_errors(), self._cursor() as cursor, interruptible():
            query = check_query(cursor, sql, [table.name for table in self.tables])
            [column] = cursor.execute(query.sql).fetchnumpy().values()
        return column

    def export(
        self,
        sql: str,
        parameters: Mapping[str, object] | None,
        folder: Path,
        stem: str,
        *,
        seconds: float = 3600,
    ) -> list[Path]:
        """Writes a query's whole result to `stem.csv` and `stem.xlsx`, and returns their paths."""
        from ramify.files.export import write_result

        with self._batches(sql, parameters, None, seconds) as batches:
            first = next(batches)
            rows = (row for batch in chain([first], batches) for row in batch.rows)
            return write_result(first.columns, rows, folder, stem, self._files)

    def refuse_inputs_among(self, targets: Sequence[Path]) -> None:
        from ramify.files.export import refuse_inputs_among

        refuse_inputs_among(targets, self._files)

    def save(self, sql: str, file: Path, *, seconds: float) -> None:
        """Writes a query's whole result as a Parquet file in the workspace. Raises `QueryError`."""
        partial = file.with_suffix(".partial")
        with self._batches(sql, None, None, seconds, into=partial) as batches:
            next(batches)
        partial.replace(file)

    def stack(self, parts: Sequence[Path], file: Path, *, seconds: float) -> None:
        """Writes the rows of Parquet files in the workspace as one, which is then known to be sound."""
        partial = file.with_suffix(".partial")
        listed = ", ".join(map(file_literal, parts))
        sql = f"SELECT * FROM read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
        with as_query_errors(), self._cursor() as cursor, interruptible(), time_limit(cursor, seconds):
            shape = cursor.execute(f"DESCRIBE {sql}").fetchall()
            if untyped := [identifier(name) for name, kind, *_ in shape if kind == '"NULL"']:
                as_text = ", ".join(f"CAST({own} AS VARCHAR) AS {own}" for own in untyped)
                sql = f"SELECT * REPLACE ({as_text}) FROM ({sql})"
            list(fetch_batches(cursor, Fetch(sql, {}, None, partial)))
        partial.replace(file)

    def adopt(self, name: str, file: Path, sql: str | None = None) -> Table:
        """Makes a saved file a table, with the types of its `sql`, under another name if that is taken."""
        typed = "*"
        if sql is not None:
            shape = self.query(f"SELECT * FROM (\n{sql}\n) LIMIT 0")
            columns = map(identifier, shape.columns)
            typed = ", ".join(
                f"CAST({own} AS {kind}) AS {own}" for own, kind in zip(columns, shape.types, strict=True)
            )
        stored = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
        with as_query_errors(), self._cursor() as cursor:
            return self._add_view(cursor, "VIEW", name, f"SELECT {typed} FROM {stored}", file)

    def define(self, name: str, sql: str, *, seconds: float) -> Table | None:
        """Makes a query a table without storing it. None if it has to be saved. Raises `QueryError`."""
        assert self.workspace is not None
        with as_query_errors(), self._cursor() as cursor, interruptible(), time_limit(cursor, seconds):
            query = check_query(cursor, sql, [table.name for table in self.tables])
            if query.parameters or not query.is_bounded:
                return None
            names = [column.lower() for column, *_ in cursor.execute(f"DESCRIBE {query.sql}").fetchall()]
            if len(set(names)) < len(names):  # a view would rename one, and say nothing
                return None
            # Through a secure view, no later cast that may fail is tried on a row that the view leaves out.
            return self._add_view(cursor, "SECURE VIEW", name, query.sql, self.workspace)

    def version_of(self, table: Table) -> str:
        """Changes whenever the table's own files do, or their reading."""
        parts = [one for one in self.tables if one.name in table.parts] or [table]
        return repr([(self._file_versions[one.source.path], str(one.source), one.name) for one in parts])

    @property
    def is_closed(self) -> bool:
        return self._is_closed

    def close(self) -> None:
        """Stops the queries that are still running, too."""
        with self._lock:
            self._is_closed = True
            for cursor in self._running:
                cursor.interrupt()
            self._connection.close()
        shutil.rmtree(self._blueprint.spill_folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_view(self, cursor: Connection, kind: str, name: str, sql: str, path: Path) -> Table:
        while name.lower() in {table.name.lower() for table in self.tables}:
            name += "_"
        statement = f"CREATE OR REPLACE {kind} {identifier(name)} AS {sql}"
        self.tables.append(table := describe(cursor.execute(statement), identifier(name), name, path))
        self._blueprint.statements.append(statement)
        return table

    @contextmanager
    def _batches(
        self,
        sql: str,
        parameters: Mapping[str, object] | None,
        max_rows: int | None,
        seconds: float,
        into: Path | None = None,
    ) -> Iterator[Iterator[Batch]]:
        with as_query_errors(), self._cursor() as cursor, interruptible(), time_limit(cursor, seconds):
            query = check_query(cursor, sql, [table.name for table in self.tables])
            given = {name.lower(): value for name, value in (parameters or {}).items()}
            if missing := sorted(name for name in query.parameters if name.lower() not in given):
                raise QueryError(f"The query needs a value for ${', $'.join(missing)}.")
            fetch = Fetch(query.sql, {name: given[name.lower()] for name in query.parameters}, max_rows, into)
            if query.is_bounded:
                batches = fetch_batches(cursor, fetch)
            else:
                batches = fetch_in_child(self._blueprint, fetch, seconds, lambda: self._is_closed)
            with closing(batches):
                yield batches

    @contextmanager
    def _cursor(self) -> Iterator[Connection]:
        with self._lock:
            cursor = self._connection.cursor()
            self._running.add(cursor)
        try:
            yield cursor
        finally:
            with self._lock:
                self._running.discard(cursor)
                cursor.close()
