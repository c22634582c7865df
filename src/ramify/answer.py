"""What a team is asked, and what it hands back."""

from datetime import date
from pathlib import Path

from pydantic import BaseModel, JsonValue


class ResultTable(BaseModel):
    columns: list[str]
    rows: list[list[JsonValue]]


class Evidence(BaseModel):
    """Something that a reader can verify: `sql`, a `source` file, an `assumption`, a `quote`."""

    kind: str
    text: str
    """For a quote, the claim that it supports."""
    source: str | None = None
    """The file or the URL that a quote is from."""
    page: int | None = None
    quote: str | None = None
    passage: str | None = None
    """The text around the quote."""
    cell: tuple[int, int] | None = None
    """The row and the column of the table that it supports, counted from 0."""


class Check(BaseModel):
    name: str
    passed: bool
    detail: str
    """What the check showed."""


class Answer(BaseModel):
    text: str
    answered: bool = True
    """False when `text` says why there is no checked answer."""
    table: ResultTable | None = None
    evidence: list[Evidence] = []
    checks: list[Check] = []
    warnings: list[str] = []
    files: list[str] = []
    recipe: str | None = None


class Turn(BaseModel):
    """An earlier question and its answer, which a follow-up builds on."""

    goal: str
    answer: Answer


class WebAccess(BaseModel):
    """Leave to fetch the pages that the goal names, and those that a search finds."""

    search: str | None = None
    """The address of a SearXNG instance, or `mcp` or `mcp:TOOL` for a tool of the job's servers."""
    hosts: list[str] = []
    """Private hosts that may be fetched from, by their exact names."""


class Job(BaseModel):
    """The one argument of a team's task."""

    goal: str
    paths: list[Path] = []
    out: str | None = None
    """The folder for results. It is text because a `Path` counts as an input, identified by its content."""
    as_of: date | None = None
    """The day that "today" means, when it is not the day of the run."""
    reading: dict[str, str] = {}
    """Overrides for how files are read, such as `{"dates": "dmy"}`."""
    earlier: list[Turn] = []
    mcp: str | None = None
    """A file that lists MCP servers. It is text, so that a changed secret in it does not make a new job."""
    depth: int | None = None
    """How many times a question may be split, one part within another."""
    breadth: int | None = None
    """The most parts in one split."""
    web: WebAccess | None = None
