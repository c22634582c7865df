import csv
import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import duckdb
import pytest

import ramify
from ramify.cli.main import main
from ramify.recipes.pipelines import Builder, read_pipeline, run_pipeline

EXAMPLES = Path(__file__).parents[2] / "examples"
ORDERS = """id,day,customer,amount,status
1,2025-01-03,ann,10,paid
2,2025-01-20,bob,20,paid
3,2025-02-14,ann,30,cancelled
4,2025-03-30,ann,40,paid
5,2025-03-31,cy,5,paid
"""
CUSTOMERS = "customer,region\nann,West\nbob,East\ncy,West\ndi,East\n"
SOURCES = """
[sources.customers]
columns = { customer = "text", region = "text" }
key = ["customer"]

[sources.orders]
columns = { id = "number", day = "date", customer = "text", amount = "number", status = "text" }
key = ["id"]
not_null = ["amount"]
allowed = { status = ["paid", "cancelled"] }
ranges = { amount = [0, 500], day = [2020-01-01, 2029-12-31] }
patterns = { customer = "[a-z]+" }
references = { customer = "customers.customer" }
"""
PAID = (
    "paid",
    "SELECT * FROM orders",
    """reject = { "it's cancelled" = "status = 'cancelled'" }\nrows = "same" """,
)
REGIONS = ("regions", "SELECT customer, upper(region) AS region FROM customers", "")
TOTALS = (
    "totals",
    "SELECT region, sum(amount) AS amount FROM paid JOIN regions USING (customer) GROUP BY region "
    "ORDER BY region",
    'key = ["region"]\ntotals = { amount = "paid.amount" }',
)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "orders.csv").write_text(ORDERS)
    (tmp_path / "data" / "customers.csv").write_text(CUSTOMERS)
    return tmp_path


def write(project, *steps):
    (project / "steps").mkdir(exist_ok=True)
    text = f'format = 1\nkind = "pipeline"\ninputs = ["data"]\n{SOURCES}'
    for name, sql, settings in steps or (PAID, REGIONS, TOTALS):
        text += f'\n[[steps]]\nname = "{name}"\n{settings}\n'
        (project / "steps" / f"{name}.sql").write_text(sql)
    (project / "recipe.toml").write_text(text)
    return project / "recipe.toml"


@ramify.task
async def running(recipe: str, out: str) -> ramify.Answer:
    return await run_pipeline(read_pipeline(Path(recipe)), Path(recipe), Path(out))


def rerun(recipe, out):
    return ramify.run(running, str(recipe), str(out)).output


def run(project, *steps):
    recipe = write(project, *steps)
    return rerun(recipe, project / "out")


