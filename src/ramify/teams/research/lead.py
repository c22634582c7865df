"""The team's lead: open the documents, and take the road that the goal calls for."""

import ramify
from ramify.extras import require_extra
from ramify.goals import points_back
from ramify.plurals import counted
from ramify.teams.research import estimates
from ramify.teams.research.deep import investigate
from ramify.teams.research.findings import Finding, Report
from ramify.teams.research.long import needs_it_all, read_through, stretches_of
from ramify.teams.research.prompts import RESTATING
from ramify.teams.research.replies import lines_for
from ramify.teams.research.report.outline import NOT_SAID
from ramify.teams.research.rope import current_rope
from ramify.teams.research.sources import Opened, files_meant, open_sources, works_of
from ramify.teams.research.wide.form import form_for, wants_a_table
from ramify.teams.research.wide.table import build
from ramify.teams.research.wide.units import deal

LONGEST_GOAL = 4000


async def study(job: ramify.Job) -> Report:
    require_extra("research", "The research team")
    _refuse_bad_job(job)
    opened = await open_sources(job)
    goal = " ".join(job.goal.split())
    if job.earlier and points_back(goal) and not wants_a_table(goal):
        goal = await restated(goal, f"{job.earlier[-1].goal:.500} {job.earlier[-1].answer.text:.500}")
    if wants_a_table(goal):
        report = await _as_a_table(goal, opened, job.breadth)
    else:
        finding = await (_read_it_all(goal, opened) if needs_it_all(goal) else _look_into(goal, opened, job))
        text = finding.answer or " ".join(filter(None, [NOT_SAID, finding.gap]))
        warnings = [warning for part in finding.walk() for warning in part.warnings]
        report = Report(goal=goal, answer=text, finding=finding, warnings=warnings)
    report.warnings = [*dict.fromkeys([*opened.warnings, *report.warnings])]
    searched = [work for part in report.finding.walk() for work in part.works] if report.finding else []
    report.works = await works_of(report.sources(), opened.sources, searched)
    return report


async def _look_into(goal: str, opened: Opened, job: ramify.Job) -> Finding:
    rope = current_rope()
    depth, breadth = rope.depth if job.depth is None else job.depth, job.breadth or rope.breadth
    await estimates.announce(
        f"depth {depth}, breadth {breadth}: {estimates.for_a_question(depth, breadth, rope)}"
    )
    return await investigate(goal, opened.sources, depth, breadth)


async def _read_it_all(goal: str, opened: Opened) -> Finding:
    rope = current_rope()
    if not opened.files:
        return await investigate(goal, opened.sources, 0, 1)
    if (files := files_meant(goal, opened.files)) != opened.files:
        opened.warnings.append(f"Only what the goal names was read: {', '.join(files)}.")
    stretches = await stretches_of(files, opened.sources, rope.stretch)
    size = sum(len(passage.text) for stretch in stretches for passage in stretch)
    await estimates.announce(str(estimates.for_reading_it_all(len(stretches), size, rope)))
    return await read_through(goal, stretches, opened.sources)


async def _as_a_table(goal: str, opened: Opened, breadth: int | None) -> Report:
    rope = current_rope()
    dealt = await deal(await form_for(goal), opened.files, opened.sources, rope.room)
    size = sum(len(passage.text) for unit in dealt.units for passage in unit.passages)
    await estimates.announce(
        f"at a row to a piece, {estimates.for_a_table(len(dealt.units), size, len(dealt.form.fields))}"
    )
    built = await build(dealt, opened.sources, min(breadth or rope.workers, rope.workers))
    opened.warnings += dealt.warnings
    cells = [cell for row in built.table.rows for cell in row[1:]]
    found = sum(cell.value is not None for cell in cells)
    if not built.table.rows or (cells and not found):
        return Report(goal=goal, answer=f"{NOT_SAID} No cell could be filled.", warnings=built.warnings)
    text = counted(len(built.table.rows), "row")
    text += f", with {found:,} of {counted(len(cells), 'cell')} found." if cells else "."
    return Report(goal=goal, answer=text, table=built.table, warnings=built.warnings, dropped=built.dropped)


async def restated(question: str, before: str) -> str:
    """In words that need nothing said before, since those are what is searched for."""
    lines = await lines_for(
        RESTATING, f"Before: {' '.join(before.split())}\nNow: {question}", r"root ::= [^\n]+"
    )
    return lines[0] if lines else question


def _refuse_bad_job(job: ramify.Job) -> None:
    if not job.goal.strip():
        raise ramify.UsageError("The question is empty. Say what you want to know, in quotes.")
    if len(job.goal) > LONGEST_GOAL:
        raise ramify.UsageError(
            f"The question has {len(job.goal):,} characters, and the limit is {LONGEST_GOAL:,}. "
            "Ask one thing at a time, and give long text as a file."
        )
    if not job.paths and job.web is None:
        raise ramify.UsageError(
            "The research team needs documents. Name files or a folder after the question, "
            "or allow the web with --web or --search."
        )
