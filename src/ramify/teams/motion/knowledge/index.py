"""One sensor's examples, placed so that distance follows what was done, and not who did it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ramify.teams.motion.features import Floats, Ints

DISTANCE_WEIGHTS = np.array([7.0, 1.0], np.float32)
"""From a ratio of distances to log odds: for the whole space, and for its telling directions."""
_SHRINKAGE = 0.3
_NEIGHBOURS = 3
_NEAR_ENOUGH = 0.1
"""Added to every distance, so that with few dimensions a chance coincidence counts for little."""


@dataclass(frozen=True)
class Space:
    centre: Floats
    whitening: Floats
    """After it, windows of one activity vary equally in every direction."""
    directions: Floats
    """The few directions, after whitening, in which the activities differ."""

    @classmethod
    def fit(cls, scaled: Floats, activities: Ints) -> Self:
        _, numbers, counts = np.unique(activities, return_inverse=True, return_counts=True)
        means = np.stack([scaled[numbers == number].mean(axis=0) for number in range(len(counts))])
        scatter = (scaled - means[numbers]) / np.sqrt(counts * len(counts), dtype=np.float32)[numbers, None]
        spread = np.sqrt((scatter**2).sum(axis=0) + 0.02 * means.var(axis=0)) + np.float32(1e-4)
        scatter /= spread
        covariance = (1 - _SHRINKAGE) * (scatter.T @ scatter)
        covariance[np.diag_indices_from(covariance)] += _SHRINKAGE
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / spread[:, None]
        centre = means.mean(axis=0)
        _, _, directions = np.linalg.svd((means - centre) @ whitening, full_matrices=False)
        return cls(centre, whitening, np.ascontiguousarray(directions[: max(len(counts) - 1, 1)].T))

    def place(self, scaled: Floats) -> Floats:
        return (scaled - self.centre) @ self.whitening

    def distances(self, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        """Mean squares between placed points: in every direction, and in those that tell activities apart."""
        return _distances(left, right), _distances(left @ self.directions, right @ self.directions)


@dataclass(frozen=True)
class Index:
    space: Space
    scaled: Floats
    activities: Ints
    """Rising."""

    @cached_property
    def points(self) -> Floats:
        return self.space.place(self.scaled)

    def search(self, scaled: Floats) -> Floats:
        """Shape (2, windows, activities): both distances to each activity's nearest few examples."""
        edges = np.flatnonzero(np.diff(self.activities)) + 1
        return np.array(
            [
                np.stack([_nearest(block) for block in np.split(distances, edges, axis=1)], axis=1)
                for distances in self.space.distances(self.space.place(scaled), self.points)
            ]
        )

    def nearest(self, scaled: Floats, count: int) -> Ints:
        """Each window's nearest examples, the nearest first."""
        whole, telling = self.space.distances(self.space.place(scaled), self.points)
        distances = DISTANCE_WEIGHTS[0] * np.log(whole) + DISTANCE_WEIGHTS[1] * np.log(telling)
        best = np.argpartition(distances, count - 1, axis=1)[:, :count]
        return np.take_along_axis(best, np.take_along_axis(distances, best, axis=1).argsort(axis=1), axis=1)


def _distances(left: Floats, right: Floats) -> Floats:
    squares: Floats = (left * np.float32(-2 / left.shape[1])) @ right.T
    squares += (left**2).mean(axis=1)[:, None] + np.float32(_NEAR_ENOUGH)
    squares += (right**2).mean(axis=1)
    return np.maximum(squares, np.float32(_NEAR_ENOUGH), out=squares)


def _nearest(distances: Floats) -> Floats:
    count = min(_NEIGHBOURS, distances.shape[1])
    nearest: Floats = np.partition(distances, count - 1, axis=1)[:, :count].mean(axis=1)
    return nearest
