"""One lead over the research team and the data team, for a goal that comes with documents and tables."""

from pathlib import Path

from ramify.answer import Answer, Evidence, Job
from ramify.dispatch.teams import table_found_earlier
from ramify.errors import UsageError
from ramify.files import open_tables
from ramify.files.sorting import sort_paths
from ramify.goals import points_back, questions_in
from ramify.kernel.context import note
from ramify.kernel.task import task
from ramify.models.calls import ask, choose
from ramify.models.examples import lesson
from ramify.models.protocol import Message
from ramify.teams import data, research
from ramify.teams.research.findings import Finding, Report
from ramify.teams.research.lead import restated, study
from ramify.teams.research.publishing import publish
from ramify.teams.research.report.outline import NOT_SAID

_SURE = 0.9
_ROWS_TOLD = 6
_LISTED = 600
_STOCK = "Documents: leave policy, board minutes\nTables: shifts(staff_id, day, hours, overtime_pay)"
_ROUTING = lesson(
    "Say where each question is best looked up. Tables give totals, counts, costs and lists of records. "
    "Documents give rules, terms, reasons and what was said.",
    {
        f"{_STOCK}\nQuestion: {question}": f"Answer: {place}"
        for question, place in {
            "How did the overtime rules change?": "documents",
            "What did it cost us?": "tables",
            "Who worked the most hours in May?": "tables",
            "How many days of leave may staff take?": "documents",
        }.items()
    },
)
_REWORDING = lesson(
    "Rewrite the question as one plain question on the tables' columns, using what was found.",
    {
        "Found: How did the overtime rules change? From 1 April 2022 overtime is paid double.\n"
        "Tables: shifts(staff_id, day, hours, overtime_pay), staff(staff_id, name)\n"
        "Question: What did it cost us?": (
            "What is the total overtime_pay before 1 April 2022, and from 1 April 2022 on?"
        ),
        "Found: Which supplier did we drop? Oakes Ltd\nTables: bills(supplier, billed_on, total)\n"
        "Question: How much had we paid them?": "What is the sum of total for supplier Oakes Ltd?",
    },
)


@task(name="joint lead")
async def team(job: Job) -> Answer:
    """Each question in the goal goes to one team, with what the earlier ones found."""
    paths = sort_paths(job.paths)
    tables = [*paths.tables, *filter(None, [table_found_earlier(job)])]
    if not tables or not (paths.documents or job.web):
        raise UsageError("The joint lead needs both documents and tables. Give both, or leave out --team.")
    on_documents = job.model_copy(update={"paths": paths.documents})
    queries = [turn for turn in job.earlier if turn.answer.recipe]
    on_tables = job.model_copy(update={"paths": tables, "mcp": None, "web": None, "earlier": queries})
    columns = await list_columns(tables, job.reading)
    questions = questions_in(job.goal)
    places = [await route(question, _titles(paths.documents), columns) for question in questions]
    if all(odds["tables"] >= 0.5 for odds in places):
        answer = await data.team(on_tables)
        if answer.answered or all(odds["tables"] >= _SURE for odds in places):
            return answer
        return _better(await research.team(on_documents), answer)
    if all(odds["tables"] < 0.5 for odds in places):
        answer = await research.team(on_documents)
        if answer.answered or all(odds["tables"] <= 1 - _SURE for odds in places):
            return answer
        return _better(await data.team(on_tables), answer)
    in_tables = [odds["tables"] >= 0.5 for odds in places]
    return await _from_both(dict(zip(questions, in_tables, strict=True)), on_documents, on_tables, columns)


async def _from_both(in_tables: dict[str, bool], on_documents: Job, on_tables: Job, columns: str) -> Answer:
    whole = Finding(question=on_documents.goal)
    report, figures = Report(goal=on_documents.goal, answer="", finding=whole), list[Answer]()
    for question, is_for_tables in in_tables.items():
        found = " ".join(f"{part.question} {part.answer}" for part in whole.parts if part.answer)
        leans = bool(whole.parts) and points_back(question)
        if leans and not found:
            whole.parts.append(Finding(question=question))
        elif is_for_tables:
            asked = await reword(question, found, columns) if leans else question
            figures.append(answer := await data.team(on_tables.model_copy(update={"goal": asked})))
            answer.evidence += [
                Evidence(kind="assumption", text=f"“{question}” was taken to mean: {asked}")
            ] * leans
            whole.parts.append(Finding(question=asked, answer=_told(answer) if answer.answered else None))
            report.warnings += [] if answer.answered else [f"{asked} {answer.text}"]
        else:
            asked = await restated(question, found) if leans else question
            own = await study(on_documents.model_copy(update={"goal": asked, "earlier": []}))
            whole.parts.append(own.finding or Finding(question=asked, answer=own.answer))
            report.table = own.table or report.table
            report.works += [work for work in own.works if work not in report.works]
            report.warnings += own.warnings
    said = [f"{part.question} {part.answer or NOT_SAID}" for part in whole.parts]
    report.answer = "\n".join(said)
    whole.answer = report.answer if any(part.answer for part in whole.parts) else None
    answer = await publish(report, on_documents)
    for figure in (one for one in figures if one.answered):
        answer.table, answer.recipe = answer.table or figure.table, figure.recipe
        answer.evidence += figure.evidence
        answer.checks += figure.checks
        answer.warnings += figure.warnings
        answer.files += [file for file in figure.files if file not in answer.files]
    return answer


@task(name="list the columns")
def list_columns(paths: list[Path], reading: dict[str, str]) -> str:
    with open_tables(paths, reading) as database:
        tables = [f"{one.name}({', '.join(c.name for c in one.columns[:20])})" for one in database.tables]
    return f"{', '.join(tables):.{_LISTED}}"


@task
async def route(question: str, titles: str, columns: str) -> dict[str, float]:
    asked = f"Documents: {titles}\nTables: {columns}\nQuestion: {question:.500}"
    odds = await choose([*_ROUTING, Message(role="user", content=asked)], ["documents", "tables"])
    note(f"{question} {max(odds, key=odds.__getitem__)}")
    return odds


@task
async def reword(question: str, found: str, columns: str) -> str:
    asked = f"Found: {found}\nTables: {columns}\nQuestion: {question}"
    worded = await ask([*_REWORDING, Message(role="user", content=asked)], max_tokens=1024, stop=["?"])
    note(question := f"{' '.join(worded.split())}?" if worded.strip() else question)
    return question


def _better(second: Answer, first: Answer) -> Answer:
    return second if second.answered else first


def _titles(documents: list[Path]) -> str:
    files = [file for path in documents for file in (sorted(path.iterdir())[:8] if path.is_dir() else [path])]
    return f"{', '.join(file.stem.replace('_', ' ') for file in files[:8]) or 'the web':.200}"


def _told(answer: Answer) -> str:
    """The text of an answer of several rows only counts them."""
    if answer.table is None or not 1 < len(answer.table.rows) <= _ROWS_TOLD:
        return answer.text
    columns = answer.table.columns
    return "; ".join(
        ", ".join(f"{c} {v}" for c, v in zip(columns, row, strict=True)) for row in answer.table.rows
    )
