import json
import re
import shutil
from pathlib import Path

import duckdb
import pytest

import ramify
from ramify.cli.main import main
from ramify.recipes.pipelines import read_pipeline
from ramify.teams.data.pipelines.repair.repairing import repair
from ramify.testing import ScriptedModel

ORDERS = "id,day,customer,amount,status,tax\n" + "".join(
    f"{n},2025-03-{n:02},{n % 3 + 1:03},{10 + n % 9},{'cancelled' if n % 4 == 0 else 'paid'},{11 + n % 5}\n"
    for n in range(1, 21)
)
CUSTOMERS = "customer,region\n001,West\n002,East\n003,West\n"
RECIPE = """\
# My own words
format   = 1
kind = "pipeline"
inputs = ["../data"]

[sources.customers]
columns = { customer = "text", region = "text" }

[sources.orders]   # from the till
columns = { id = "number", day = "date", customer = "text", amount = "number", status = "text" }
key = ["id"]
allowed = { status = ['paid', 'cancelled'] }
references = { customer = "customers.customer" }

# as it was in March
[sources.orders.usual]
rows = 20
sizes = { amount = [11, 17] }
dates = { day = "daily" }
unused = ["tax"]

[[steps]]
name = "totals"
"""
SQL = """\
SELECT region, sum(amount) AS amount, min(day) + 1 AS day, max(id) AS id
FROM orders JOIN customers USING (customer) WHERE status = 'paid' GROUP BY ALL ORDER BY 1
"""
BARE = 'format = 1\nkind = "pipeline"\n[sources.customers]\n[sources.orders]\n\n[[steps]]\nname = "totals"\n'
RIGHT = [["East", 64, "2025-03-02", 19], ["West", 137, "2025-03-03", 18]]


def in_cents(text):
    return re.sub(r"(\d),([pc])", r"\g<1>00,\2", text)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "work" / "recipe" / "steps").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("RAMIFY_MODEL", "a model that cannot be resolved")
    Path("data").mkdir()
    Path("data/customers.csv").write_text(CUSTOMERS)
    Path("recipe/recipe.toml").write_text(RECIPE)
    Path("recipe/steps/totals.sql").write_text(SQL)


@pytest.fixture
def cli(capsys):
    def cli(orders, *flags):
        Path("data/orders.csv").write_text(orders)
        status = main(["rerun", "recipe", "data", "--json", *flags])
        return status, json.loads(capsys.readouterr().out)

    return cli


def repaired(orders, *, replies=(), choices=(), person=None):
    Path("data/orders.csv").write_text(orders)
    job = ramify.Job(goal="rerun", paths=[Path("data").absolute()], out="out")
    model, recipe = ScriptedModel(replies, choices=choices), Path("recipe/recipe.toml").absolute()
    return ramify.run(repair, job, recipe, {}, model=model, on_question=person).output


def files():
    return {str(file): file.read_bytes() for file in Path("recipe").rglob("*") if file.is_file()}


def is_guessed(warnings):
    return any("is a guess" in warning for warning in warnings)


def test_a_rerun_stops_and_a_repair_adds_only_an_adapter_and_can_be_undone(cli):
    drifted = ORDERS.replace("status", "state")
    status, result = cli(drifted)
    assert status == 1 and re.search("orders has no column status.*--repair", result["answer"])
    status, result = cli(drifted, "--repair")
    assert (status, result["table"]["rows"], result["usage"]["model_calls"]) == (0, RIGHT, 0)
    [diff] = [one["text"] for one in result["evidence"] if one["kind"] == "diff"]
    assert "+++ b/steps/orders.sql" in diff and "+  SELECT * RENAME (state AS status)" in diff
    text = Path("recipe/recipe.toml").read_text()
    assert re.sub(r'file_columns = .*state = "text" }\n', "", text) == RECIPE != text
    assert Path("recipe/steps/totals.sql").read_text() == SQL
    assert cli(drifted)[1]["table"]["rows"] == RIGHT
    shutil.copytree("recipe/.before-repair/1", "recipe", dirs_exist_ok=True)
    assert cli(ORDERS)[1]["table"]["rows"] == RIGHT


@pytest.mark.parametrize(
    ("orders", "is_a_guess"),
    [
        (ORDERS.replace("amount", "AMOUNT_"), False),
        (ORDERS.replace("amount", "gross"), True),
        (in_cents(ORDERS).replace("amount", "amount_cents"), True),
        (ORDERS.replace("cancelled", "Canceled").replace("paid", "PAID"), False),
        (ORDERS.replace("cancelled", "C").replace("paid", "P"), True),
        (ORDERS.replace(",00", ","), False),
        (ORDERS.replace(",00", ",C-0"), False),
        (ORDERS + ORDERS.partition("\n")[2], False),
        (ORDERS.replace("2025-03-", "202503").replace("day", "Day_"), False),
        (re.sub(r"2025-03-(\d\d)", r"2025-\1-03", ORDERS), False),
        (ORDERS.replace(",11,paid", ",11 bucks,paid", 1), True),
        (ORDERS.replace("tax", "region"), False),
    ],
    ids=range(12),
)
def test_code_alone_mends_it_and_says_when_it_guesses(cli, orders, is_a_guess):
    status, result = cli(orders, "--repair")
    assert (status, result["table"]["rows"]) == (0, RIGHT), result["answer"]
    assert result["answer"].startswith("Repaired") and is_guessed(result["warnings"]) == is_a_guess