def rows(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


def unchanged(answer):
    return [one.text.partition(":")[0] for one in answer.evidence if one.text.endswith("unchanged")]


def test_it_writes_the_outputs_and_the_rejected_rows_with_their_reason(project):
    answer = run(project)
    assert (answer.text, answer.warnings) == ("Built totals (2 rows).", [])
    assert rows(project / "out" / "totals.csv") == [["region", "amount"], ["EAST", "20"], ["WEST", "55"]]
    assert rows(project / "out" / "paid_rejected.csv")[1:] == [
        ["3", "2025-02-14", "ann", "30", "cancelled", "it's cancelled"]
    ]
    (project / "data" / "orders.csv").write_text(ORDERS.replace("cancelled", "paid"))
    assert run(project).table.rows == [["EAST", 20], ["WEST", 85]]
    assert sorted(file.name for file in (project / "out").iterdir()) == [
        ".ramify-tables.json",
        "totals.csv",
        "totals.xlsx",
    ]


def test_each_step_is_a_node_with_its_check(project):
    recipe = write(project, PAID, ("made", "SELECT * FROM paid", 'key = ["status"]'))
    passed, failed = ramify.run(running, str(recipe), str(project / "out")).tree.children
    assert (passed.note, passed.checks) == ("paid: 4 rows, 1 rejected", {"contract": "rows"})
    assert failed.status == "failed" and "made repeats its key" in failed.error


def test_a_resume_builds_on_the_steps_that_it_replays(project, monkeypatch):
    recipe, build = write(project), Builder.build
    with monkeypatch.context() as patch:
        patch.setattr(
            Builder, "build", lambda own, step: 1 / 0 if step.name == "totals" else build(own, step)
        )
        broken = ramify.run(running, str(recipe), str(project / "out"), check=False)
    assert broken.status == "failed"
    assert ramify.resume(broken.id, running).output.table.rows == [["EAST", 20], ["WEST", 55]]


def test_a_reference_holds_only_if_every_value_is_found(project):
    def holds(values):
        sql = f"SELECT unnest({values}) AS id"
        return run(project, ("made", sql, 'references = { id = "orders.amount" }')).answered

    (project / "data" / "orders.csv").write_text(ORDERS.replace("bob,20", "bob,10"))
    assert [holds(one) for one in ("[10, 10, NULL]", "[10.0, 5.0]")] == [True, True]
    assert [holds(one) for one in ("[10::BIGINT, 11]", "[10.4]")] == [False, False]


def test_only_the_steps_that_a_change_reaches_run_again(project):
    assert unchanged(run(project)) == []
    assert unchanged(run(project)) == ["paid", "regions", "totals"]
    (project / "data" / "customers.csv").write_text(CUSTOMERS.replace("cy,West", "cy,East"))
    changed = run(project)
    assert unchanged(changed) == ["paid"] and changed.table.rows == [["EAST", 25], ["WEST", 50]]
    assert unchanged(run(project, PAID, ("regions", "SELECT * FROM customers", ""), TOTALS)) == ["paid"]
    stricter = run(project, PAID, ("regions", "SELECT * FROM customers", 'key = ["region"]'), TOTALS)
    assert "regions repeats its key" in stricter.text


@pytest.mark.parametrize(
    "value", ["now()", "current_date", "today()", "random()", "uuid()", "ago(INTERVAL 1 DAY)"]
)
def test_a_step_that_reads_the_clock_or_draws_lots_always_runs(project, value):
    steps = [("a", f"SELECT id, {value} AS v FROM orders", ""), ("b", "SELECT * FROM a", "")]
    assert run(project, *steps).answered and unchanged(run(project, *steps)) == []


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda text: text.replace("amount", "Amount USD"), "no column amount.*Is amount now Amount USD"),
        (lambda text: re.sub(",[a-z]+\n", "\n", text), "no column status"),
        (lambda text: re.sub(r"2025-(\d\d)-\d\d", r"week \1", text), "day should hold dates, but holds text"),
        (
            lambda text: (
                text.replace("day", "Day")
                + "".join(f"{n},2025-04-01,ann,1,paid\n" for n in range(6, 60))
                + "60,soon,ann,1,paid\n"
            ),
            "day ",
        ),
        (lambda text: text.replace("10,paid", "10,refunded"), r"not allowed: refunded \(1\)"),
        (
            lambda text: text + text.partition("\n")[2],
            r"repeats its key, id: 1 \(2\), 2 \(2\), 3 \(2\), and 2 more",
        ),
        (lambda text: text.replace("bob,20", "bob,"), "amount has empty cells"),
        (
            lambda text: re.sub(r"(\d),(paid|canc)", r"\g<1>00,\2", text),
            "amount has values outside 0 to 500: 1000",
        ),
        (lambda text: text.replace("2025-03-30", "1925-03-30"), "day has values outside"),
        (lambda text: text.replace("bob", "BOB-7"), "do not match"),
        (lambda text: text.replace("bob", "eve"), r"not in customers.customer: eve \(1\)"),
        (lambda text: text.partition("\n")[0] + "\n", "no rows|no table"),
    ],
)
def test_drift_is_named_and_the_earlier_outputs_stay(project, change, named):
    run(project)
    (project / "data" / "orders.csv").write_text(change(ORDERS))
    answer = run(project)
    assert not answer.answered and re.search(f"^The inputs have drifted.*({named})", answer.text), answer.text
    assert rows(project / "out" / "totals.csv")[2] == ["WEST", "55"]


def test_a_new_name_a_new_column_and_another_date_format_are_no_drift(project):
    (project / "data" / "orders.csv").unlink()
    text = re.sub(r"2025-(\d\d)-(\d\d)", r"\2.\1.2025", ORDERS).replace("\n", ",x\n")
    (project / "data" / "april export.csv").write_text(text)
    assert run(project).table.rows == [["EAST", 20], ["WEST", 55]]


def test_a_step_may_share_its_name_with_a_file_that_is_no_source(project):
    (project / "data" / "paid.csv").write_text("customer,amount\nann,999\n")
    assert run(project).table.rows == [["EAST", 20], ["WEST", 55]]


JOINED = "SELECT o.* FROM orders AS o JOIN customers AS c ON c.region = 'West'"


