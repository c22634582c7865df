"""How predictions are judged. They are counted here so that a rerun need not load scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ramify.recipes.prediction.inputs import Array


@dataclass(frozen=True)
class Metric:
    title: str
    reads: Literal["counts", "probabilities", "numbers"]
    measure: Callable[..., float]
    """Of a confusion matrix, or else of the truth and the estimates."""
    lower_is_better: bool = False

    def score(self, truth: Array, estimates: Array, decided: Array) -> float:
        if self.reads == "counts":
            return float(self.measure(confusion(truth, decided, estimates.shape[1])))
        return float(self.measure(truth, decided if self.reads == "numbers" else estimates))


def confusion(truth: Array, decided: Array, classes: int) -> Array:
    return np.bincount(truth * classes + decided, minlength=classes**2).reshape(classes, classes)


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.{3 if abs(value) < 10 else 4}g}"


def _f1(counts: Array) -> Array:
    return np.asarray(2 * counts.diagonal() / np.maximum(counts.sum(0) + counts.sum(1), 1e-9))


def _mean_recall(counts: Array) -> float:
    present = counts.sum(1) > 0
    return float((counts.diagonal()[present] / counts.sum(1)[present]).mean())


def _auc(truth: Array, probabilities: Array) -> float:
    """With more than two classes, the mean of each against the rest."""
    areas = []
    for one in np.unique(truth):
        own, others = probabilities[truth == one, one], np.sort(probabilities[truth != one, one])
        below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        areas.append(below.mean() / (2 * len(others)) if len(others) else 0.5)
    return float(np.mean(areas))


def _log_loss(truth: Array, probabilities: Array) -> float:
    return float(-np.log(probabilities[np.arange(len(truth)), truth].clip(1e-15)).mean())


def _rmse(truth: Array, guess: Array) -> float:
    return float(np.sqrt(np.mean((truth - guess) ** 2)))


METRICS = {
    "accuracy": Metric("accuracy", "counts", lambda counts: counts.trace() / counts.sum()),
    "balanced_accuracy": Metric("balanced accuracy", "counts", _mean_recall),
    "f1": Metric("F1", "counts", lambda counts: _f1(counts)[-1]),  # the positive class is the last
    "f1_macro": Metric("macro F1", "counts", lambda c: _f1(c)[c.sum(0) + c.sum(1) > 0].mean()),
    "f1_weighted": Metric("weighted F1", "counts", lambda counts: _f1(counts) @ counts.sum(1) / counts.sum()),
    "auc": Metric("AUC", "probabilities", _auc),
    "log_loss": Metric("log loss", "probabilities", _log_loss, True),
    "rmse": Metric("RMSE", "numbers", _rmse, True),
    "rmsle": Metric("RMSLE", "numbers", lambda *both: _rmse(*np.log1p(np.clip(both, 0, None))), True),
    "mae": Metric("MAE", "numbers", lambda truth, guess: np.abs(truth - guess).mean(), True),
    "r2": Metric("R²", "numbers", lambda truth, guess: 1 - _rmse(truth, guess) ** 2 / (truth.var() or 1)),
}
