"""Cutting a stream into segments of one activity each."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.measured import Batch, Piece
from ramify.teams.motion.recording import Recording
from ramify.teams.motion.verdicts import Verdict, floored, judge
from ramify.teams.motion.windows import Stretch

OVERLAP = 2
"""Windows that cover each moment."""
_SWITCH_COST = 8.0
"""In log odds: what a change of activity must gain."""


@dataclass(frozen=True)
class Part:
    piece: Piece
    start: float
    end: float
    verdict: Verdict


def sliding_windows(_: Recording, stretch: Stretch, length: int) -> Ints:
    """They reach the stretch's end. Half a window is the least that can be labelled."""
    if stretch.samples < length / 2:
        return np.array([], np.intp)
    last = max(stretch.samples - length, 0)
    offsets = np.arange(0, last + 1, length // OVERLAP)
    return np.append(offsets, last) if last - offsets[-1] > length // 8 else offsets


def smooth(scores: Floats, cost: float = _SWITCH_COST) -> Ints:
    """The labels with the greatest total score, less `cost` for each change (Viterbi)."""
    total = np.zeros(scores.shape[1])
    stays, leaders = np.empty(scores.shape, bool), np.empty(len(scores), np.intp)
    for at, row in enumerate(floored(scores)):
        leaders[at] = total.argmax()
        total -= total[leaders[at]]
        stays[at] = total >= -cost
        total = np.maximum(total, -cost) + row
    labels, label = np.empty(len(scores), np.intp), total.argmax()
    for at in range(len(scores) - 1, -1, -1):
        labels[at] = label
        label = label if stays[at, label] else leaders[at]
    return labels


def split(batch: Batch, scores: Floats) -> list[Part]:
    each_window = judge(batch, scores, [range(row, row + 1) for row in range(len(batch))])
    familiarity = np.clip([verdict.familiarity for verdict in each_window], 0.1, 0.9).astype(np.float32)
    parts = []
    for piece, (first, stop) in zip(batch.pieces, pairwise(batch.edges.tolist()), strict=True):
        # Something new may lie within a known activity's run, and score most like that activity.
        novelty = smooth(np.log([familiarity[first:stop], 1 - familiarity[first:stop]]).T)
        changes = np.diff(smooth(scores[first:stop])) | np.diff(novelty)
        edges = [first, *(first + 1 + np.flatnonzero(changes)).tolist(), stop]
        found = _judged(batch, scores, edges)
        names = [-1 if verdict.is_unknown else verdict.ranking[0] for verdict in found]
        merged = [next(run)[1] for _, run in groupby(zip(names, edges, strict=False), lambda pair: pair[0])]
        if len(merged) < len(found):
            edges = [*merged, stop]
            found = _judged(batch, scores, edges)
        times = _times(piece, [edge - first for edge in edges[1:-1]], batch.knowledge.length)
        parts += [Part(piece, *span, verdict) for span, verdict in zip(pairwise(times), found, strict=True)]
    return parts


def _judged(batch: Batch, scores: Floats, edges: list[int]) -> list[Verdict]:
    """A window at a change shows two activities, so it is left out where there are enough others."""
    runs = []
    for first, stop in pairwise(edges):
        trim = stop - first > 3
        runs.append(range(first + (trim and first != edges[0]), stop - (trim and stop != edges[-1])))
    return judge(batch, scores, runs, OVERLAP)


def _times(piece: Piece, changes: list[int], length: int) -> list[float]:
    """A change lies midway between the centres of the windows on either side."""
    stretch, offsets = piece.stretch, piece.offsets
    middles = [float(offsets[at - 1] + offsets[at] + length) / 2 for at in changes]
    return [stretch.start, *(stretch.start + middle / stretch.rate for middle in middles), stretch.end]
