"""A verdict on a run of windows: which activity, how sure, and whether it is something new."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.knowledge import RUN_LENGTHS, Knowledge
from ramify.teams.motion.measured import Batch

_WORST_SCORE = -10.0
"""So that one odd window cannot veto an activity."""
_GAIN_FROM_LENGTH = 0.25
"""Windows of one run err together, so n of them count as n to this power."""
_STRANGENESS_WEIGHTS = np.array([1.0, 0.7, 0.3, 0.3])
_STRANGE_FROM = 0.7
_UNKNOWN_BELOW = 0.15
_DOUBTFUL_BELOW = 0.8


@dataclass(frozen=True)
class Verdict:
    rows: range
    probabilities: Floats
    """Of each activity, given that it is one of them."""
    familiarity: float
    """Near 0 for what is unlike the examples of its closest activity."""

    @property
    def ranking(self) -> list[int]:
        return np.argsort(-self.probabilities, kind="stable").tolist()  # type: ignore[no-any-return]

    @property
    def is_unknown(self) -> bool:
        return self.familiarity < _UNKNOWN_BELOW

    @property
    def is_doubtful(self) -> bool:
        return not self.is_unknown and float(self.probabilities.max()) < _DOUBTFUL_BELOW

    def confidence(self, activity: int) -> float:
        return float(self.probabilities[activity]) * self.familiarity


def judge(batch: Batch, scores: Floats, runs: Sequence[range], overlap: int = 1) -> list[Verdict]:
    """`overlap` is the number of windows that cover each moment."""
    verdicts: list[Verdict] = []
    for first in range(0, len(runs), 1024):
        some = runs[first : first + 1024]
        lengths = np.minimum((np.array([len(run) for run in some]) + overlap - 1) / overlap, RUN_LENGTHS[-1])
        pooled = np.stack([floored(scores[run.start : run.stop]).mean(axis=0) for run in some])
        probabilities = np.exp(
            (pooled - pooled.max(axis=1, keepdims=True)) * lengths[:, None] ** _GAIN_FROM_LENGTH
        )
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        signs = signs_of_novelty(batch.knowledge, _means(batch, some), probabilities, lengths)
        familiarity = 1 / (1 + np.exp(np.clip(3 * (signs @ _STRANGENESS_WEIGHTS - _STRANGE_FROM), -30, 30)))
        verdicts += map(Verdict, some, probabilities.astype(np.float32), familiarity.tolist())
    return verdicts


def floored(scores: Floats) -> Floats:
    return np.maximum(scores, np.float32(_WORST_SCORE))


def signs_of_novelty(
    knowledge: Knowledge, means: Mapping[str, Floats], probabilities: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """For each run, the log of both its distances over those usual for its activity, and for any activity."""
    chosen = np.array(knowledge.activities)[probabilities.argmax(axis=1)]
    step = np.abs(np.log(lengths[:, None] / RUN_LENGTHS)).argmin(axis=1)
    found, own, general = np.zeros((3, len(chosen), 2))
    for name, sensor in knowledge.sensors.items():
        rows = np.flatnonzero(np.isin(chosen, sensor.activities))
        numbers: Ints = np.searchsorted(sensor.activities, chosen[rows])
        found[rows] += sensor.anchors.distances(means[name][rows], numbers)
        own[rows] += sensor.usual[numbers, step[rows]]
        general[rows] += np.median(sensor.usual, axis=0)[step[rows]]
    return np.hstack([np.log(found / own), np.log(found / general)])


def _means(batch: Batch, runs: Sequence[range]) -> dict[str, Floats]:
    samples = [run[:: -(-len(run) // (2 * RUN_LENGTHS[-1]))] for run in runs]
    counts = np.array([len(sample) for sample in samples])
    scaled = batch.scaled(np.concatenate(samples))
    starts, sizes = np.cumsum(counts) - counts, counts[:, None]
    return {name: (np.add.reduceat(rows, starts) / sizes).astype(np.float32) for name, rows in scaled.items()}
