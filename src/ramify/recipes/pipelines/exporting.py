"""A pipeline as a project that runs without Ramify: for dbt with DuckDB, or as one Python script."""

import re
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import yaml

from ramify.answer import Answer
from ramify.errors import RamifyError, UsageError
from ramify.files.engine import identifier
from ramify.files.writing.markdown import prose
from ramify.recipes.pipelines.asking.tables import answers_table
from ramify.recipes.pipelines.builder import Builder
from ramify.recipes.pipelines.completing import tables_read
from ramify.recipes.pipelines.pipeline import Contract, Pipeline, Step
from ramify.recipes.pipelines.python_code import packages
from ramify.recipes.pipelines.python_steps import STANDALONE
from ramify.recipes.pipelines.rules import Rule, python_table, rules, stages
from ramify.recipes.pipelines.runner import build
from ramify.recipes.pipelines.workshop import Workshop, opened
from ramify.recipes.query import with_tables

Target = Literal["dbt", "script"]
_Split = tuple[()] | tuple[list[str], int]

_COMMANDS = {"dbt": "dbt build", "script": "python pipeline.py"}
_NEEDS = {"dbt": "dbt-duckdb", "script": "duckdb"}
_SCRIPT = '''\
"""Builds the tables from data/, tests them, and writes the outputs to out/."""

import os
import sys
from pathlib import Path

import duckdb

SOURCES = {sources!r}
TABLES = {tables!r}
OUTPUTS = {outputs!r}
# For a table that Python makes: the step, the tables that it reads, and how a large first one is split.
PYTHON = {python!r}

os.chdir(Path(__file__).parent)
sys.path.insert(0, os.getcwd())
connection = duckdb.connect()
connection.execute("SET TimeZone = 'UTC'")
for name in SOURCES:
    connection.read_parquet(f"data/{{name}}.parquet").create_view(name)
for name in TABLES:
    if name in PYTHON:
        from standalone.exported import run_step

        step, read, *split = PYTHON[name]
        table = run_step(connection, step, [connection.table(f'"{{one}}"') for one in read], *split)
    else:
        table = connection.sql(Path(f"sql/{{name}}.sql").read_text("utf-8"))
    table.create(f'"{{name}}"')
for test in sorted(Path("tests").glob("*.sql")):
    if offenders := connection.sql(test.read_text("utf-8")).limit(3).fetchall():
        sys.exit(f"{{test}} failed: {{', '.join(row[0] for row in offenders)}}")
Path("out").mkdir(exist_ok=True)
for name in OUTPUTS:
    connection.table(f'"{{name}}"').write_csv(f"out/{{name}}.csv")
    print(f"out/{{name}}.csv")
'''
_PYTHON_MODEL = '''\
from standalone.exported import run_step


def model(dbt, session):
    """Runs `build` in steps/{name}.py."""
    tables = [{tables}]
    return run_step(session, {arguments})
'''


