"""From paths to a locked database in which each table has a plain name."""

import hashlib
import os
import uuid
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import duckdb

from ramify.errors import UsageError
from ramify.files import cache
from ramify.files.database import Database
from ramify.files.discovery import Found, find_files, format_of
from ramify.files.engine import (
    Connection,
    connect,
    first_line,
    identifier,
    interruptible,
    literal,
    reserved_words,
)
from ramify.files.isolation import Blueprint
from ramify.files.names import TableNamer
from ramify.files.readers.duckdb_file import attach_duckdb, attachment
from ramify.files.readers.parquet import can_read_in_place, describe_parquet
from ramify.files.reading import Reading, UnreadableFile
from ramify.files.schema import Contents, Table
from ramify.files.series import combine, find_series, warn_of_strays

_MEMORY_MB = 600
_MEMORY_MB_PER_COLUMN = 1
_MAX_THREADS = 8
_SPILL_LIMIT = "8GB"
_PARALLEL_FROM_ROWS = 1_000_000
"""Smaller data is queried on one thread, where ties and sums come out the same every time."""


def open_tables(
    paths: Sequence[Path],
    reading: Mapping[str, str] | None = None,
    *,
    leave_out: Collection[Path] = (),
    combine_parts: bool = True,
    workspace: Path | None = None,
) -> Database:
    """Reads files and folders of them. `reading` overrides what would be guessed, as in `{"dates": "dmy"}`.

    A named file that cannot be read is a `UsageError`; one inside a folder is skipped, with a warning.
    `leave_out` holds files as `find_files` gives them. `workspace` is a folder for `Database.save`.
    """
    options = Reading.parse(reading or {})
    found = find_files(paths)
    found.files = [file for file in found.files if file not in leave_out]
    spill_folder = cache.tables_folder() / f"spill-{uuid.uuid4().hex}"
    catalog = _Catalog(connect(spill_folder, memory_mb=_MEMORY_MB, threads=1), found.files)
    try:
        for path in found.files:
            try:
                with interruptible():
                    catalog.add(path, options)
            except (UnreadableFile, PermissionError, FileNotFoundError) as error:
                why = f"{error.strerror}. Check its permissions." if isinstance(error, OSError) else error
                if path in found.named:
                    raise UsageError(f"Cannot read {path}: {why}") from error
                catalog.skipped.append(f"Skipped {path.name}: {why}")
        definitions = _read_definitions(found)
        warnings = catalog.skipped + found.skipped
        if not catalog.tables:
            cure = "Give CSV, Excel, Parquet, JSON, HTML, SQLite or DuckDB files, or a folder of them."
            where = f" in {', '.join(map(str, paths))}" if paths else ""
            raise UsageError("\n".join([f"Found no table{where}. {cure}", *warnings]))
        if combine_parts:
            with interruptible():
                catalog.add_series()
        blueprint = catalog.lock(spill_folder, workspace)
    except BaseException:
        catalog.connection.close()
        raise
    if catalog.has_parsed:
        cache.trim()
    identity = repr((catalog.keys, [table.name for table in catalog.tables], definitions))
    return Database(
        catalog.connection,
        blueprint,
        tables=catalog.tables,
        files=found.files + found.definitions,
        file_versions=catalog.versions,
        workspace=workspace,
        warnings=warnings,
        definitions=definitions,
        fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:32],
    )