@pytest.mark.parametrize(
    ("orders", "said"),
    [
        (re.sub(r",(amount|1\d),([spc])", r",\2", ORDERS), "no column amount.\nIt seems to be gone"),
        (ORDERS[:-8], "cut short"),
        (ORDERS + "1,2025-03-01,002,15,paid,11\n", "not exact copies"),
        (ORDERS.replace("11,paid", "11,unpaid"), "no other spelling"),
        (ORDERS.replace(",003,", ",004,"), "not in customers.customer"),
        (ORDERS.replace(",11,paid", ",pending,paid", 1), "'pending'"),
        (re.sub(r"(\d),p", r"\g<1>00,p", ORDERS), "No one factor"),
        (re.sub(r"(\d),p", r"\1 kg,p", re.sub(r"(\d),c", r"\1 lb,c", ORDERS)), "should hold numbers"),
        (ORDERS.replace("status", "Status ID").replace(",003,", ",004,"), "not in customers.customer"),
    ],
    ids=range(9),
)
def test_what_cannot_be_mended_is_said_and_nothing_changes(cli, orders, said):
    before = files()
    status, result = cli(orders, "--repair", "--out", "out")
    assert status == 1 and "nothing was changed" in result["answer"] and said in result["answer"]
    assert files() == before and not Path("out").exists()


def test_with_no_drift_nothing_is_written(cli):
    before = files()
    assert cli(ORDERS, "--repair")[1]["table"]["rows"] == RIGHT and files() == before


def test_a_guess_is_put_to_the_person():
    before, asked = files(), []
    assert not repaired(
        in_cents(ORDERS), person=lambda question: asked.append(question.text) or "no"
    ).answered
    assert files() == before and "100 times as large" in asked[0]
    answer = repaired(in_cents(ORDERS), person=lambda _: "yes")
    assert answer.table.rows == RIGHT and not answer.warnings


def test_a_second_repair_adds_to_the_first_and_a_file_that_goes_back_needs_neither(cli):
    drifted = ORDERS.replace("status", "state")
    cli(drifted, "--repair")
    adapter = Path("recipe/steps/orders.sql")
    adapter.write_text(f"-- mine\n{adapter.read_text()}")
    assert (
        cli(in_cents(drifted), "--repair")[1]["table"]["rows"] == RIGHT and "-- mine" in adapter.read_text()
    )
    assert "no longer fits" in cli(ORDERS)[1]["answer"]
    assert cli(ORDERS, "--repair")[1]["table"]["rows"] == RIGHT
    assert Path("recipe/recipe.toml").read_text() == RECIPE and not adapter.exists()
    cli(in_cents(ORDERS), "--repair")
    assert cli(ORDERS, "--repair")[1]["table"]["rows"] == RIGHT and not adapter.exists()


def test_an_adapter_does_not_hide_later_values_that_cannot_be_read(cli):
    drifted = ORDERS.replace("amount", "gross")
    cli(drifted, "--repair")
    assert "gross has values that cannot be read" in cli(drifted.replace(",11,p", ",soon,p", 1))[1]["answer"]


def test_a_file_may_change_its_name_together_with_a_column(cli):
    Path("data/april.csv").write_text(ORDERS.replace("status", "state"))
    for flags in (["--repair"], []):
        assert main(["rerun", "recipe", *flags]) == 0


def test_dates_that_could_be_either_way_round_are_mended_in_the_reading(cli):
    early = "\n".join(ORDERS.split("\n")[:13])
    right = cli(early)[1]["table"]["rows"]
    american = re.sub(r"2025-03-(\d\d)", r"03/\1/2025", early)
    assert "days and months swapped" in cli(american)[1]["answer"]
    assert cli(american, "--repair")[1]["table"]["rows"] == right
    assert read_pipeline(Path("recipe/recipe.toml")).reading == {"dates": "mdy"}


def test_a_windows_file_keeps_its_mark_and_its_line_ends(cli):
    saved = b"\xef\xbb\xbf" + RECIPE.replace("\n", "\r\n").encode()
    Path("recipe/recipe.toml").write_bytes(saved)
    assert cli(ORDERS.replace("status", "state"), "--repair")[0] == 0
    assert re.sub(rb"file_columns[^\r\n]*\r\n", b"", Path("recipe/recipe.toml").read_bytes()) == saved


