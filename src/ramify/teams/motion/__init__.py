"""The motion team: sensor recordings and a few labelled examples in; segments and their reasons out."""

from ramify.teams.motion.lead import answer_about_motion as team
from ramify.teams.motion.offer import fits

__all__ = ["fits", "team"]
