"""What labelling leaves in a folder: the segments as a table, and a page that shows why."""

from ramify.teams.motion.report.files import write_report

__all__ = ["write_report"]
