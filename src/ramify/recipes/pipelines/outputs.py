"""Putting a pipeline's tables in a folder. None is replaced until all are written."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ramify.errors import RamifyError, UsageError
from ramify.files import Database, Table
from ramify.files.engine import identifier

_SPREADSHEET_ROWS = 200_000
SUFFIXES = (".csv", ".xlsx", ".parquet")


def write_outputs(
    database: Database, tables: Mapping[str, Table | None], out: Path, inputs: set[Path]
) -> list[Path]:
    """A name with no table has none this time, so what an earlier run left under it is removed."""
    owned = [out / f"{name}{suffix}" for name in tables for suffix in SUFFIXES]
    if clash := next((file for file in owned if file.resolve() in inputs), None):
        raise UsageError(f"{clash} is one of the input files. Write the tables to another folder.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=out) as folder:
            drafts = [
                file
                for name, table in tables.items()
                if table
                for file in _draft(database, table, Path(folder), name)
            ]
            written = [draft.replace(out / draft.name) for draft in drafts]
        for stale in set(owned) - set(written):
            stale.unlink(missing_ok=True)
    except OSError as error:
        raise RamifyError(
            f"Cannot write to {out}: {error.strerror}. Choose a folder that you can write to, and close the "
            "earlier tables if they are open."
        ) from error
    return written


def _draft(database: Database, table: Table, folder: Path, name: str) -> list[Path]:
    if table.row_count > _SPREADSHEET_ROWS:
        return [Path(shutil.copyfile(table.source.path, folder / f"{name}.parquet"))]
    return database.export(f"SELECT * FROM {identifier(table.name)}", None, folder, name)
