"""The stages of weighing the evidence, for many windows at once. Every comparison is made here, by code.

Each takes the windows' scaled features by sensor. A score is a log-probability, with a column per activity.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ramify.teams.motion.features import Bools, Floats
from ramify.teams.motion.knowledge import DISTANCE_WEIGHTS, Knowledge, Pair, Rule

Scaled = Mapping[str, Floats]

RANK_OFFSET = 60
_SHORTLIST = 10
_RULE_WEIGHT = 3.0
_PRUNED_BELOW = 5.0
"""Log odds against the best candidate."""
_HOPELESS = 40.0


@dataclass(frozen=True)
class Weighed:
    scores: Floats
    standing: Bools
    """The activities that are still candidates."""


def retrieve(knowledge: Knowledge, scaled: Scaled) -> Weighed:
    """Each sensor ranks the activities by their nearest examples, and the fused ranks give the shortlist."""
    count, activities = len(next(iter(scaled.values()))), knowledge.activities
    distances = np.zeros((len(knowledge.sensors), 2, count, len(activities)), np.float32)
    knows = np.array([np.isin(activities, sensor.activities) for sensor in knowledge.sensors.values()])
    fused = np.zeros((count, len(activities)))
    for at, (name, sensor) in enumerate(knowledge.sensors.items()):
        found = sensor.index.search(scaled[name])
        distances[at][..., knows[at]] = found
        ranks = np.einsum("k,kwa->wa", DISTANCE_WEIGHTS, np.log(found)).argsort(axis=1).argsort(axis=1)
        fused[:, knows[at]] += 1 / (RANK_OFFSET + 1 + ranks)
    # Two activities are compared on the sensors that have examples of both.
    shared = np.log(np.einsum("skwa,sb->kwab", distances, knows.astype(np.float32)) + np.float32(1e-6))
    against = np.einsum("k,kwab->wab", DISTANCE_WEIGHTS, shared)
    scores = _coupled(against.swapaxes(1, 2) - against)
    listed = (-fused / knows.sum(axis=0)).argsort(axis=1, kind="stable").argsort(axis=1) < _SHORTLIST
    listed[np.arange(count), scores.argmax(axis=1)] = True
    return Weighed(scores, listed)


def compare(knowledge: Knowledge, scaled: Scaled, support: Floats, standing: Bools, *, fine: bool) -> Floats:
    """Each two candidates, on their pair's key features or its finer ones, and on retrieval's `support`."""
    odds = support[:, :, None] - support[:, None, :]
    for (a, first), (b, second) in combinations(enumerate(knowledge.activities), 2):
        if (rows := np.flatnonzero(standing[:, a] & standing[:, b])).size:
            for name, (rule, say) in rules_for(knowledge, (first, second)).items():
                margin = _RULE_WEIGHT * say * rule.terms(scaled[name], rows, fine).sum(axis=1)
                odds[rows, a, b] += margin
                odds[rows, b, a] -= margin
    odds[~standing] = -_HOPELESS
    odds.swapaxes(1, 2)[~standing] = _HOPELESS
    odds[:, np.arange(odds.shape[1]), np.arange(odds.shape[1])] = 0
    return _coupled(odds)


def prune(scores: Floats) -> Bools:
    """The best two always stay."""
    second, best = np.sort(scores, axis=1)[:, -2:].T
    survivors: Bools = scores >= np.minimum(second, best - _PRUNED_BELOW)[:, None]
    return survivors


def settle(support: Floats, coarse: Floats, fine: Floats, survivors: Bools) -> Floats:
    """The survivors share their probability anew. The others keep theirs, for a long run to weigh."""
    floor = np.minimum(support, -_PRUNED_BELOW) - _PRUNED_BELOW
    return _normal(np.where(survivors, fine, np.where(coarse > -_HOPELESS / 2, coarse, floor)))


def weigh(knowledge: Knowledge, scaled: Scaled) -> Floats:
    """All the stages in a row."""
    retrieved = retrieve(knowledge, scaled)
    coarse = compare(knowledge, scaled, retrieved.scores, retrieved.standing, fine=False)
    survivors = prune(coarse)
    fine = compare(knowledge, scaled, retrieved.scores, survivors, fine=True)
    return settle(retrieved.scores, coarse, fine, survivors)


def rules_for(knowledge: Knowledge, pair: Pair) -> dict[str, tuple[Rule, float]]:
    """Each sensor's rule, and its share of the say, which is greater the better it did on held-out people."""
    rules = {name: rule for name, sensor in knowledge.sensors.items() if (rule := sensor.rule(pair))}
    says = {name: 1 / (rule.error + 0.02) for name, rule in rules.items()}
    return {name: (rule, says[name] / sum(says.values())) for name, rule in rules.items()}


def _coupled(odds: Floats) -> Floats:
    """From the log odds of each activity against each other one, to one distribution."""
    return _normal(-np.log(np.exp(np.clip(-odds, -_HOPELESS, _HOPELESS)).sum(axis=2)))


def _normal(scores: Floats) -> Floats:
    normal: Floats = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    return normal
