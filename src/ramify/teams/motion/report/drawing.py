"""The page's figures, as inline SVG. They stretch to any width, so their text is set around them in HTML."""

from collections.abc import Mapping
from html import escape

import numpy as np

from ramify.teams.motion.recording import Track
from ramify.teams.motion.results import Comparison
from ramify.teams.motion.wording import figure, rounded

_WIDTH = 1000
_HEIGHT = 100


def signal(track: Track, start: float, end: float, columns: int, unit: str) -> str:
    """Each axis as a line, or as its envelope where there are more samples than `columns` can show."""
    first, last = np.searchsorted(track.times, [start, end])
    times, values = track.times[first:last], track.values[first:last]
    if len(times) < 2:
        return ""
    low, high = float(values.min()), float(values.max())
    xs = (times - start) / (end - start) * _WIDTH
    breaks = np.r_[True, np.diff(times) > max(1.0, 3 * (end - start) / columns)]
    is_envelope = len(times) > 2 * columns
    if is_envelope:
        edges = np.flatnonzero(np.r_[True, np.diff((xs * columns / _WIDTH).astype(int)) > 0])
        extremes = np.stack([np.minimum.reduceat(values, edges), np.maximum.reduceat(values, edges)], axis=1)
        xs, values = xs[edges].repeat(2), extremes.reshape(-1, 3)
        breaks = np.stack([breaks[edges], np.zeros(len(edges), bool)], axis=1).ravel()
    ys = np.rint((high - values) / max(high - low, 1e-6) * _HEIGHT).astype(int)
    moves, xs = np.where(breaks, "M", " ").tolist(), np.rint(xs).astype(int).tolist()
    paths = "".join(
        f'<path class="{axis}" d="{"".join(map("{}{} {}".format, moves, xs, ys[:, at].tolist()))}"/>'
        for at, axis in enumerate("xyz")
    )
    scale = f"{figure(rounded(low))} to {figure(rounded(high), unit)}"
    return (
        f'<svg class="signal{" dense" * is_envelope}" viewBox="0 -3 {_WIDTH} {_HEIGHT + 6}" '
        f'preserveAspectRatio="none" role="img" aria-label="Three axes, from {scale}">{paths}</svg>'
        f'<span class="scale">{scale}</span>'
    )


def distributions(comparison: Comparison, classes: Mapping[str, str]) -> str:
    """A box for each candidate's examples, and a line through them at the segment's value."""
    spreads = comparison.candidates
    ends = [comparison.value, *(end for spread in spreads.values() for end in (spread.low, spread.high))]
    low, span = min(ends), (max(ends) - min(ends)) or 1.0

    def x(value: float) -> float:
        return round(2 + 96 * (value - low) / span, 1)

    rows = "".join(
        f"<span>{escape(activity)}</span>"
        f'<svg class="{classes[activity]}" viewBox="0 0 100 10" preserveAspectRatio="none" '
        'aria-hidden="true">'
        f'<path class="whisker" d="M{x(spread.low)} 5H{x(spread.high)}"/>'
        f'<path class="box" d="M{x(spread.lower_quartile)} '
        f'2H{x(spread.upper_quartile)}V8H{x(spread.lower_quartile)}z"/>'
        f'<path class="median" d="M{x(spread.median)} 2V8"/><path class="value" '
        f'd="M{x(comparison.value)} 0V10"/>'
        f'</svg><span class="range">{figure(spread.low)} to {figure(spread.high)}</span>'
        for activity, spread in spreads.items()
    )
    return (
        f"<figure><figcaption>{escape(comparison.sensor)} {escape(comparison.feature)} "
        f"<b>{figure(comparison.value, comparison.unit)}</b></figcaption><div "
        f'class="boxes">{rows}</div></figure>'
    )
