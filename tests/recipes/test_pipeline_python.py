import asyncio
import math
import random
import textwrap
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import ramify
from ramify.files import open_tables
from ramify.recipes.pipelines import Builder, Pipeline, Step, completed_step, run_pipeline
from ramify.recipes.pipelines.python_code import is_unsteady
from ramify.recipes.pipelines.standalone.inputs import Input
from ramify.recipes.pipelines.standalone.results import as_table
from ramify.tools.sandbox.interpreter import Interpreter

ORDERS = """id,day,customer,units,price,gift
1,2025-01-03,ann,1,10.5,true
2,2025-01-20,bob,,20.25,false
3,2025-02-14,ann,3,30,
4,2025-03-30,,4,40,false
"""


@pytest.fixture
def builder_with(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "secrets.csv").write_text("pin\n1234\n")
    (tmp_path / "kept").mkdir()
    with open_tables(
        [tmp_path / "orders.csv", tmp_path / "secrets.csv"], workspace=tmp_path / "kept"
    ) as database:
        sources = list(database.tables)

        def make(**limits):
            builder = Builder(database, **limits)
            for table in sources:
                builder.add_source(table.name, table)
            return builder

        yield make


@pytest.fixture
def builder(builder_with):
    return builder_with()


def python(code, name="made", **settings):
    return Step(name=name, python=textwrap.dedent(code).strip(), **settings)


def query(builder, sql):
    return builder.database.query(builder.physical(sql))


def test_a_step_gets_frames_as_read_csv_would_and_gives_back_the_same_types(builder):
    step = python("""
        def build(orders, digits=2):
            print("noise")
            orders["types"] = " ".join(map(str, orders.dtypes))
            return orders[orders.id > 1]
    """)
    outcome = builder.build(step)
    assert outcome.check.passed and not outcome.was_kept, outcome
    rows = query(builder, "FROM made")
    assert rows.types == ["BIGINT", "DATE", "VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "VARCHAR"]
    assert [row[:6] for row in rows.rows] == query(builder, "FROM orders WHERE id > 1").rows
    assert rows.rows[0][6] == "int64 datetime64[us] str float64 float64 object"
    assert builder.build(step).was_kept


def test_contracts_and_reject_hold_for_python_too(builder):
    code = "def build(orders):\n    return orders.head(3)"
    step = python(code, reject={"no units": "units IS NULL"}, key=["id"])
    assert builder.build(step).check.passed and builder.rejected(step) == 1
    assert list(builder.tables) == ["orders", "secrets", "made", "made_rejected"]
    assert query(builder, "SELECT id, rejected_because FROM made_rejected").rows == [[2, "no units"]]
    same = completed_step(python(code, rows="same"), ["orders"])
    assert "as many rows as orders: 3 against 4" in builder.build(same).check.detail
    assert "step's Python" in builder.build(python(code, columns={"id": "text"})).check.detail


def test_a_trial_beside_a_builder_leaves_it_as_it_was(builder):
    trial = builder.beside({"orders": "whole"}, seconds=60)
    assert trial.build(Step(name="orders", sql="FROM whole LIMIT 1")).check.passed
    assert [query(one, "SELECT count(*) FROM orders").rows for one in (trial, builder)] == [[[1]], [[4]]]


def test_a_step_with_reject_runs_its_sql_once(builder):
    step = Step(
        name="made", sql="SELECT n, random() AS r FROM range(2000) AS t(n)", reject={"low": "r < 0.5"}
    )
    assert builder.build(step).check.passed
    both = (
        "SELECT count(*), count(DISTINCT n) FROM (SELECT n FROM made UNION ALL SELECT n FROM made_rejected)"
    )
    assert query(builder, both).rows == [[2000, 2000]]


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        (
            "def build(orders):\n    n = 1\n    return orders['cost']",
            "line 3, `return orders['cost']`: KeyError: 'cost' (orders has id, day, customer,",
        ),
        ("def build(orders):\n    raise SystemExit('x' * 5000)", "line 2, `raise SystemExit('x' * 5000)`"),
        ("def build(orders):\n    orders.head()", "build returned None"),
        ("import os\ndef build(orders):\n    os._exit(0)", "the interpreter ended"),
        ("def build(orders)\n    return 1", "line 1, `def build(orders)`: SyntaxError"),
        ("def make(orders):\n    return 1", "no function build"),
        ("def build(sales):\n    return 1", "takes sales, which is no table. Use any of orders, secrets"),
    ],
)
def test_a_failure_is_told_in_a_few_words(builder, code, detail):
    check = builder.build(python(code)).check
    assert not check.passed and detail in check.detail and len(check.detail) <= 310, check.detail


def test_a_step_reads_only_its_own_tables(builder, tmp_path):
    others = [tmp_path / "orders.csv", builder.save("SELECT * FROM secrets")]
    step = python(f"""
        def build(orders):
            refused = 0
            for path in {[*map(str, others)]!r}:
                try:
                    open(path, "rb").close()
                except PermissionError:
                    refused += 1
            return refused
    """)
    assert builder.build(step).check.passed and query(builder, "SELECT value FROM made").rows == [[2]]


