"""Every feature of one sensor's windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from ramify.teams.motion.features import in_frequency, in_time
from ramify.teams.motion.features.feature import Feature, Floats, Measures, Statistic, dot, mean, ratio
from ramify.teams.motion.recording import Kind

_AXES = ("x", "y", "z")
_UNITS = {"acc": ("m/s²", "m/s³", "m/s⁴"), "gyro": ("rad/s", "rad/s²", "rad/s³")}
_UNITS["linacc"] = _UNITS["acc"]
_WINDOWS_AT_ONCE = 128
"""Few enough that their intermediate arrays stay in the processor's cache."""


@dataclass(frozen=True)
class FeatureSet:
    kind: Kind
    rate: float
    has_gravity: bool
    """Whether there is an acceleration at the same place, which tells up from sideways."""
    any_orientation: bool = False
    """Whether to leave out the features that change when the device is turned."""

    @cached_property
    def features(self) -> list[Feature]:
        flat = np.zeros((1, 3, 64), np.float32)
        return [feature for feature, _ in self._named(flat, flat)]

    def measure(self, windows: Floats, gravity: Floats | None) -> Floats:
        """A row for each window, whose shape is (3, samples). `gravity` is the acceleration at that place."""
        rows = np.empty((len(windows), len(self.features)), np.float32)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            part = slice(start, start + _WINDOWS_AT_ONCE)
            named = self._named(windows[part], None if gravity is None else gravity[part])
            rows[part] = np.stack([values for _, values in named], axis=1)
        return rows

    def scaled(self, rows: Floats) -> Floats:
        """The values on the scales where they are compared."""
        floors = np.array([feature.floor for feature in self.features], np.float32)
        return np.where(floors > 0, np.arcsinh(rows / np.where(floors > 0, floors, 1)), rows)

    def _named(self, axes: Floats, gravity: Floats | None) -> Iterator[tuple[Feature, Floats]]:
        if self.kind == "linacc":  # so that an acceleration with gravity can stand in for one without
            axes = axes - mean(axes)[..., None]
        for feature, values in _features(self.kind, axes, gravity if self.has_gravity else None, self.rate):
            if not (feature.turns and self.any_orientation):
                yield feature, values


def _features(
    kind: Kind, axes: Floats, gravity: Floats | None, rate: float
) -> Iterator[tuple[Feature, Floats]]:
    def named(statistic: Statistic, of: str, turns: bool) -> Feature:
        name = f"{of} {statistic.words}".strip()
        return Feature(name, statistic.unit.format(*_UNITS[kind]), statistic.floor, turns, statistic.is_plain)

    channels = {axis: axes[:, at] for at, axis in enumerate(_AXES)} | {"magnitude": _size(axes)}
    if gravity is not None:
        up = ratio(mean(gravity), _size(mean(gravity))[:, None])
        channels["vertical"] = np.einsum("wat,wa->wt", axes, up)
        channels["horizontal"] = _size(axes - up[..., None] * channels["vertical"][:, None])
    signals = np.stack(list(channels.values()), axis=1)
    centred = signals - mean(signals)[..., None]
    for statistic, values in chain(
        in_time.distribution(signals, centred),
        in_time.change(centred, rate),
        in_time.autoregression(centred),
        in_frequency.spectrum(centred, rate),
        in_frequency.spectrum_over_time(centred, rate),
        in_frequency.wavelets(centred),
    ):
        for at, channel in enumerate(channels):
            yield named(statistic, channel, channel in _AXES), values[:, at]
    for (a, first), (b, second) in combinations(enumerate(channels), 2):
        statistic = Statistic(f"correlation of {first} with {second}")
        yield named(statistic, "", first in _AXES), _correlation(centred[:, a], centred[:, b])
    for statistic, values in _shape(centred[:, :3]):
        yield named(statistic, "", False), values
    if gravity is not None:
        for statistic, values in _tilt(axes) if kind == "acc" else _against(axes, gravity):
            yield named(statistic, "", statistic.words.startswith(_AXES)), values


def _shape(centred: Floats) -> Measures:
    """How far the movement keeps to a line or a plane, whichever way those lie."""
    covariance = np.einsum("wat,wbt->wab", centred, centred) / np.float32(centred.shape[-1])
    variances = np.maximum(np.linalg.eigvalsh(covariance), 0)
    for at, rank in enumerate(("least", "second", "main")):
        yield Statistic(f"deviation along the {rank} direction", "{}", 0.01), np.sqrt(variances[:, at])
        share = ratio(variances[:, at], variances.sum(axis=1))
        yield Statistic(f"share of movement along the {rank} direction", "", 0.05), share


def _tilt(axes: Floats) -> Measures:
    quarter = axes.shape[-1] // 4
    whole, before, after = (
        ratio(part, _size(part)[:, None])
        for part in (mean(axes), mean(axes[..., :quarter]), mean(axes[..., -quarter:]))
    )
    yield Statistic("change of tilt", "°", 5.0, True), _degrees(dot(before, after))
    for at, axis in enumerate(_AXES):
        yield Statistic(f"{axis} angle from the vertical", "°", 0, True), _degrees(whole[:, at])
        yield (
            Statistic(f"{axis} change of angle", "°", 10.0, True),
            _degrees(after[:, at]) - _degrees(before[:, at]),
        )


def _against(axes: Floats, gravity: Floats) -> Measures:
    own, other = _size(axes), _size(gravity - mean(gravity)[..., None])
    sizes = np.sqrt(ratio(dot(other, other), dot(own, own) + np.float32(1e-4)))
    yield Statistic("ratio of the acceleration's RMS to its own", "", 0.1), sizes
    together = _correlation(own - mean(own)[:, None], other - mean(other)[:, None])
    yield Statistic("correlation of magnitude with the acceleration's"), together


def _size(axes: Floats) -> Floats:
    size: Floats = np.sqrt(np.einsum("wa...,wa...->w...", axes, axes))
    return size


def _correlation(left: Floats, right: Floats) -> Floats:
    return ratio(dot(left, right), np.sqrt(dot(left, left) * dot(right, right)))


def _degrees(cosine: Floats) -> Floats:
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))
