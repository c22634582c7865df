"""Telling whether a device is worn another way round than in the examples."""

from collections.abc import Sequence

import numpy as np

from ramify.teams.motion import evidence
from ramify.teams.motion.features import Floats
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.measured import Batch, Piece
from ramify.teams.motion.novelty import PLAINLY_NEARER, excess_distances

_SAMPLED_WINDOWS = 96
_MOVING_FROM = 0.8
"""The deviation of acceleration, in m/s². Stillness at a new angle is more likely a new posture."""
_TURNED_FROM_DEGREES = 35
_RECOGNISED_BELOW = 0.1


def seems_turned(pieces: Sequence[Piece], knowledge: Knowledge) -> bool:
    """Whether movements are recognised with orientation set aside, and gravity then points the wrong way."""
    sensors = {name: sensor for name, sensor in knowledge.sensors.items() if sensor.feature_set.kind == "acc"}
    places = [(piece, at) for piece in pieces for at in range(len(piece.offsets))]
    step = -(-len(places) // _SAMPLED_WINDOWS)
    sample = [
        Piece(piece.recording, piece.stretch, piece.offsets[at : at + 1]) for piece, at in places[::step]
    ]
    batch = Batch(knowledge, sample)
    windows = {name: batch.windows(name, slice(0, len(batch))) for name in sensors}
    moving = np.flatnonzero(
        np.any([one.std(axis=2).max(axis=1) > _MOVING_FROM for one in windows.values()], axis=0)
    )
    if len(moving) < 3:
        return False
    closest = evidence.retrieve(knowledge, batch.scaled(moving)).scores.argmax(axis=1)
    angles = []
    for name, sensor in sensors.items():
        cosines = _up(windows[name][moving]) @ _up(sensor.examples.windows).T
        nearest = [
            np.percentile(row[sensor.rows(activity)], 85)
            for row, activity in zip(cosines, np.array(knowledge.activities)[closest], strict=True)
            if activity in sensor.activities
        ]
        angles.append(np.degrees(np.arccos(np.clip(np.median(nearest or [1]), -1, 1))))
    if np.mean(angles) < _TURNED_FROM_DEGREES:
        return False
    excess = excess_distances(batch, [range(row, row + 1) for row in moving], np.ones(len(moving)), closest)
    _, telling, against_others = np.median(excess, axis=0)
    return bool(telling < _RECOGNISED_BELOW or against_others < PLAINLY_NEARER)


def _up(windows: Floats) -> Floats:
    gravity = windows.mean(axis=2)
    up: Floats = gravity / (np.linalg.norm(gravity, axis=1, keepdims=True) + 1e-9)
    return up
