"""What the API says of runs and nodes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from ramify.journal.events import RunStatus
from ramify.journal.tree import Usage
from ramify.models.recorded import RecordedCall


class View(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ListedRun(View):
    run: str
    status: RunStatus
    """A team that ended with no checked answer has `failed`."""
    started: float
    """Seconds since 1970."""
    task: str
    goal: str | None
    forked_from: str | None


class OpenQuestion(View):
    node: str
    id: str
    asker: str
    text: str
    options: list[str]
    """With none, it takes any text."""
    is_optional: bool
    """An empty answer leaves the choice to the team."""


class PipelineStep(View):
    node: str
    table: str
    status: str
    reads: dict[str, int]
    """The rows of each table that it reads."""
    rows: int | None = None
    rejected: int = 0


class EarlierTurn(View):
    goal: str
    answer: str


class RunView(ListedRun):
    model: str | None
    usage: Usage
    limits: dict[str, float]
    problem: str | None
    """Why it failed or was cut short."""
    pauses: dict[str, str]
    questions: list[OpenQuestion]
    pipeline: list[PipelineStep]
    earlier: list[EarlierTurn]
    takes_follow_ups: bool
    events: int
    """The number of its last event."""
    is_read: bool
    """False while the server is still reading a long journal. The tree and the questions are then partial."""


class Row(View):
    key: str
    parent: str | None
    depth: int
    kind: str
    name: str
    status: Literal["running", "done", "failed", "cancelled", "unread"]
    note: str
    """Its status line, or else the start of its result."""
    error: str | None
    attempt: int
    rejection: str | None
    """Why the attempt that made it was given up."""
    is_backtracked: bool
    """It, or a node above it, failed, was given up, or is no longer called."""
    is_inherited: bool
    """A fork took it from its source."""
    is_edited: bool
    children: int
    is_open: bool
    start: float
    """Seconds of running time from the run's start."""
    end: float
    seconds: float
    model_calls: int
    """With all below it, like `tokens` and `cost`."""
    tokens: int
    cost: float | None


class Rows(View):
    rows: list[Row]
    offset: int
    total: int
    seconds: float
    """The length of the timeline."""
    is_read: bool


class NodeView(Row):
    checks: dict[str, str]
    failed_attempts: dict[int, str]
    inputs: dict[str, JsonValue] = {}
    output: JsonValue = None
    call: RecordedCall | None = None
    """A model call has this in place of `inputs` and `output`."""
    left_out: list[str] = []
    """The values that are too long to give unless `whole` is asked for."""


class Pair(View):
    depth: int
    left: Row | None
    right: Row | None
    is_same: bool
    """The nodes, and all below them, have the same inputs and results. Those below are not listed."""


class Comparison(View):
    pairs: list[Pair]
    is_cut: bool
