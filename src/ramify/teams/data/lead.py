"""The team's lead: ground the question, find a query, and answer by running the recipe made from it."""

from pathlib import Path

import ramify
from ramify.folders import home_folder
from ramify.kernel.context import checking
from ramify.recipes import Period, make_recipe, run_recipe
from ramify.teams.data import scope, solved
from ramify.teams.data.corrections import heard
from ramify.teams.data.grounding.brief import Brief, ground
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.pipelines.roads import LONGEST_GOAL, Road, goals_followed, road_for
from ramify.teams.data.prompts import conversation
from ramify.teams.data.rope import Rope, rope_for
from ramify.teams.data.search import Findings, find_query
from ramify.teams.data.shortlist import narrow
from ramify.teams.data.solved import Solved
from ramify.teams.data.unchecked import answer_unchecked

_TURNS_REMEMBERED = 3
_SURE_ENOUGH = 0.5
_DEFINE_IT = "If the data has that under another name, use its name, or define the word in a notes.md."


@ramify.task(name="data team")
async def answer_question(job: ramify.Job) -> ramify.Answer:
    """Answers a question about the person's tables. It has the files, so give it only the question."""
    return await take_road(job)


async def take_road(job: ramify.Job, road: Road | None = None) -> ramify.Answer:
    _refuse_bad_job(job)
    job, corrections = await heard(job)
    kept = [
        ramify.Evidence(kind="lesson", text=f"Kept for later runs on this data: {text}")
        for text in corrections.kept
    ]
    if not job.goal:
        text = "I will follow that from now on." if kept else "That was not kept."
        return ramify.Answer(text=text, answered=bool(kept), evidence=kept, warnings=corrections.warnings)
    if (road := road or road_for(job)) == "query":
        answer = await _answer(
            job, Inputs(paths=job.paths, reading=job.reading, corrections=corrections.in_force)
        )
    else:
        from ramify.teams.data.pipelines.lead import build_pipeline

        goal = "\n".join([*goals_followed(job), job.goal.strip()])
        answer = await build_pipeline(job, goal, road == "pipeline", corrections.in_force)
    answer.evidence += kept
    answer.warnings += corrections.warnings
    return answer


async def _answer(job: ramify.Job, inputs: Inputs) -> ramify.Answer:
    question, model = " ".join(job.goal.split()), ramify.current_model()
    rope, earlier = rope_for(model), job.earlier[-_TURNS_REMEMBERED:]
    goal = " ".join([*(turn.goal for turn in earlier), question])
    if rope.steered:
        inputs = await narrow(inputs, goal)
    brief = await ground(
        inputs, question, [turn.goal for turn in earlier], job.as_of or ramify.now().date(), rope
    )
    messages = conversation(brief, earlier, rope)
    if not checking():
        return await answer_unchecked(inputs, rope, messages)

    like = [] if earlier else await solved.like_questions(inputs, brief, model.name)
    found = await solved.reuse(inputs, brief, like) or await _search(inputs, brief, rope, messages, like)
    if isinstance(found, ramify.Answer):
        return found
    trial = found.trial
    answer = await report(inputs, brief, goal, trial.sql, job.out, ramify.run_id())
    if answer.answered:
        answer.evidence += [ramify.Evidence(kind="definition", text=text) for text in brief.definitions]
        answer.evidence += [
            ramify.Evidence(kind="assumption", text=f"Code {m.text}.") for m in trial.mends if m.guess
        ]
        answer.warnings += trial.warnings + trial.misfits + found.warnings
        if found.lesson:
            origin = f"{found.question} (from run {found.run}, lesson {found.lesson})"
            answer.evidence.append(ramify.Evidence(kind="reused", text=origin))
        elif not earlier:
            await solved.keep(inputs, model.name, found, ramify.run_id())
    return answer