@pytest.mark.parametrize(
    ("sql", "settings", "named"),
    [
        ("SELECT * FROM orders WHERE id > 1", 'rows = "same"', "as many rows as orders: 4 against 5"),
        (JOINED, 'rows = "at most"', "10 against 5"),
        ("SELECT * FROM orders WHERE id > 1", 'totals = { amount = "orders.amount" }', "95 against 105"),
        (
            "SELECT amount FROM orders",
            'totals = { amount = "SELECT sum(amount) / 100 FROM orders" }',
            "105 against 1.05",
        ),
        (JOINED.replace("o.*", "sum(o.amount) AS total"), "", "more than once"),
        ("SELECT id FROM orders", 'columns = { id = "text" }', "Cast it"),
        ("SELECT id FROM orders", 'key = ["nothing"]', "cannot be tested"),
        ("SELECT id FROM orders", 'references = { id = "later.id" }', "names later"),
        ("SELECT id, 2 AS ID FROM orders", "", "Two columns are called id"),
        ("SELECT nothing FROM orders", "", "SQL of made failed"),
        ("SELECT * FROM read_text('/etc/hostname')", "", "not allowed"),
        ("DELETE FROM orders", "", "read-only"),
    ],
)
def test_a_step_that_breaks_its_contract_stops_the_run(project, sql, settings, named):
    answer = run(project, ("made", sql, settings))
    assert not answer.answered and named in answer.text and not (project / "out").exists()


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        ("SELECT * FROM orders WHERE id > 3", "has 2 rows, from the 5 of orders"),
        (JOINED, "A join repeats some"),
        (f"{JOINED} WHERE id >= (SELECT min(id) FROM orders)", "A join repeats some"),
        ("SELECT id, TRY_CAST(status AS INTEGER) AS status FROM orders", "status has 5 empty cells"),
        ("SELECT * REPLACE (nullif(amount, 5) AS amount) FROM orders", "amount has 1 empty"),
        ("SELECT id FROM orders WHERE false GROUP BY id", "has no rows"),
    ],
)
def test_harm_that_no_contract_forbids_is_a_warning_every_time(project, sql, warning):
    for _ in range(2):
        answer = run(project, ("made", sql, ""))
        assert answer.answered and warning in answer.warnings[0]


def test_a_query_that_needs_a_process_of_its_own_sees_earlier_steps(project):
    answer = run(
        project, PAID, ("names", "SELECT string_agg(customer, '+' ORDER BY id) AS names FROM paid", "")
    )
    assert answer.table.rows == [["ann+bob+ann+cy"]]


@pytest.mark.parametrize("locked", ["totals.xlsx", "paid_rejected.csv", ".ramify-tables.json"])
def test_a_failure_while_writing_replaces_nothing(project, monkeypatch, locked):
    run(project)
    before, replace = {file: file.read_bytes() for file in (project / "out").iterdir()}, Path.replace
    (project / "data" / "orders.csv").write_text(ORDERS.replace("0,", "1,"))

    def unless_locked(source, target):
        if project / "out" / locked in (source, target):
            raise PermissionError(13, "Permission denied", locked)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_locked)
    with pytest.raises(ramify.RamifyError, match=f"Cannot write {locked}"):
        run(project)
    assert {file: file.read_bytes() for file in (project / "out").iterdir()} == before


def test_types_reach_the_next_step_unchanged(project):
    made = "SELECT status::ENUM('paid', 'cancelled') AS s, to_microseconds(1500) AS i, "
    made += "{'n': 9007199254740993::HUGEINT} AS h"
    used = "SELECT min(s)::VARCHAR AS s, min(microsecond(i)) AS i, min(h.n)::VARCHAR AS n FROM made"
    answer = run(project, ("made", f"{made} FROM main.orders; -- done", ""), ("used", used, ""))
    assert answer.table.rows == [["paid", 1500, "9007199254740993"]]


def test_rows_are_compared_with_the_table_that_they_come_from(project):
    sql = (
        "WITH few AS (SELECT DISTINCT * FROM customers) SELECT o.* FROM orders AS o JOIN few USING (customer)"
    )
    answer = run(project, ("made", sql, 'rows = "same"'))
    assert answer.answered and not answer.warnings


def test_a_large_table_is_written_as_parquet_with_exact_sums(project):
    sql = (
        "SELECT n, sum(amount * 1000000000000000 + 1) AS total FROM orders, range(200001) AS t(n) GROUP BY n"
    )
    answer = run(project, ("many", sql, ""))
    assert [Path(file).name for file in answer.files] == [
        "many.parquet"
    ] and "first 10,000" in answer.warnings[-1]
    assert duckdb.sql(f"SELECT DISTINCT total FROM '{answer.files[0]}'").fetchall() == [(105 * 10**15 + 5,)]


