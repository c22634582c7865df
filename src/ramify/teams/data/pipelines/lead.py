"""The pipeline's lead: plan, follow the plan, backtrack, and answer by running the recipe."""

from pathlib import Path

import ramify
from ramify.folders import home_folder
from ramify.kernel.context import first_run_id
from ramify.recipes.pipelines import Pipeline, run_pipeline, write_pipeline
from ramify.recipes.recipe_file import RECIPE_NAME
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.pipelines import library
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.finishing import finish
from ramify.teams.data.pipelines.phases import follow
from ramify.teams.data.pipelines.planning.planner import first_plan, next_plan
from ramify.teams.data.pipelines.planning.targets import read_targets, target_files, targets_of
from ramify.teams.data.pipelines.profiling import profile_inputs
from ramify.teams.data.rope import rope_for

_PLANS = 3


@ramify.task(name="pipeline")
async def build_pipeline(
    job: ramify.Job, goal: str, is_tabular: bool, corrections: list[str]
) -> ramify.Answer:
    """`is_tabular` says that tables are wanted, and not figures."""
    files = target_files(job.paths)
    targets = read_targets(targets_of(job)) if is_tabular else []
    desk = Desk(
        goal=goal,
        is_tabular=is_tabular,
        inputs=Inputs(
            paths=[path for path in job.paths if path not in files],
            reading=job.reading,
            corrections=corrections,
        ),
        recipe=_recipe_of(first_run_id()),
        out=job.out,
        today=job.as_of or ramify.now().date(),
        rope=rope_for(ramify.current_model()),
    )
    desk, plan = await first_plan(desk, targets)
    faults: list[str] = []
    for _ in range(_PLANS):
        desk.reserved = [order.name for order in plan.orders if order.name]
        desk.asked = " ".join(order.text for order in plan.orders)
        done = await follow(await profile_inputs(desk), plan)
        if done.desk is not None:
            warnings, pipeline = await finish(done.desk, plan)
            done.desk.warnings += warnings
            return await report(done.desk, pipeline, _recipe_of(ramify.run_id()))
        faults.append(done.fault or "")
        if (revised := await next_plan(desk, plan, faults)) is None:
            break
        plan = revised
    return ramify.Answer(
        text=f"I could not build it, because no attempt passed the checks. {faults[0]}",
        answered=False,
        checks=[
            ramify.Check(name=f"plan {at}", passed=False, detail=fault) for at, fault in enumerate(faults, 1)
        ],
    )


def _recipe_of(run: str) -> str:
    return str(home_folder() / "recipes" / run / RECIPE_NAME)


@ramify.task
async def report(desk: Desk, pipeline: Pipeline, kept_as: str) -> ramify.Answer:
    """The first answer comes from the recipe too, so a rerun cannot differ from it."""
    recipe, out = Path(kept_as), Path(desk.out) if desk.out else None
    answer = await run_pipeline(
        pipeline, recipe, out, paths=desk.inputs.paths, with_recipe=out is not None, is_new=True
    )
    if answer.answered:
        write_pipeline(pipeline, recipe.parent)
        answer.recipe = answer.recipe or str(recipe)
        codes = {"sql": pipeline.steps[-1].sql, "python": pipeline.steps[-1].python}
        answer.evidence += [ramify.Evidence(kind=kind, text=code) for kind, code in codes.items() if code]
        answer.evidence += [ramify.Evidence(kind="reused", text=text) for text in desk.reused]
        answer.warnings = list(dict.fromkeys([*desk.warnings, *answer.warnings]))
        if not desk.warnings:
            await library.keep(desk.learnt)
    return answer
