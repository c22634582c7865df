"""Ranking tools for a task: its queries' rankings are merged, and a hit on an owner leads to a tool."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, islice

from ramify.recall.catalogue.cards import Card
from ramify.recall.catalogue.entries import OWNER, TOOL, id_under
from ramify.recall.index import Index, Scores

Allow = Callable[[str], bool]
"""Whether the tool with this id may be found."""

_CANDIDATES = 300
_FOR_A_PART = 3
_DISTINCT_OWNERS = 5


def ranked_ids(index: Index, queries: Mapping[str, float], count: int, allow: Allow) -> dict[str, float]:
    """Best first, from 1 down. Each query after the first adds only its best few."""
    merged: dict[str, float] = {}
    for place, (query, weight) in enumerate(queries.items()):
        scores = index.scores(query, kinds=(TOOL, OWNER))
        hits = [*islice(_tools(index, scores, allow), _FOR_A_PART if place else count)]
        scale = weight if place or not hits else weight / hits[0][1]
        for id, score in hits:
            merged[id] = max(merged.get(id, 0.0), scale * score)
    return dict(sorted(merged.items(), key=lambda hit: -hit[1]))


def ranked_cards(
    index: Index, queries: Mapping[str, float], limit: int, *, spread: bool, allow: Allow = lambda id: True
) -> list[tuple[Card, float]]:
    """With `spread`, the first places go to different owners. A skill counts as its own."""
    count = max(2 * limit, _CANDIDATES * spread)
    found: dict[tuple[str, str], tuple[Card, float]] = {}
    for id, score in ranked_ids(index, queries, count, allow).items():
        if (entry := index.get(id)) is not None:
            card = Card.read(entry.data)
            same, best = found.setdefault((card.owner, card.tool), (card, score))
            if same.kind == "saved":  # its server may be here too, with a way to start it
                found[card.owner, card.tool] = (card, best)
    leaders: dict[tuple[str, str], tuple[str, str]] = {}
    for key, (card, _) in found.items():
        if spread and len(leaders) < _DISTINCT_OWNERS:
            leaders.setdefault((card.owner, card.tool if card.kind == "skill" else ""), key)
    hits = [found[key] for key in dict.fromkeys([*leaders.values(), *found])][:limit]
    falling = accumulate((score for _, score in hits), min)  # one that gave up its place gives up its score
    return [(card, score) for (card, _), score in zip(hits, falling, strict=True)]


def _tools(index: Index, scores: Scores, allow: Allow) -> Iterator[tuple[str, float]]:
    seen = set()
    for hit, score in scores.ranking():
        id = _best_tool(index, scores, hit, allow) if hit.count("\n") == 1 else hit if allow(hit) else None
        if id is not None and id not in seen:
            seen.add(id)
            yield id, score


def _best_tool(index: Index, scores: Scores, owner: str, allow: Allow) -> str | None:
    names = entry.data["tools"] if (entry := index.get(owner)) else []
    assert isinstance(names, list)
    ids = sorted((id_under(owner, str(name)) for name in names), key=scores.of, reverse=True)
    return next(filter(allow, ids), None)
