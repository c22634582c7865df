"""A knowledge base in memory. Sensors stand apart, so that one can be added, or missing from a recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from ramify.teams.motion.features import FeatureSet, Floats, Ints
from ramify.teams.motion.knowledge.examples import Examples
from ramify.teams.motion.knowledge.familiarity import Anchors, usual_distances
from ramify.teams.motion.knowledge.index import Index, Space
from ramify.teams.motion.knowledge.pairs import Rule, find_rule
from ramify.teams.motion.windows import resample

Pair = tuple[str, str]


@dataclass
class Derived:
    """What has been computed from a sensor's examples. Whatever is missing is computed when first needed."""

    values: Floats | None = None
    space: Space | None = None
    usual: Floats | None = None
    rules: dict[Pair, Rule] = field(default_factory=dict)


@dataclass(frozen=True)
class Sensor:
    feature_set: FeatureSet
    examples: Examples
    """In order."""
    derived: Derived = field(default_factory=Derived)

    @cached_property
    def activities(self) -> list[str]:
        return sorted(set(self.examples.activities.tolist()))

    @cached_property
    def numbers(self) -> Ints:
        """Each example's place in `activities`."""
        return np.searchsorted(self.activities, self.examples.activities)

    @property
    def values(self) -> Floats:
        if self.derived.values is None:
            self.derived.values = self.measure(self.examples)
        return self.derived.values

    @cached_property
    def scaled(self) -> Floats:
        return self.feature_set.scaled(self.values)

    @cached_property
    def index(self) -> Index:
        if self.derived.space is None:
            self.derived.space = Space.fit(self.scaled, self.numbers)
        return Index(self.derived.space, self.scaled, self.numbers)

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors.of(self.index.space, self.scaled, self.numbers, self.examples)

    @property
    def usual(self) -> Floats:
        if self.derived.usual is None:
            self.derived.usual = usual_distances(self.scaled, self.numbers, self.examples)
        return self.derived.usual

    def rule(self, pair: Pair) -> Rule | None:
        """For two activities in alphabetical order, if this sensor has examples of both."""
        if pair not in self.derived.rules and set(pair) <= set(self.activities):
            first, second = (self.rows(activity) for activity in pair)
            subjects = np.concatenate([self.examples.subjects[first], self.examples.subjects[second]])
            self.derived.rules[pair] = find_rule(self.scaled[first], self.scaled[second], subjects)
        return self.derived.rules.get(pair)

    def rows(self, activity: str) -> slice:
        number = self.activities.index(activity)
        return slice(*np.searchsorted(self.numbers, [number, number + 1]))

    def pairs(self) -> list[Pair]:
        return list(combinations(self.activities, 2))

    def measure(self, examples: Examples) -> Floats:
        gravity = examples.windows if self.feature_set.kind == "acc" else examples.gravity
        return self.feature_set.measure(examples.windows, gravity)

    def with_examples(self, examples: Examples) -> Self:
        """Keeps the features of the windows that stay, and the rules of the activities that do not change."""
        same = {name for name in self.activities if self.examples.digest(name) == examples.digest(name)}
        if same == set(self.activities) == set(examples.activities.tolist()):
            return replace(self, examples=examples)
        known = {key: row for row, key in enumerate(self.examples.keys())}
        rows = np.array([known.get(key, -1) for key in examples.keys()])  # noqa: SIM118
        values = self.values[rows]
        values[rows < 0] = self.measure(examples[rows < 0])
        rules = {pair: rule for pair, rule in self.derived.rules.items() if set(pair) <= same}
        return type(self)(self.feature_set, examples, Derived(values=values, rules=rules))

    def seen_as(self, feature_set: FeatureSet, length: int) -> Self:
        """The same examples, as a device with another rate or orientation would have given them."""
        if feature_set == self.feature_set:
            return self
        if feature_set == replace(self.feature_set, any_orientation=True):
            kept = [not feature.turns for feature in self.feature_set.features]
            return type(self)(feature_set, self.examples, Derived(values=self.values[:, kept]))
        shrink = self.feature_set.rate / feature_set.rate
        positions = np.minimum(np.arange(length) * shrink, self.examples.windows.shape[-1] - 1)
        windows, gravity = (
            resample(signal, positions, shrink) for signal in (self.examples.windows, self.examples.gravity)
        )
        return type(self)(feature_set, replace(self.examples, windows=windows, gravity=gravity))


@dataclass(frozen=True)
class Knowledge:
    rate: float
    length: int
    """Samples in a window."""
    sensors: Mapping[str, Sensor]

    @property
    def seconds(self) -> float:
        return self.length / self.rate

    @cached_property
    def activities(self) -> list[str]:
        return sorted({activity for sensor in self.sensors.values() for activity in sensor.activities})

    @cached_property
    def subjects(self) -> list[str]:
        return sorted(
            {name for sensor in self.sensors.values() for name in sensor.examples.subjects.tolist()}
        )

    def subjects_of(self, activity: str) -> set[str]:
        examples = (sensor.examples for sensor in self.sensors.values())
        return {name for one in examples for name in one.subjects[one.activities == activity].tolist()}
