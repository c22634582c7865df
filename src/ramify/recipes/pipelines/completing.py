"""Checking that a pipeline makes sense, and filling in what it leaves to be understood."""

from collections.abc import Collection

from ramify.errors import UsageError
from ramify.files.guard import without_semicolons
from ramify.recipes.pipelines.lineage import trace_rows
from ramify.recipes.pipelines.pipeline import Pipeline, Step
from ramify.recipes.pipelines.python_code import BadCode, parameters
from ramify.recipes.query import parse, tables_named

_TAKEN_ENDINGS = ("_rejected", "__judged", "__made", "__answers")


def completed(pipeline: Pipeline) -> Pipeline:
    """A copy with each step's `rows_of`, and with an output. Raises `UsageError`."""
    known, steps = list(pipeline.sources), []
    for step in pipeline.steps:
        steps.append(completed_step(step, known))
        known.append(step.name)
    if not any(step.output for step in steps):
        steps[-1].output = True
    return pipeline.model_copy(update={"steps": steps})


def completed_step(given: Step, known: Collection[str]) -> Step:
    """`known` holds the names of the sources and of the steps before it."""
    step = given.model_copy(deep=True)
    if step.name in known or step.name.endswith(_TAKEN_ENDINGS):
        raise UsageError(f"A step cannot be called {step.name}: that name is taken. Rename it.")
    step.sql = without_semicolons(step.sql.replace("\r\n", "\n")).strip()
    step.python = step.python.replace("\r\n", "\n").rstrip()
    step.totals = {column: without_semicolons(total) for column, total in step.totals.items()}
    if bool(step.sql) + bool(step.python) != 1:
        raise UsageError(
            f"The step {step.name} needs just one of steps/{step.name}.sql and steps/{step.name}.py."
        )
    if step.partition_by is not None and not step.python:
        raise UsageError(f"partition_by is for Python steps, and {step.name} is not one. Leave it out.")
    read = tables_read(step)
    read += [name for test in step.reject.values() for name in tables_named(f"SELECT {test}")]
    if unknown := [name for name in [*read, step.rows_of] if name and name not in known]:
        raise UsageError(
            f"The step {step.name} names {unknown[0]}, which is no source or earlier step. "
            f"Use one of {', '.join(known)}, or add [sources.{unknown[0]}] to the recipe."
        )
    step.rows_of = step.rows_of or default_rows_of(step)
    if step.rows_of is None and step.rows not in (None, "any"):
        raise UsageError(f"The rows of {step.name} come from no one table. Name one with rows_of.")
    return step


def tables_read(step: Step) -> list[str]:
    """Raises `UsageError`."""
    if step.python:
        try:
            return parameters(step.python)
        except BadCode as error:
            raise UsageError(f"steps/{step.name}.py has a mistake: {error}.") from None
    if parse(step.sql) is None:
        raise UsageError(
            f"steps/{step.name}.sql is not one SELECT statement that can be analysed. Correct or simplify it."
        )
    return tables_named(step.sql)


def default_rows_of(step: Step) -> str | None:
    return trace_rows(step.sql)[1] if step.sql else next(iter(tables_read(step)), None)
