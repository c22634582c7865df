"""Parses one file into a DuckDB file of typed tables."""

import errno
import tempfile
from pathlib import Path

import duckdb

from ramify.errors import RamifyError
from ramify.files.columns.conversion import store_typed
from ramify.files.discovery import format_of
from ramify.files.engine import connect, first_line, literal
from ramify.files.layout.totals import set_totals_aside
from ramify.files.names import unused_name
from ramify.files.readers.delimited import stage_delimited
from ramify.files.readers.excel import stage_workbook
from ramify.files.readers.json_records import stage_json
from ramify.files.readers.parquet import stage_parquet
from ramify.files.readers.sqlite import stage_sqlite
from ramify.files.readers.web_page import stage_web_page
from ramify.files.reading import Reading, UnreadableFile
from ramify.files.schema import Contents
from ramify.files.staging import Input, Irregular, Stage, Staged
from ramify.files.unpacking import unpack

_FRUGAL_MB = 450
_AMPLE_MB = 6000
_SMALL_FILE_BYTES = 2**22


def parse_file(path: Path, reading: Reading, target: Path) -> Contents:
    try:
        try:
            try:
                return _parse(path, reading, target, is_frugal=True, takes_excerpts=True)
            except Irregular:
                return _parse(path, reading, target, is_frugal=True)
        except duckdb.OutOfMemoryException:  # Very wide rows need more, and are better read than refused.
            return _parse(path, reading, target, is_frugal=False)
    except (duckdb.Error, OSError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC or "No space left" in str(error):
            cure = "Free some space, or point RAMIFY_CACHE at another disk."
            raise RamifyError(f"The disk filled up while reading {path}. {cure}") from error
        cure = "Check that the file is complete, or export it again."
        raise UnreadableFile(f"{first_line(error)}. {cure}") from error


def _parse(
    path: Path, reading: Reading, target: Path, *, is_frugal: bool, takes_excerpts: bool = False
) -> Contents:
    for leftover in target.parent.glob(f"{target.name}*"):
        leftover.unlink()
    skipped: list[str] = []
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        scratch = Path(folder)
        files = unpack(path, scratch, skipped)
        is_small = sum(file.path.stat().st_size for file in files) < _SMALL_FILE_BYTES
        memory_mb, threads = (_FRUGAL_MB, 3) if is_frugal and not is_small else (_AMPLE_MB, 1)
        with connect(scratch / "spill", memory_mb=memory_mb, threads=threads) as connection:
            # Each column takes at least a block, so small blocks suit small tables and wide ones.
            blocks = f"BLOCK_SIZE {2**18 if memory_mb == _FRUGAL_MB else 2**14}"
            connection.execute(f"ATTACH {literal(str(target))} AS typed ({blocks})")
            # On disk the staged text does not count against the memory limit.
            staging = ":memory:" if is_small else str(scratch / "text.duckdb")
            connection.execute(f"ATTACH {literal(staging)} AS staging ({blocks}); USE staging")
            # The staged text is read a few times and thrown away, so compressing it costs more than it saves.
            connection.execute("SET force_compression = 'uncompressed'")
            stage = Stage(connection, scratch, takes_excerpts=takes_excerpts)
            staged = _stage_all(files, reading, stage, skipped)
            connection.execute("RESET force_compression; BEGIN")
            store_typed(connection, staged, reading)
            connection.execute("COMMIT; CHECKPOINT typed")
    return Contents(tables=[each.table for each in staged], skipped=skipped)


def _stage_all(files: list[Input], reading: Reading, stage: Stage, skipped: list[str]) -> list[Staged]:
    staged: list[Staged] = []
    for file in files:
        try:
            staged += _stage(file, reading, stage, skipped)
        except UnreadableFile as error:
            if len(files) == 1:
                raise
            skipped.append(f"{file.name!r}: {error}")
    names: list[str] = []
    for each in staged:
        each.table.name = unused_name(each.table.name, names)
        names.append(each.table.name)
        if each.may_have_totals and not reading.keep_totals:
            set_totals_aside(stage.connection, each)
    return staged


def _stage(file: Input, reading: Reading, stage: Stage, skipped: list[str]) -> list[Staged]:
    match format_of(file.path, file.name):
        case "delimited":
            return stage_delimited(file, reading, stage)
        case "excel":
            return stage_workbook(file, reading, stage, skipped)
        case "html":
            return stage_web_page(file, reading, stage, skipped)
        case "json":
            return stage_json(file, reading, stage)
        case "sqlite":
            return stage_sqlite(file, stage, skipped)
        case "parquet":
            return [stage_parquet(file, stage)]
        case "duckdb":
            raise UnreadableFile("a DuckDB database cannot be read while it is compressed. Unpack it first.")
