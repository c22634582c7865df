"""Two hops of search with no language model: from a question to a passage, and on to one that it leads to.

A pair scores for how well its first passage matches the question, how well its second matches the words that
the first left out, and how plainly the first names what the second is about.
"""

from collections.abc import Iterator
from itertools import islice

from ramify.recall import search_models
from ramify.recall.index import Scores
from ramify.recall.passages.cutting import Passage
from ramify.recall.passages.store import ABOUT, Store, passage_of
from ramify.recall.passages.subjects import names_in, subjects_in, subjects_of
from ramify.recall.terms import terms

_MATCHES, _NAMED, _STARTS, _FOR_THE_REST, _FOR_THE_NAMES, _PER_SUBJECT = 8, 4, 3, 20, 8, 8
_RELEVANCE, _MATCH, _IS_NAMED, _REST, _LEADS_TO, _SHARES_A_NAME = 0.6, 4.0, 2.7, 10.0, 4.5, 5.5
"""Weights, fitted as log-odds on the tuning half of the benchmark's questions."""


def followed(store: Store, question: str) -> list[tuple[Passage, float]]:
    """Best first, each with its best pair's log-odds against the best pair of all."""
    trail = _Trail(store, question)
    starts = trail.starts()
    pairs = [
        (starts[first] + score, first, second)
        for first in [*starts][:_STARTS]
        for second, score in trail.onward(first, [*starts])
    ]
    pairs.sort(key=lambda pair: (-pair[0], -starts[pair[1]], pair[2]))
    scores: dict[str, float] = {}
    for score, *ids in pairs:
        for id in ids:
            scores.setdefault(id, score - pairs[0][0])
    return [(trail.passage(id), score) for id, score in (scores or dict.fromkeys(starts, 0.0)).items()]


class _Trail:
    def __init__(self, store: Store, question: str) -> None:
        self._store, self._question = store, question
        self._passages: dict[str, Passage] = {}
        self._subjects = set(store.labels(ABOUT))
        self._scores = store.scores(question)
        named = subjects_in(question, self._subjects)
        self._named = {one for one in named if not any(f" {one} " in f" {other} " for other in named - {one})}

    def passage(self, id: str) -> Passage:
        if id not in self._passages:
            entry = self._store.get(id)
            assert entry is not None
            self._passages[id] = passage_of(entry)
        return self._passages[id]

    def starts(self) -> dict[str, float]:
        """Best first."""
        named = sorted(self._about(self._named, self._scores), key=lambda id: -self._scores.of(id))
        ids = [*dict.fromkeys([*_best(self._scores, _MATCHES), *named[:_NAMED]])]
        if len(ids) > 1 and (reranker := search_models.reranker()):
            odds = reranker.relevance(self._question[:1000], [*map(self._text, ids)])
            scores = [_RELEVANCE * float(one) for one in odds]
        else:
            scores = [_MATCH * self._scores.of(id) for id in ids]
        scored = [(id, score + _IS_NAMED * (id in named)) for id, score in zip(ids, scores, strict=True)]
        return dict(sorted(scored, key=lambda pair: -pair[1]))

    def onward(self, first: str, others: list[str]) -> Iterator[tuple[str, float]]:
        start, asked = self.passage(first), set(terms(self._question))
        said, own = set(terms(self._text(first))), subjects_of(start)
        rest = " ".join(word for word in self._question.split() if set(terms(word)) - said)
        for_rest = self._store.scores(rest) if rest else self._scores
        names = names_in(start.text)
        for_names = self._store.scores(" ".join([rest, *names]), by_meaning=False)
        rarity = self._store.rarities(start.text)
        new_names = {" ".join(words) for words in map(terms, names) if not asked.issuperset(words)}
        leads = subjects_in(start.text, self._subjects) - own

        def weight(keys: set[str], full: float) -> float:
            sums = (sum(rarity.get(term, 0.0) for term in set(key.split())) for key in keys)
            return min(max(sums, default=0.0) / full, 1.0)

        found = [*_best(for_rest, _FOR_THE_REST), *_best(for_names, _FOR_THE_NAMES)]
        for id in sorted({*others, *found, *self._about(leads, for_rest)} - {first}):
            about, words = subjects_of(self.passage(id)) - own, f" {' '.join(terms(self._text(id)))} "
            score = _REST * for_rest.of(id) + _IS_NAMED * bool(about & self._named)
            score += _LEADS_TO * weight(about & leads, 1.3)
            yield id, score + _SHARES_A_NAME * weight({n for n in new_names if f" {n} " in words}, 1.6)

    def _about(self, subjects: set[str], scores: Scores) -> list[str]:
        return [
            id
            for subject in sorted(subjects)
            for id in sorted(self._store.ids_labelled(ABOUT + subject), key=scores.of)[-_PER_SUBJECT:]
        ]

    def _text(self, id: str) -> str:
        return f"{self.passage(id).context}\n{self.passage(id).text}"


def _best(scores: Scores, count: int) -> list[str]:
    return [id for id, _ in islice(scores.ranking(), count)]
