import csv
from contextlib import ExitStack
from datetime import date

import pytest

import ramify
from ramify.teams.data import team
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.pipelines.bench import at_bench
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.operators.applying import apply_calls
from ramify.teams.data.rope import rope_for
from ramify.testing import ScriptedModel

SHOP = {
    "customers": "id,name,town\n1,Ann,Cork\n2,Bo,Bergen\n3,Cy,Cork\n",
    "orders": (
        "id,customer_id,day,freight,status\n10,1,2025-01-05,4,paid\n"
        "11,1,2025-02-01,6,paid\n12,2,2025-02-07,5,sent\n"
    ),
    "payments": "id,order_id,method,amount\n1,10,card,30\n2,10,cash,20\n3,11,card,15\n4,12,cash,40\n",
}


@pytest.fixture
def files(tmp_path):
    """Writes CSV files, by default those of a small shop."""

    def files(**tables):
        (folder := tmp_path / "in").mkdir(exist_ok=True)
        for name, text in (tables or SHOP).items():
            (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return folder

    return files


@pytest.fixture
def bench(tmp_path, files):
    with ExitStack() as stack:

        def bench(goal="", **tables):
            stack.close()
            desk = Desk(
                goal=goal,
                asked=goal,
                inputs=Inputs(paths=[files(**tables)], reading={}),
                recipe=str(tmp_path / "recipe.toml"),
                out=None,
                today=date(2025, 3, 15),
                rope=rope_for(ScriptedModel(context_tokens=8192)),
            )
            opened = stack.enter_context(at_bench(desk))
            for table in list(opened.builder.database.tables):
                opened.add_source(table.name, table, table.name)
            return opened

        yield bench


@pytest.fixture
def operate(bench):
    """Applies calls to tables, and returns the last one's header and rows."""

    def operate(calls, said="", **tables):
        operate.bench = bench(said, **tables)
        table = apply_calls(operate.bench, calls, said)
        rows = operate.bench.view.query(f"SELECT * FROM {table}")
        return [rows.columns, *rows.rows]

    return operate


@pytest.fixture
def build(tmp_path):
    """Runs the team with a small model that gives these replies in turn, and then no code at all."""

    def build(goal, folder, *replies, model=None, out="out", **options):
        waiting = list(replies)
        model = model or ScriptedModel(lambda _: waiting.pop(0) if waiting else "?", context_tokens=8192)
        job = ramify.Job(goal=goal, paths=[folder], out=out and str(tmp_path / out))
        build.model, build.run = model, ramify.run(team, job, model=model, **{"on_question": None, **options})
        assert not waiting
        return build.run.output

    return build


@pytest.fixture
def written(tmp_path):
    def written(name, out="out"):
        with (tmp_path / out / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return written
