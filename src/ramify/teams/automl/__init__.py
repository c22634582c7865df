"""The AutoML team: a table and a column to predict in; a model, its honest score and a report out."""

from ramify.teams.automl.offer import build_a_model as team
from ramify.teams.automl.offer import fits

__all__ = ["fits", "team"]
