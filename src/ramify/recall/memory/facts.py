"""Facts and reflections as entries, and how a newer fact takes an older one's place."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ramify.recall.index import Entry, Index
from ramify.recall.memory.turns import seconds, time_of


def fact_entry(text: str, concept: str, cited: Sequence[Entry], read: Sequence[Entry]) -> Entry:
    """It cites the turns that say it, but goes with any that the model `read`, as it may give those away."""
    data: dict[str, Any] = {
        **{"text": text, "speaker": cited[0].data["speaker"], "time": cited[0].data["time"]},
        "dates": cited[0].data["dates"],
        "concepts": [concept] if concept else [],
        "sources": [turn.data["id"] for turn in cited],
        "turns": [turn.id for turn in cited],
        "place": cited[0].data["place"],
    }
    labels = [*(f"cites {turn.id}" for turn in cited), *([f"concept {concept}"] if concept else ())]
    return Entry(_id("fact", text, cited[0].id), text, "fact", tuple(t.id for t in read), data, tuple(labels))


def reflection_entry(text: str, concept: str, facts: Sequence[Entry]) -> Entry:
    """A concept has one, which a later one replaces."""
    sources = dict.fromkeys(source for fact in facts for source in names_in(fact, "sources"))
    data: dict[str, Any] = {
        "text": text,
        "time": facts[-1].data["time"],
        "concepts": [concept],
        "sources": [*sources],
    }
    return Entry(reflection_id(concept), text, "reflection", tuple(fact.id for fact in facts), data)


def reflection_id(concept: str) -> str:
    return _id("reflection", concept)


def names_in(entry: Entry, field: str) -> list[str]:
    names: Any = entry.data.get(field, [])
    return [*names]


def successor(index: Index, fact: Entry) -> Entry | None:
    """The latest fact that supersedes it. The newer one holds the link, so forgetting that undoes it."""
    return max(index.labelled(f"replaces {fact.id}"), key=age, default=None)


def predecessors(index: Index, fact: Entry) -> list[Entry]:
    ids = dict.fromkeys(
        label.removeprefix("replaces ") for label in fact.labels if label.startswith("replaces ")
    )
    return sorted(filter(None, map(index.get, ids)), key=age, reverse=True)


def supersede(index: Index, one: Entry, other: Entry) -> None:
    """Whichever was said later wins, in whatever order they were added."""
    line = {fact.id: fact for head in (one, other) for fact in (head, *predecessors(index, head))}
    *ended, _ = in_order = sorted(line.values(), key=age)
    for place, fact in enumerate(in_order):
        labels = (*fact.labels, *(f"replaces {older.id}" for older in in_order[:place]))
        index.add([replace(fact, labels=tuple(dict.fromkeys(labels)))])
    index.remove(reflection.id for fact in ended for reflection in index.derived_from(fact.id))


def age(fact: Entry) -> tuple[float, Any]:
    time = time_of(fact)
    return seconds(time) if time else 0.0, fact.data["place"]


def _id(kind: str, *parts: str) -> str:
    return f"{kind}-{hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]}"
