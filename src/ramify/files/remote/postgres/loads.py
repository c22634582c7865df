"""A table that is ready for PostgreSQL: a line of JSON with its columns and types, then CSV for COPY."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from ramify.errors import RamifyError
from ramify.files.fetching import Batch
from ramify.files.guard import without_semicolons
from ramify.files.names import column_names
from ramify.files.remote.outbox import LOAD_SUFFIX

Rows = Callable[[str], AbstractContextManager[Iterator[Batch]]]

_TYPES = {
    "BOOLEAN": "boolean",
    **dict.fromkeys(["TINYINT", "UTINYINT", "SMALLINT"], "smallint"),
    **dict.fromkeys(["USMALLINT", "INTEGER"], "integer"),
    **dict.fromkeys(["UINTEGER", "BIGINT"], "bigint"),
    **dict.fromkeys(["UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM"], "numeric"),
    "FLOAT": "real",
    "DOUBLE": "double precision",
    "DATE": "date",
    **dict.fromkeys(["TIME", "TIME_NS"], "time without time zone"),
    "TIME WITH TIME ZONE": "time with time zone",
    **dict.fromkeys(
        ["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"], "timestamp without time zone"
    ),
    "TIMESTAMP WITH TIME ZONE": "timestamp with time zone",
    "INTERVAL": "interval",
    "UUID": "uuid",
    "BLOB": "bytea",
    "JSON": "jsonb",
}


def write_load(rows: Rows, sql: str, folder: Path, stem: str) -> Path:
    """`rows` runs a query. The engine writes each line, so no value passes through a Python type."""
    inner = f"(\n{without_semicolons(sql)}\n)"
    with rows(f"SELECT * FROM {inner} LIMIT 0") as batches:
        shape = next(batches)
    types = list(map(_postgres_type, shape.types))
    cells = [f"c{position}" for position in range(len(types))]
    line = ", ".join(map(_cell, cells, types))
    target = folder / f"{stem}{LOAD_SUFFIX}"
    draft = folder / f".{target.name}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            draft.open("w", encoding="utf-8", newline="") as file,
            rows(f"SELECT concat_ws(',', {line}) FROM {inner} AS result({', '.join(cells)})") as batches,
        ):
            file.write(json.dumps(list(zip(column_names(shape.columns), types, strict=True))) + "\n")
            for batch in batches:
                file.writelines(f"{text}\n" for (text,) in batch.rows)
        return draft.replace(target)
    except OSError as error:
        raise RamifyError(f"Cannot write the result to {folder}: {error.strerror}.") from error


def read_columns(file: BinaryIO) -> list[tuple[str, str]]:
    """Leaves the file at its first row. The types go into SQL, so only our own are let through."""
    try:
        columns = [(str(name), str(kind)) for name, kind in json.loads(file.readline())]
    except (ValueError, TypeError):
        columns = []
    known = {*_TYPES.values(), "text"}
    if not columns or not all(
        kind in known or re.fullmatch(r"numeric\(\d+,\d+\)", kind) for _, kind in columns
    ):
        raise RamifyError(f"{file.name} is not a table that Ramify wrote. Remove it.")
    return columns


def _postgres_type(kind: str) -> str:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "TUPLE")):
        return "jsonb"
    if kind.startswith("DECIMAL"):
        return kind.replace("DECIMAL", "numeric").replace(" ", "")
    return _TYPES.get(kind, "text")


def _cell(name: str, kind: str) -> str:
    if kind == "bytea":
        text = rf"'\x' || hex({name})"
    else:
        text = f"CAST({f'to_json({name})' if kind == 'jsonb' else name} AS VARCHAR)"
    return f"""coalesce('"' || replace({text}, '"', '""') || '"', '')"""
