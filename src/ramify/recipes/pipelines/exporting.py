"""A pipeline as a project that runs without Ramify: for dbt with DuckDB, or as one Python script."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import yaml

from ramify.answer import Answer
from ramify.errors import RamifyError, UsageError
from ramify.files.engine import identifier
from ramify.recipes.pipelines.builder import Builder
from ramify.recipes.pipelines.pipeline import Contract, Pipeline
from ramify.recipes.pipelines.rules import Rule, rules, stages
from ramify.recipes.pipelines.runner import build
from ramify.recipes.pipelines.workshop import Workshop, opened
from ramify.recipes.query import with_tables

Target = Literal["dbt", "script"]

_COMMANDS = {"dbt": "dbt build", "script": "python pipeline.py"}
_NEEDS = {"dbt": "dbt-duckdb", "script": "duckdb"}
_SCRIPT = '''\
"""Builds the tables in sql/ from data/, tests them, and writes the outputs to out/."""

import os
import sys
from pathlib import Path

import duckdb

SOURCES = {sources!r}
TABLES = {tables!r}
OUTPUTS = {outputs!r}

os.chdir(Path(__file__).parent)
connection = duckdb.connect()
connection.execute("SET TimeZone = 'UTC'")
for name in SOURCES:
    connection.read_parquet(f"data/{{name}}.parquet").create_view(name)
for name in TABLES:
    connection.sql(Path(f"sql/{{name}}.sql").read_text("utf-8")).create(f'"{{name}}"')
for test in sorted(Path("tests").glob("*.sql")):
    if offenders := connection.sql(test.read_text("utf-8")).limit(3).fetchall():
        sys.exit(f"{{test}} failed: {{', '.join(row[0] for row in offenders)}}")
Path("out").mkdir(exist_ok=True)
for name in OUTPUTS:
    connection.table(f'"{{name}}"').write_csv(f"out/{{name}}.csv")
    print(f"out/{{name}}.csv")
'''


async def export_pipeline(
    pipeline: Pipeline, recipe: Path, target: Target, out: Path, paths: Sequence[Path] | None = None
) -> Answer:
    """Only a pipeline that passes its checks is exported. Its sources go with it, as they were read."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty. Export to a new folder.")
    if any(step.python for step in pipeline.steps):
        raise UsageError("Only SQL steps can be exported. Run this pipeline with `ramify rerun`.")
    async with Workshop(opened(pipeline, recipe, paths=paths)) as shop:
        answer = await build(pipeline, shop)
        if not answer.answered:
            return answer
        await shop.do(_write, pipeline, shop.builder, target, out)
    text = f"Exported to {out}. In that folder: pip install {_NEEDS[target]}, then {_COMMANDS[target]}"
    return Answer(text=text, checks=answer.checks, warnings=answer.warnings, files=[str(out)])


def _write(pipeline: Pipeline, builder: Builder, target: Target, out: Path) -> None:
    texts = dict(_dbt(pipeline) if target == "dbt" else _script(pipeline))
    texts["README.md"] = _readme(pipeline, target)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=out.parent) as folder:
            draft = Path(folder, "project")
            (draft / "data").mkdir(parents=True)
            for name in pipeline.sources:
                saved = builder.save(f"SELECT * FROM {identifier(name)}")
                shutil.move(saved, draft / "data" / f"{name}.parquet")
            for name, text in texts.items():
                (draft / name).parent.mkdir(exist_ok=True)
                (draft / name).write_text(text, encoding="utf-8", newline="\n")
            shutil.copytree(draft, out, dirs_exist_ok=True)
    except OSError as error:
        raise RamifyError(f"Cannot write to {out}: {error.strerror}. Choose another folder.") from error


def _script(pipeline: Pipeline) -> Iterator[tuple[str, str]]:
    tables = _tables(pipeline)
    kept = [step.name for step in pipeline.steps if step.output]
    outputs = [name for name in tables if name in kept or name.endswith("_rejected")]
    yield "pipeline.py", _SCRIPT.format(sources=list(pipeline.sources), tables=list(tables), outputs=outputs)
    yield from ((f"sql/{name}.sql", f"{sql}\n") for name, sql in tables.items())
    yield from (
        (f"tests/{name}.sql", f"{_comment(rule.fault)}{rule.sql}\n") for name, rule in _tests(pipeline)
    )


def _dbt(pipeline: Pipeline) -> Iterator[tuple[str, str]]:
    tables = _tables(pipeline)
    calls = {name: f"source('data', '{name}')" for name in pipeline.sources} | {
        name: f"ref('{name}')" for name in tables
    }

    def templated(sql: str) -> str:
        marked = _unjinja(with_tables(sql, {name: f"\0{name}\0" for name in calls}))
        return re.sub("\0(\\w+)\0", lambda found: f"{{{{ {calls[found[1]]} }}}}", marked) + "\n"

    connection = {"type": "duckdb", "path": "warehouse.duckdb", "settings": {"TimeZone": "UTC"}}
    sources = [
        {"name": name, "config": {"meta": {"external_location": f"data/{name}.parquet"}}}
        for name in pipeline.sources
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
    yield from ((f"models/{name}.sql", templated(sql)) for name, sql in tables.items())
    yield from (
        (f"tests/{name}.sql", _unjinja(_comment(rule.fault)) + templated(rule.sql))
        for name, rule in _tests(pipeline)
    )


def _tables(pipeline: Pipeline) -> dict[str, str]:
    return {name: sql for step in pipeline.steps for name, sql in stages(step).items()}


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
    steps = "".join(
        f"- `{step.name}`: {' '.join(step.about.split())}".rstrip(": ") + "\n" for step in pipeline.steps
    )
    return (
        f"# Pipeline\n\n{pipeline.goal}\n\n{steps}\nTo run it: `pip install {_NEEDS[target]}`, then "
        f"`{_COMMANDS[target]}`.\n\n"
        "`data/` holds the sources as Ramify read and typed them. For new data, replace them with Parquet\n"
        "files that have the same columns. Each file in `tests/` fails if it gives any row.\n"
    )
