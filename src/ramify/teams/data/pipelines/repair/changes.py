"""What a repair may do to a pipeline."""

import re
import textwrap
from dataclasses import dataclass, field

from sqlglot import exp

from ramify.files import Table
from ramify.files.names import unused_name
from ramify.recipes.pipelines import Contract, Pipeline
from ramify.recipes.pipelines.drift.probe import Drift
from ramify.recipes.query import kind_of, parse, with_tables
from ramify.teams.data.pipelines.operators.subject import written

_LAST_PART = re.compile(r"(WITH\n.*\n\))\nSELECT \* FROM (\w+)", re.S)


@dataclass(frozen=True)
class Mend:
    """A query to go in front of a source, after any that is there."""

    source: str
    done: str
    """A participle, which names it in the adapter."""
    sql: str
    about: str
    is_a_guess: bool = False
    option: str = ""
    """How a model that must choose among several is shown it."""
    reading: dict[str, str] = field(default_factory=dict)
    """If given, this does in the reading of the files what `sql` would do afterwards."""


@dataclass(frozen=True)
class Change:
    about: str
    pipeline: Pipeline
    """As it then is."""
    is_a_guess: bool = False
    option: str = ""


@dataclass(frozen=True)
class Finding:
    """A drift, and what can be done. With neither `changes` nor `task`, nothing can."""

    drift: Drift
    changes: list[Change] = field(default_factory=list)
    question: str = ""
    """If there is one, a model chooses among the changes, and may refuse them all."""
    task: str = ""
    """What a model is asked to write."""


def with_source(pipeline: Pipeline, name: str, source: Contract) -> Pipeline:
    return pipeline.model_copy(update={"sources": pipeline.sources | {name: source}})


def change_for(pipeline: Pipeline, mend: Mend, file: Table) -> Change:
    if mend.reading:
        mended = pipeline.model_copy(update={"reading": pipeline.reading | mend.reading})
    else:
        source = pipeline.sources[mend.source]
        adapter = _appended(source.adapter, mend)
        tree = parse(adapter)
        named = {one.name.lower() for one in tree.find_all(exp.Identifier)} if tree else set()
        named |= set(map(str.lower, source.columns))
        columns = {one.name: kind_of(one.type) for one in file.columns if one.name.lower() in named}
        source = source.model_copy(update={"adapter": adapter, "file_columns": columns})
        mended = with_source(pipeline, mend.source, source)
    return Change(mend.about, mended, mend.is_a_guess, mend.option)


def _appended(adapter: str, mend: Mend) -> str:
    """Each mend is a CTE under a comment. One that is edited out of that form is kept whole, as the first."""
    start, last = "WITH\n", mend.source
    if parts := _LAST_PART.fullmatch(adapter):
        start, last = f"{parts[1]},\n", parts[2]
    elif adapter:
        last = unused_name("adapted", re.findall(r"\w+", f"{adapter} {mend.source}"))
        start = f"WITH\n{last} AS (\n{adapter}\n),\n"
    name = unused_name(mend.done, [mend.source, *re.findall(r"^(\w+) AS \(", start, re.M)])
    sql = with_tables(mend.sql, {mend.source: last}) if adapter else mend.sql
    about = " ".join(f"{'A guess: ' * mend.is_a_guess}{mend.about}".split())
    comment = textwrap.fill(about, 100, initial_indent="-- ", subsequent_indent="-- ")
    return f"{start}{comment}\n{name} AS (\n  {sql}\n)\nSELECT * FROM {name}"


def replacing(source: str, column: str, value: str, without: str = "") -> str:
    left_out = f" EXCLUDE ({written(without)})" if without else ""
    return f"SELECT *{left_out} REPLACE ({value} AS {written(column)})\n  FROM {written(source)}"
