"""Named statistics of a window of signal. Neither a model nor a rule ever sees more than these."""

from ramify.teams.motion.features.feature import Bools, Feature, Floats, Ints
from ramify.teams.motion.features.measuring import FeatureSet

__all__ = ["Bools", "Feature", "FeatureSet", "Floats", "Ints"]
