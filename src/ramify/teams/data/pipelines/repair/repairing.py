"""The repair: examine, choose a change, and again, until all passes. Only then is the recipe written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import ramify
from ramify.errors import ModelError, UsageError
from ramify.files import QueryError
from ramify.kernel.context import off_the_loop
from ramify.kernel.questions import consult_if_attended
from ramify.recipes.pipelines import Pipeline, run_pipeline
from ramify.recipes.pipelines.drift.probe import Drift
from ramify.recipes.pipelines.sources import take_in
from ramify.recipes.pipelines.workshop import Workshop, opened
from ramify.recipes.rerunning import recipe_for, refuse_parameters
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Desk, Fault
from ramify.teams.data.pipelines.repair import by_model, saving
from ramify.teams.data.pipelines.repair.changes import Change, Finding
from ramify.teams.data.pipelines.repair.patient import Patient
from ramify.teams.data.pipelines.repair.source_faults import examine_sources, tables_for
from ramify.teams.data.pipelines.repair.step_faults import examine_steps, first_failure
from ramify.teams.data.pipelines.ways.prompting import DATA_IS_DATA, sent_back

T = TypeVar("T")

_MOST_ROUNDS = 60
_WRITINGS = 2
_SURE_ENOUGH = 0.6
_NONE = "none of these"
_WHY_NOT = {
    "missing": "It seems to be gone, and no other can stand for it. Export it again, or edit the steps.",
    "key": "Those rows are not exact copies, and only you can say which is right.",
    "allowed": "That is no other spelling of a known value. Make the steps provide for it, then allow it.",
    "values": "That is no other spelling of a known value.",
    "reference": "No change of case, padding or prefix makes them match. Is one of the files out of date?",
    "sizes": "No one factor brings all the values back.",
    "step": "A repair does not change a step so as to get past its contract, nor make up a column.",
}


class _Stuck(Exception):
    """Why a drift was not mended."""


@dataclass
class _Case:
    job: ramify.Job
    recipe: Path
    pipeline: Pipeline
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    let_be: set[tuple[str, str, str]] = field(default_factory=set)

    @property
    def out(self) -> Path | None:
        return None if self.job.out is None else Path(self.job.out)

    async def examine(self, look: Callable[[Patient], T]) -> T:
        """The files are closed again before anyone is asked anything."""
        async with Workshop(opened(self.pipeline, self.recipe, self.out, paths=self.job.paths)) as shop:

            def work() -> T:
                inputs = Inputs(paths=self.job.paths, reading=self.pipeline.reading)
                bench = Bench(Desk.model_construct(goal="", inputs=inputs), shop.builder)
                return look(Patient(self.pipeline, bench, tables_for(shop.builder.database, self.pipeline)))

            return await shop.do(work)


@ramify.task
async def repair(job: ramify.Job, recipe_file: Path, values: dict[str, str]) -> ramify.Answer:
    """As `rerun`, but it mends a pipeline whose inputs have drifted."""
    before = recipe_for(recipe_file, job)
    if not isinstance(before, Pipeline):
        raise UsageError(
            f"--repair is for pipelines, and {recipe_file} is one query. Edit its sql, or ask the question "
            "again with `ramify run`."
        )
    refuse_parameters(job, values)
    texts, case = saving.texts_of(recipe_file, before), _Case(job, recipe_file, before)
    answer = await _mended(case)
    if not answer.answered:
        return answer
    answer.recipe = str(recipe_file)
    if not (new := saving.edited(recipe_file, texts, before, case.pipeline)):
        answer.text += "\nNothing was repaired, so the recipe is as it was."
        return answer
    backup = await off_the_loop(saving.save, recipe_file.parent, texts, new)
    done = " ".join(change.about for change in case.changes)
    answer.text = f"Repaired the recipe. {done}\n{answer.text}"
    answer.warnings = [*case.warnings, *answer.warnings]
    answer.evidence += [
        ramify.Evidence(kind="diff", text=saving.diff(texts, new)),
        ramify.Evidence(kind="undo", text=f"Copy the files in {backup} back into {recipe_file.parent}."),
    ]
    answer.files += [str(recipe_file.parent / name) for name, text in new.items() if text]
    return answer


async def _mended(case: _Case) -> ramify.Answer:
    for _ in range(_MOST_ROUNDS):
        finding = await case.examine(lambda patient: examine_sources(patient, case.let_be))
        if finding is None:
            answer = await run_pipeline(case.pipeline, case.recipe, case.out, paths=case.job.paths)
            if answer.answered:
                return answer
            if (finding := await case.examine(_examine_steps)) is None:
                answer.text += " The recipe is as it was."
                return answer
        drift = finding.drift
        try:
            change = await _agreed(case, await _changes_for(case, finding))
        except _Stuck as stuck:
            if drift.stops:
                return _not_repaired(drift, str(stuck))
            case.let_be.add((drift.kind, drift.table, drift.column))
        else:
            ramify.note(change.about)
            case.pipeline = change.pipeline
            case.changes.append(change)
    return _not_repaired(drift, f"It still did not pass after {_MOST_ROUNDS} changes. Make the recipe anew.")


def _examine_steps(patient: Patient) -> Finding | None:
    take_in(patient.builder, patient.pipeline.sources, patient.files)
    return examine_steps(patient)


async def _changes_for(case: _Case, finding: Finding) -> list[Change]:
    """The likeliest first. Raises `_Stuck`."""
    why_not = _WHY_NOT.get(finding.drift.kind, "")
    try:
        if finding.task:
            return [await _written(case, finding)]
        if finding.changes and finding.question:
            options = {
                change.option: change for change in finding.changes if change.option not in ("", _NONE)
            }
            odds = await ramify.choose(finding.question, [*options, _NONE], system=DATA_IS_DATA)
            best = max(odds, key=lambda option: odds[option])
            if best == _NONE or odds[best] < _SURE_ENOUGH:
                raise _Stuck(why_not)
            return [options[best]]
    except (ModelError, UsageError) as error:
        raise _Stuck(f"Code alone cannot mend it, and the model failed: {error}") from None
    if not finding.changes:
        raise _Stuck(why_not)
    return finding.changes


async def _written(case: _Case, finding: Finding) -> Change:
    messages, drift = [ramify.Message(role="user", content=finding.task)], finding.drift
    for _ in range(_WRITINGS):
        reply = await ramify.ask(
            messages, system=by_model.SYSTEM, max_tokens=2000 if drift.kind == "step" else 300
        )

        def tried(patient: Patient, reply: str = reply) -> Change:
            take_in(patient.builder, patient.pipeline.sources, patient.files)
            if drift.kind != "step":
                return by_model.tried_expression(patient, drift, reply)
            first_failure(patient, patient.builder, drift.table)
            return by_model.tried_step(patient, drift, reply)

        try:
            return await case.examine(tried)
        except (Fault, QueryError) as fault:
            complaint = str(fault)[:500]
        messages += sent_back(reply, complaint)
    raise _Stuck(f"A model tried, and what it wrote was refused: {complaint}")


async def _agreed(case: _Case, changes: list[Change]) -> Change:
    """A guess is put to the person. With nobody there it is made, and a warning states it."""
    for change in changes:
        if not change.is_a_guess:
            return change
        answer = await consult_if_attended(f"{change.about} Is that right?", ["yes", "no"])
        if answer is None:
            case.warnings.append(f"This repair is a guess, so check it: {change.about}")
        if answer != "no":
            return change
    raise _Stuck(f"You said that this is not so: {changes[-1].about}")


def _not_repaired(drift: Drift, why: str) -> ramify.Answer:
    return ramify.Answer(
        text=f"It cannot be repaired, so nothing was changed: {drift.text}\n{why}".rstrip(),
        answered=False,
        checks=[ramify.Check(name=drift.table, passed=False, detail=drift.text)],
    )
