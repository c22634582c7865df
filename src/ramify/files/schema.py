"""How tables and query results are described."""

from pydantic import BaseModel, JsonValue


class Column(BaseModel):
    name: str
    type: str
    """DuckDB's name for the type."""


class ForeignKey(BaseModel):
    """`columns` of this table point at `references` of `table`."""

    columns: list[str]
    table: str
    references: list[str]


class Source(BaseModel):
    path: str
    member: str | None = None
    """The file within a zip archive."""
    sheet: str | None = None

    def __str__(self) -> str:
        file = self.path if self.member is None else f"{self.path}/{self.member}"
        return file if self.sheet is None else f"{file} (sheet {self.sheet})"


class Table(BaseModel):
    name: str
    source: Source
    row_count: int
    columns: list[Column]
    title: str = ""
    """The text above the table, or its caption or heading. A combined table has what its parts' share."""
    primary_key: list[str] = []
    foreign_keys: list[ForeignKey] = []
    parts: list[str] = []
    """The tables whose rows this one gathers, if it is made of several files or sheets."""
    notes: list[str] = []
    """How the table was read."""
    warnings: list[str] = []
    """Those of the notes that could change an answer."""

    def warn(self, text: str) -> None:
        self.notes.append(text)
        self.warnings.append(text)


class Rows(BaseModel):
    columns: list[str]
    types: list[str]
    rows: list[list[JsonValue]]
    row_count: int
    """The size of the whole result, of which `rows` may be only the start."""


class Contents(BaseModel):
    """What was found in one file."""

    tables: list[Table] = []
    skipped: list[str] = []
    """The parts of the file that could not be read, and why."""
