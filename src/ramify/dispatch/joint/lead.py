"""Each question in the goal goes to one team, with what the earlier ones found."""

from ramify.answer import Answer, Evidence, Job
from ramify.dispatch.joint.rewording import reword
from ramify.dispatch.joint.routing import route, titles_of
from ramify.dispatch.joint.stock import Stock, stock_of
from ramify.dispatch.joint.totals import Change, before_and_after
from ramify.dispatch.teams import table_found_earlier
from ramify.errors import UsageError
from ramify.files.sorting import sort_paths
from ramify.goals import points_back, questions_in
from ramify.kernel.task import task
from ramify.teams import data, research
from ramify.teams.research.findings import Finding, Report
from ramify.teams.research.lead import restated, study
from ramify.teams.research.publishing import publish
from ramify.teams.research.report.outline import NOT_SAID
from ramify.teams.research.sources import open_sources

_SURE = 0.9
_ROWS_TOLD = 6


@task(name="joint lead")
async def team(job: Job) -> Answer:
    """Answers a goal from the person's documents and tables together."""
    paths, found = sort_paths(job.paths), table_found_earlier(job)
    tables = [*paths.tables, *([found] if found else [])]
    if not tables or not (paths.documents or job.web):
        raise UsageError("The joint lead needs both documents and tables. Give both, or leave out --team.")
    on_documents = job.model_copy(update={"paths": paths.documents})
    queries = [turn for turn in job.earlier if turn.answer.recipe]
    on_tables = job.model_copy(update={"paths": tables, "mcp": None, "web": None, "earlier": queries})
    try:
        stock = await stock_of(tables, job.reading)
    except UsageError as error:
        answer = await research.team(on_documents)
        answer.warnings.append(f"No table was read. {error}")
        return answer
    if paths.documents and not job.web:
        try:
            await open_sources(on_documents)
        except UsageError as error:
            answer = await data.team(on_tables)
            answer.warnings.append(str(error))
            return answer
    titles = titles_of(paths.documents)
    odds = {question: await route(question, titles, stock.listing) for question in questions_in(job.goal)}
    if min(odds.values()) < 0.5 <= max(odds.values()):
        return await _from_both(odds, on_documents, on_tables, stock)
    teams = [(data.team, on_tables), (research.team, on_documents)]
    (first, its_job), (second, other_job) = teams if min(odds.values()) >= 0.5 else teams[::-1]
    answer = await first(its_job)
    if answer.answered or all(max(one, 1 - one) >= _SURE for one in odds.values()):
        return answer
    other = await second(other_job)
    return other if other.answered else answer


async def _from_both(odds: dict[str, float], on_documents: Job, on_tables: Job, stock: Stock) -> Answer:
    whole = Finding(question=on_documents.goal)
    report, figures = Report(goal=on_documents.goal, answer="", finding=whole), list[Answer]()
    for question, for_tables in odds.items():
        found = " ".join(f"{part.question} {part.answer}" for part in whole.parts if part.answer)
        leans = bool(whole.parts) and points_back(question)
        if leans and not found:
            whole.parts.append(Finding(question=question, gap="That rests on what was not found."))
        elif for_tables >= 0.5:
            read = [one.text for part in whole.walk() for one in part.passages]
            asked = await reword(question, found, read, stock) if leans else question
            if isinstance(asked, Change):
                answer = await before_and_after(asked, on_tables.paths, on_tables.reading, on_tables.out)
            else:
                answer = await data.team(on_tables.model_copy(update={"goal": asked}))
            figures.append(answer)
            told = _told(answer) if answer.answered else None
            whole.parts.append(Finding(question=question, answer=told, gap=None if told else answer.text))
            report.warnings += answer.warnings
            if leans:
                meaning = f"“{question}” was taken to mean: {getattr(asked, 'question', asked)}"
                answer.evidence.append(Evidence(kind="assumption", text=meaning))
                report.workings.append(meaning)
            report.workings += [item.text for item in answer.evidence if item.kind == "sql" and told]
        else:
            goal = await restated(question, found) if leans else question
            own = await study(on_documents.model_copy(update={"goal": goal, "earlier": []}))
            whole.parts.append(
                own.finding or Finding(question=goal, answer=own.answer if own.table else None)
            )
            report.table = own.table or report.table
            report.works += [work for work in own.works if work not in report.works]
            report.warnings += [warning for warning in own.warnings if warning not in report.warnings]
    report.answer = "\n".join(f"{one.question} {one.answer or one.gap or NOT_SAID}" for one in whole.parts)
    whole.answer = report.answer if any(part.answer for part in whole.parts) else None
    answer = await publish(report, on_documents)
    for figure in (one for one in figures if one.answered):
        answer.table, answer.recipe = answer.table if report.table else figure.table, figure.recipe
        answer.evidence += figure.evidence
        answer.checks += figure.checks
        answer.files += [file for file in figure.files if file not in answer.files]
    return answer


def _told(answer: Answer) -> str:
    """The data team's text for several rows only counts them."""
    columns, rows = (answer.table.columns, answer.table.rows) if answer.table else ([], [])
    if not 1 < len(rows) <= _ROWS_TOLD:
        return answer.text
    return "; ".join(", ".join(f"{c} {v}" for c, v in zip(columns, row, strict=True)) for row in rows)
