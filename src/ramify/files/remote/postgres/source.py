"""Copies a database as of one moment, a row at a time, into one DuckDB file for each table."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import duckdb
import psycopg

from ramify.errors import RamifyError, UsageError
from ramify.files.engine import connect, file_literal, first_line, identifier, interruptible, literal
from ramify.files.names import column_names, plain_identifier, unused_name
from ramify.files.remote.origins import Copied, Origin
from ramify.files.remote.postgres import catalog, columns
from ramify.files.remote.postgres.catalog import Attribute, Key, Relation
from ramify.files.remote.postgres.connection import begin, connected, table_url
from ramify.files.schema import ForeignKey
from ramify.services.postgres import Connection, explained
from ramify.services.urls import Url

_MEMORY_MB = 450
_MEMORY_MB_PER_COLUMN = 2
_SMALL_BYTES = 2**22
_UNREADABLE = (psycopg.ProgrammingError, psycopg.DataError, psycopg.InternalError, psycopg.NotSupportedError)


@dataclass(frozen=True)
class _Spooled:
    """A table whose rows are in a file, as text."""

    relation: Relation
    attributes: list[Attribute]
    keys: list[Key]
    spool: Path
    digest: str
    longest_row: int

    def names(self, numbers: list[int] | None = None) -> list[str]:
        names = column_names([one.name for one in self.attributes])
        by_number = {one.number: name for one, name in zip(self.attributes, names, strict=True)}
        return names if numbers is None else [by_number[number] for number in numbers]


def fetch(url: Url, incoming: Path, kept: Mapping[str, Copied]) -> Origin:
    """Only the tables that differ from those `kept` get a file in `incoming`."""
    with connected(url, f"cannot read {url}", "Try again, or choose other ?tables=.") as connection:
        tables, skipped = _spool_all(connection, url, incoming)
    origin = Origin(url=str(url), path=plain_identifier(url.path), skipped=skipped)
    (incoming / origin.path).mkdir()
    names = _table_names(list(tables.values()))
    readers = [metadata.version("ramify"), duckdb.__version__]
    files: dict[int, str] = {}
    for oid, name in names.items():
        stem = unused_name(plain_identifier(name), [Path(file).stem for file in files.values()])
        files[oid] = f"{origin.path}/{stem}.duckdb"
    for oid, table in tables.items():
        links = [
            ForeignKey(
                columns=table.names(key.columns),
                table=files[key.target],
                references=tables[key.target].names(key.references),
            )
            for key in table.keys
            if key.target in tables
        ]
        primary_key = next((table.names(key.columns) for key in table.keys if not key.target), [])
        identity = repr((readers, names[oid], table.attributes, table.digest, primary_key, links))
        version = hashlib.sha256(identity.encode()).hexdigest()
        if (copied := kept.get(files[oid])) is None or copied.version != version:
            copied = Copied(url="", version=version, primary_key=primary_key, foreign_keys=links)
            copied.warnings = _store(table, names[oid], incoming / files[oid])
        copied.url = table_url(url, table.relation.schema, table.relation.name)
        origin.files[files[oid]] = copied
        table.spool.unlink()
    return origin


def _spool_all(connection: Connection, url: Url, folder: Path) -> tuple[dict[int, _Spooled], list[str]]:
    begin(connection, "READ ONLY")
    chosen, _ = catalog.choose(url, catalog.relations(connection))
    connection.execute("ROLLBACK")
    begin(connection, "ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    # The first query fixes the moment. A table that was emptied and refilled after it would read as empty,
    # so the locks come first. They stop nothing but such changes of a whole table.
    if lockable := sorted(one.sql for one in chosen if one.kind in "rp" and one.is_readable):
        connection.execute(f"LOCK TABLE {', '.join(lockable)} IN ACCESS SHARE MODE".encode())
    chosen, skipped = catalog.choose(url, catalog.relations(connection))
    tables = {}
    for relation in chosen:
        try:
            with connection.transaction():
                if attributes := catalog.attributes(connection, relation):
                    tables[relation.oid] = _spool(connection, relation, attributes, folder)
                else:
                    skipped.append(f"Skipped {relation}: it has no column.")
        except (*_UNREADABLE, psycopg.errors.ObjectNotInPrerequisiteState) as error:
            if catalog.named_tables(url):
                raise UsageError(f"cannot read {relation} in {url}: {explained(error)}.") from None
            skipped.append(f"Skipped {relation}: {explained(error)}.")
    if not tables:
        raise UsageError(" ".join([f"Found no table in {url} that can be read.", *skipped]))
    return tables, skipped


def _spool(connection: Connection, relation: Relation, attributes: list[Attribute], folder: Path) -> _Spooled:
    spool, digest, longest = folder / f"{relation.oid}.csv", hashlib.sha256(), 0
    # The extra first cell keeps a row of one empty cell from being a blank line.
    query = f"SELECT 0, {', '.join(map(columns.sent, attributes))} FROM {relation.sql}"
    with (
        spool.open("wb") as file,
        connection.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT csv)".encode()) as rows,
    ):
        for row in rows:
            longest = max(longest, file.write(row))
            digest.update(row)
    keys = catalog.keys(connection, relation)
    return _Spooled(relation, attributes, keys, spool, digest.hexdigest(), longest)


def _table_names(tables: list[_Spooled]) -> dict[int, str]:
    """A name gets its schema's in front only if another schema's table has taken it."""
    names: dict[int, str] = {}
    for relation in (table.relation for table in tables):
        is_taken = relation.name.lower() in map(str.lower, names.values())
        wish = f"{relation.schema}_{relation.name}" if is_taken else relation.name
        names[relation.oid] = unused_name(wish, names.values())
    return names


def _store(table: _Spooled, name: str, target: Path) -> list[str]:
    cells = [f"c{position}" for position in range(len(table.attributes))]
    line_bytes = max(2 * table.longest_row, 2**16)
    texts = f"""read_csv({file_literal(table.spool)}, auto_detect = false, header = false, delim = ',',
        columns = {{{", ".join(f"{cell}: 'VARCHAR'" for cell in ["lead", *cells])}}},
        quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false, hive_partitioning = false,
        max_line_size = {line_bytes}, buffer_size = {max(2 * line_bytes, 2**21)})"""
    memory_mb = _MEMORY_MB + _MEMORY_MB_PER_COLUMN * len(cells) + (16 * line_bytes >> 20)
    block_size = 2**14 if table.spool.stat().st_size < _SMALL_BYTES else 2**18
    try:
        with (
            connect(table.spool.with_suffix(".spill"), memory_mb=memory_mb, threads=1) as engine,
            interruptible(),
        ):
            engine.execute(f"ATTACH {literal(str(target))} AS typed (BLOCK_SIZE {block_size})")
            typed = [
                columns.typed(engine, texts, *pair) for pair in zip(cells, table.attributes, strict=True)
            ]
            selected = ", ".join(
                f"{sql} AS {identifier(own)}" for (sql, _), own in zip(typed, table.names(), strict=True)
            )
            engine.execute(f"CREATE TABLE typed.{identifier(name)} AS SELECT {selected} FROM {texts} AS sent")
            engine.execute("CHECKPOINT typed")
    except duckdb.Error as error:
        raise RamifyError(
            f"cannot copy {table.relation}: {first_line(error)}. Leave it out with ?tables=."
        ) from None
    return [warning for _, warning in typed if warning]
