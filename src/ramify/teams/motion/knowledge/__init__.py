"""The knowledge base: labelled windows, an index of them, and a rule for each pair of activities."""

from ramify.teams.motion.knowledge.base import Knowledge, Pair, Sensor
from ramify.teams.motion.knowledge.examples import Examples
from ramify.teams.motion.knowledge.familiarity import RUN_LENGTHS, centres
from ramify.teams.motion.knowledge.index import DISTANCE_WEIGHTS
from ramify.teams.motion.knowledge.pairs import KEY_FEATURES, Rule

__all__ = [
    "DISTANCE_WEIGHTS",
    "KEY_FEATURES",
    "RUN_LENGTHS",
    "Examples",
    "Knowledge",
    "Pair",
    "Rule",
    "Sensor",
    "centres",
]
