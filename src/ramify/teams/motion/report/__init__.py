"""What the team writes for people to read: tables, and a page that shows why."""

from ramify.teams.motion.report.files import write_report
from ramify.teams.motion.report.pairs import write_pairs

__all__ = ["write_pairs", "write_report"]