async def export_pipeline(
    pipeline: Pipeline, recipe: Path, target: Target, out: Path, paths: Sequence[Path] | None = None
) -> Answer:
    """Only a pipeline that passes its checks is exported. Its sources go with it, as they were read."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty. Export to a new folder.")
    async with Workshop(opened(pipeline, recipe, paths=paths)) as shop:
        answer = await build(pipeline, shop)
        if not answer.answered:
            return answer
        await shop.do(_write, pipeline, shop.builder, target, out)
    text = f"Exported to {out}. In that folder: {_install(pipeline, target)}, then {_COMMANDS[target]}"
    answer.warnings += [
        f"The chart of {step.name} is not exported. `ramify rerun` draws it."
        for step in pipeline.steps
        if step.chart
    ]
    return Answer(text=text, checks=answer.checks, warnings=answer.warnings, files=[str(out)])


def _write(pipeline: Pipeline, builder: Builder, target: Target, out: Path) -> None:
    splits = {step.name: _split(step, builder) for step in pipeline.steps if step.python}
    texts = dict((_dbt if target == "dbt" else _script)(pipeline, splits))
    texts |= {f"steps/{step.name}.py": f"{step.python}\n" for step in pipeline.steps if step.python}
    if splits:
        texts |= {f"standalone/{file.name}": file.read_text("utf-8") for file in STANDALONE.glob("*.py")}
    texts["README.md"] = _readme(pipeline, target)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=out.parent) as folder:
            draft = Path(folder, "project")
            (draft / "data").mkdir(parents=True)
            for name in _stored(pipeline):
                saved = builder.save(f"SELECT * FROM {identifier(name)}")
                shutil.move(saved, draft / "data" / f"{name}.parquet")
            for name, text in texts.items():
                (draft / name).parent.mkdir(exist_ok=True)
                (draft / name).write_text(text, encoding="utf-8", newline="\n")
            shutil.copytree(draft, out, dirs_exist_ok=True)
    except OSError as error:
        raise RamifyError(f"Cannot write to {out}: {error.strerror}. Choose another folder.") from error


def _split(step: Step, builder: Builder) -> _Split:
    if step.partition_by is None:
        return ()
    return step.partition_by, builder.sandboxed.part_rows(step, builder.inputs_of(step))


def _script(pipeline: Pipeline, splits: Mapping[str, _Split]) -> Iterator[tuple[str, str]]:
    tables = _tables(pipeline)
    python = {
        name: (one.name, tables_read(one), *splits[one.name])
        for name, one in tables.items()
        if isinstance(one, Step)
    }
    kept = [step.name for step in pipeline.steps if step.output]
    outputs = [name for name in tables if name in kept or name.endswith("_rejected")]
    yield (
        "pipeline.py",
        _SCRIPT.format(sources=_stored(pipeline), tables=list(tables), outputs=outputs, python=python),
    )
    yield from ((f"sql/{name}.sql", f"{sql}\n") for name, sql in tables.items() if isinstance(sql, str))
    yield from (
        (f"tests/{name}.sql", f"{_comment(rule.fault)}{rule.sql}\n") for name, rule in _tests(pipeline)
    )


def _dbt(pipeline: Pipeline, splits: Mapping[str, _Split]) -> Iterator[tuple[str, str]]:
    tables = _tables(pipeline)
    calls = {name: f"source('data', '{name}')" for name in _stored(pipeline)} | {
        name: f"ref('{name}')" for name in tables
    }

    def templated(sql: str) -> str:
        marked = _unjinja(with_tables(sql, {name: f"\0{name}\0" for name in calls}))
        return re.sub("\0(\\w+)\0", lambda found: f"{{{{ {calls[found[1]]} }}}}", marked) + "\n"

    def python_model(step: Step) -> str:
        read = ", ".join(f"dbt.{calls[name]}" for name in tables_read(step))
        # dbt refuses a Python model that holds anything like a template.
        split = "".join(f", {part!r}" for part in splits[step.name]).replace("{", r"\x7b")
        return _PYTHON_MODEL.format(name=step.name, tables=read, arguments=f"{step.name!r}, tables{split}")

    connection = {"type": "duckdb", "path": "warehouse.duckdb", "settings": {"TimeZone": "UTC"}}
    connection |= {"module_paths": ["."]} if splits else {}
    sources = [
        {"name": name, "config": {"meta": {"external_location": f"data/{name}.parquet"}}}
        for name in _stored(pipeline)
    ]
    models = [{"name": step.name, "description": _unjinja(step.about)} for step in pipeline.steps]
    documents = {
        "dbt_project.yml": {"name": "pipeline", "profile": "pipeline", "models": {"+materialized": "table"}},
        "profiles.yml": {"pipeline": {"target": "local", "outputs": {"local": connection}}},
        "models/schema.yml": {
            "version": 2,
            "sources": [{"name": "data", "tables": sources}],
            "models": models,
        },
    }
    yield from (
        (name, yaml.safe_dump(one, sort_keys=False, allow_unicode=True)) for name, one in documents.items()
    )
    for name, one in tables.items():
        yield (
            (f"models/{name}.sql", templated(one))
            if isinstance(one, str)
            else (f"models/{name}.py", python_model(one))
        )
    yield from (
        (f"tests/{name}.sql", _unjinja(_comment(rule.fault)) + templated(rule.sql))
        for name, rule in _tests(pipeline)
    )


def _stored(pipeline: Pipeline) -> list[str]:
    """The tables in data/."""
    return [*pipeline.sources, *(answers_table(step) for step in pipeline.steps if step.ask)]


def _tables(pipeline: Pipeline) -> dict[str, str | Step]:
    """Each with its SQL, or with the Python step that makes it."""
    tables: dict[str, str | Step] = {}
    for step in pipeline.steps:
        if step.python:
            tables[python_table(step)] = step
        tables |= stages(step)
    return tables


def _install(pipeline: Pipeline, target: Target) -> str:
    others = (package for step in pipeline.steps if step.python for package in packages(step.python))
    return shlex.join(["pip", "install", _NEEDS[target], *dict.fromkeys(others)])


def _tests(pipeline: Pipeline) -> Iterator[tuple[str, Rule]]:
    contracts: dict[str, Contract] = {**pipeline.sources, **{step.name: step for step in pipeline.steps}}
    seen: Counter[str] = Counter()
    for name, contract in contracts.items():
        for rule in rules(name, contract):
            seen[stem := f"{name}__{rule.kind}"] += 1
            yield f"{stem}_{seen[stem]}", rule


def _comment(text: str) -> str:
    return f"-- Fails if {' '.join(text.split())}.\n"


def _unjinja(text: str) -> str:
    """So that dbt takes none of it for a template."""
    return re.sub(r"\{(?=[{%#\0])", "{{ '{' }}", text)


def _readme(pipeline: Pipeline, target: Target) -> str:
    steps = "".join(f"- `{step.name}`: {prose(step.about)}".rstrip(": ") + "\n" for step in pipeline.steps)
    heading = f"# Pipeline\n\n{prose(pipeline.goal)}".strip()
    python = (
        "\n`steps/` holds the Python steps, and `standalone/` turns their tables into DataFrames and back.\n"
        "They run with your own rights, in no sandbox, so read them first.\n"
    )
    answers = (
        "\n`data/*__answers.parquet` holds a model's answer for each value. A test fails on a value that\n"
        "is not there. To have it answered, run the recipe in Ramify on the new data, and export it again.\n"
    )
    return (
        f"{heading}\n\n{steps}\nTo run it: `{_install(pipeline, target)}`, then "
        f"`{_COMMANDS[target]}`.\n\n"
        "`data/` holds the sources as Ramify read and typed them. For new data, replace them with Parquet\n"
        "files that have the same columns. Each file in `tests/` fails if it gives any row.\n"
        + python * any(step.python for step in pipeline.steps)
        + answers * any(step.ask for step in pipeline.steps)
    )
