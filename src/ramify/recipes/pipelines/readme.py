"""A pipeline's README: what it does and what it holds its tables to, in words."""

import re
from collections.abc import Iterable, Iterator

from ramify.files.writing.markdown import prose
from ramify.recipes.pipelines.asking.answers import ANSWERS
from ramify.recipes.pipelines.completing import tables_read
from ramify.recipes.pipelines.pipeline import Ask, Contract, Pipeline, Step, Usual
from ramify.recipes.pipelines.rules import reasons

_ROWS = {
    "same": "as many rows as",
    "at most": "at most as many rows as",
    "at least": "at least as many rows as",
}
_LISTED = 12


def readme(pipeline: Pipeline) -> str:
    sections = [
        ["# Pipeline", *([prose(pipeline.goal)] if pipeline.goal.strip() else [])],
        _rerunning(pipeline),
        ["## Assumptions", _bullets(map(prose, pipeline.assumptions))] if pipeline.assumptions else [],
        ["## Sources", "A run stops before it builds anything if a source breaks its contract."],
        *(
            [f"### {_code(name)}", _bullets(_source(name, source)) or "It has no contract."]
            for name, source in pipeline.sources.items()
        ),
        ["## Steps"],
        *map(_step, pipeline.steps),
    ]
    return "\n\n".join(block for section in sections for block in section if block) + "\n"


def _rerunning(pipeline: Pipeline) -> list[str]:
    own = f"ramify rerun . {'' if pipeline.inputs else 'FILES '}--out DIR"
    others = ["ramify rerun . NEW_FILES --out DIR"] if pipeline.inputs else []
    commands = "\n".join(f"$ {one}" for one in (own, *others, "ramify recipe export . --to dbt"))
    inputs = f" Given no files, it reads {_names(pipeline.inputs)}." if pipeline.inputs else ""
    needs = "It needs no model."
    if asking := [step.name for step in pipeline.steps if step.ask]:
        needs = f"It needs a model for new rows, in {_names(asking)}. Rows that it has seen need none."
    return ["## To run it", f"In this folder:\n\n```console\n{commands}\n```", needs + inputs]


def _source(name: str, source: Contract) -> Iterator[str]:
    if source.adapter:
        yield f"[steps/{name}.sql](steps/{name}.sql) first brings the file to this form."
    yield from _contract(source)


def _step(step: Step) -> list[str]:
    file = f"steps/{step.name}.{'py' if step.python else 'sql'}"
    read = tables_read(step)
    facts = [f"[{file}]({file})" + (f" reads {_names(read)}." if read else "")]
    if step.ask:
        facts = list(_asking(step.name, step.ask))
    if step.partition_by is not None:
        facts += [f"Runs on parts of a large {_code(read[0])}."] if read else []
    facts += _contract(step)
    if step.rows_of and step.rows in _ROWS:
        counted = ", the rejected ones included" * bool(reasons(step))
        facts.append(f"Has {_ROWS[step.rows]} {_code(step.rows_of)}{counted}.")
    facts += [f"{_code(column)} sums to the same as {_code(total)}." for column, total in step.totals.items()]
    facts += [
        f"Where {_code(test)}, a row goes to {_code(f'{step.name}_rejected')}: {prose(reason)}"
        for reason, test in step.reject.items()
    ]
    if step.chart:
        columns = _names([step.chart.x, *step.chart.y])
        facts.append(f"Draws {_code(f'{step.name}.png')}, a {step.chart.kind} chart of {columns}.")
    return [f"### {_code(step.name)}{' (output)' * step.output}", prose(step.about), _bullets(facts)]


def _asking(name: str, ask: Ask) -> Iterator[str]:
    yield f"A model is asked about each {_code(f'{ask.table}.{ask.column}')}: {prose(ask.question)}"
    into = _code(ask.into or name)
    yield {
        "classify": f"{into} gets one of {_names(ask.options)}.",
        "extract": f"{into} gets the {ask.type} that it finds, if any.",
        "filter": f"A row goes to {_code(f'{name}_rejected')} unless it answers yes.",
    }[ask.kind]
    yield f"Its answers are in [steps/{name}{ANSWERS}](steps/{name}{ANSWERS}), where you may correct them."


def _contract(contract: Contract) -> Iterator[str]:
    if contract.columns:
        yield f"Columns: {', '.join(f'{_code(name)} ({kind})' for name, kind in contract.columns.items())}."
    if contract.key:
        yield f"One row for each {_names(contract.key)}."
    if contract.not_null:
        yield f"Never empty: {_names(contract.not_null)}."
    for name, values in contract.allowed.items():
        more = f" and {len(values) - _LISTED} more" if len(values) > _LISTED else ""
        yield f"{_code(name)} is one of {_names(map(str, values[:_LISTED]))}{more}."
    yield from (f"{_code(name)} is from {low} to {high}." for name, (low, high) in contract.ranges.items())
    yield from (f"{_code(name)} matches {_code(pattern)}." for name, pattern in contract.patterns.items())
    yield from (f"Each {_code(name)} is in {_code(other)}." for name, other in contract.references.items())
    if contract.usual != Usual():
        yield "It is compared with what it has been like, which `usual` in `recipe.toml` records."


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(_code, names))


def _code(text: str) -> str:
    text = " ".join(text.split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