def test_a_damaged_result_fails_the_step_and_is_not_kept(builder):
    step = python("""
        import sys

        def build(orders):
            class Damaged:
                def write_parquet(self, path):
                    open(path, "w").write("PAR1 nonsense PAR1")

            sys.modules["standalone.calling"].as_table = lambda *_, **__: Damaged()
            return 1
    """)
    assert not builder.build(step).check.passed and "made" not in builder.tables
    assert len(list(builder.database.workspace.iterdir())) == 1  # its input


def test_a_step_is_held_to_its_time(builder_with):
    outcome = builder_with(seconds=1).build(python("def build():\n    while True: pass"))
    assert "more than 1 seconds" in outcome.check.detail


def test_large_work_is_refused_or_else_split_into_whole_groups(builder_with):
    builder = builder_with(memory_mb=600)
    sql = "SELECT n, n % 7 AS shop, 'a' AS chain, repeat('x', 900) AS note FROM range(250000) AS t(n)"
    assert builder.build(Step(name="big", sql=sql)).check.passed
    code = """
        def build(big, orders):
            made = big.groupby("shop").n.agg(["sum"])
            orders.drop(index=orders.index[0], inplace=True)
            day = orders.day.max() if 3 in made.index else None
            return made.assign(others=len(orders), part=len(big), day=day)
    """
    assert "Give it partition_by, with big" in builder.build(python(code)).check.detail
    assert "One group of big is too large" in builder.build(python(code, partition_by=["chain"])).check.detail
    assert "no column of big" in builder.build(python(code, partition_by=["store"])).check.detail
    outcome = builder.build(python(code, partition_by=["shop"]))
    assert outcome.check.passed, outcome
    rows = query(builder, "SELECT shop, sum, others, day, part < 100000 FROM made")
    assert rows.rows == [
        [shop, sum(range(shop, 250000, 7)), 3, "2025-03-30" if shop == 3 else None, True] for shop in range(7)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_parts_hold_every_row_once_with_whole_groups_in_their_order(tmp_path, seed):
    draw, connection = random.Random(seed), duckdb.connect()
    size, groups, keys = draw.randrange(5000, 12000), draw.choice([2, 9, 4000]), ["a", "b"][: seed % 3]
    connection.sql(
        f"SELECT n, nullif(hash(n + {seed}) % {groups}, 1)::INT AS a, nullif(n % 2, 0)::VARCHAR AS b, "
        f"nullif(n, 3) AS gap FROM range({size}) AS t(n)"
    ).write_parquet(str(tmp_path / "t.parquet"))
    parts = list(Input(connection, tmp_path / "t.parquet").parts(keys, 2048))
    assert len(parts) > 1 and {str(part.gap.dtype) for part in parts} == {"float64"}
    assert all(list(part.index) == list(range(len(part))) for part in parts)
    whole = pd.concat(part.assign(part=at) for at, part in enumerate(parts))
    assert sorted(whole.n) == list(range(size))
    if keys:
        grouped = whole.groupby(keys, dropna=False)
        assert (grouped.part.nunique() == 1).all() and grouped.n.is_monotonic_increasing.all()


def test_integers_that_a_float_would_round_stay_exact(tmp_path):
    connection = duckdb.connect()
    connection.sql("SELECT unnest([9007199254740993, NULL]) AS id").write_parquet(str(tmp_path / "t.parquet"))
    frame = Input(connection, tmp_path / "t.parquet").whole()
    assert as_table(connection, frame, {"id"}, is_a_part=False).fetchall() == [(9007199254740993,), (None,)]


FRAME = pd.DataFrame({"k": ["a", "b", "a"], "n": [1.0, 2.0, math.nan], "x": [1.0, 2.0, 3.0]})
DAYS = pd.to_datetime(["2025-01-02", None])


@pytest.mark.parametrize(
    ("result", "columns", "rows"),
    [
        (FRAME[FRAME.x > 1], "k n x", [("b", 2, 2.0), ("a", None, 3.0)]),
        (FRAME.groupby("k").x.sum(), "k x", [("a", 4.0), ("b", 2.0)]),
        (FRAME.set_index("k", drop=False)[["k"]], "k", [("a",), ("b",), ("a",)]),
        (FRAME.groupby("k").agg({"k": "count"}), "k k_2", [("a", 2), ("b", 1)]),
        (FRAME.groupby("k").agg({"x": ["min", "max"]}), "k x_min x_max", [("a", 1.0, 3.0), ("b", 2.0, 2.0)]),
        (pd.crosstab(FRAME.k, FRAME.n), "k 1 2", [("a", 1, 0), ("b", 0, 1)]),
        (FRAME[["x"]].describe().head(1), "index x", [("count", 3.0)]),
        (pd.Series([5], dtype="int8"), "value", [(5,)]),
        (FRAME.iloc[0], "index value", [("k", "a"), ("n", "1.0"), ("x", "1.0")]),
        (
            pd.DataFrame({"d": DAYS, "p": DAYS.to_period("M")}),
            "d p",
            [(date(2025, 1, 2), "2025-01"), (None, None)],
        ),
        (pd.DataFrame({"t": DAYS - DAYS[0]}), "t", [("0 days 00:00:00",), (None,)]),
        (pd.cut(FRAME.n, [0, 1, 2]), "n", [("(0, 1]",), ("(1, 2]",), (None,)]),
        (
            {
                "a": np.float32(0.1),
                "b": np.bool_(True),
                "c": np.nan,
                "n": 3.0,
                "d": DAYS[0],
                "e": np.int64(2),
            },
            "a b c n d e",
            [(0.1, True, None, 3, date(2025, 1, 2), 2)],
        ),
        (
            {"l": [1, 2.5], "s": {"b", "a"}, "t": (1, "x"), "r": np.arange(2), "e": [], "v": FRAME.n},
            "l s t r e v",
            [([1.0, 2.5], ["a", "b"], ["1", "x"], [0, 1], [], [1.0, 2.0, None])],
        ),
        (
            {"d": {1: np.int64(2)}, "s": FRAME.k.value_counts(), "p": [(1, 2)]},
            "d s p",
            [('{"1": 2}', '{"a": 2, "b": 1}', ["[1, 2]"])],
        ),
        ([{"a": 1}, {"a": 2, "b": "x"}], "a b", [(1, None), (2, "x")]),
        (np.eye(2, dtype=int), "column_1 column_2", [(1, 0), (0, 1)]),
        (FRAME.k.unique(), "value", [("a",), ("b",)]),
        ([], "value", []),
        ("it's {0}", "value", [("it's {0}",)]),
        ({'a"{0}': 10**30}, 'a"{0}', [(str(10**30),)]),
    ],
)
def test_what_a_step_returns_becomes_a_plain_table(result, columns, rows):
    table = as_table(duckdb.connect(), result, {"n"}, is_a_part=False)
    assert (table.columns, repr(table.fetchall())) == (columns.split(), repr(rows))


@pytest.mark.parametrize("result", [FRAME.groupby("k"), {"mean": FRAME.x.mean}, {}, pd.DataFrame()])
def test_what_no_table_can_hold_is_refused(result):
    with pytest.raises((TypeError, ValueError), match="build returned"):
        as_table(duckdb.connect(), result, (), is_a_part=False)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("pd.Timestamp.now()", True),
        ("pd.to_datetime('today')", True),
        ("np.random.default_rng()", True),
        ("np.random.default_rng(1)", False),
        ("orders.sample(3).today", False),
    ],
)
def test_a_step_that_reads_the_clock_is_not_kept(code, expected):
    assert is_unsteady(code) == expected


