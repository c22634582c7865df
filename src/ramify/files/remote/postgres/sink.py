"""Replaces the output tables in one transaction, and never a table that Ramify did not write."""

import secrets
import tempfile
from pathlib import Path

from psycopg import sql

from ramify.errors import UsageError
from ramify.files.engine import identifier
from ramify.files.remote.opening import open_tables
from ramify.files.remote.outbox import LOAD_SUFFIX, TABLE_SUFFIXES, is_superseded
from ramify.files.remote.postgres import catalog
from ramify.files.remote.postgres.catalog import Relation
from ramify.files.remote.postgres.connection import begin, connected, mark, table_url
from ramify.files.remote.postgres.loads import read_columns
from ramify.services.postgres import Connection
from ramify.services.urls import Url

_NAME_BYTES = 63
_CHUNK_BYTES = 2**17
_MAY_CREATE = """
SELECT coalesce((SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = %s),
    has_database_privilege(current_database(), 'CREATE')) AND NOT pg_is_in_recovery()
"""


def check(url: Url) -> None:
    with connected(url, f"cannot write to {url}", "Choose another --out.") as connection:
        schema = _schema(connection, url)
        if connection.execute(_MAY_CREATE, [schema]).fetchone() != (True,):
            raise UsageError(
                f"results cannot go in {url}: this user may not create tables in the schema {schema}. "
                "Name another with ?schema=NAME, or GRANT CREATE."
            )


def send(url: Url, outbox: Path, files: list[Path]) -> list[str]:
    """The tables' URLs, then the files that are no tables, which stay where they are."""
    others = [str(file) for file in files if file.suffix not in TABLE_SUFFIXES]
    with tempfile.TemporaryDirectory(prefix=".loads-", dir=outbox) as scratch:
        loads = _loads([file for file in files if file.suffix in TABLE_SUFFIXES], Path(scratch))
        if not loads:
            return others
        if "table" in url.options:
            if len(loads) > 1:
                raise UsageError(
                    f"?table= names one table, and there are {len(loads)}. Leave it out of --out."
                )
            loads = {url.options["table"]: next(iter(loads.values()))}
        with connected(
            url, f"nothing was written to {url}", "Mend that, or choose another ?schema=."
        ) as server:
            begin(server, "READ WRITE")
            schema = _schema(server, url)
            _replace_all(server, url, schema, loads)
            server.execute("COMMIT")
    return [*(table_url(url, schema, name) for name in loads), *others]


def _schema(connection: Connection, url: Url) -> str:
    if "tables" in url.options or "," in url.options.get("schema", ""):
        raise UsageError("--out takes one ?schema=NAME and, for a single result, ?table=NAME.")
    [(current,)] = connection.execute("SELECT coalesce(current_schema(), 'public')")
    schema: str = url.options.get("schema") or current
    _refuse_long(schema, url.options.get("table", ""))
    return schema


def _loads(files: list[Path], scratch: Path) -> dict[str, Path]:
    """A file that is not yet a load is read like any user's. A workbook beside a CSV file repeats it."""
    loads: dict[str, Path] = {}
    for file in files:
        if file.suffix == LOAD_SUFFIX:
            found = [file]
        elif file.suffix == ".xlsx" and file.with_suffix(".csv") in files:
            continue
        else:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            with open_tables([file], {"totals": "keep"}, combine_parts=False) as database:
                is_alone = len(database.tables) == 1
                found = [
                    load
                    for table in database.tables
                    for load in database.export(
                        f"SELECT * FROM {identifier(table.name)}",
                        None,
                        folder,
                        file.stem if is_alone else table.name,
                    )
                ]
        for load in found:
            if loads.setdefault(load.stem, load) != load:
                raise UsageError(f"two results would both be the table {load.stem}. Remove {file}.")
    return loads


def _replace_all(connection: Connection, url: Url, schema: str, loads: dict[str, Path]) -> None:
    connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [f"ramify {schema}"])
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [schema]).fetchall():
        connection.execute(f"CREATE SCHEMA {identifier(schema)}".encode())
    affected = _affected(connection, url, schema, list(loads))
    if affected:
        listed = ", ".join(sorted(f"ONLY {one.sql}" for one in affected.values()))
        connection.execute(f"LOCK TABLE {listed} IN ACCESS EXCLUSIVE MODE".encode())
        affected = _affected(connection, url, schema, list(loads))  # Now nobody can swap one for their own.
    for name in affected.keys() - loads.keys():
        connection.execute(f"DROP TABLE {affected[name].sql}".encode())
    batch = secrets.token_hex(6)
    for name, load in loads.items():
        table = f"{identifier(schema)}.{identifier(name)}"
        with load.open("rb") as file:
            columns = read_columns(file)
            _refuse_long(name, *(column for column, _ in columns))
            _make_empty(connection, table, columns, affected.get(name))
            with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)".encode()) as rows:
                while chunk := file.read(_CHUNK_BYTES):
                    rows.write(chunk)
        comment = sql.Literal(mark(name, batch)).as_bytes(connection)
        connection.execute(f"COMMENT ON TABLE {table} IS ".encode() + comment)


def _affected(connection: Connection, url: Url, schema: str, names: list[str]) -> dict[str, Relation]:
    """Our tables that are to be replaced or dropped."""
    present = {one.name: one for one in catalog.relations(connection) if one.schema == schema}
    replaced = [present[name] for name in names if name in present]
    if theirs := [one for one in replaced if one.batch is None]:
        raise UsageError(
            f"nothing was written to {url}: Ramify did not write {theirs[0]}, so it is left alone. "
            "Rename it, or choose another ?schema=."
        )
    batches = {one.batch for one in replaced}
    stale = [one for one in present.values() if one.batch in batches and is_superseded(one.name, names)]
    return {one.name: one for one in [*replaced, *stale]}


def _make_empty(
    connection: Connection, table: str, columns: list[tuple[str, str]], earlier: Relation | None
) -> None:
    """While its columns stay the same a table is kept, and with it the grants, indexes and views on it."""
    if earlier is not None:
        if columns == [(one.name, one.declared) for one in catalog.attributes(connection, earlier)]:
            connection.execute(f"TRUNCATE ONLY {table}".encode())
            return
        connection.execute(f"DROP TABLE {table}".encode())
    listed = ", ".join(f"{identifier(name)} {kind}" for name, kind in columns)
    connection.execute(f"CREATE TABLE {table} ({listed})".encode())


def _refuse_long(*names: str) -> None:
    for name in names:
        if len(name.encode()) > _NAME_BYTES:
            raise UsageError(
                f"PostgreSQL would cut the name {name!r} to {_NAME_BYTES} bytes. Give a shorter one."
            )
