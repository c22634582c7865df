"""How far a run of windows lies from an activity's examples, beside how far held-out people lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.knowledge.examples import Examples, deal
from ramify.teams.motion.knowledge.index import Space

RUN_LENGTHS = (1, 2, 4, 8, 16)
"""In windows. A longer run averages more noise away, so each length has its own yardstick."""
_FOLDS = 7
_USUAL = 70
_ALLOWANCE_FOR_ONE_SUBJECT = (1.5, 5.0)
"""Held-out windows of the same person lie closer than another person's would."""


@dataclass(frozen=True)
class Anchors:
    """The centre of each activity, as each subject does it."""

    space: Space
    points: Floats
    activities: Ints

    @classmethod
    def of(cls, space: Space, scaled: Floats, activities: Ints, examples: Examples) -> Self:
        groups = _runs(activities, examples.subjects)
        points = space.place(centres(scaled, groups))
        return cls(space, points, activities[[group[0] for group in groups]])

    def distances(self, means: Floats, activities: Ints) -> Floats:
        """Shape (runs, 3): both distances to the activity's nearest anchor, and the first to any other's."""
        is_own = activities[:, None] == self.activities
        whole, telling = self.space.distances(self.space.place(means), self.points)
        among = ((is_own, whole), (is_own, telling), (is_own if is_own.all() else ~is_own, whole))
        return np.stack([np.where(mask, distances, np.inf).min(axis=1) for mask, distances in among], axis=1)


def usual_distances(scaled: Floats, activities: Ints, examples: Examples) -> Floats:
    """Shape (activities, run lengths, 2). Each fold is measured in a space made without it."""
    count = activities.max() + 1
    found: list[list[list[Floats]]] = [[[] for _ in RUN_LENGTHS] for _ in range(count)]
    folds = deal(activities, examples.subjects, _FOLDS)
    for fold in np.unique(folds):
        kept = folds != fold
        space = Space.fit(scaled[kept], activities[kept])
        anchors = Anchors.of(space, scaled[kept], activities[kept], examples[kept])
        runs = [run for run in _runs(activities, examples.sources, folds) if folds[run[0]] == fold]
        for at, length in enumerate(RUN_LENGTHS):
            parts = [part for run in runs for part in np.array_split(run, -(-len(run) // length))[:4]]
            theirs = activities[[part[0] for part in parts]]
            distances = anchors.distances(centres(scaled, parts), theirs)
            for activity, pair in zip(theirs, distances[:, :2], strict=True):
                found[activity][at].append(pair)
    usual = np.array([[np.percentile(pairs, _USUAL, axis=0) for pairs in lengths] for lengths in found])
    for activity in range(count):
        if len(np.unique(examples.subjects[activities == activity])) == 1:
            usual[activity] *= _ALLOWANCE_FOR_ONE_SUBJECT
    return usual.astype(np.float32)


def centres(scaled: Floats, groups: Sequence[Ints]) -> Floats:
    """Each group's mean, without its highest and lowest quarters: a knock is no new activity."""
    found = np.empty((len(groups), scaled.shape[1]), np.float32)
    sizes = np.array([len(group) for group in groups])
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        ordered = np.sort(scaled[np.array([groups[at] for at in alike.tolist()])], axis=1)
        found[alike] = ordered[:, size // 4 : size - size // 4].mean(axis=1)
    return found


def _runs(*columns: np.ndarray) -> list[Ints]:
    """The row numbers, split wherever a column changes."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.split(np.arange(len(columns[0])), np.flatnonzero(changes) + 1)
