"""The research team: a question and some documents in; an answer or a table out, with every quote."""

from ramify.teams.research.offer import answer_from_documents as team
from ramify.teams.research.offer import fits

__all__ = ["fits", "team"]
