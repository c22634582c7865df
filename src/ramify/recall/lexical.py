"""BM25 over entries' terms, held in memory."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Postings:
    """Sorted runs of `term << 32 | place`, a value for each use. Runs of like length are merged."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []
        self._lengths = np.zeros(0, np.float32)

    def extend(self, entries: Sequence[bytes]) -> None:
        """Each is an entry's terms, as little-endian 32-bit numbers."""
        lengths = np.fromiter((len(terms) // 4 for terms in entries), np.int64, len(entries))
        places = np.arange(len(self._lengths), len(self._lengths) + len(entries), dtype=np.uint32)
        run = np.frombuffer(b"".join(entries), "<u4").astype(np.uint64)
        run <<= np.uint64(32)
        run |= np.repeat(places, lengths)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        run.sort()
        self._runs.append(run)
        self._lengths = np.concatenate([self._lengths, lengths.astype(np.float32)])

    def scores(self, query: Sequence[int], among: NDArray[np.bool_]) -> NDArray[np.float32]:
        scores = np.zeros(len(self._lengths), np.float32)
        if not (count := int(np.count_nonzero(among))):
            return scores
        usual_length = max(float((self._lengths * among).sum()) / count, 1.0)
        for term in set(query):
            places, uses = self._uses(term)
            places, uses = places[kept := among[places]], uses[kept]
            rarity = _rarity(len(places), count)
            length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[places] / usual_length
            scores[places] += rarity * uses * (_SATURATION + 1) / (uses + _SATURATION * length)
        return scores

    def rarity(self, term: int, among: NDArray[np.bool_]) -> float:
        """From near 0, for a term that every entry has, to 1, for one that at most one has."""
        if not (count := np.count_nonzero(among)):
            return 1.0
        holders = np.count_nonzero(among[self._uses(term)[0]])
        return _rarity(max(int(holders), 1), int(count)) / _rarity(1, int(count))

    def _uses(self, term: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The places of the entries that have it, and how often each does."""
        bounds = np.array([term << 32, term << 32 | 0xFFFFFFFF], np.uint64)
        found = np.concatenate([run[slice(*run.searchsorted(bounds))] for run in self._runs])
        places = (found - bounds[0]).astype(np.intp)
        starts = np.flatnonzero(np.diff(places, prepend=-1))
        return places[starts], np.diff(starts, append=len(places)).astype(np.float32)


def _rarity(holders: int, count: int) -> float:
    return math.log(1 + (count - holders + 0.5) / (holders + 0.5))
