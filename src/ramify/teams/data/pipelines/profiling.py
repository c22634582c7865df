"""The first look at the files: which tables a model is shown, and under what names."""

import re

import ramify
from ramify.files import Table
from ramify.recipes.pipelines import Step
from ramify.teams.data.grounding.definitions import sentences
from ramify.teams.data.grounding.schema import describe
from ramify.teams.data.pipelines.bench import Bench, at_bench
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.naming import step_name
from ramify.teams.data.pipelines.ways.python_imports import MODULES


@ramify.task(name="profile the inputs")
def profile_inputs(desk: Desk) -> Desk:
    with at_bench(desk) as bench:
        tables = {table.name: table for table in bench.builder.database.tables}
        for facts in bench.files.tables:
            _add_source(bench, tables[facts.name])
        for shown, name in list(bench.desk.current.items()):
            _hide_added_columns(bench, shown, bench.builder.tables[name])
        if not any(table.row_count for table in bench.files.tables):
            raise ramify.UsageError(f"{bench.files.tables[0].name} has no rows. Export it again.")
        ramify.note(f"tables: {len(bench.catalogue.tables)}, links: {len(bench.catalogue.links)}")
        return bench.desk


@ramify.tool(name="describe the inputs", effect="pure")
def schema_of(desk: Desk) -> str:
    with at_bench(desk) as bench:
        schema, _ = describe(bench.files, desk.goal, [], desk.rope.schema_room, desk.rope.examples)
        return "\n-- ".join(
            [schema, *sentences(bench.builder.database.definitions)[:200], *desk.inputs.corrections]
        )


def _add_source(bench: Bench, table: Table) -> None:
    name = shown = table.name
    if name.lower() in bench.desk.reserved or name.lower() in MODULES:
        name = shown = bench.new_name(f"raw_{name}")
    elif name != step_name(name):
        name = name.lower() if name.lower() == step_name(name) else bench.new_name(name)
    bench.add_source(name, table, shown)


def _hide_added_columns(bench: Bench, shown: str, table: Table) -> None:
    """Those that the reader added are not the person's, and would end up in their tables."""
    names = [column.name for column in table.columns]
    added = {name for name in names if name.endswith("_unparsed") and name.removesuffix("_unparsed") in names}
    if table.parts and not re.search(
        r"\b(source|which|each|per|by|its) (\w+ )?(file|export|sheet)|source_file", bench.desk.goal, re.I
    ):
        added |= {"source_file"} if bench.desk.is_tabular else set()
    if added.intersection(names):
        sql = (
            f"SELECT {', '.join(written(name) for name in names if name not in added)}\n"
            f"FROM {bench.desk.current[shown]}"
        )
        about = f"Without {', '.join(sorted(added))}, which Ramify adds when it reads the files"
        bench.add(Step(name=bench.new_name(f"read_{shown}"), about=about, sql=sql, rows="same"), shown)
