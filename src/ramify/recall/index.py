"""The index: entries found by their words and by their meaning at once.

The file is the truth. A process holds the terms and vectors in memory, and reads only what has changed.
Each vector is stored under the model that made it, and a search reads those of its own model alone.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ramify.models.weights.progress import show_count
from ramify.recall import search_models
from ramify.recall.dense import STORED_AS, Vectors
from ramify.recall.entries import Entries, Entry
from ramify.recall.lexical import Postings
from ramify.recall.terms import numbered, terms

if TYPE_CHECKING:
    from ramify.models.encoder import Encoder

__all__ = ["Entry", "Hit", "Index", "Scores"]

_LONGEST_QUERY = 20_000
_PIECE_BYTES = 1200
"""About 250 tokens, in any script."""
_BATCH = 64
_WORTH_A_BAR = 1000
_BY_WORDS = 200
_RERANKED = 30
_SHARE_OF_WORDS = 0.4
_LEAST_SPREAD = 0.1
"""Among a few entries that are all alike, a hair's lead must not count as a long one."""
_UNEMBEDDED = (
    "FROM entries WHERE number > ? AND NOT EXISTS (SELECT 1 FROM vectors WHERE entry = number AND model = ?)"
)


@dataclass(frozen=True)
class Hit:
    entry: Entry
    score: float


@dataclass(frozen=True)
class Scores:
    """An item for each of `ids`. Those that were removed or not asked for are false in `among`."""

    ids: Sequence[str]
    places: dict[str, int]
    among: NDArray[np.bool_]
    lexical: NDArray[np.float32]
    """BM25."""
    dense: NDArray[np.float32] | None
    """The cosine, if there is an embedding model."""
    usual: float = 0.0
    """The cosine of an entry taken at random."""

    @cached_property
    def fused(self) -> NDArray[np.float32]:
        """From 0 to 1: how each stands to the best, by words and by meaning."""
        words = self.lexical / np.float32(max(self.lexical.max(initial=0), 1e-9))
        if self.dense is None:
            return words
        best = float(self.dense.max(initial=-1, where=self.among))
        spread = max(best - self.usual, _LEAST_SPREAD)
        meaning = np.maximum(1 - (best - self.dense) / np.float32(spread), 1e-3 * (1 + self.dense))
        fused: NDArray[np.float32] = (_SHARE_OF_WORDS * words + (1 - _SHARE_OF_WORDS) * meaning) * self.among
        return fused

    def of(self, id: str) -> float:
        place = self.places.get(id, len(self.among))
        return float(self.fused[place]) if place < len(self.among) else 0.0

    def ranking(self) -> Iterator[tuple[str, float]]:
        """Best first. It sorts only as far as it is read."""
        left = self.fused.copy()
        count = 256
        while len(places := _highest(left, count)):
            yield from ((self.ids[place], float(left[place])) for place in places)
            left[places], count = 0, 8 * count


