"""Runs a pipeline: the sources are checked, then each step is built and checked, and then all is written."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ramify.answer import Answer, Check, Evidence, ResultTable
from ramify.errors import UsageError
from ramify.files.engine import identifier
from ramify.folders import home_folder
from ramify.kernel.context import note, run_id
from ramify.plurals import counted
from ramify.recipes.pipelines.asking.answering import answer_rows
from ramify.recipes.pipelines.asking.answers import Unanswered
from ramify.recipes.pipelines.builder import Builder, Outcome, outcome_of
from ramify.recipes.pipelines.completing import completed
from ramify.recipes.pipelines.drift.probe import BEYOND_REPAIR
from ramify.recipes.pipelines.outputs import write_outputs, write_pictures
from ramify.recipes.pipelines.pipeline import Contract, Pipeline, Step
from ramify.recipes.pipelines.sources import find_sources, take_in
from ramify.recipes.pipelines.step_node import as_a_node
from ramify.recipes.pipelines.workshop import Workshop, opened
from ramify.recipes.template import fill_exactly

TRY_REPAIR = "`ramify rerun --repair` may mend it."
_TABLE_ROWS = 10_000


async def run_pipeline(
    pipeline: Pipeline,
    recipe: Path,
    out: Path | None = None,
    *,
    paths: Sequence[Path] | None = None,
    with_recipe: bool = False,
    is_new: bool = False,
) -> Answer:
    """Await it in a task. A failed check gives an answer that is not `answered`, and writes nothing.

    `paths` are read in place of the pipeline's inputs. `with_recipe` puts the recipe's files in `out` too.
    Of a pipeline that `is_new`, no step is called unchanged, though its table was kept from its trial.
    """
    pipeline = completed(pipeline)
    async with Workshop(opened(pipeline, recipe, out, paths=paths)) as shop:
        answer = await build(pipeline, shop, is_new=is_new)
        if answer.answered and out is not None:
            await shop.do(write_outputs, pipeline, shop.builder, out, answer, with_recipe=with_recipe)
        elif answer.answered and shop.builder.pictures:
            await shop.do(write_pictures, shop.builder, home_folder() / "charts" / run_id(), answer)
    return answer


async def build(pipeline: Pipeline, shop: Workshop, *, is_new: bool = False) -> Answer:
    builder, answer = shop.builder, Answer(text="", answered=False)
    answer.evidence += [Evidence(kind="assumption", text=text) for text in pipeline.assumptions]
    answer.evidence += [
        Evidence(
            kind="model",
            text=f"{step.name} needs a model for new values of {step.ask.table}.{step.ask.column}.",
        )
        for step in pipeline.steps
        if step.ask
    ]
    outcomes = await shop.do(_add_sources, pipeline, builder, answer)
    if not _record(answer, outcomes, "The inputs have drifted, so nothing was built"):
        kinds = {drift.kind for outcome in outcomes for drift in outcome.drifts if drift.stops}
        answer.text += "" if kinds & BEYOND_REPAIR else f" {TRY_REPAIR}"
        return answer
    for step in pipeline.steps:
        outcome = await as_a_node(step, builder, partial(_built, step, shop, is_new))
        if not _record(answer, [outcome], "A step failed, so nothing was written"):
            codes = {"sql": step.sql, "python": step.python}
            answer.evidence += [Evidence(kind=kind, text=code) for kind, code in codes.items() if code]
            return answer
        answer.evidence.append(Evidence(kind="steps", text=_progress(step, builder, outcome)))
    await shop.do(_conclude, pipeline, builder, answer)
    return answer


async def _built(step: Step, shop: Workshop, is_new: bool) -> Outcome:
    outcome = await _answered_and_built(step, shop)
    outcome.was_kept &= not is_new
    if outcome.check.passed:
        note(_progress(step, shop.builder, outcome))
    return outcome


async def _answered_and_built(step: Step, shop: Workshop) -> Outcome:
    try:
        return await shop.do(shop.builder.build, step)
    except Unanswered as unanswered:
        ask, values = unanswered.ask, unanswered.values
    await answer_rows(ask, values)
    return await shop.do(shop.builder.build, step)


def _add_sources(pipeline: Pipeline, builder: Builder, answer: Answer) -> list[Outcome]:
    tables, lost = find_sources(builder.database, pipeline.sources)
    for name, table in tables.items():
        adapted = f", adapted by steps/{name}.sql" * bool(pipeline.sources[name].adapter)
        text = f"{name}: {counted(table.row_count, 'row')} from {table.source}{adapted}"
        answer.evidence.append(Evidence(kind="source", text=text))
        answer.warnings += [
            (f"{name}: {warning}") for warning in _that_matter(table.warnings, pipeline.sources[name])
        ]
    if drifts := [*lost, *take_in(builder, pipeline.sources, tables)]:
        answer.warnings += builder.database.warnings
        return [outcome_of("sources", drifts)]
    return [builder.check(name, source) for name, source in pipeline.sources.items()]


def _that_matter(warnings: list[str], source: Contract) -> Iterator[str]:
    """Not those about a column that no step uses, or about a case that the steps even out."""
    for warning in warnings:
        is_unused = any(warning.startswith(f"Column {name!r} ") for name in source.usual.unused or ())
        is_evened = any(warning.startswith(f"Column {name!r} has both") for name in source.usual.any_case)
        if not is_unused and not is_evened:
            yield warning


def _conclude(pipeline: Pipeline, builder: Builder, answer: Answer) -> None:
    builder.drop_unused()
    outputs = {step.name: builder.tables[step.name] for step in pipeline.steps if step.output}
    last, table = list(outputs.items())[-1]
    sql = f"SELECT * FROM {identifier(table.name)} LIMIT {_TABLE_ROWS}"
    rows = builder.database.query(sql, max_rows=_TABLE_ROWS)
    built = ", ".join(f"{name} ({counted(one.row_count, 'row')})" for name, one in outputs.items())
    answer.text = f"Built {built}." + f" The table is {last}." * (len(outputs) > 1)
    if pipeline.answer:
        try:
            filled = fill_exactly(pipeline.answer, rows)
        except UsageError as error:
            check = Check(name="answer", passed=False, detail=str(error))
            _record(
                answer, [Outcome(check=check)], "The recipe's answer does not fit, so nothing was written"
            )
            return
        answer.text = filled if rows.rows else f"No rows match: {last} is empty."
    if table.row_count > _TABLE_ROWS:
        answer.warnings.append(
            f"The table holds only the first {_TABLE_ROWS:,} rows of {last}. --out DIR gets them all."
        )
    answer.answered, answer.table = True, ResultTable(columns=rows.columns, rows=rows.rows)


def _record(answer: Answer, outcomes: Sequence[Outcome], on_failure: str) -> bool:
    answer.checks += [outcome.check for outcome in outcomes]
    answer.warnings += [warning for outcome in outcomes for warning in outcome.warnings]
    if faults := [outcome.check.detail for outcome in outcomes if not outcome.check.passed]:
        answer.text = f"{on_failure}: {' '.join(faults)}"
    return not faults


def _progress(step: Step, builder: Builder, outcome: Outcome) -> str:
    facts = [counted(builder.tables[step.name].row_count, "row")]
    facts += [f"{rejected:,} rejected"] if (rejected := builder.rejected(step)) else []
    return f"{step.name}: {', '.join(facts + ['unchanged'] * outcome.was_kept)}"
