"""The one use of the test rows' targets."""

from dataclasses import dataclass

import numpy as np

from ramify.recipes.prediction.inputs import Array
from ramify.recipes.prediction.metrics import METRICS, figure
from ramify.teams.automl.problem.study import Study


@dataclass
class Verdict:
    truth: Array
    estimates: Array
    decided: Array
    score: float
    interval: tuple[float, float]
    guess: str
    baseline: float
    is_better: bool
    """Than the constant guess, in 97.5% of resamples."""

    def sentence(self, metric: str) -> str:
        title, (low, high) = METRICS[metric].title, map(figure, self.interval)
        return (
            f"{title[0].upper()}{title[1:]} is {figure(self.score)} (95% interval {low} to {high}) on "
            f"{len(self.truth):,} test rows that the search never saw. Always guessing {self.guess} gets "
            f"{figure(self.baseline)}."
        )


def judge(study: Study, estimates: Array, decided: Array) -> Verdict:
    metric, rows, known = METRICS[study.metric], study.split.test, study.y[study.split.searched]
    truth, usual = study.y[rows], study.targets(study.split.searched).mean(axis=0)
    if study.classes:
        constant = len(study.classes) - 1 if study.metric == "f1" else usual.argmax()
        guess = repr(study.classes[constant]) if metric.reads == "counts" else "the classes' shares"
    elif study.metric in ("mae", "rmsle"):
        constant, guess = np.median(known), "the median"
    else:
        constant, guess = known.mean(), "the mean"
    guessed = np.tile(usual, (len(rows), 1)), np.full(len(rows), constant)

    def scores(some: Array) -> tuple[float, float]:
        own = metric.score(truth[some], estimates[some], decided[some])
        return own, metric.score(truth[some], guessed[0][some], guessed[1][some])

    every, draw = np.arange(len(rows)), np.random.default_rng(0)
    groups = np.unique(study.groups[rows], return_inverse=True)[1]
    groups = groups if groups.max() >= 4 and not study.split.is_by_time else every
    count = groups.max() + 1
    resamples = (  # of whole groups, whose rows are alike
        np.repeat(every, np.bincount(draw.integers(count, size=count), minlength=count)[groups])
        for _ in range(np.clip(400_000 // len(rows), 200, 1000))
    )
    own, plain = np.array([*map(scores, resamples)]).T
    (low, high), (score, baseline) = np.percentile(own, [2.5, 97.5]), scores(every)
    is_better = np.mean(own < plain if metric.lower_is_better else own > plain) >= 0.975
    return Verdict(truth, estimates, decided, score, (low, high), guess, baseline, bool(is_better))
