"""Finding memories: by similarity, then by a walk over their links, then by who and when the query names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from ramify.periods import Span
from ramify.recall.index import Entry, Hit, Index, Scores, reranked
from ramify.recall.memory.days import days_asked_about, in_words
from ramify.recall.memory.facts import names_in, successor
from ramify.recall.memory.turns import periods_of, speakers, time_of, turn_id
from ramify.words import FUNCTION_WORDS

_SEEDS = 60
_HUBS = ("topic ", "concept ")
_MOST_AT_A_HUB = 20
_NO_NAMES = {"user", "assistant", "system", "human", "ai", "agent", "bot", "customer", *FUNCTION_WORDS}
_TOLD_WITHIN = timedelta(days=7)
"""People tell of a thing some days after it happens."""

Links = dict[str, float]


@dataclass(frozen=True)
class Weights:
    damping: float = 0.6
    """The share of its rank that a memory passes on."""
    answer: float = 3.0
    """From a question to the next turn, where any other turn has 1."""
    near: float = 0.6
    """To the turn before, and to those two away."""
    topic: float = 1.0
    concept: float = 0.5
    citation: float = 2.0
    other_speaker: float | None = 0.5
    other_time: float = 0.5
    """What is left of the score of a turn from someone, or a time, that the query does not name."""


USUAL = Weights()


def recall(
    index: Index, query: str, limit: int, today: date, rerank: bool = False, weights: Weights = USUAL
) -> list[Hit]:
    named, rest = _speakers_named(query, speakers(index) if weights.other_speaker else [])
    days = days_asked_about(query, today)
    scores = index.scores(
        " ".join([rest, *(text for span in days if (text := in_words(*span)) not in query)])
    )
    graph = _Graph(index, weights)
    ranks = _walk(graph, scores, [id for id, _ in islice(scores.ranking(), max(_SEEDS, 2 * limit))])
    best: dict[str, Hit] = {}
    for id, rank in ranks.items():
        if entry := graph.entry(id):
            entry = (entry.kind == "fact" and successor(index, entry)) or entry
            if named and entry.data.get("speaker") not in (*named, None):
                rank *= weights.other_speaker or 1
            if days and not _is_about(entry, days):
                rank *= weights.other_time
            if entry.id not in best or best[entry.id].score < rank:
                best[entry.id] = Hit(entry, rank)
    for hit in sorted(best.values(), key=lambda hit: -hit.score)[:limit]:
        for newer in _outdating(index, hit.entry):  # it goes just ahead of the turn that it outdates
            if newer.id not in best or best[newer.id].score <= hit.score:
                best[newer.id] = Hit(newer, 1.01 * hit.score)
    hits = sorted(best.values(), key=lambda hit: -hit.score)
    hits = [Hit(hit.entry, hit.score / max(hits[0].score, 1e-9)) for hit in hits[: 3 * limit]]
    return (reranked(query, hits) if rerank else hits)[:limit]


def _outdating(index: Index, turn: Entry) -> list[Entry]:
    return [newer for fact in index.labelled(f"cites {turn.id}") if (newer := successor(index, fact))]


def _speakers_named(query: str, known: list[str]) -> tuple[list[str], str]:
    """And the query without them. A name is in every greeting, so as a word it leads astray."""
    named, rest, folded = [], query, query.casefold()
    case = re.IGNORECASE if query.islower() else re.NOFLAG  # where capitals are used, "will" is not Will
    for speaker in known:
        for name in (speaker, *speaker.split()[:1]):
            if len(name) > 1 and name.casefold() in folded and name.casefold() not in _NO_NAMES:
                rest, count = re.subn(rf"(?<!\w){re.escape(name)}(['’]s)?(?!\w)", "", rest, flags=case)
                named += [speaker] * bool(count)
    return named, rest if len(re.findall(r"\w+", rest)) > 1 else query


def _is_about(entry: Entry, days: list[Span]) -> bool:
    if (time := time_of(entry)) is None:
        return True
    own = [(time.date() - _TOLD_WITHIN, time.date()), *((one.first, one.last) for one in periods_of(entry))]
    return any(first <= end and start <= last for first, last in own for start, end in days)


class _Graph:
    """Memories, and the topics and concepts that join them. It is read only as far as it is walked."""

    def __init__(self, index: Index, weights: Weights) -> None:
        self._index, self.weights = index, weights
        self.entry = cache(index.get)

    def links(self, node: str) -> Links:
        if node.startswith(_HUBS):
            return dict.fromkeys(self._index.ids_labelled(node, latest=_MOST_AT_A_HUB), 1.0)
        entry = self.entry(node)
        return {} if entry is None else {other: weight for other, weight in self._links(entry) if weight}

    def _links(self, entry: Entry) -> Iterator[tuple[str, float]]:
        weights = self.weights
        if entry.kind != "turn":
            yield from ((id, weights.citation) for id in names_in(entry, "turns") or entry.sources)
            yield from ((f"concept {name}", weights.concept) for name in names_in(entry, "concepts"))
            return
        place: Any = entry.data["place"]
        onward = weights.answer if re.search("[?？؟]", str(entry.data["text"])) else 1.0
        for step, weight in ((1, onward), (-1, weights.near), (2, weights.near), (-2, weights.near)):
            if (other := self.entry(turn_id(place + step))) and other.data["sitting"] == entry.data[
                "sitting"
            ]:
                yield other.id, weight
        yield f"topic {entry.data['topic']}", weights.topic
        yield from ((id, weights.citation) for id in self._index.ids_labelled(f"cites {entry.id}"))


def _walk(graph: _Graph, scores: Scores, seeds: list[str]) -> dict[str, float]:
    """Personalised PageRank near the seeds. It restarts at each memory by its similarity."""
    links = {seed: graph.links(seed) for seed in seeds}
    hubs = {node for own in links.values() for node in own if node.startswith(_HUBS)}
    links |= {hub: graph.links(hub) for hub in sorted(hubs)}
    nodes = [*dict.fromkeys([*links, *(other for own in links.values() for other in own)])]
    places = {node: place for place, node in enumerate(nodes)}
    edges = [
        (places[node], places[other], weight / sum(own.values()))
        for node, own in links.items()
        for other, weight in own.items()
    ]
    starts = np.array([scores.of(node) for node in nodes])
    ranks = starts
    if edges:
        source, target, share = (np.array(column) for column in zip(*edges, strict=True))
        for _ in range(12):
            ranks = starts + graph.weights.damping * np.bincount(target, ranks[source] * share, len(nodes))
    return {
        node: float(rank) for node, rank in zip(nodes, ranks, strict=True) if rank > 0 and node not in hubs
    }
