"""Where a file's cells wait, as text, until their columns have types."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from ramify.files.engine import Connection, file_literal
from ramify.files.names import plain_identifier
from ramify.files.schema import Source, Table

GIVE_UP = "error('irregular')"


class Irregular(Exception):
    """A file is not as its excerpt was, so all of it has to be staged."""


@dataclass(frozen=True)
class Input:
    """A file to read. It may be a decompressed copy of its source."""

    path: Path
    name: str
    source: Source

    @property
    def table_name(self) -> str:
        return plain_identifier(Path(self.name).stem)


class Origin(Enum):
    """What is known of a column's cells before they are looked at."""

    TYPED_BY_HAND = auto()
    """Anything may be there: `1.234,50 €`, `N/A`, a stray word."""
    STORED_TEXT = auto()
    """A database's text. It is converted only if all of it converts."""
    STORED_NUMBER = auto()
    """Numbers that a program wrote, with a decimal point."""
    STORED_REAL = auto()
    """The same, and to stay floating-point even if all are whole."""
    READY = auto()
    """The staged column has its final type."""

    @property
    def is_number(self) -> bool:
        return self in (Origin.STORED_NUMBER, Origin.STORED_REAL)


@dataclass
class Staged:
    """A table whose columns are `c0`, `c1`… of `relation`. Its description has names, but no types yet."""

    table: Table
    relation: str
    origins: list[Origin]
    header: list[str]
    """The names as written. A column with neither a name nor a value is left out."""
    decimal_hint: str | None = None
    """The decimal mark that the file's other habits suggest."""
    may_have_totals: bool = False
    added_columns: int = 0
    """How many of the last columns are not the file's own."""
    whole: Callable[[Collection[int]], str] | None = None
    """Where `relation` is only an excerpt: SQL for all the rows, given the columns that stay text."""


class Stage:
    def __init__(self, connection: Connection, folder: Path, *, takes_excerpts: bool = False) -> None:
        self.connection = connection
        self.takes_excerpts = takes_excerpts
        self.folder = folder
        self._count = 0

    def new_relation(self) -> str:
        self._count += 1
        return f"staged_{self._count}"

    def new_file(self) -> Path:
        return self.folder / self.new_relation()

    def load(self, rows: Iterable[Sequence[str | None]], width: int) -> str:
        """Streams rows of `width` cells into a new relation, and returns its name."""
        relation = self.new_relation()
        spool = self.folder / f"{relation}.csv"
        longest = 0
        with spool.open("w", encoding="utf-8", errors="replace", newline="") as file:
            for row in rows:
                cells = ["" if cell is None else '"' + cell.replace('"', '""') + '"' for cell in row]
                # The extra first cell keeps a row of one empty cell from being a blank line.
                longest = max(longest, file.write("0," + ",".join(cells) + "\n"))
        columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
        line_bytes = max(4 * longest, 2**16)
        self.connection.execute(
            f"""CREATE TABLE {relation} AS SELECT * EXCLUDE (lead) FROM read_csv({file_literal(spool)},
            columns = {{lead: 'VARCHAR', {columns}}}, auto_detect = false, header = false, delim = ',',
            quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false,
            hive_partitioning = false, max_line_size = {line_bytes},
            buffer_size = {max(2 * line_bytes, 2**21)})"""
        )
        spool.unlink()
        return relation