class Index(Entries):
    """Adding needs no model. A search first embeds what has no vector yet, unless `embed` has."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(path)
        self._start_afresh()

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        kinds: Collection[str] | None = None,
        label: str | None = None,
        allow: Callable[[Entry], bool] | None = None,
        rerank: bool = False,
    ) -> list[Hit]:
        ranking = self.scores(query, kinds=kinds, label=label).ranking()
        hits = (Hit(entry, score) for id, score in ranking if (entry := self.get(id)))
        allowed = (hit for hit in hits if allow is None or allow(hit.entry))
        if not rerank:
            return [*islice(allowed, limit)]
        return reranked(query, [*islice(allowed, max(limit, _RERANKED))])[:limit]

    def scores(
        self,
        query: str,
        *,
        kinds: Collection[str] | None = None,
        label: str | None = None,
        by_meaning: bool = True,
    ) -> Scores:
        query = query[:_LONGEST_QUERY].encode(errors="replace").decode()
        encoder = self._encoder() if by_meaning and self._rows("SELECT 1 FROM entries LIMIT 1") else None
        with self._lock:
            self._catch_up()
            among = self._among(kinds, label)
            lexical = self._postings.scores(numbered(query), among)
            if encoder is None or not among.any():
                return Scores(self._ids, self._places, among, lexical, None)
            vector = encoder.embed([query])[0]
            vectors = self._vectors_of(encoder, len(vector))
            dense, usual = vectors.similarities(vector, among, _highest(lexical, _BY_WORDS))
            return Scores(self._ids, self._places, among, lexical, dense, usual)

    def rarities(self, text: str) -> dict[str, float]:
        """For each of its terms, from near 0 if every entry has it, to 1 if at most one has."""
        with self._lock:
            self._catch_up()
            numbers = dict(zip(terms(text), numbered(text), strict=True))
            return {term: self._postings.rarity(number, self._alive) for term, number in numbers.items()}

    def embed(self) -> None:
        """Make the missing vectors. What is made is kept at once, so an interruption loses little."""
        if self.count() and (encoder := self._encoder()):
            self._embed(encoder, after=0)

    def _encoder(self) -> "Encoder | None":
        recorded = self.setting("embedding model")
        name = search_models.embedder_name(recorded)
        encoder = search_models.encoder(name, "embed")
        if encoder is not None and name != recorded:
            self.set("embedding model", name)
        return encoder

    def _embed(self, encoder: "Encoder", after: int) -> None:
        [(missing,)] = self._rows(f"SELECT count(*) {_UNEMBEDDED}", after, encoder.identity)
        with show_count("Indexing", missing) if missing >= _WORTH_A_BAR else nullcontext(int) as advance:
            query = f"SELECT number, text {_UNEMBEDDED} ORDER BY number LIMIT {_BATCH}"
            while missing and (rows := self._rows(query, after, encoder.identity)):
                pieces = [pieces_of(text) for _, text in rows]
                vectors = iter(encoder.embed([piece for own in pieces for piece in own]).astype(STORED_AS))
                with self.transaction():
                    for (after, _), own in zip(rows, pieces, strict=True):
                        stored = b"".join(vector.tobytes() for vector in islice(vectors, len(own)))
                        insert = (
                            "INSERT OR IGNORE INTO vectors SELECT number, ?, ? FROM entries WHERE number = ?"
                        )
                        self._rows(insert, encoder.identity, stored, after)
                advance(len(rows))

    def _start_afresh(self) -> None:
        self._ids: list[str] = []
        self._places: dict[str, int] = {}
        self._numbers, self._kinds = np.zeros(0, np.int64), np.zeros(0, np.int16)
        self._alive = np.zeros(0, np.bool_)
        self._kind_codes: dict[str, int] = {}
        self._postings, self._removals = Postings(), None
        self._vectors: tuple[str, int, Vectors] | None = None

    _rolled_back = _start_afresh

    def _catch_up(self) -> None:
        if (removals := self.setting("removals")) != self._removals and self._ids:
            alive = [number for (number,) in self._rows("SELECT number FROM entries")]
            self._alive = np.isin(self._numbers, alive)
            if 2 * len(alive) < len(self._ids):
                self._start_afresh()
        self._removals = removals
        query = "SELECT number, id, kind, terms FROM entries WHERE number > ? ORDER BY number LIMIT 20000"
        while rows := self._rows(query, self._last_number()):
            numbers, ids, kinds, words = zip(*rows, strict=True)
            self._places.update(zip(ids, range(len(self._ids), len(self._ids) + len(ids)), strict=True))
            self._ids += ids
            codes = [self._kind_codes.setdefault(kind, len(self._kind_codes)) for kind in kinds]
            self._kinds = np.concatenate([self._kinds, np.array(codes, np.int16)])
            self._numbers = np.concatenate([self._numbers, numbers])
            self._alive = np.concatenate([self._alive, np.ones(len(ids), np.bool_)])
            self._postings.extend(words)

    def _last_number(self) -> int:
        return int(self._numbers[-1]) if self._ids else 0

    def _among(self, kinds: Collection[str] | None, label: str | None) -> NDArray[np.bool_]:
        among = self._alive.copy()
        for kind, code in self._kind_codes.items():
            if kinds is not None and kind not in kinds:
                among &= self._kinds != code
        if label is not None:
            rows = self._rows("SELECT entry FROM links WHERE way = 'label' AND name = ?", label)
            among &= np.isin(self._numbers, [number for (number,) in rows])
        return among

    def _vectors_of(self, encoder: "Encoder", width: int) -> Vectors:
        if self._vectors is None or self._vectors[0] != encoder.identity:
            self._vectors = (encoder.identity, 0, Vectors(width))
        _, after, vectors = self._vectors
        if after < (last := self._last_number()):
            self._embed(encoder, after)
            query = """SELECT entry, pieces FROM vectors WHERE entry > ? AND entry <= ? AND model = ?
                ORDER BY entry LIMIT 20000"""
            while rows := self._rows(query, after, last, encoder.identity):
                numbers, stored = zip(*rows, strict=True)
                vectors.extend(self._numbers.searchsorted(numbers).tolist(), stored)
                after = numbers[-1]
                self._vectors = (encoder.identity, after, vectors)
        return vectors


def reranked(query: str, hits: Sequence[Hit]) -> list[Hit]:
    """The cross-encoder's judgement joins each score. Of a long entry, it reads the likeliest piece."""
    if len(hits) < 2 or (reranker := search_models.reranker()) is None:
        return [*hits]
    wanted = set(numbered(query))
    texts = [
        max(pieces_of(hit.entry.text), key=lambda piece: len(wanted.intersection(numbered(piece))))
        for hit in hits
    ]
    odds = reranker.relevance(query[:1000].encode(errors="replace").decode(), texts)
    judged = np.maximum(1 - (odds.max() - odds) / 10, 0)
    scored = [Hit(hit.entry, (hit.score + float(own)) / 2) for hit, own in zip(hits, judged, strict=True)]
    return sorted(scored, key=lambda hit: -hit.score)


def pieces_of(text: str) -> list[str]:
    """Of about equal length, and cut at the end of a line, a sentence or a word where one is near."""
    count = -(-len(text.encode()) // _PIECE_BYTES)
    pieces, start = [], 0
    for left in range(count, 1, -1):
        end = start + (len(text) - start) // left
        ends = (text.rfind(mark, start + 3 * (end - start) // 4, end) + 1 for mark in ("\n", ". ", "。", " "))
        end = next(filter(None, ends), end)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def _highest(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The places of the highest above zero, best first. Among equals, the one added last comes first."""
    places = np.flatnonzero(scores > 0)
    if len(places) > count:
        places = places[np.argpartition(scores[places], -count)[-count:]]
    return places[np.lexsort((places, scores[places]))[::-1]]
