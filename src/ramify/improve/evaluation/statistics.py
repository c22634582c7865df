"""How sure a measured score is. Intervals are 95%, and over cases, as repeats are not independent."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

_Z = 1.96
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low * 100:.0f} to {self.high * 100:.0f})"


@dataclass(frozen=True)
class Comparison:
    cases: int
    difference: Estimate
    better: int
    worse: int
    p: float
    """The chance of a difference this large, either way, if the two were alike."""

    def __str__(self) -> str:
        gain = self.difference
        return (
            f"{gain.value * 100:+.1f} points ({gain.low * 100:+.0f} to {gain.high * 100:+.0f}): better on "
            f"{self.better} of {self.cases}, worse on {self.worse}, p = {self.p:.2g}"
        )


def share(hits: float, total: int) -> Estimate:
    """With Wilson's interval."""
    p = hits / total
    centre, scale = p + _Z * _Z / (2 * total), 1 + _Z * _Z / total
    spread = _Z * math.sqrt(max(p * (1 - p), 0) / total + _Z * _Z / (4 * total * total))
    return Estimate(
        p, min(max((centre - spread) / scale, 0.0), p), max(min((centre + spread) / scale, 1.0), p)
    )


def mean(values: Sequence[float]) -> Estimate:
    """With a bootstrap interval, or the normal one where there are so many that the two agree."""
    value, count = fmean(values), len(values)
    if count > 1000:
        spread = _Z * math.sqrt(fmean((one - value) ** 2 for one in values) / count)
        return Estimate(value, value - spread, value + spread)
    draw = random.Random(0)
    means = sorted(fmean(draw.choices(values, k=count)) for _ in range(_RESAMPLES))
    return Estimate(value, means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40])


def mean_score(scores: Sequence[float]) -> Estimate:
    """Of scores from 0 to 1. A bootstrap of scores that are all alike would claim to be certain."""
    return share(sum(scores), len(scores)) if {*scores} <= {0, 1} or len({*scores}) == 1 else mean(scores)


def pass_at(k: int, passed: int, tries: int) -> float:
    """The chance that k of these tries, drawn at random, include one that passed."""
    return 1 - math.comb(tries - passed, k) / math.comb(tries, k)


def compare(new: Sequence[float], old: Sequence[float]) -> Comparison:
    """Case by case. `p` is from flipping the differences' signs, and exact if they are all one size."""
    gains = [a - b for a, b in zip(new, old, strict=True)]
    changed = [gain for gain in gains if abs(gain) > 1e-9]
    better = sum(gain > 0 for gain in changed)
    worse = len(changed) - better
    if len({round(abs(gain), 9) for gain in changed}) <= 1:
        ways = sum(math.comb(len(changed), count) for count in range(min(better, worse) + 1))
        p = min(2 * ways / 2 ** len(changed), 1.0)
    else:
        draw, seen = random.Random(0), abs(sum(changed)) - 1e-9
        flipped = (abs(sum(draw.choice((gain, -gain)) for gain in changed)) for _ in range(_RESAMPLES))
        p = (1 + sum(total >= seen for total in flipped)) / (1 + _RESAMPLES)
    return Comparison(len(gains), _mean_gain(gains), better, worse, p)


def _mean_gain(gains: Sequence[float]) -> Estimate:
    """If all are alike, there may still be a share of cases, unseen, with any gain from -1 to 1."""
    if max(gains) - min(gains) > 1e-9:
        return mean(gains)
    gain, unseen = fmean(gains), share(0, len(gains)).high
    return Estimate(gain, gain - unseen * (1 + gain), gain + unseen * (1 - gain))
