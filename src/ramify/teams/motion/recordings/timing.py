"""Arithmetic on timestamps: their order, their restarts and their rate."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
Rows = NDArray[np.int32]

_JUDGED_ROWS = 500_000
_LASTING_ROWS = 5
_BURST_SECONDS = 0.002


def usual_step(times: Times) -> float:
    """Roughly what one row adds, in any order and unit, and even if many rows share a value."""
    times = times[np.isfinite(times)]
    if len(times) > 1 and 0.2 < _share_backward(times) < 0.8:
        times = np.sort(times)
    ticks = times[np.flatnonzero(np.diff(times, prepend=np.nan))]
    if len(ticks) < 2:
        return 0.0
    lag = max(1, min(8, len(ticks) // 8))
    return float(np.median(np.abs(ticks[lag:] - ticks[:-lag]))) / lag * len(ticks) / len(times)


def stretches(times: Times, step: float) -> list[Rows]:
    """The positions of each stretch between restarts of the clock, in the order of time."""
    rows = np.arange(len(times), dtype=np.int32)
    backward = _share_backward(times)
    if backward >= 0.8:
        rows, times = rows[::-1], times[::-1]
    cuts = [0]
    if not 0.2 < backward < 0.8:
        for row in np.flatnonzero(np.diff(times) < -10 * step) + 1:
            before = times[max(cuts[-1], row - _LASTING_ROWS) : row]
            after = times[row : row + _LASTING_ROWS]
            lasts = len(before) == len(after) == _LASTING_ROWS and after.max() < before.min()
            if lasts and (before[-1] - after[0] > 1 or after[0] <= times[cuts[-1]] < times[cuts[-1] + 1]):
                cuts.append(int(row))
    return [
        rows[start:end][np.argsort(times[start:end], kind="stable")] if backward else rows[start:end]
        for start, end in pairwise([*cuts, len(rows)])
    ]


def spread(times: Times) -> Times:
    """Spaces out the samples that came in one batch, or within one tick of a coarse clock.

    `times` are in order, and not all the same.
    """
    steps = np.diff(times)
    lag = min(64, len(times) // 2)
    head = times[:_JUDGED_ROWS]
    period = float(np.median(head[lag:] - head[:-lag])) / lag
    in_bursts = np.median(steps[:_JUDGED_ROWS]) <= min(_BURST_SECONDS, period / 5)
    is_new = steps > (period / 2 if in_bursts else 0)
    del steps
    if is_new.all():
        return times
    firsts = np.flatnonzero(np.concatenate([[True], is_new]))
    counts = np.diff(firsts, append=len(times))
    ticks = times[firsts]
    spacing = np.diff(ticks, append=np.inf) / counts
    period = float(np.median(spacing[1:-1] if len(ticks) > 2 else spacing[:-1]))
    if len(ticks) > 2 and counts[0] < counts[1] and ticks[1] - ticks[0] <= 1.5 * counts[1] * period:
        ticks[0], spacing[0] = max(ticks[0], ticks[1] - counts[0] * period), min(spacing[0], period)
    spacing[spacing > 1.5 * period] = period
    even = np.arange(len(times), dtype=np.float64)
    even -= np.repeat(firsts, counts)
    even *= np.repeat(spacing, counts)
    even += np.repeat(ticks, counts)
    return even


def rate_of(times: Times) -> float:
    """From the mean step, gaps apart: with rounded timestamps no single step is the true one."""
    steps = np.diff(times[:_JUDGED_ROWS])
    middle, long = np.quantile(steps, [0.5, 0.9], method="lower")
    is_usual = steps <= max(1.75 * middle, min(1.5 * long, 4 * middle))
    doubled = np.flatnonzero(~is_usual & (steps < 2.1 * middle))
    if len(doubled) > 4 and np.ptp(np.diff(doubled)) <= 2:  # So regular a loss is rounding.
        is_usual[doubled] = True
    usual = steps[is_usual]
    rate = float(1 / usual.mean())
    doubt = min(0.02, 2.5 * usual.std() * np.sqrt(1 + len(steps) - len(usual)) / usual.sum()) + 1e-6
    return float(round(rate) if abs(rate - round(rate)) <= doubt * rate else f"{rate:.5g}")


def _share_backward(times: Times) -> float:
    backward = int(np.count_nonzero(times[1:] < times[:-1]))
    return backward / max(1, backward + int(np.count_nonzero(times[1:] > times[:-1])))