def test_names_and_values_from_the_file_stay_text(cli):
    name = "st\"at'us\u2028; -- {x}"
    orders = ORDERS.replace("status", '"' + name.replace('"', '""') + '"').replace("cancelled", "x') --")
    assert repaired(orders.replace("x') --", "cancelled")).table.rows == RIGHT
    assert repaired(orders, choices=["cancelled"]).table.rows == RIGHT
    assert cli(orders)[1]["table"]["rows"] == RIGHT


def test_a_model_chooses_what_code_cannot_and_may_choose_nothing(cli):
    voided = ORDERS.replace("cancelled", "void")
    assert "the model failed" in cli(voided, "--repair")[1]["answer"]
    assert not repaired(voided, choices=["none of these"]).answered
    answer = repaired(voided, choices=["cancelled"])
    assert answer.table.rows == RIGHT and is_guessed(answer.warnings)


def test_a_model_picks_between_two_new_columns():
    orders = re.sub(r"(?m)^(.*,)(\w+)$", r"\1\2,\2", ORDERS).replace(
        "amount,status,tax,tax", "sum,status,tax,fee"
    )
    Path("recipe/recipe.toml").write_text(RECIPE.replace('unused = ["tax"]\n', ""))
    assert repaired(orders, choices=[{"sum": 0.9, "fee": 0.1}]).table.rows == RIGHT


def test_a_model_writes_a_conversion_and_one_that_loses_values_is_refused():
    orders = re.sub(r"2025-03-(\d\d)", lambda day: f"2025 day {59 + int(day[1])}", ORDERS)
    assert not repaired(
        orders, replies=["TRY_CAST(day AS DATE)", "make_date(left(day, 4)::INT, 1, 1)"]
    ).answered
    answer = repaired(orders, replies=["CAST(day AS DATE)", "```sql\nstrptime(day, '%Y day %j')::DATE\n```"])
    assert answer.table.rows == RIGHT and "'2025 day 60' stands for '2025-03-01'" in answer.warnings[0]


def test_a_recipe_with_no_contracts_is_mended_from_its_steps_error(cli):
    Path("recipe/recipe.toml").write_text(BARE)
    orders = ORDERS.replace("amount", "Amount USD").replace("status", "order_status")
    assert "--repair" in cli(orders)[1]["answer"]
    assert cli(orders, "--repair")[1]["answer"].startswith("Repaired")
    assert cli(orders)[1]["table"]["rows"] == RIGHT


def test_a_python_step_is_mended_too(cli):
    Path("recipe/recipe.toml").write_text(BARE)
    Path("recipe/steps/totals.sql").unlink()
    Path("recipe/steps/totals.py").write_text("def build(orders):\n    return orders['amount'].sum()\n")
    assert cli(ORDERS.replace("amount", "amt"), "--repair")[1]["table"]["rows"] == [[275]]


def test_a_model_rewrites_a_step_last_and_may_not_hide_the_error():
    Path("recipe/recipe.toml").write_text(BARE)
    orders = re.sub(r"(\d),([pc])", r"\1 bucks,\2", ORDERS)
    hiding = SQL.replace("sum(amount)", "sum(TRY_CAST(amount AS INT))")
    mended = SQL.replace("sum(amount)", "sum(split_part(amount, ' ', 1)::INT)")
    assert "drops or empties" in repaired(orders, replies=[hiding, hiding]).text
    answer = repaired(orders, replies=[hiding, mended])
    assert answer.table.rows == RIGHT and is_guessed(answer.warnings)
    assert (
        Path("recipe/steps/totals.sql").read_text() == mended
        and Path("recipe/recipe.toml").read_text() == BARE
    )


def test_no_model_is_asked_to_get_a_step_past_its_contract(cli):
    Path("recipe/recipe.toml").write_text(BARE + "ranges = { amount = [0, 100] }\n")
    assert "does not change a step" in cli(ORDERS, "--repair")[1]["answer"]


def test_a_spent_budget_pauses_a_repair_and_it_can_be_resumed():
    Path("data/orders.csv").write_text(ORDERS.replace("cancelled", "void"))
    job, model = ramify.Job(goal="rerun", paths=[Path("data")]), ScriptedModel(choices=["cancelled"])
    given = {"model": model, "on_question": None}
    run = ramify.run(
        repair, job, Path("recipe/recipe.toml"), {}, budget=ramify.Budget(calls=0), check=False, **given
    )
    assert run.status == "paused" and not Path("recipe/steps/orders.sql").exists()
    assert ramify.resume(run.id, budget=ramify.Budget(calls=5), **given).output.table.rows == RIGHT


def test_an_export_holds_a_source_as_its_adapter_leaves_it(cli):
    cli(ORDERS.replace("status", "state"), "--repair")
    assert main(["recipe", "export", "recipe", "--to", "script"]) == 0
    assert "status" in duckdb.read_parquet("script/data/orders.parquet").columns


def test_repair_is_for_pipelines(cli):
    Path("recipe/recipe.toml").write_text('format = 1\nsql = "SELECT 1"')
    status, result = cli(ORDERS, "--repair", "--model", "local", "--max-calls", "3")
    assert status == 2 and "--repair is for pipelines" in result["answer"]
