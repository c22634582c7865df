"""Choosing the members of the final model, and how it decides, all from the validation rows."""

import numpy as np

from ramify.recipes.prediction.inputs import Array
from ramify.recipes.prediction.metrics import METRICS, confusion
from ramify.teams.automl.problem.study import Study
from ramify.teams.automl.search.losses import loss_of

_BAGS = 10
_PICKS = 12
_MOST_CELLS = 30_000


def greedy_weights(metric: str, targets: Array, estimates: list[Array]) -> Array:
    """Add whichever model helps most, again and again. It is done on resamples, so luck averages out."""
    picks, draw = np.zeros(len(estimates)), np.random.default_rng(0)
    for _ in range(_BAGS):
        rows = draw.integers(len(targets), size=min(len(targets), _MOST_CELLS // targets.shape[1]))
        truth, own, total = targets[rows], [one[rows] for one in estimates], np.zeros(1)
        for size in range(1, _PICKS + 1):
            best = int(np.argmin([loss_of(metric, truth, (total + one) / size) for one in own]))
            total, picks[best] = total + own[best], picks[best] + 1
    return np.asarray(picks / picks.sum())


def class_weights(metric: str, y: Array, probabilities: Array) -> list[float]:
    """How far to favour the rarer classes. So as not to overfit, one number is tuned, on a smooth curve."""
    classes = probabilities.shape[1]
    if metric in ("accuracy", "log_loss"):
        return [1.0] * classes
    measure = METRICS["f1_macro" if metric == "auc" else metric].measure
    if classes == 2:
        tilts = np.outer(np.linspace(-5, 5, 101), [0, 1])
    else:
        tilts = np.outer(
            np.linspace(-0.2, 1.2, 29), -np.log((np.bincount(y, minlength=classes) + 1) / len(y))
        )
    scores = []
    for tilt in tilts:
        decided = (probabilities * np.exp(tilt)).argmax(axis=1)
        expected = np.stack([np.bincount(decided, one, classes) for one in probabilities.T])
        scores.append(measure(confusion(y, decided, classes)) + measure(expected) - 1e-6 * np.abs(tilt).sum())
    places = np.arange(len(tilts))
    near = np.exp(-0.5 * ((places[:, None] - places) / 2) ** 2)
    return [float(f"{one:.4g}") for one in np.exp(tilts[np.argmax(near @ scores / near.sum(axis=1))])]


def doubt_of_copies(study: Study, rows: Array, estimates: Array) -> float | None:
    """How many exact copies of a row the model's own estimate is worth. None if they tell nothing more.

    Copies share a fold, so each row's estimate is blind to them, and can be set against their targets.
    """
    if study.copies is None or study.split.is_by_time:
        return None
    rows, first = np.unique(rows, return_index=True)
    copies, targets, estimates = study.copies[rows], study.targets(rows), estimates[first]
    others = np.bincount(copies)[copies, None] - 1
    if np.count_nonzero(others) < 20:
        return None
    sums = np.stack([np.bincount(copies, one)[copies] for one in targets.T], axis=1) - targets
    doubts = (0.1, 0.3, 1.0, 3.0, 10.0, 1e9)
    best = min(
        doubts, key=lambda one: loss_of(study.metric, targets, (sums + one * estimates) / (others + one))
    )
    return None if best == doubts[-1] else best
