"""From a report to the answer that every team gives, and its files."""

from pathlib import Path

import ramify
from ramify.folders import home_folder
from ramify.plurals import counted
from ramify.teams.research.findings import Claim, Report
from ramify.teams.research.report import evidence_of, write_report


async def publish(report: Report, job: ramify.Job) -> ramify.Answer:
    report.warnings += _disagreements(report)
    evidence, table = evidence_of(report), report.table
    answer = ramify.Answer(
        text=report.answer, answered=report.is_answered, evidence=evidence, warnings=report.warnings
    )
    if table is not None:
        answer.table = ramify.ResultTable(
            columns=table.columns, rows=[[cell.value for cell in row] for row in table.rows]
        )
    if evidence:
        dropped = f"; dropped {counted(report.dropped, 'value')} that failed" if report.dropped else ""
        answer.checks = [
            ramify.Check(
                name="quotes", passed=True, detail=f"code found each of {len(evidence):,} in its source"
            ),
            ramify.Check(
                name="support", passed=True, detail=f"each claim was checked against its quotes{dropped}"
            ),
        ]
    if answer.answered or job.out:
        folder = job.out or str(home_folder() / "research" / ramify.run_id())
        answer.files = await write(report, folder, [*map(str, job.paths)])
    return answer


@ramify.task(name="report")
def write(report: Report, folder: str, inputs: list[str]) -> list[str]:
    return [*map(str, write_report(report, Path(folder), [*map(Path, inputs)]))]


def _disagreements(report: Report) -> list[str]:
    warnings = [
        f"The sources disagree. {part.question} {part.answer}, says {part.claims[0].citation.title}; "
        f"{'; '.join(map(_as_said, part.conflicts))}."
        for part in (report.finding.walk() if report.finding else ())
        if part.conflicts and part.claims
    ]
    cells = sum(bool(cell.conflicts) for row in (report.table.rows if report.table else ()) for cell in row)
    return [*warnings, *([f"The sources disagree on {counted(cells, 'cell')}."] if cells else [])]


def _as_said(claim: Claim) -> str:
    return f"{claim.text}, says {claim.citation.title}"
