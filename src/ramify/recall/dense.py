"""Cosine similarity over entries' vectors, held in memory.

Past a few thousand vectors, one bit for each dimension picks a shortlist, and only that is compared in full.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

STORED_AS = "<f2"
_SHORTLIST = 2000
_SAMPLE = 250


class Vectors:
    """A long entry has a vector for each piece, and counts by its best."""

    def __init__(self, width: int) -> None:
        self._width, self._count, self._centred_on = width, 0, 0
        self._rows = np.zeros((0, width), STORED_AS)
        self._places = np.zeros(0, np.intp)
        self._centre = np.zeros(width, np.float32)
        self._signs = self._signs_of(self._rows)

    def extend(self, places: Sequence[int], stored: Sequence[bytes]) -> None:
        rows = np.frombuffer(b"".join(stored), STORED_AS).reshape(-1, self._width)
        pieces = [len(one) // (2 * self._width) for one in stored]
        self._places = np.concatenate([self._places, np.repeat(np.array(places, np.intp), pieces)])
        start, self._count = self._count, self._count + len(rows)
        if self._count > len(self._rows):
            self._rows, old = np.empty((2 * self._count, self._width), STORED_AS), self._rows
            self._rows[:start] = old[:start]
        self._rows[start : self._count] = rows

    def similarities(
        self, query: NDArray[np.float32], among: NDArray[np.bool_], also: NDArray[np.intp]
    ) -> tuple[NDArray[np.float32], float]:
        """Each entry's, and the usual one, which stands in for all but the shortlist and those in `also`."""
        rows = np.flatnonzero(among[self._places])
        if not len(rows):
            return np.zeros(len(among), np.float32), 0.0
        sample = rows[:: max(1, len(rows) // _SAMPLE)]
        usual = float(np.mean(self._rows[sample].astype(np.float32) @ query))
        if len(rows) > _SHORTLIST:
            named = np.zeros(len(among), np.bool_)
            named[also] = True
            rows = np.union1d(self._nearest(query, rows), np.flatnonzero(named[self._places]))
        found = np.full(len(among), usual, np.float32)
        found[self._places[rows]] = -1
        np.maximum.at(found, self._places[rows], self._rows[rows].astype(np.float32) @ query)
        return found, usual

    def _nearest(self, query: NDArray[np.float32], rows: NDArray[np.intp]) -> NDArray[np.intp]:
        self._catch_up()
        distances = np.zeros(self._count, np.uint16)
        for signs, wanted in zip(self._signs, self._signs_of(query[None]), strict=True):
            distances += np.bitwise_count(signs ^ wanted)
        return rows[np.argpartition(distances[rows], _SHORTLIST)[:_SHORTLIST]]

    def _catch_up(self) -> None:
        """Vectors crowd to one side of the origin, so signs are taken about their centre."""
        if self._count > 2 * self._centred_on:
            sample = self._rows[: self._count : max(1, self._count // _SHORTLIST)]
            self._centre, self._centred_on = sample.astype(np.float32).mean(axis=0), self._count
            self._signs = self._signs[:, :0]
        if starts := range(self._signs.shape[1], self._count, 8192):
            more = [self._signs_of(self._rows[at : min(at + 8192, self._count)]) for at in starts]
            self._signs = np.concatenate([self._signs, *more], axis=1)

    def _signs_of(self, rows: NDArray[np.floating]) -> NDArray[np.uint64]:
        """A column for each vector, so that each word of all of them is read in one sweep."""
        signs = np.packbits(rows.astype(np.float32) > self._centre, axis=1)
        signs = np.pad(signs, ((0, 0), (0, -signs.shape[1] % 8)))
        return np.ascontiguousarray(signs.view(np.uint64).T)
