"""What a report says, in its order, for each format to set in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ramify.teams.research.findings import Finding, Report
from ramify.teams.research.report.evidence import Citations, Cited
from ramify.teams.research.report.sources import Sources

NOT_FOUND = "not found"
NOT_SAID = "The sources do not say."
CONFLICTS = "Conflict: other sources say"
WORKINGS = "From the tables"
_DEEPEST_HEADING = 6


@dataclass
class Section:
    level: int
    question: str | None
    """None for the goal, which is the report's title."""
    answer: str | None
    """None where the short answer has said it."""
    claims: list[Cited]
    conflicts: list[Cited]


class Outline:
    def __init__(self, report: Report, folder: Path) -> None:
        self.report = report
        self.citations = Citations(report)
        self.sources = Sources([cited.claim.citation.source for cited in self.citations.all], folder)
        self.sections = list(self._sections(report.finding, 1)) if report.finding else []

    def _sections(self, finding: Finding, level: int) -> Iterator[Section]:
        answer = NOT_SAID if finding.answer is None else finding.answer
        is_said = level == 1 and self.report.answer.startswith(answer.removesuffix("."))
        yield Section(
            min(level, _DEEPEST_HEADING),
            None if level == 1 else finding.question,
            None if is_said else answer,
            self.citations.of_claims(finding.claims),
            self.citations.of_claims(finding.conflicts, are_conflicts=True),
        )
        for part in finding.parts:
            yield from self._sections(part, level + 1)


def is_its_quote(cited: Cited) -> bool:
    return cited.claim.text.split() == cited.claim.citation.quote.split()
