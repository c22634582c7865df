"""Opening tables, with what the files alone do not say: a copy's URL and keys, and where results go."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec

from ramify.errors import UsageError
from ramify.files import opening
from ramify.files.database import Database
from ramify.files.remote.origins import Origin, as_given, copy_holding, read_origin
from ramify.files.remote.outbox import is_bound_for_a_database
from ramify.files.schema import Source, Table

P = ParamSpec("P")


class _RemoteSource(Source):
    url: str

    def __str__(self) -> str:
        return str(Source(path=self.url, member=self.member, sheet=self.sheet))


class _Database(Database):
    def __init__(self, opened: Database) -> None:
        vars(self).update(vars(opened))

    def export(
        self,
        sql: str,
        parameters: Mapping[str, object] | None,
        folder: Path,
        stem: str,
        *,
        seconds: float = 3600,
    ) -> list[Path]:
        """On its way to a database a result keeps its types and its exact text, which a CSV file does not."""
        if not is_bound_for_a_database(folder):
            return super().export(sql, parameters, folder, stem, seconds=seconds)
        from ramify.files.remote.postgres.loads import write_load

        rows = partial(self._batches, parameters=parameters, max_rows=None, seconds=seconds)
        return [write_load(rows, sql, folder, stem)]


def _aware_of_urls(
    open_files: Callable[Concatenate[Sequence[Path], P], Database],
) -> Callable[Concatenate[Sequence[Path], P], Database]:
    @wraps(open_files)
    def open_any(paths: Sequence[Path], /, *args: P.args, **kwargs: P.kwargs) -> Database:
        copies = {str(path): place[0] for path in paths if (place := copy_holding(path))}
        try:
            database = open_files(paths, *args, **kwargs)
        except UsageError as error:
            if not copies:
                raise
            pattern = "|".join(map(re.escape, sorted(copies, key=len, reverse=True)))
            raise UsageError(re.sub(pattern, lambda found: as_given(Path(found[0])), str(error))) from error
        for folder in dict.fromkeys(copies.values()):
            if origin := read_origin(folder):
                database.warnings += origin.skipped
                _describe(database.tables, folder, origin)
        return _Database(database)

    return open_any


open_tables = _aware_of_urls(opening.open_tables)


def _describe(tables: list[Table], folder: Path, origin: Origin) -> None:
    """Keys are kept beside the data, because DuckDB's constraints allow no cycle and cost an index each."""
    files = {str(folder / name): name for name in origin.files}
    own = [(files[table.source.path], table) for table in tables if table.source.path in files]
    names = {file: table.name for file, table in own}
    for file, table in own:
        copied = origin.files[file]
        table.source = _RemoteSource(**table.source.model_dump(), url=copied.url)
        table.primary_key = table.primary_key or copied.primary_key
        table.foreign_keys += [
            key.model_copy(update={"table": names[key.table]})
            for key in copied.foreign_keys
            if key.table in names
        ]
        for warning in copied.warnings:
            table.warn(warning)
