"""A rerun as a task, so that it is journalled and reported like any other run."""

from pathlib import Path
from typing import Literal

from ramify.answer import Answer, Job
from ramify.errors import UsageError
from ramify.extras import require_extra
from ramify.files import open_tables
from ramify.folders import home_folder
from ramify.kernel.context import now, off_the_loop, run_id
from ramify.kernel.task import task
from ramify.recipes.pipelines import Pipeline, read_pipeline, run_pipeline
from ramify.recipes.pipelines.runner import TRY_REPAIR
from ramify.recipes.prediction.recipe import KIND, Predictor, read_predictor
from ramify.recipes.recipe import Recipe
from ramify.recipes.recipe_file import RECIPE_NAME, kind_of_recipe, read_recipe
from ramify.recipes.runner import run_recipe


def read_any(file: Path) -> Recipe | Pipeline | Predictor:
    if (kind := kind_of_recipe(file)) == KIND:
        return read_predictor(file)
    return read_pipeline(file) if kind == "pipeline" else read_recipe(file)


@task
async def rerun(job: Job, recipe_file: Path, values: dict[str, str]) -> Answer:
    """Runs the recipe on the job's files. A recipe that is already in `job.out` is left as it is."""
    recipe = recipe_for(recipe_file, job)
    out = None if job.out is None else Path(job.out)
    if isinstance(recipe, Pipeline):
        refuse_parameters(job, values)
        answer = await run_pipeline(recipe, recipe_file, out, paths=job.paths)
        if any(
            check.name == step.name and not check.passed for check in answer.checks for step in recipe.steps
        ):
            answer.text += f"\nIf an input has changed, {TRY_REPAIR}"
    elif isinstance(recipe, Predictor):
        require_extra("automl", "Predicting")
        from ramify.recipes.prediction.runner import run_predictor

        if values or job.as_of:
            raise UsageError("A model has no parameters. Leave out --set and --as-of.")
        out = out or home_folder() / "predictions" / run_id()
        answer = await off_the_loop(run_predictor, recipe, recipe_file, out)
    else:
        answer = await off_the_loop(_run_query, recipe, job, values, out)
    if answer.answered and answer.recipe is None:
        answer.recipe = str(recipe_file)
    return answer


@task
async def export(job: Job, recipe_file: Path, target: Literal["dbt", "script"]) -> Answer:
    from ramify.recipes.pipelines.exporting import export_pipeline

    if isinstance(recipe := recipe_for(recipe_file, job), Predictor):
        raise UsageError(f"{recipe_file} is a model, not a pipeline. The train.py beside it needs no Ramify.")
    if not isinstance(recipe, Pipeline):
        raise UsageError(f"{recipe_file} is one query, not a pipeline. Copy its sql to use it elsewhere.")
    return await export_pipeline(recipe, recipe_file, target, Path(job.out or target), job.paths)


def refuse_parameters(job: Job, values: dict[str, str]) -> None:
    if values or job.as_of:
        raise UsageError("A pipeline has no parameters. Leave out --set and --as-of, and edit its steps.")


def recipe_for(file: Path, job: Job) -> Recipe | Pipeline | Predictor:
    recipe = read_any(file)
    recipe.inputs = [str(path) for path in job.paths]
    recipe.reading |= job.reading
    return recipe


def _run_query(recipe: Recipe, job: Job, values: dict[str, str], out: Path | None) -> Answer:
    keep_recipe = out is not None and (out / RECIPE_NAME).exists()
    with open_tables(job.paths, recipe.reading) as database:
        today = job.as_of or now().date()
        return run_recipe(database, recipe, today=today, values=values, out=out, keep_recipe=keep_recipe)
