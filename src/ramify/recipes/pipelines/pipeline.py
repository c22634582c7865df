"""What a pipeline holds, and reading one from its folder."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from ramify.errors import UsageError
from ramify.files.guard import without_semicolons
from ramify.recipes.pipelines.lineage import trace_rows
from ramify.recipes.query import parse, tables_named
from ramify.recipes.recipe import Kind, Part, Value
from ramify.recipes.recipe_file import read_fields, read_text

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,59}$")]
"""It is also the name of a file, and of a dbt model."""
ColumnOfTable = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*\..+$")]


class Contract(Part):
    columns: dict[str, Kind] = Field(default_factory=dict)
    key: list[str] = Field(default_factory=list)
    not_null: list[str] = Field(default_factory=list)
    allowed: dict[str, Annotated[list[Value], Field(min_length=1)]] = Field(default_factory=dict)
    ranges: dict[str, tuple[int | float, int | float] | tuple[date, date]] = Field(default_factory=dict)
    patterns: dict[str, str] = Field(default_factory=dict)
    references: dict[str, ColumnOfTable] = Field(default_factory=dict)


class Step(Contract):
    name: Name
    about: str = ""
    output: bool = False
    rows: Literal["same", "at most", "at least", "any"] | None = None
    """Beside those of `rows_of`, with the rejected ones counted."""
    rows_of: Name | None = None
    """By default, the table that its FROM leads to."""
    totals: dict[str, str] = Field(default_factory=dict)
    """For a column, the `table.column` with the same sum, or a SELECT that gives that sum."""
    reject: dict[str, str] = Field(default_factory=dict)
    """For a reason, the condition on the step's result under which a row is set aside."""
    sql: str = ""


class Pipeline(Part):
    goal: str = ""
    inputs: list[str] = Field(default_factory=list)
    reading: dict[str, str] = Field(default_factory=dict)
    sources: dict[Name, Contract] = Field(min_length=1)
    steps: list[Step] = Field(min_length=1, max_length=200)


def read_pipeline(path: Path) -> Pipeline:
    """From its `recipe.toml`, and `steps/NAME.sql` beside that. Raises `UsageError`."""
    pipeline = read_fields(path, "pipeline", Pipeline)
    known = list(pipeline.sources)
    for step in pipeline.steps:
        file = path.parent / "steps" / f"{step.name}.sql"
        if step.name in known or step.name.endswith("_rejected"):
            raise UsageError(f"{path} cannot have a step called {step.name}: that name is taken. Rename it.")
        step.sql = without_semicolons((step.sql or read_text(file)).replace("\r\n", "\n")).strip()
        step.totals = {column: without_semicolons(total) for column, total in step.totals.items()}
        if parse(step.sql) is None:
            raise UsageError(
                f"{file} is not one SELECT statement that can be analysed. Correct or simplify it."
            )
        read = tables_named(step.sql)
        read += [name for test in step.reject.values() for name in tables_named(f"SELECT {test}")]
        if unknown := [name for name in [*read, step.rows_of] if name and name not in known]:
            raise UsageError(
                f"The step {step.name} names {unknown[0]}, which is no source or earlier step. "
                f"Use one of {', '.join(known)}, or add [sources.{unknown[0]}] to {path.name}."
            )
        step.rows_of = step.rows_of or trace_rows(step.sql)[1]
        if step.rows_of is None and step.rows not in (None, "any"):
            raise UsageError(f"The rows of {step.name} come from no one table. Name one with rows_of.")
        known.append(step.name)
    if not any(step.output for step in pipeline.steps):
        pipeline.steps[-1].output = True
    return pipeline
