"""A memory as its owner sees it, and as a model is shown it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from ramify.periods import Period
from ramify.recall.index import Entry, Index
from ramify.recall.memory.days import in_words
from ramify.recall.memory.facts import predecessors, successor
from ramify.recall.memory.turns import seconds


class Recollection(BaseModel):
    id: str
    kind: Literal["turn", "fact", "reflection"]
    text: str
    """A turn's is word for word."""
    sources: list[str]
    """The ids of the turns that it comes from. A turn is its own source."""
    drawn_from: list[str] = []
    """For an agent's answer, the turns that it may repeat."""
    speaker: str | None = None
    time: datetime | None = None
    dates: list[Period] = []
    """The days that its phrases such as "last Friday" stand for."""
    topic: int | None = None
    """Turns with the same number make one episode."""
    concepts: list[str] = []
    superseded_by: str | None = None
    history: list[str] = []
    """The older facts that it supersedes, latest first."""
    score: float | None = None
    _place: int = 0
    _behind: list[str] = []
    """Every turn that showing it may give away."""


def recollection(index: Index, entry: Entry, score: float | None = None) -> Recollection:
    fields: dict[str, Any] = {"id": entry.id, "sources": [entry.data.get("id")], **entry.data}
    history = predecessors(index, entry)
    if entry.kind == "fact":
        newer = successor(index, entry)
        fields["superseded_by"] = newer and newer.id
        fields["history"] = [older.data["text"] for older in history]
    made = Recollection.model_validate({**fields, "kind": entry.kind, "score": score})
    made._place = fields.get("place", 0)
    made._behind = [id for one in (entry, *history[:1]) for id in _turns_behind(index, one)]
    return made


def _turns_behind(index: Index, entry: Entry) -> list[str]:
    if entry.kind == "turn":
        return [str(entry.data["id"])]
    return [
        id for source in filter(None, map(index.get, entry.sources)) for id in _turns_behind(index, source)
    ]


def within(found: list[Recollection], characters: int) -> tuple[str, list[Recollection]]:
    """As many of the best as fit: their text, and which they are."""
    kept: list[Recollection] = []
    for one in found:
        if len(as_text([*kept, one])) <= characters:
            kept.append(one)
    return as_text(kept), kept


def as_text(found: list[Recollection], longest: int = 1200) -> str:
    """In the order of time, under each day, with the dates worked out: a small model cannot do that."""
    lines, heading = [], None
    for one in sorted(found, key=lambda one: (seconds(one.time) if one.time else 0, one._place)):
        day = one.time and in_words(one.time.date(), one.time.date())
        if day != heading:
            lines.append(f"On {(heading := day)}:")
        text = " ".join(with_dates(one.text[:longest], one.dates).split())
        text += f" (Before that: {one.history[0]})" if one.history else ""
        lines.append(f"- {one.speaker}: {text}" if one.speaker and one.kind == "turn" else f"- {text}")
    return "\n".join(lines)


def with_dates(text: str, periods: list[Period]) -> str:
    for period in periods:
        if (days := in_words(period.first, period.last)) not in text:
            text = text.replace(period.phrase, f"{period.phrase} ({days})", 1)
    return text
