"""A segment's features beside each candidate's, in figures and in words."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from ramify.teams.motion.evidence import RANK_OFFSET, rules_for
from ramify.teams.motion.features import Floats
from ramify.teams.motion.knowledge import KEY_FEATURES, Sensor
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.results import Comparison, Neighbour, Spread
from ramify.teams.motion.wording import figure, rounded

NEIGHBOURS = 10
_PERCENTILES = (10, 25, 50, 75, 90)
_PLAIN_BONUS = 3
_REDUNDANT_FROM = 0.7
"""Correlation within an activity. A reason that repeats another is no second reason."""

Column = tuple[str, int]


class Comparer:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._sensors = batch, batch.knowledge.sensors
        self._percentiles = cache(self._find_percentiles)
        self._spread = cache(self._find_spread)
        self._telling = cache(self._find_telling)

    def between(self, rows: range, pair: Sequence[str], candidates: Sequence[str]) -> list[Comparison]:
        """On the features that best tell `pair` apart, whichever side they favour."""
        return [self._compare(rows, column, candidates) for column in self._telling(*sorted(pair))]

    def unlike(self, rows: range, activity: str, count: int) -> list[Comparison]:
        """On the plain features in which the segment is farthest from the activity."""
        far: dict[Column, float] = {}
        for name, sensor in self._sensors.items():
            if activity in sensor.activities:
                low, _, _, _, high = sensor.feature_set.scaled(self._percentiles(name, activity))
                value = sensor.feature_set.scaled(np.median(self._batch.values[name][rows], axis=0))
                beyond = np.maximum(low - value, value - high) / (high - low + 0.05)
                plain = [at for at, one in enumerate(sensor.feature_set.features) if one.is_plain]
                far |= {(name, at): beyond[at] for at in plain}
        return [self._compare(rows, column, [activity]) for column in self._distinct(far, [activity], count)]

    def neighbours(self, rows: Sequence[int]) -> list[list[Neighbour]]:
        """For each of these windows, the nearest examples, with each sensor's ranks fused."""
        fused: list[dict[tuple[str, str, str, float], float]] = [{} for _ in rows]
        for name, sensor in self._sensors.items():
            examples, depth = sensor.examples, min(3 * NEIGHBOURS, len(sensor.examples))
            columns = (examples.activities, examples.subjects, examples.recordings, examples.starts.round(2))
            keys = list(zip(*(column.tolist() for column in columns), strict=True))
            for first in range(0, len(rows), 512):
                values = self._batch.values[name][rows[first : first + 512]]
                nearest = sensor.index.nearest(sensor.feature_set.scaled(values), depth)
                for votes, found in zip(fused[first:], nearest.tolist(), strict=False):
                    for rank, at in enumerate(found, 1):
                        votes[keys[at]] = votes.get(keys[at], 0) + 1 / (RANK_OFFSET + rank)
        return [
            [
                Neighbour(activity=activity, subject=subject, recording=recording, start=start)
                for activity, subject, recording, start in sorted(votes, key=lambda key: -votes[key])[
                    :NEIGHBOURS
                ]
            ]
            for votes in fused
        ]

    def _compare(self, rows: range, column: Column, candidates: Sequence[str]) -> Comparison:
        name, at = column
        feature = self._sensors[name].feature_set.features[at]
        known = self._sensors[name].activities
        spreads = {activity: self._spread(name, at, activity) for activity in candidates if activity in known}
        value = rounded(np.median(self._batch.values[name][rows.start : rows.stop, at]))
        return compared(name, feature.name, feature.unit, value, spreads)

    def _find_spread(self, name: str, at: int, activity: str) -> Spread:
        return Spread(*map(rounded, self._percentiles(name, activity)[:, at]))

    def _find_percentiles(self, name: str, activity: str) -> Floats:
        sensor = self._sensors[name]
        return np.percentile(sensor.values[sensor.rows(activity)], _PERCENTILES, axis=0).astype(np.float32)

    def _find_telling(self, first: str, second: str) -> list[Column]:
        worth: dict[Column, float] = {}
        for name, (rule, say) in rules_for(self._batch.knowledge, (first, second)).items():
            feature_set = self._sensors[name].feature_set
            a, b = (feature_set.scaled(self._percentiles(name, activity)) for activity in (first, second))
            apart = np.abs(a[2] - b[2]) / (a[4] - a[0] + b[4] - b[0] + 0.02)
            for at, importance in zip(rule.features.tolist(), rule.importance, strict=True):
                bonus = _PLAIN_BONUS if feature_set.features[at].is_plain else 1
                worth[name, at] = bonus * min(apart[at], 2) * (say * importance) ** 0.25
        return self._distinct(worth, [first, second], KEY_FEATURES)

    def _distinct(self, worth: Mapping[Column, float], activities: Sequence[str], count: int) -> list[Column]:
        chosen: dict[Column, Floats] = {}
        for name, at in sorted(worth, key=lambda column: -worth[column]):
            pattern = _pattern(self._sensors[name], at, activities)
            rivals = (other for (theirs, _), other in chosen.items() if theirs == name)
            if all(abs(pattern @ other) < _REDUNDANT_FROM for other in rivals):
                chosen[name, at] = pattern
            if len(chosen) == count:
                break
        return list(chosen)


def compared(sensor: str, feature: str, unit: str, value: float, spreads: Mapping[str, Spread]) -> Comparison:
    """The words follow from the rounded figures, so a reader who compares those will agree."""
    favours = min(spreads, key=lambda activity: _remoteness(value, spreads[activity]))
    sides = {activity: _side(value, spread) for activity, spread in spreads.items()}
    clauses = [
        f"{sides[activity]} {'the usual range' if at == 0 else 'that'} for {activity} "
        f"({figure(spread.low)} to {figure(spread.high)})"
        for at, (activity, spread) in enumerate(spreads.items())
    ]
    text = f"{sensor} {feature} is {figure(value, unit)}: {', '.join(clauses)}"
    if len(spreads) > 1 and list(sides.values()).count("within") != 1:
        text += f", and more typical of {favours}"
    return Comparison(
        sensor=sensor,
        feature=feature,
        unit=unit,
        value=value,
        candidates=dict(spreads),
        favours=favours,
        text=text,
    )


def narrowed(comparison: Comparison, activities: Iterable[str]) -> Comparison:
    spreads = {name: comparison.candidates[name] for name in activities if name in comparison.candidates}
    return compared(comparison.sensor, comparison.feature, comparison.unit, comparison.value, spreads)


def _side(value: float, spread: Spread) -> str:
    return "below" if value < spread.low else "above" if value > spread.high else "within"


def _remoteness(value: float, spread: Spread) -> float:
    """At most 1 within the usual range, and more than 1 outside it."""
    reach = spread.median - spread.low if value < spread.median else spread.high - spread.median
    return abs(value - spread.median) / (reach + 1e-9)


def _pattern(sensor: Sensor, column: int, activities: Sequence[str]) -> Floats:
    parts = [sensor.scaled[sensor.rows(activity), column] for activity in activities]
    scatter = np.concatenate([part - part.mean() for part in parts])
    pattern: Floats = scatter / (np.linalg.norm(scatter) + 1e-9)
    return pattern