@ramify.task
async def running(pipeline: Pipeline, folder: str) -> ramify.Answer:
    return await run_pipeline(pipeline, Path(folder, "recipe.toml"), paths=[Path(folder, "orders.csv")])


def test_an_open_figure_is_an_output_and_the_fonts_are_listed_outside(tmp_path, home):
    (tmp_path / "orders.csv").write_text(ORDERS)
    step = python("""
        import glob, os

        def build(orders):
            was_listed = bool(glob.glob(os.environ["MPLCONFIGDIR"] + "/fontlist-*"))
            orders.plot(x="id", y="price")
            return {"listed": was_listed, "mean": orders.price.mean() * 1000, "ids": orders.id}
    """)
    pipeline = Pipeline(sources={"orders": {}}, steps=[step], answer="{{{listed}}} {mean} [{ids}]")
    for _ in range(2):
        answer = ramify.run(running, pipeline, str(tmp_path)).output
        assert answer.text == "{True} 25187.5 [1, 2, 3, 4]"
        [picture] = map(Path, answer.files)
        assert picture.name == "made.png" and home in picture.parents and picture.read_bytes()[1:4] == b"PNG"


async def test_cancelling_a_run_ends_its_sandbox(tmp_path, monkeypatch):
    (tmp_path / "orders.csv").write_text(ORDERS)
    loop, started, ended = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()
    run, close = Interpreter.run, Interpreter.close

    async def running_a_cell(self, code, *limit):
        if "while True" in code:
            loop.call_soon_threadsafe(started.set)
        return await run(self, code, *limit)

    async def closing(self):
        await close(self)
        loop.call_soon_threadsafe(ended.set)

    monkeypatch.setattr(Interpreter, "run", running_a_cell)
    monkeypatch.setattr(Interpreter, "close", closing)
    pipeline = Pipeline(sources={"orders": {}}, steps=[python("def build():\n    while True: pass")])
    task = asyncio.create_task(ramify.arun(running, pipeline, str(tmp_path)))
    await started.wait()
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    await asyncio.wait_for(ended.wait(), 120)
