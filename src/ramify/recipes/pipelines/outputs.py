"""Putting a pipeline's tables in a folder: all of them or none, and never over a file of someone else's."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ramify.errors import RamifyError, UsageError
from ramify.files import Database, Table
from ramify.files.engine import identifier
from ramify.files.own_results import stamp_of

_SPREADSHEET_ROWS = 200_000
_RECORD = ".ramify-tables.json"
"""The stamp of each file that a pipeline wrote here. Without it they count as someone else's."""


def earlier_outputs(out: Path) -> set[Path]:
    """Those that nobody has changed since."""
    with suppress(OSError, ValueError, AttributeError):
        stamps = json.loads((out / _RECORD).read_bytes())
        return {
            file
            for file in out.resolve().iterdir()
            if file.name in stamps and stamps.get(file.name) == stamp_of(file)
        }
    return set()


def write_outputs(database: Database, tables: Mapping[str, Table | None], out: Path) -> list[Path]:
    """A name with no table has none this time, so what an earlier run left under it is removed."""
    earlier = earlier_outputs(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=out) as temporary:
            folder = Path(temporary)
            drafts = [
                file
                for name, table in tables.items()
                if table
                for file in _draft(database, table, folder, name)
            ]
            targets = [out.resolve() / draft.name for draft in drafts]
            if clash := next(
                (file for file in targets if os.path.lexists(file) and file not in earlier), None
            ):
                raise UsageError(
                    f"{clash} is not as a pipeline wrote it, so it is left alone. Move it, or choose "
                    "another --out."
                )
            replaced = [file for file in earlier if file.stem in tables]
            stamps = {file.name: stamp_of(file) for file in [*earlier.difference(replaced), *drafts]}
            (folder / _RECORD).write_text(json.dumps(stamps))
            moves = [(file, folder / f"earlier-{file.name}") for file in replaced]
            _move_all([*moves, *zip(drafts, targets, strict=True), (folder / _RECORD, out / _RECORD)])
    except OSError as error:
        raise RamifyError(
            f"Cannot write {error.filename or out}: {error.strerror}. Choose a folder that you can write to, "
            "and close the earlier tables if they are open."
        ) from error
    return [out / draft.name for draft in drafts]


def _draft(database: Database, table: Table, folder: Path, name: str) -> list[Path]:
    if table.row_count > _SPREADSHEET_ROWS:
        return [Path(shutil.copyfile(table.source.path, folder / f"{name}.parquet"))]
    return database.export(f"SELECT * FROM {identifier(table.name)}", None, folder, name)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            done.append((source, source.replace(target)))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
