import csv
import subprocess
import sys
from datetime import date

import duckdb
import pytest

from ramify.cli.main import main
from ramify.recipes.pipelines import Ask, Contract, Pipeline, Step, write_pipeline

ORDERS = """id,day,{{shop}},units,note
1,2025-01-03,a,1,thanks
2,2025-01-20,b,,late
3,2025-02-14,a,3,thanks
4,2025-02-15,c,9,broken
"""
BY_SHOP = '''
"""{{ not }} {% a template %}"""
def build(moods, total):
    made = moods.groupby("{{shop}}").agg(units=("units", "sum"), day=("day", "max"), mood=("mood", "min"))
    return made.assign(share=made.units / total.units[0], kinds=str(total.units.dtype))
'''
ABOUT = {"column": "note", "question": "Is {{ it }} fine?"}
STEPS = [
    Step(name="total", sql="SELECT sum(units) AS units FROM orders"),
    Step(
        name="fine",
        ask=Ask(kind="filter", table="orders", **ABOUT),
        answers={"thanks": "yes", "late": "yes", "broken": "no"},
    ),
    Step(
        name="moods",
        ask=Ask(kind="classify", table="fine", into="mood", options=["good", "bad"], **ABOUT),
        answers={"thanks": "good", "late": "bad"},
    ),
    Step(name="shops", python=BY_SHOP, partition_by=["{{shop}}"], reject={"none": "units = 0"}, key=["mood"]),
]
SHOPS = [("a", 4, date(2025, 2, 14), "good", 4 / 13, "int64")]


def export(folder, target):
    (folder / "orders.csv").write_text(ORDERS)
    pipeline = Pipeline(inputs=[str(folder / "orders.csv")], sources={"orders": Contract()}, steps=STEPS)
    recipe = str(write_pipeline(pipeline, folder / "recipe"))
    assert main(["rerun", recipe, "--out", str(folder / "ours")]) == 0
    assert main(["recipe", "export", recipe, "--to", target, "--out", str(folder / target)]) == 0
    return folder / target


def add_a_new_value(exported):
    file = exported / "data" / "orders.parquet"
    changed = duckdb.sql(f"SELECT * REPLACE (if(id = 4, 'lost', note) AS note) FROM '{file}'")
    changed.to_parquet(str(file.with_suffix(".new")))
    file.with_suffix(".new").replace(file)


def rows(file):
    return list(csv.reader(file.read_text("utf-8-sig").splitlines()))


def test_the_script_runs_python_steps_and_known_answers_to_the_same_result(tmp_path):
    exported = export(tmp_path, "script")
    command = [sys.executable, "-I", exported / "pipeline.py"]
    subprocess.run(command, check=True)
    assert rows(exported / "out" / "shops.csv")[1:] == [list(map(str, row)) for row in SHOPS]
    for name in ("shops.csv", "shops_rejected.csv", "fine_rejected.csv"):
        assert rows(exported / "out" / name) == rows(tmp_path / "ours" / name)
    add_a_new_value(exported)
    assert (
        "fine__answered_1.sql failed: lost" in subprocess.run(command, capture_output=True, text=True).stderr
    )


@pytest.mark.slow
def test_real_dbt_runs_python_steps_and_known_answers_to_the_same_result(tmp_path):
    exported, tools = export(tmp_path, "dbt"), tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", tools.parent], check=True)
    subprocess.run(
        [tools / "pip", "install", "--quiet", "dbt-core==1.10.*", "dbt-duckdb", "pandas>=3"], check=True
    )
    command = [tools / "dbt", "build", "--no-send-anonymous-usage-stats"]
    subprocess.run(command, cwd=exported, check=True)
    with duckdb.connect(exported / "warehouse.duckdb", read_only=True) as warehouse:
        assert warehouse.sql("FROM shops").fetchall() == SHOPS
    add_a_new_value(exported)
    ended = subprocess.run(command, cwd=exported, capture_output=True, text=True)
    assert ended.returncode == 1 and "FAIL 1 fine__answered_1" in ended.stdout
