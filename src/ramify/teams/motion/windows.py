"""From tracks with uneven times and gaps to evenly sampled windows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.recording import Track

_LONGEST_BRIDGED_GAP = 0.35
"""Seconds. A longer silence is not filled in: no window spans it."""
_LOBES = 4
_PHASES = 64
_SAMPLES_AT_ONCE = 2**16

Span = tuple[float, float]


@dataclass(frozen=True)
class Stretch:
    """Time in which every track has samples, on an even grid."""

    tracks: Mapping[str, Track]
    start: float
    samples: int
    rate: float

    @property
    def end(self) -> float:
        return self.start + self.samples / self.rate

    def windows(self, sensor: str, offsets: Ints, length: int) -> Floats:
        """Shape (windows, 3, length), at rising offsets. A stretch shorter than a window is mirrored."""
        track = self.tracks[sensor]
        first, last = int(offsets[0]), min(int(offsets[-1]) + length, self.samples)
        times = self.start + np.arange(first, last) / self.rate
        shrink = max(track.rate / self.rate, 1.0)
        margin = math.ceil(_LOBES * shrink) + 1
        low, high = np.searchsorted(track.times, [times[0], times[-1]]) + np.array([-margin, margin])
        inside = np.searchsorted(track.times, [self.start - 1 / track.rate / 2, self.end + 1e-6])
        near = slice(max(low, inside[0]), min(high, inside[1]))
        positions = np.interp(times, track.times[near], np.arange(near.stop - near.start))
        signal = resample(track.values[near].T, positions, shrink)
        if signal.shape[1] < length:
            signal = np.pad(signal, ((0, 0), (0, length - signal.shape[1])), mode="symmetric")
        return np.ascontiguousarray(
            sliding_window_view(signal, length, axis=1).swapaxes(0, 1)[offsets - first]
        )


def stretches(tracks: Mapping[str, Track], rate: float) -> list[Stretch]:
    shared: list[Span] = [(-math.inf, math.inf)]
    for track in {id(track.times): track for track in tracks.values()}.values():
        shared = list(_overlaps(shared, covered(track)))
    found = [Stretch(tracks, start, round((end - start) * rate), rate) for start, end in shared]
    return [stretch for stretch in found if stretch.samples > 1]


def covered(track: Track) -> list[Span]:
    breaks = np.flatnonzero(np.diff(track.times) > max(_LONGEST_BRIDGED_GAP, 2.5 / track.rate))
    starts, ends = track.times[np.r_[0, breaks + 1]], track.times[np.r_[breaks, -1]] + 1 / track.rate
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def resample(signal: Floats, positions: NDArray[np.float64], shrink: float) -> Floats:
    """Lanczos interpolation along the last axis. `shrink` is how many samples go to make one."""
    steps = np.rint(positions * _PHASES).astype(np.intp)
    whole, phases = np.divmod(steps, _PHASES)
    if shrink < 1.1 and not phases.any():
        return signal[..., whole]
    shrink = 1.0 if shrink < 1.1 else shrink
    taps = np.arange(-math.ceil(_LOBES * shrink) + 1, math.ceil(_LOBES * shrink) + 1)
    apart = (taps[:, None] - np.arange(_PHASES) / _PHASES) / shrink
    kernel = np.sinc(apart) * np.sinc(apart / _LOBES) * (np.abs(apart) < _LOBES)
    kernel = (kernel / kernel.sum(axis=0)).astype(np.float32)
    result = np.zeros((*signal.shape[:-1], len(positions)), np.float32)
    for start in range(0, len(positions), _SAMPLES_AT_ONCE):
        part = slice(start, start + _SAMPLES_AT_ONCE)
        for tap, weights in zip(taps, kernel, strict=True):
            result[..., part] += signal.take(whole[part] + tap, axis=-1, mode="clip") * weights[phases[part]]
    return result


def _overlaps(left: list[Span], right: list[Span]) -> Iterable[Span]:
    at = 0
    for start, end in left:
        while at < len(right) and right[at][0] < end:
            if right[at][1] > start:
                yield max(start, right[at][0]), min(end, right[at][1])
            if right[at][1] > end:
                break
            at += 1
