"""Cutting a stream into segments of one activity each."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.measured import Batch, Piece
from ramify.teams.motion.recording import Recording
from ramify.teams.motion.verdicts import Verdict, floored, judge, judge_windows
from ramify.teams.motion.windows import Stretch

OVERLAP = 2
"""Windows that cover each moment."""
_LEAST_COST = 1.0
_COST_OF_DOUBLING = 3.5
_MOST_COST = 24.0
_SNIPPET_WINDOWS = 8
_NOVELTY_COST = 18.0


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


def entry_costs(knowledge: Knowledge) -> Floats:
    """What it costs, in log odds, to begin a segment of each activity. Those that are brief cost less."""
    durations: dict[str, float] = {}
    for sensor in knowledge.sensors.values():
        durations |= {
            name: np.median(sensor.examples.durations[sensor.rows(name)]) for name in sensor.activities
        }
    windows = np.array([durations[name] for name in knowledge.activities]) / knowledge.seconds
    # If every labelled interval is short, they are snippets, and say nothing of how long an activity lasts.
    windows *= max(_SNIPPET_WINDOWS / windows.max(), 1)
    costs: Floats = np.minimum(_LEAST_COST + _COST_OF_DOUBLING * np.log2(windows), _MOST_COST).astype(
        np.float32
    )
    return costs


def smooth(scores: Floats, costs: Floats | float) -> Ints:
    """The labels with the greatest total score, less the cost of each one that is changed to (Viterbi)."""
    total = np.zeros(scores.shape[1])
    stays, leaders = np.empty(scores.shape, bool), np.empty(len(scores), np.intp)
    for at, row in enumerate(floored(scores)):
        leaders[at] = total.argmax()
        entering = total[leaders[at]] - costs
        stays[at] = total >= entering
        total = np.maximum(total, entering) + row
    labels, label = np.empty(len(scores), np.intp), total.argmax()
    for at in range(len(scores) - 1, -1, -1):
        labels[at] = label
        label = label if stays[at, label] else leaders[at]
    return labels


def split(batch: Batch, scores: Floats) -> list[Part]:
    familiar = np.clip([one.familiarity for one in judge_windows(batch, scores)], 0.02, 0.98)
    novelty, costs = np.log([familiar, 1 - familiar], dtype=np.float32).T, entry_costs(batch.knowledge)
    breaks = set(batch.edges.tolist())
    # Something new may lie within a known activity's run, and score most like that activity.
    edges = _divided(_divided(sorted(breaks), scores, costs), novelty, _NOVELTY_COST)
    while True:
        verdicts = judge(batch, scores, [_inside(*run, breaks) for run in pairwise(edges)], OVERLAP)
        if (tidied := _tidied(edges, verdicts, breaks)) == edges:
            break
        edges = tidied
    numbers = np.searchsorted(batch.edges, edges[:-1], side="right") - 1
    return [
        Part(batch.pieces[at], _time(batch, at, first), _time(batch, at, stop), verdict)
        for at, (first, stop), verdict in zip(numbers, pairwise(edges), verdicts, strict=True)
    ]


def _divided(edges: list[int], scores: Floats, costs: Floats | float) -> list[int]:
    """The same edges, and those between them at which the smoothed label changes."""
    divided = edges[:1]
    for first, stop in pairwise(edges):
        changes = np.flatnonzero(np.diff(smooth(scores[first:stop], costs)))
        divided += [*(first + 1 + changes).tolist(), stop]
    return divided


def _tidied(edges: list[int], verdicts: list[Verdict], breaks: set[int]) -> list[int]:
    """Joins runs with one name. Failing that, shares out those that are only the blur of a change."""
    names = [-1 if verdict.is_unknown else verdict.ranking[0] for verdict in verdicts]
    if idle := {edge for edge, (a, b) in zip(edges[1:], pairwise(names), strict=False) if a == b} - breaks:
        return [edge for edge in edges if edge not in idle]
    tidied = set(edges)
    for (first, stop), verdict in zip(pairwise(edges), verdicts, strict=True):
        is_blur = stop - first <= OVERLAP + 1 and verdict.familiarity < 0.5
        if is_blur and first in tidied and breaks.isdisjoint((first, stop)):
            tidied -= {first, stop}
            tidied.add((first + stop) // 2)
    return sorted(tidied)


def _inside(first: int, stop: int, breaks: set[int]) -> range:
    """A window at a change shows two activities, so it is left out where there are enough others."""
    if stop - first <= 3:
        return range(first, stop)
    return range(first + (first not in breaks), stop - (stop not in breaks))


def _time(batch: Batch, number: int, edge: int) -> float:
    """A change lies midway between the centres of the windows on either side."""
    stretch, offsets, at = (
        batch.pieces[number].stretch,
        batch.pieces[number].offsets,
        edge - batch.edges[number],
    )
    if at in (0, len(offsets)):
        return stretch.end if at else stretch.start
    return stretch.start + float(offsets[at - 1] + offsets[at] + batch.knowledge.length) / 2 / stretch.rate
