"""Running a Python step in the sandbox, which sees only the step's own tables."""

import asyncio
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ramify.files import Database, Table
from ramify.files.engine import identifier
from ramify.kernel.blocking import wait_for
from ramify.kernel.errors import Rejected
from ramify.recipes.pipelines.pipeline import Step
from ramify.recipes.pipelines.python_code import may_draw
from ramify.recipes.query import kind_of
from ramify.tools.sandbox.fonts import list_fonts
from ramify.tools.sandbox.interpreter import Interpreter, Limits

STANDALONE = Path(__file__).with_name("standalone")
MEMORY_MB = 4096

_INPUT_SHARE = 1 / 3
"""Of the sandbox's memory. The rest is for the libraries, and for the copies that pandas makes."""
_PART_SHARE = 1 / 24
_OBJECT_BYTES = 64
_LARGEST_FILE_MB = 16_384
_LARGEST_PICTURE = 50 << 20
_DETAIL_CHARACTERS = 300
_IMPORT_SECONDS = 120
_IMPORTS = """
import os, sys
os.environ["JOBLIB_MULTIPROCESSING"] = "0"
sys.path.append(os.getcwd())
from pathlib import Path
from standalone.calling import call_quietly
"""


@dataclass(frozen=True)
class Sandboxed:
    """Everything that fails because of the step raises `Rejected`, with the reason."""

    database: Database
    seconds: float
    memory_mb: int

    def part_rows(self, step: Step, tables: Sequence[tuple[str, Table]]) -> int:
        """How many rows of its first table to give it at once. Tables that cannot fit are refused."""
        if not tables:
            return 1
        (name, first), memory = tables[0], self.memory_mb << 20
        sizes = [self._bytes_as_frame(table) for _, table in tables]
        row = sizes[0] / max(first.row_count, 1)
        rows = max(int(memory * _PART_SHARE / max(row, 1)), 1)
        columns = {column.name.lower() for column in first.columns}
        if unknown := [key for key in step.partition_by or () if key.lower() not in columns]:
            raise Rejected(f"its partition_by names {unknown[0]}, which is no column of {name}")
        if step.partition_by is not None and first.row_count > rows:
            sizes[0] = row * max(rows, self._largest_group(first, step.partition_by))
        if sum(sizes) <= memory * _INPUT_SHARE:
            return rows
        largest = sizes.index(max(sizes))
        if step.partition_by is None:
            cure = (
                f"Give it partition_by, with {tables[largest][0]} as its first table: the columns whose "
                "groups must stay together, or [] if any rows may be split. Or use SQL"
            )
        elif largest:
            cure = (
                f"Only its first table is split, so put {tables[largest][0]} first, or make it smaller in SQL"
            )
        else:
            cure = f"One group of {name} is too large. Add a column to partition_by, or use SQL"
        raise Rejected(
            f"its tables would take about {sum(sizes) / 2**20:,.0f} MB in pandas, and the limit is "
            f"{self.memory_mb * _INPUT_SHARE:,.0f} MB. {cure}"
        )

    def run(
        self, step: Step, tables: Sequence[tuple[str, Table]], files: list[Path], rows: int, into: Path
    ) -> None:
        """Writes the table to `into`, and any figure beside it as a PNG file."""
        if may_draw(step.python):
            list_fonts()
        with tempfile.TemporaryDirectory(prefix="made-", dir=into.parent) as temporary:
            folder = Path(temporary).resolve()
            if fault := wait_for(self._call(step, [file.resolve() for file in files], folder, rows)):
                raise Rejected(_with_columns(fault, tables, _DETAIL_CHARACTERS - len(step.name) - 25))
            parts: list[Path] = []
            while _is_plain_file(part := folder / f"{len(parts)}.parquet"):
                parts.append(into.parent / folder.name / part.name)
            if not parts:
                raise Rejected("it left no table")
            picture, kept = folder / f"{step.name}.png", into.with_suffix(".png")
            kept.unlink(missing_ok=True)
            if _is_plain_file(picture):
                kept.write_bytes(_png(picture))
            self.database.stack(parts, into, seconds=self.seconds)

    async def _call(self, step: Step, files: list[Path], folder: Path, rows: int) -> str:
        """Why it failed, if it did. The process is gone before anything that it wrote is read."""
        limits = Limits(self.seconds, self.memory_mb, output=4000, file_mb=_LARGEST_FILE_MB)
        interpreter = Interpreter(limits, keeps_state=False)
        given = f"[*map(Path, {[*map(str, files)]!r})], Path({str(folder)!r}), {step.partition_by!r}, {rows}"

        async def call() -> str:
            code = STANDALONE.resolve()
            await interpreter.start([code, *files], [folder], {code.name: code}, None)
            is_ready, output = await interpreter.run(_IMPORTS, _IMPORT_SECONDS)
            if not is_ready:
                return output
            _, output = await interpreter.run(f"call_quietly({step.name!r}, {step.python!r}, {given})")
            return output.rpartition("\n")[2]

        calling = asyncio.create_task(call())
        try:
            while not (await asyncio.wait([calling], timeout=0.05))[0]:
                if self.database.is_closed:
                    raise Rejected("the run was stopped")
            return calling.result()
        finally:
            calling.cancel()
            await asyncio.gather(calling, return_exceptions=True)
            await interpreter.close()

    def _bytes_as_frame(self, table: Table) -> float:
        objects = [one.name for one in table.columns if kind_of(one.type) in ("text", "other")]
        row = 8.0 * len(table.columns)
        if objects and table.row_count:
            lengths = ", ".join(
                f"avg(coalesce(strlen(CAST({identifier(one)} AS VARCHAR)), 0))" for one in objects
            )
            sql = f"SELECT {lengths} FROM (FROM {identifier(table.name)} LIMIT 10000)"
            row += sum(_OBJECT_BYTES + float(str(one)) for one in self.database.query(sql).rows[0])
        return row * table.row_count

    def _largest_group(self, table: Table, keys: list[str]) -> int:
        if not keys:
            return 1
        groups = (
            f"SELECT count(*) AS n FROM {identifier(table.name)} GROUP BY {', '.join(map(identifier, keys))}"
        )
        return int(
            str(self.database.query(f"SELECT max(n) FROM ({groups})", seconds=self.seconds).rows[0][0])
        )


def _with_columns(fault: str, tables: Sequence[tuple[str, Table]], room: int) -> str:
    """A name that is not there is mended more easily beside those that are, if they all fit."""
    listed = "; ".join(f"{name} has {', '.join(one.name for one in table.columns)}" for name, table in tables)
    helped = f"{fault} ({listed})"
    return helped if tables and "KeyError" in fault and len(helped) <= room else fault[:_DETAIL_CHARACTERS]


def _is_plain_file(path: Path) -> bool:
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except OSError:
        return False


def _png(file: Path) -> bytes:
    with file.open("rb") as stream:
        content = stream.read(_LARGEST_PICTURE + 1)
    if len(content) > _LARGEST_PICTURE or not content.startswith(b"\x89PNG\r\n\x1a\n"):
        raise Rejected(f"its figure is not a PNG file of at most {_LARGEST_PICTURE >> 20} MB")
    return content
