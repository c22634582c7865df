"""What the team hands back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ramify.answer import Answer

Agents = Literal["always", "doubtful", "never"]
Orientation = Literal["auto", "same", "any"]
DecidedBy = Literal["evidence", "evidence, model agreed", "evidence, model disagreed", "model"]

LOW_CONFIDENCE = 0.5


@dataclass(frozen=True, slots=True)
class Spread:
    """A feature over one activity's examples: the 10th, 25th, 50th, 75th and 90th percentiles."""

    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float

    def figures(self) -> tuple[float, ...]:
        return self.low, self.lower_quartile, self.median, self.upper_quartile, self.high


@dataclass(frozen=True, slots=True)
class Comparison:
    sensor: str
    feature: str
    unit: str
    value: float
    """The median over the segment's windows."""
    candidates: dict[str, Spread]
    favours: str
    text: str
    """The comparison in words."""


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A labelled example that resembles the segment."""

    activity: str
    subject: str
    recording: str
    start: float


class Segment(BaseModel):
    recording: str
    start: float
    end: float
    start_time: datetime | None = None
    end_time: datetime | None = None
    activity: str
    confidence: float
    runner_up: str | None
    """For "unknown", the closest activity that is known."""
    decided_by: DecidedBy = "evidence"
    explanation: str
    evidence: list[Comparison] = []
    neighbours: list[Neighbour] = []


class Labelling(Answer):
    segments: list[Segment] = Field(default_factory=list)

    def seconds_by_activity(self) -> dict[str, float]:
        """The longest first."""
        seconds: dict[str, float] = {}
        for segment in self.segments:
            seconds[segment.activity] = seconds.get(segment.activity, 0) + segment.end - segment.start
        return dict(sorted(seconds.items(), key=lambda item: -item[1]))


class Learning(Answer):
    activities: dict[str, int]
    """How many example windows each has."""
    sensors: list[str]
    subjects: list[str]
    rules_computed: int
    rules_kept: int


class ModelTrial(BaseModel):
    """How a model did on doubtful windows whose activity was known."""

    model: str
    windows: int
    evidence_right: int
    mended: int
    """Wrong on the evidence, and right by the model."""
    spoiled: int
    may_overrule: bool


class Evaluation(Answer):
    macro_f1: float
    accuracy: float
    windows: int
    f1: dict[str, float]
    confusion: dict[str, dict[str, int]]
    """Windows by their true activity, then by the one that was named."""
    trial: ModelTrial | None = None
