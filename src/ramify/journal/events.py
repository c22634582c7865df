"""Every kind of journal event, defined once.

`at` is seconds since the epoch. `step` and `parent` are step keys. A *stored* value is JSON text or, when
that is long, a reference to an artifact holding it. Usage is a set of named counters.
"""

import json
from dataclasses import asdict, dataclass
from typing import Literal, get_args

from pydantic_core import PydanticSerializationError, to_json

RunStatus = Literal["running", "done", "failed", "paused", "interrupted"]


@dataclass
class RunStarted:
    """A process took the run, for the first time or to resume it."""

    at: float
    run: str
    limits: dict[str, float]


@dataclass
class RunEnded:
    at: float
    status: RunStatus
    usage: dict[str, float]
    """Everything spent since the run first started."""
    output: str | None
    """A stored value, if the run is done."""
    error: str | None
    pauses: dict[str, str]
    """What the run is waiting for, by the id of each pause."""


@dataclass
class SettingChosen:
    """A choice that holds for the whole run, such as its model."""

    at: float
    name: str
    value: str


@dataclass
class StepStarted:
    at: float
    step: str
    parent: str | None
    attempt: int
    """Which attempt of the parent made this step."""
    kind: str
    name: str
    fingerprint: str
    inputs: dict[str, str]
    """Stored values, by name."""


@dataclass
class StepFinished:
    at: float
    step: str
    output: str
    """A stored value."""
    usage: dict[str, float]
    """What the step itself spent, without its descendants."""
    relied_on: dict[str, str]
    """The fingerprints of its descendants, and the settings that any of them used."""
    checks: dict[str, str]
    """The checks that it passed, and what each showed."""


@dataclass
class StepFailed:
    at: float
    step: str
    error: str
    """The error's type and message, for people."""
    replica: str | None
    """A stored value from which the error can be raised again, if it is that simple."""
    causes: list[str]
    """The children that the error came from."""
    usage: dict[str, float]
    relied_on: dict[str, str]


@dataclass
class StepCancelled:
    at: float
    step: str
    usage: dict[str, float]


@dataclass
class StepReplayed:
    """The step's recorded outcome was used, and nothing ran."""

    at: float
    step: str
    parent: str | None
    kind: str
    name: str
    error: str | None = None


@dataclass
class StepEdited:
    """The run is a fork, and all before this is inherited. From here on the step has these stored values."""

    at: float
    step: str
    inputs: dict[str, str]
    output: str | None


@dataclass
class AttemptFailed:
    at: float
    step: str
    attempt: int
    reason: str
    rejected: bool
    """It raised `Rejected`, so the reason is the next attempt's feedback."""
    relied_on: dict[str, str]


@dataclass
class Observed:
    """Something that would differ a second time: the clock, or which of several steps ended first."""

    at: float
    key: str
    value: str


@dataclass
class Noted:
    at: float
    step: str
    text: str


Event = (
    RunStarted
    | RunEnded
    | SettingChosen
    | StepStarted
    | StepFinished
    | StepFailed
    | StepCancelled
    | StepReplayed
    | StepEdited
    | AttemptFailed
    | Observed
    | Noted
)

_BY_KIND: dict[str, type[Event]] = {kind.__name__: kind for kind in get_args(Event)}


def encode_event(event: Event) -> tuple[str, str]:
    """The event's kind and its JSON."""
    try:
        body = to_json(vars(event)).decode()  # a dict is written much faster than a dataclass
    except PydanticSerializationError:  # lone surrogates, as in a file name that is not UTF-8
        body = json.dumps(asdict(event))
    return type(event).__name__, body


def decode_event(kind: str, body: str) -> Event:
    return _BY_KIND[kind](**json.loads(body))
