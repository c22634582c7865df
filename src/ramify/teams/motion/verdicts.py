"""A verdict on a run of windows: which activity, how sure, and whether it is something new."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ramify.teams.motion.features import Floats
from ramify.teams.motion.knowledge import RUN_LENGTHS
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.novelty import familiarities

_WORST_SCORE = -10.0
"""So that one odd window cannot veto an activity."""
_GAIN_FROM_LENGTH = 0.25
"""Windows of one run err together, so n of them count as n to this power."""
_UNKNOWN_BELOW = 0.0224
_DOUBTFUL_BELOW = 0.8
_SUREST = 0.99


@dataclass(frozen=True)
class Verdict:
    rows: range
    probabilities: Floats
    """Of each activity, given that it is one of them."""
    familiarity: float
    """Near 0 for what is unlike the examples of its closest activity."""

    @property
    def ranking(self) -> list[int]:
        ranking: list[int] = np.argsort(-self.probabilities, kind="stable").tolist()
        return ranking

    @property
    def is_unknown(self) -> bool:
        return self.familiarity < _UNKNOWN_BELOW

    @property
    def is_doubtful(self) -> bool:
        return not self.is_unknown and float(self.probabilities.max()) < _DOUBTFUL_BELOW

    def confidence(self, activity: int) -> float:
        return min(float(self.probabilities[activity]) * self.familiarity, _SUREST)


def judge(batch: Batch, scores: Floats, runs: Sequence[range], overlap: int = 1) -> list[Verdict]:
    """`overlap` is the number of windows that cover each moment. It is 1 only for single windows."""
    lengths = np.minimum((np.array([len(run) for run in runs]) + overlap - 1) / overlap, RUN_LENGTHS[-1])
    pooled = np.stack([floored(scores[run.start : run.stop]).mean(axis=0) for run in runs])
    chances = np.exp((pooled - pooled.max(axis=1, keepdims=True)) * lengths[:, None] ** _GAIN_FROM_LENGTH)
    chances /= chances.sum(axis=1, keepdims=True)
    familiar = familiarities(batch, runs, lengths, chances.argmax(axis=1), are_segments=overlap > 1)
    return list(map(Verdict, runs, chances.astype(np.float32), familiar.tolist()))


def judge_windows(batch: Batch, scores: Floats) -> list[Verdict]:
    return judge(batch, scores, [range(row, row + 1) for row in range(len(batch))])


def floored(scores: Floats) -> Floats:
    return np.maximum(scores, np.float32(_WORST_SCORE))
