"""What the team hands to people: its evidence, and the files of a report."""

from ramify.teams.research.report.evidence import evidence_of
from ramify.teams.research.report.files import write_report

__all__ = ["evidence_of", "write_report"]
