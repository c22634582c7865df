"""Checking that a pipeline makes sense, and filling in what it leaves to be understood."""

from collections.abc import Collection, Mapping

from ramify.errors import UsageError
from ramify.files.guard import without_semicolons
from ramify.recipes.pipelines.asking.answers import choices, is_an_answer
from ramify.recipes.pipelines.lineage import trace_rows
from ramify.recipes.pipelines.pipeline import Ask, Chart, Contract, Pipeline, Step
from ramify.recipes.pipelines.python_code import BadCode, parameters
from ramify.recipes.query import parse, tables_named

_TAKEN_ENDINGS = ("_rejected", "__judged", "__made", "__answers")
_QUESTION_CHARACTERS = 2000
_MOST_OPTIONS = 100
_MOST_SERIES = 8


def completed(pipeline: Pipeline) -> Pipeline:
    """A copy with each step's `rows_of`, and with an output. Raises `UsageError`."""
    known, steps = list(pipeline.sources), []
    for step in pipeline.steps:
        steps.append(completed_step(step, known))
        known.append(step.name)
    if not any(step.output for step in steps):
        steps[-1].output = True
    sources = {name: _completed_source(name, source) for name, source in pipeline.sources.items()}
    return pipeline.model_copy(update={"sources": sources, "steps": steps})


def _completed_source(name: str, source: Contract) -> Contract:
    if source.file_columns is None and not source.adapter:
        return source
    sql = without_semicolons(source.adapter.replace("\r\n", "\n")).strip()
    if source.file_columns is None or tables_named(sql) != [name]:
        raise UsageError(
            f"To adapt the source {name}, give it file_columns, and in steps/{name}.sql one SELECT that "
            f"reads only {name}."
        )
    return source.model_copy(update={"adapter": sql})


def completed_step(given: Step, known: Collection[str]) -> Step:
    """`known` holds the names of the sources and of the steps before it."""
    step = given.model_copy(deep=True)
    if step.name in known or step.name.endswith(_TAKEN_ENDINGS):
        raise UsageError(f"A step cannot be called {step.name}: that name is taken. Rename it.")
    step.sql = without_semicolons(step.sql.replace("\r\n", "\n")).strip()
    step.python = step.python.replace("\r\n", "\n").rstrip()
    step.totals = {column: without_semicolons(total) for column, total in step.totals.items()}
    if bool(step.sql) + bool(step.python) + bool(step.ask) != 1:
        raise UsageError(
            f"The step {step.name} needs just one of steps/{step.name}.sql, steps/{step.name}.py and ask."
        )
    if step.file_columns is not None or step.adapter:
        raise UsageError(f"Only a source is adapted, and {step.name} is a step. Leave out file_columns.")
    if step.ask:
        check_ask(step.ask, step.answers)
    if step.chart:
        check_chart(step.chart)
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


def check_ask(ask: Ask, answers: Mapping[str, str] | None = None) -> None:
    what, options = f"The ask about {ask.table}.{ask.column}", ask.options
    if not 0 < len(ask.question.strip()) <= _QUESTION_CHARACTERS:
        raise UsageError(f"{what} needs a question, of at most {_QUESTION_CHARACTERS:,} characters.")
    are_usable = len(set(options)) == len(options) and all(0 < len(one.strip()) <= 200 for one in options)
    if ask.kind == "classify" and not (are_usable and 2 <= len(options) <= _MOST_OPTIONS):
        raise UsageError(f"{what} needs 2 to {_MOST_OPTIONS} options, all short and different.")
    spare = {
        "options": options and ask.kind != "classify",
        "type": ask.type != "text" and ask.kind != "extract",
        "into": ask.into and ask.kind == "filter",
    }
    if name := next((name for name, is_spare in spare.items() if is_spare), None):
        raise UsageError(f"{what} has {name}, which {ask.kind} does not take. Leave it out.")
    for value, answer in (answers or {}).items():
        if not is_an_answer(ask, answer):
            wanted = " or ".join(choices(ask)) or f'a {ask.type}, or ""'
            raise UsageError(f"{what} has the answer {answer!r} for {value[:60]!r}. Make it {wanted}.")


def check_chart(chart: Chart) -> None:
    fewest, most = {"scatter": (1, _MOST_SERIES), "histogram": (0, 0), "pie": (0, 1)}.get(
        chart.kind, (0, _MOST_SERIES)
    )
    if not fewest <= len(chart.y) <= most or len(set(chart.y)) < len(chart.y):
        wanted = f"{fewest} to {most} different columns" if most else "no column"
        raise UsageError(f"A {chart.kind} chart takes {wanted} for y. Correct the chart's y.")
    if chart.by and (chart.kind == "pie" or len(chart.y) > 1):
        raise UsageError(
            "A pie, or a chart with several columns for y, has no colours left for by. Leave it out."
        )


def tables_read(step: Step) -> list[str]:
    """Raises `UsageError`."""
    if step.ask:
        return [step.ask.table]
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
