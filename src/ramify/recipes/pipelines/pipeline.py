"""What a pipeline holds."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from ramify.recipes.recipe import Kind, Part, Value

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,59}$")]
"""It is also the name of a file, and of a dbt model."""
ColumnOfTable = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*\..+$")]
Share = Annotated[int | float, Field(ge=0, le=1)]
Bound = int | Annotated[float, Field(allow_inf_nan=False)]


class Usual(Part):
    """What a table has been like. A great departure from it stops a run, and a lesser one is a warning."""

    rows: Annotated[int, Field(ge=0)] | None = None
    distinct: bool = False
    """No row is a copy of another."""
    filled: dict[str, Share] = Field(default_factory=dict)
    sizes: dict[str, tuple[Bound, Bound]] = Field(default_factory=dict)
    """Most values but zero lie between these."""
    values: dict[str, list[str]] = Field(default_factory=dict)
    tested: dict[str, list[str]] = Field(default_factory=dict)
    """The values that a step looks for."""
    any_case: list[str] = Field(default_factory=list)
    """The columns whose case makes no difference to the steps."""
    matches: dict[str, tuple[ColumnOfTable, Share]] = Field(default_factory=dict)
    dates: dict[str, Literal["daily", "monthly"]] = Field(default_factory=dict)
    unused: list[str] | None = None
    """The other columns. A repair takes none of them for one that has been renamed."""


class Contract(Part):
    columns: dict[str, Kind] = Field(default_factory=dict)
    key: list[str] = Field(default_factory=list)
    not_null: list[str] = Field(default_factory=list)
    allowed: dict[str, Annotated[list[Value], Field(min_length=1)]] = Field(default_factory=dict)
    ranges: dict[str, tuple[int | float, int | float] | tuple[date, date]] = Field(default_factory=dict)
    patterns: dict[str, str] = Field(default_factory=dict)
    references: dict[str, ColumnOfTable] = Field(default_factory=dict)
    unreadable: list[str] = Field(default_factory=list)
    """A source's columns that may have stray words among their numbers or dates, which count as empty."""
    usual: Usual = Field(default_factory=Usual)
    file_columns: dict[str, Kind] | None = None
    """What a source's file must have, if it has an adapter. The rest then holds of what that makes."""
    adapter: str = ""
    """A SELECT in which the source's own name stands for its file."""

    def of_column(self, column: str) -> "Contract":
        """Only what it says of that column."""

        def narrowed(part: Part, shape: type[Part]) -> dict[str, object]:
            fields = {name: getattr(part, name) for name in shape.model_fields}
            by_column = {name: one for name, one in fields.items() if isinstance(one, dict) and column in one}
            listed = {
                name: [column] for name, one in fields.items() if isinstance(one, list) and column in one
            }
            return {**{name: {column: one[column]} for name, one in by_column.items()}, **listed}

        usual = Usual.model_validate(narrowed(self.usual, Usual))
        key = self.key if self.key == [column] else []
        fields = {"usual": usual, "key": key, "file_columns": None}
        return Contract.model_validate(narrowed(self, Contract) | fields)


class Chart(Part):
    kind: Literal["bar", "line", "scatter", "histogram", "pie", "box"]
    x: str
    y: list[str] = Field(default_factory=list)
    """With none, rows are counted. A box then shows the spread of `x` itself."""
    by: str | None = None
    """Each of its values gets a colour."""
    title: str = ""


class Ask(Part):
    """A question that a model answers for each value of a column."""

    kind: Literal["classify", "extract", "filter"]
    table: Name
    column: str
    question: str
    into: str = ""
    """The new column. By default it has the step's name."""
    options: list[str] = Field(default_factory=list)
    type: Literal["text", "number", "date"] = "text"


class Step(Contract):
    name: Name
    about: str = ""
    output: bool = False
    rows: Literal["same", "at most", "at least", "any"] | None = None
    """Beside those of `rows_of`, with the rejected ones counted."""
    rows_of: Name | None = None
    """By default, the table that its FROM leads to, or its first parameter."""
    totals: dict[str, str] = Field(default_factory=dict)
    """For a column, the `table.column` with the same sum, or a SELECT that gives that sum."""
    reject: dict[str, str] = Field(default_factory=dict)
    """For a reason, the condition on the step's result under which a row is set aside."""
    partition_by: list[str] | None = None
    """A large first table goes to `build` in parts. Rows that agree in these columns stay together."""
    sql: str = ""
    python: str = ""
    """It defines `build`, whose parameters are named for the tables that it reads."""
    ask: Ask | None = None
    answers: dict[str, str] = Field(default_factory=dict)
    """To its `ask`, by value. They come before those in the cache."""
    chart: Chart | None = None


class Pipeline(Part):
    goal: str = ""
    assumptions: list[str] = Field(default_factory=list)
    answer: str = ""
    """The answer's text. `{column}` is filled from the first row of the last output."""
    inputs: list[str] = Field(default_factory=list)
    reading: dict[str, str] = Field(default_factory=dict)
    sources: dict[Name, Contract] = Field(min_length=1)
    steps: list[Step] = Field(min_length=1, max_length=200)
