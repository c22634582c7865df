"""What a client may ask for, and the server passes on to the process that does the work."""

from datetime import date

from pydantic import BaseModel, ConfigDict, Field

from ramify.answer import WebAccess
from ramify.kernel.budget import Budget


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Limits(Strict):
    """Totals for the run's whole life. When one is spent the run pauses."""

    tokens: float | None = Field(default=None, ge=0)
    cost: float | None = Field(default=None, ge=0)
    """US dollars."""
    seconds: float | None = Field(default=None, ge=0)
    calls: float | None = Field(default=None, ge=0)
    depth: float | None = Field(default=None, ge=0)
    nodes: float | None = Field(default=None, ge=0)


class Order(Strict):
    budget: Limits = Limits()
    attended: bool = False
    """Somebody is there, so a question waits. If not, the run pauses, or states an assumption."""

    def limits(self) -> Budget:
        return Budget(**self.budget.model_dump())


class OnFiles(Order):
    upload: str | None = None
    """The id of the upload that holds the files."""
    paths: list[str] = []
    """Files and folders on the server's machine, or `postgresql://` and `s3://` URLs."""
    out: str | None = None
    """A folder or URL for the results. With an upload, the default is a new folder in Ramify's home."""
    reading: dict[str, str] = {}
    """Overrides for how files are read, such as `{"dates": "dmy"}`."""
    as_of: date | None = None
    model: str | None = None


class Start(OnFiles):
    goal: str
    team: str | None = None
    """As for `ramify run --team`. By default, the one that fits."""
    after: str | None = None
    """The run that this follows up. Its files and model carry over unless others are given."""
    depth: int | None = None
    """For research, how many times a question may be split: 0 to 4."""
    breadth: int | None = None
    """For research, the most parts in one split: 1 to 8."""


class Rerun(OnFiles):
    repair: bool = False
    """Mend a pipeline whose inputs have drifted."""


class Resume(Order):
    answers: dict[str, str] = {}
    """By the ids of the open questions."""


class Fork(Order):
    node: str
    """Its key."""
    inputs: dict[str, str] = {}
    """New values by name, as `job` or `job.goal`. Each is plain where it replaces text, or else JSON."""
    output: str | None = None
    """A new result, in the same way, or a model's new reply."""


class Ticket(BaseModel):
    """One line to a runner. It has one of the three orders."""

    number: int = 0
    start: Start | None = None
    rerun: Rerun | None = None
    resume: Resume | None = None
    subject: str = ""
    """The recipe to rerun, or the run to resume."""
    labels: dict[str, str] = {}
    """More for a run that is started."""
    web: WebAccess | None = None
    """What whoever started the server allowed. No order can say it."""


class Receipt(BaseModel):
    """One line from a runner: the run has begun or could not, or has ended."""

    number: int
    run: str = ""
    has_ended: bool = False
    error: str = ""
    is_in_use: bool = False