class _Catalog:
    """Each file is attached read-only, and each of its tables is shown through a view."""

    def __init__(self, connection: Connection, files: list[Path]) -> None:
        self.connection = connection
        self.tables: list[Table] = []
        self.skipped: list[str] = []
        self.keys: list[str] = []
        self.versions: dict[str, str] = {}
        self.has_parsed = False
        self._files_read_in_place: list[Path] = []
        self._loose_tables: list[Table] = []
        self._statements: list[str] = []
        self._reserved_words = reserved_words(connection)
        self._namer = TableNamer(files, self._reserved_words)

    def add(self, path: Path, reading: Reading) -> None:
        if path.stat().st_size == 0:
            raise UnreadableFile("it is empty. Export it again.")
        kind = format_of(path, path.name)
        key = cache.key_for(path, reading)
        self.keys.append(key)
        self.versions[str(path)] = key
        alias = f"file_{len(self.keys)}"
        if kind == "duckdb":
            contents, relations = attach_duckdb(self.connection, path, alias)
            self._statements.append(attachment(path, alias))
        elif kind == "parquet" and can_read_in_place(path):
            contents, relations = describe_parquet(self.connection, path)
            self._files_read_in_place.append(path)
        else:
            contents = self._attach_parsed(path, reading, key, alias)
            relations = [f"{alias}.{identifier(table.name)}" for table in contents.tables]
        if not contents.tables:
            raise UnreadableFile(" ".join(["it holds no table.", *contents.skipped]))
        self.skipped += [f"Skipped part of {path.name}: {why}" for why in contents.skipped]
        self._show(contents.tables, relations, path, keep_names=kind in ("sqlite", "duckdb"))

    def add_series(self) -> None:
        for parts in find_series(self._loose_tables):
            taken = self._reserved_words | {table.name for table in self.tables}
            try:
                table, sql = combine(self.connection, parts, taken)
                self._define(f"CREATE VIEW {identifier(table.name)} AS {sql}")
            except duckdb.Error as error:
                for part in parts:
                    part.warn(
                        f"It is one of {len(parts)} like tables that do not combine: {first_line(error)}"
                    )
            else:
                warn_of_strays(table, parts, self._loose_tables)
                self.tables.append(table)

    def lock(self, spill_folder: Path, workspace: Path | None) -> Blueprint:
        """From here on the engine opens no other file, and no setting can change."""
        if any(table.row_count >= _PARALLEL_FROM_ROWS for table in self.tables):
            self._define(f"SET threads = {min(_MAX_THREADS, os.cpu_count() or 1)}")
        widest = max(len(table.columns) for table in self.tables)
        memory_mb = max(_MEMORY_MB, widest * _MEMORY_MB_PER_COLUMN)
        allowed = ", ".join(literal(str(path)) for path in self._files_read_in_place)
        self._define(
            f"""SET max_temp_directory_size = '{_SPILL_LIMIT}';
            SET memory_limit = '{memory_mb}MB';
            SET GLOBAL TimeZone = 'UTC';
            SET allowed_paths = [{allowed}];
            SET allowed_directories = [{literal(f"{workspace}{os.sep}") if workspace else ""}];
            SET enable_external_access = false;
            SET lock_configuration = true"""
        )

        return Blueprint(self._statements, memory_mb, spill_folder)

    def _define(self, statement: str) -> None:
        self.connection.execute(statement)
        self._statements.append(statement)

    def _attach_parsed(self, path: Path, reading: Reading, key: str, alias: str) -> Contents:
        def parse(folder: Path) -> Contents:
            from ramify.files.parsing import parse_file

            self.has_parsed = True
            return parse_file(path, reading, folder / cache.TABLES_FILE)

        def attach() -> Contents:
            contents, stored = cache.fetch(key, parse)
            self._define(attachment(stored, alias))
            return contents

        try:
            return attach()
        except duckdb.Error:  # The entry is damaged, or another process has just removed it.
            cache.discard(key)
        try:
            return attach()
        except duckdb.Error as error:
            raise UnreadableFile(f"{first_line(error)}. Try fewer files at once.") from error

    def _show(self, tables: list[Table], relations: list[str], path: Path, *, keep_names: bool) -> None:
        renamed = {}
        for table, relation in zip(tables, relations, strict=True):
            name = self._namer.claim(table.name, path, is_declared=keep_names)
            if name != table.name:
                table.notes.append(f"It is called {name!r} because {table.name!r} would be ambiguous.")
            renamed[table.name] = name
            table.name = name
            self._define(f"CREATE VIEW {identifier(name)} AS SELECT * FROM {relation}")
            self.tables.append(table)
        if not keep_names:
            self._loose_tables += tables
        for table in tables:
            for key in table.foreign_keys:
                key.table = renamed[key.table]


def _read_definitions(found: Found) -> str:
    texts = []
    for path in found.definitions:
        from ramify.files.text.encoding import decode

        try:
            texts.append(decode(path.read_bytes()).replace("\r\n", "\n").strip())
        except (OSError, UnreadableFile) as error:
            found.skipped.append(f"Skipped {path.name}: {error}")
    return "\n\n".join(texts)
