"""Statistics of a signal's values and their order. Time is the last axis, and all windows go at once."""

import numpy as np

from ramify.teams.motion.features.feature import Bools, Floats, Measures, Statistic, dot, entropy, mean, ratio

_LEVEL = 1.0
_SMALL = 0.01
_RECURRENCE_POINTS = 16


def distribution(signal: Floats, centred: Floats) -> Measures:
    """Variance and sums are left out: in windows of one length they repeat deviation and the means."""
    length = signal.shape[-1]
    squared = centred * centred
    variance = mean(squared)
    deviation = np.sqrt(variance)
    ordered = np.sort(signal, axis=-1)
    low, lower, middle, upper, high = (ordered[..., round(at / 4 * (length - 1))] for at in range(5))
    yield Statistic("mean", "{}", _LEVEL, True), mean(signal)
    yield Statistic("median", "{}", _LEVEL, True), middle
    yield Statistic("minimum", "{}", _LEVEL, True), low
    yield Statistic("maximum", "{}", _LEVEL, True), high
    yield Statistic("lower quartile", "{}", _LEVEL), lower
    yield Statistic("upper quartile", "{}", _LEVEL), upper
    yield Statistic("range", "{}", _SMALL, True), high - low
    yield Statistic("interquartile range", "{}", _SMALL), upper - lower
    yield Statistic("standard deviation", "{}", _SMALL, True), deviation
    yield Statistic("root mean square", "{}", _SMALL), np.sqrt(dot(signal, signal) / length)
    yield Statistic("mean absolute value", "{}", _SMALL), mean(np.abs(signal))
    yield Statistic("skewness", "", 1.0), ratio(dot(squared, centred) / length, variance * deviation)
    yield Statistic("kurtosis", "", 0.1), ratio(dot(squared, squared) / length, variance * variance)
    # The share of pairs of samples that are close, reckoned on evenly spaced ranks.
    points = ordered[..., np.linspace(0, length - 1, _RECURRENCE_POINTS).astype(int)]
    first, second = np.triu_indices(_RECURRENCE_POINTS, 1)
    close = points[..., second] - points[..., first] <= 0.2 * deviation[..., None]
    yield Statistic("recurrence rate"), _share(close)


def change(centred: Floats, rate: float) -> Measures:
    length = centred.shape[-1]
    seconds = ((np.arange(length) - (length - 1) / 2) / rate).astype(np.float32)
    bowl = seconds**2 - mean(seconds**2)
    jerk = np.diff(centred, axis=-1) * np.float32(rate)
    size, squared = np.abs(jerk), jerk * jerk
    power = mean(squared)
    yield Statistic("slope", "{1}", 0.3, True), dot(centred, seconds / dot(seconds, seconds))
    yield Statistic("curvature", "{2}", 0.3), dot(centred, 2 * bowl / dot(bowl, bowl))
    yield Statistic("mean rate of change", "{1}", _SMALL, True), mean(size)
    yield Statistic("RMS rate of change", "{1}", _SMALL), np.sqrt(power)
    yield Statistic("fastest change", "{1}", _SMALL, True), size.max(axis=-1)
    yield Statistic("skewness of change", "", 1.0), ratio(mean(squared * jerk), power * np.sqrt(power))
    above = centred > 0
    crossings = _share(above[..., 1:] != above[..., :-1]) * np.float32(rate)
    yield Statistic("rate of crossing its mean", "Hz", 1.0), crossings
    rises = jerk > 0
    pattern = 4 * rises[..., :-1].view(np.uint8) + 2 * rises[..., 1:].view(np.uint8)
    pattern += centred[..., 2:] > centred[..., :-2]
    shares = np.stack([_share(pattern == code) for code in (0, 2, 3, 4, 5, 7)], axis=-1)
    yield Statistic("permutation entropy"), entropy(shares)


def autoregression(centred: Floats) -> Measures:
    """Burg's method, of order 4. Reflection coefficients state the same model, and stay within ±1."""
    forward, backward = centred[..., 1:], centred[..., :-1]
    for order in range(1, 5):
        reflection = ratio(2 * dot(forward, backward), dot(forward, forward) + dot(backward, backward))
        yield Statistic(f"partial autocorrelation at lag {order}"), reflection
        forward, backward = (
            forward[..., 1:] - reflection[..., None] * backward[..., 1:],
            backward[..., :-1] - reflection[..., None] * forward[..., :-1],
        )


def _share(holds: Bools) -> Floats:
    count: Floats = np.einsum("...i->...", holds.view(np.uint8), dtype=np.float32)
    return count / np.float32(holds.shape[-1])