async def _search(
    inputs: Inputs, brief: Brief, rope: Rope, messages: list[ramify.Message], like: list[Solved]
) -> Solved | ramify.Answer:
    """A query that the model writes, or why there is none."""
    doubt = await scope.out_of_scope(brief, messages) if rope.steered and brief.unmatched else 0.0
    beyond = ramify.Answer(text=f"I cannot tell: {scope.unmatched(brief)}. {_DEFINE_IT}", answered=False)
    if doubt >= scope.BEYOND_DOUBT and not brief.is_a_list:  # what a list is about is seldom in its cells
        return beyond
    like = [one for one in like if one.is_reworded]
    findings = await find_query(inputs, brief, rope, messages, [one.trial.result for one in like])
    trial = findings.best.trial if findings.best else None
    agreeing = [one for one in like if trial and one.trial.result == trial.result and not trial.empty]
    confidence = max([findings.confidence, *(one.confidence for one in agreeing)])
    is_doubtful = doubt >= (scope.BEYOND_DOUBT if brief.is_a_list else scope.DOUBTFUL)
    if is_doubtful and confidence < _SURE_ENOUGH:
        return beyond
    if trial is None:
        return _cannot_tell(findings)
    for one in agreeing[:1]:
        await solved.judge(one.lesson, helped=True)
    warnings = []
    if doubt >= scope.WORTH_A_WARNING:
        warnings.append(f"The data may not hold what you asked about: {scope.unmatched(brief)}.")
    if confidence < _SURE_ENOUGH:
        warnings.append(_low_confidence(findings))
    return Solved(
        question=brief.question,
        definitions=brief.definitions,
        matches=brief.matches,
        trial=trial,
        confidence=confidence,
        warnings=warnings,
    )


@ramify.task
def report(inputs: Inputs, brief: Brief, goal: str, sql: str, out: str | None, run: str) -> ramify.Answer:
    """The first answer comes from the recipe too, so a rerun cannot differ from it."""
    with inputs.open() as (database, _):
        recipe = make_recipe(
            database,
            goal=goal,
            sql=sql,
            rows=database.query(sql),
            conditions=brief.conditions,
            periods=[period for period in brief.periods if _in_force(period, brief, sql)],
            paths=inputs.paths,
            reading=inputs.reading,
        )
        kept = home_folder() / "recipes" / f"{run}.toml"
        return run_recipe(database, recipe, today=brief.today, out=Path(out) if out else None, save_as=kept)


def _in_force(period: Period, brief: Brief, sql: str) -> bool:
    """An earlier question's period counts only if the follow-up kept it."""
    a_year = period.name.endswith("year") and str(period.first.year) in sql
    return period.phrase in brief.question or str(period.first) in sql or a_year


def _refuse_bad_job(job: ramify.Job) -> None:
    if not job.goal.strip():
        raise ramify.UsageError("The question is empty. Say what you want to know, in quotes.")
    if len(job.goal) > LONGEST_GOAL:
        raise ramify.UsageError(
            f"The question has {len(job.goal):,} characters, and the limit is {LONGEST_GOAL:,}. "
            "Ask one thing at a time, and put definitions in a notes.md among the files."
        )
    if job.mcp:
        raise ramify.UsageError("The data team uses no MCP server. Leave out --team, or leave out --mcp.")
    if not job.paths:
        raise ramify.UsageError(
            'The data team needs tables. Name files or a folder: ramify run "QUESTION" PATH'
        )


def _cannot_tell(findings: Findings) -> ramify.Answer:
    if findings.best is not None:
        reason = findings.best.declined or "the tables do not hold what the question asks about"
        return ramify.Answer(text=f"I cannot tell: {reason}.", answered=False)
    trial = next(candidate.trial for candidate in findings.candidates if candidate.trial)
    return ramify.Answer(
        text=f"I cannot tell: no query passed the checks. {trial.fault}",
        answered=False,
        evidence=[ramify.Evidence(kind="rejected", text=trial.sql)],
        checks=[ramify.Check(name="query", passed=False, detail=trial.fault or "")],
    )


def _low_confidence(findings: Findings) -> str:
    return (
        f"Confidence is low: the model hesitated while it wrote this query ({findings.agreeing} of "
        f"{len(findings.candidates)} gave this result). Check that the SQL asks what you meant."
    )
