"""What a driver and a worker tell each other about a run and its subtrees."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ramify.errors import RamifyError
from ramify.journal.store import Entry, RunRecord
from ramify.kernel.budget import Pool
from ramify.kernel.grants import Authority


@dataclass(frozen=True)
class Invitation:
    record: RunRecord
    writer: str
    settings: dict[str, str]
    answers: dict[str, str]
    checking: bool
    objects: bytes
    """The deps and the resources, pickled."""


class Ancestor(NamedTuple):
    key: str
    name: str
    fingerprint: str
    made_by_attempt: int
    began: float


@dataclass(frozen=True)
class Assignment:
    entry: Entry
    arguments: dict[str, str]
    lineage: list[Ancestor]
    """From the run's first task down to this one."""
    authority: Authority | None
    depth_limits: Pool
    block: dict[str, float]
    seconds_left: float
    observations: dict[str, str]
    relied_on: dict[str, str]
    watches_files: bool
    past: int
    """How many of the run's events hold its past. Zero if it has none."""


@dataclass
class Outcome:
    result: str | None = None
    """JSON."""
    replica: str | None = None
    error: BaseException | None = None
    """For one that has no replica."""
    traceback: str = ""
    causes: list[str] = field(default_factory=list)
    relied_on: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    observations: dict[str, str] = field(default_factory=dict)


class NotHere(RamifyError):
    """The worker cannot import the task, or has other code for it."""