def test_outputs_among_the_inputs_are_not_read_back_and_never_replace_an_input(project):
    recipe = write(project)
    for _ in range(2):
        assert rerun(recipe, project / "data").table.rows[1] == ["WEST", 55]
    (project / "data" / "orders.csv").rename(project / "data" / "latest.csv")
    (project / "data" / "totals.parquet").write_text("mine")
    assert rerun(recipe, project / "data").answered
    recipe = write(project, ("latest", "SELECT id FROM orders", ""))
    with pytest.raises(ramify.UsageError, match="left alone"):
        rerun(recipe, project / "data")
    assert [(project / "data" / name).read_text() for name in ("latest.csv", "totals.parquet")] == [
        ORDERS,
        "mine",
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (("made", "SELECT * FROM later", ""), "names later, which is no source"),
        (("made", "FROM orders", 'reject = { why = "id IN (FROM blocked)" }'), "names blocked"),
        (("made", "FROM orders UNION ALL FROM orders", 'rows = "same"'), "rows_of"),
        (("orders", "SELECT 1", ""), "name is taken"),
        (("Made", "SELECT 1", ""), "steps.#1.name"),
        (("made", "SELECT 1; SELECT 2", ""), "not one SELECT"),
        (("made", "SELECT 1", "keys = []"), "keys is not a setting"),
    ],
)
def test_a_mistake_in_the_recipe_is_named(project, step, message):
    with pytest.raises(ramify.UsageError, match=message):
        read_pipeline(write(project, step))


def test_the_example_equals_the_same_sums_done_by_hand(tmp_path, capsys):
    assert main(["rerun", str(EXAMPLES / "shop_pipeline"), "--out", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    refunds, expected = defaultdict(float), defaultdict(float)
    for refund in map(json.loads, (EXAMPLES / "shop" / "returns.jsonl").read_text().splitlines()):
        refunds[str(refund["order_id"])] += refund["refund"]
    for order, _, customer, _, _, amount, status in (
        row for row in rows(EXAMPLES / "shop" / "orders.csv") if row
    ):
        if order.isdecimal() and status != "cancelled":
            expected[customer] += float(re.sub("[$,]", "", amount)) - refunds[order]
    assert {row[0]: row[-1] for row in result["table"]["rows"] if row[-1]} == pytest.approx(expected)
    assert result["usage"]["model_calls"] == 0


BRACES = (
    "totals",
    "-- {{ a }} {% b %} {# c #}\n" + TOTALS[1].replace("region,", "region || '{{' AS region,"),
    TOTALS[2],
)


def export(project, target):
    assert (
        main(
            [
                "recipe",
                "export",
                str(write(project, PAID, REGIONS, BRACES)),
                "--to",
                target,
                "--out",
                str(project / target),
            ]
        )
        == 0
    )
    shutil.rmtree(project / "data")
    return project / target


def spoil(exported):
    file = exported / "data" / "orders.parquet"
    duckdb.sql(f"SELECT * REPLACE ('lost' AS status) FROM '{file}'").to_parquet(str(file.with_suffix(".new")))
    file.with_suffix(".new").replace(file)


def test_the_exported_script_gives_the_same_tables_and_keeps_the_checks(project):
    exported = export(project, "script")
    command = [sys.executable, "-I", exported / "pipeline.py"]
    subprocess.run(command, check=True)
    assert rows(exported / "out" / "totals.csv") == [["region", "amount"], ["EAST{{", "20"], ["WEST{{", "55"]]
    spoil(exported)
    assert (
        "orders__allowed_1.sql failed: lost (5)"
        in subprocess.run(command, capture_output=True, text=True).stderr
    )


def test_export_refuses_a_folder_in_use_and_a_pipeline_that_fails(project, capsys):
    recipe = str(write(project, ("made", "SELECT nothing FROM orders", "")))
    assert main(["recipe", "export", recipe, "--to", "dbt", "--out", str(project / "data")]) == 2
    assert "is not empty" in capsys.readouterr().err
    assert main(["recipe", "export", recipe, "--to", "dbt", "--out", str(project / "new")]) == 1
    assert not (project / "new").exists()


@pytest.mark.slow
def test_real_dbt_builds_the_export_with_the_same_tables_and_keeps_the_checks(project):
    exported, tools = export(project, "dbt"), project / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", tools.parent], check=True)
    subprocess.run([tools / "pip", "install", "--quiet", "dbt-core==1.10.*", "dbt-duckdb"], check=True)
    command = [tools / "dbt", "build", "--no-send-anonymous-usage-stats"]
    subprocess.run(command, cwd=exported, check=True)
    with duckdb.connect(exported / "warehouse.duckdb", read_only=True) as warehouse:
        assert warehouse.sql("FROM totals").fetchall() == [("EAST{{", 20), ("WEST{{", 55)]
    spoil(exported)
    ended = subprocess.run(command, cwd=exported, capture_output=True, text=True)
    assert ended.returncode == 1 and "FAIL 1 orders__allowed_1" in ended.stdout
