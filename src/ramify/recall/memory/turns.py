"""A conversation's turns as entries: each in its place, sitting and topic, with its dates worked out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from ramify.errors import UsageError
from ramify.periods import Period, find_periods
from ramify.recall.index import Entry, Index
from ramify.recall.memory.days import in_words
from ramify.recall.terms import terms

UNREAD = "unread"
"""The label of a turn that no model has drawn facts from yet."""
PRIVATE = "private"
"""That of a turn from which a fact was forgotten, so that it is not drawn again."""

_A_BREAK = timedelta(minutes=45)
_SHORTEST_TOPIC = 4
_LONGEST_TOPIC = 1500
_TELLING_TERMS = 4


@dataclass(frozen=True)
class Said:
    text: str
    id: str
    speaker: str | None = None
    time: datetime | None = None
    drawn_from: tuple[str, ...] = ()
    """The ids of the turns that an agent's answer may repeat."""


def turn_id(place: int) -> str:
    return f"turn {place}"


def find_turn(index: Index, id: str) -> Entry | None:
    """By the id that its owner knows it by."""
    return index.first_labelled(f"id {id}")


def speakers(index: Index) -> list[str]:
    return index.labels("speaker ")


def time_of(entry: Entry) -> datetime | None:
    return datetime.fromisoformat(time) if isinstance(time := entry.data.get("time"), str) else None


def periods_of(entry: Entry) -> list[Period]:
    dates: Any = entry.data.get("dates", [])
    return [Period.model_validate(period) for period in dates]


def add_turns(index: Index, turns: Iterable[Said]) -> int:
    """All or none. One that is there already is passed over, and the count of the others is returned."""
    with index.transaction():
        first = place = index.setting("turns") or 0
        last = index.get(turn_id(place))
        topic = index.labelled(f"topic {last.data['topic']}") if last else []
        for said in turns:
            if known := find_turn(index, said.id):
                if (known.data["text"], known.data["speaker"]) == (said.text, said.speaker):
                    continue
                raise UsageError(
                    f"the id {said.id!r} already names something else that was said, so nothing was added. "
                    "Use another id or another scope, or forget the old one first."
                )
            sources = [find_turn(index, id) for id in dict.fromkeys(said.drawn_from)]
            if not all(sources):  # one was forgotten while the agent worked
                continue
            place += 1
            goes_on = bool(topic) and _is_the_same_sitting(time_of(topic[-1]), said.time)
            sitting = topic[-1].data["sitting"] if goes_on else place
            if not goes_on or _changes_the_subject(topic, said.text):
                topic = []
            entry = _entry(said, place, sitting, topic[0].data["topic"] if topic else place)
            topic.append(replace(entry, sources=tuple(source.id for source in sources if source)))
            index.add(topic[-1:])
        index.set("turns", place)
        return int(place - first)


def _entry(said: Said, place: int, sitting: object, topic: object) -> Entry:
    periods = find_periods(said.text, said.time.date(), spoken=True) if said.time else []
    days: list[tuple[date, date]] = [(said.time.date(),) * 2] if said.time else []
    when = ", ".join(
        dict.fromkeys(in_words(*span) for span in [*days, *((p.first, p.last) for p in periods)])
    )
    data: dict[str, Any] = {
        **{
            "id": said.id,
            "text": said.text,
            "speaker": said.speaker,
            "drawn_from": [*dict.fromkeys(said.drawn_from)],
        },
        "time": said.time and said.time.isoformat(),
        "dates": [period.model_dump(mode="json") for period in periods],
        **{"place": place, "sitting": sitting, "topic": topic},
    }
    labels = [
        f"id {said.id}",
        f"topic {topic}",
        UNREAD,
        *([f"speaker {said.speaker}"] if said.speaker else ()),
    ]
    text = f"{said.speaker}: {said.text}" if said.speaker else said.text
    return Entry(turn_id(place), f"{text} ({when})" if when else text, "turn", (), data, tuple(labels))


def _is_the_same_sitting(before: datetime | None, now: datetime | None) -> bool:
    if before is None or now is None:
        return before is now
    return abs(seconds(now) - seconds(before)) <= _A_BREAK.total_seconds()


def seconds(time: datetime) -> float:
    """For putting times in order. One with no zone counts as UTC, so the order is the same on any machine."""
    return (time.replace(tzinfo=None) - datetime.min - (time.utcoffset() or timedelta())).total_seconds()


def _changes_the_subject(topic: list[Entry], text: str) -> bool:
    """It says something, is no answer, and shares no word with the last few turns. Or the topic is full."""
    texts = [str(turn.data["text"]) for turn in topic]
    if sum(map(len, texts)) + len(text) > _LONGEST_TOPIC:
        return True
    if len(topic) < _SHORTEST_TOPIC or texts[-1].rstrip().endswith(("?", "？", "؟")):
        return False
    new = set(terms(text))
    return len(new) >= _TELLING_TERMS and new.isdisjoint(terms(" ".join(texts[-3:])))
