"""The whole road, with a scripted model: control flow only."""

import asyncio
import json
from pathlib import Path

import pytest

import ramify
from ramify.dispatch.forking import fork
from ramify.journal.opening import open_store
from ramify.journal.store import find_run
from ramify.recipes.pipelines import Step
from ramify.recipes.rerunning import rerun
from ramify.teams.data import team
from ramify.teams.data.pipelines.sampling import samples
from ramify.testing import ScriptedModel

SALES = "id,who,amount\n1,a,5\n1,a,5\n2,b,-1\n3,a,2\n4,c,9\n5,b,1\n"
GOAL = "Drop duplicates, remove negative amounts, and build a table called totals with who and total_amount"
SUM = "SELECT who, SUM(amount) AS total_amount FROM sales GROUP BY who ORDER BY who"
REPLIES = ["deduplicate(sales)", "drop(sales, amount < 0)", SUM]
TOTALS = [["a", 7], ["b", 1], ["c", 9]]
IN_PANDAS = "result = df.groupby('who', as_index=False).agg(total_amount=('amount', '{}'))"


def texts(answer, kind):
    return [item.text for item in answer.evidence if item.kind == kind]


def test_a_goal_becomes_tables_and_a_recipe_that_reruns_with_no_model(build, files, written, tmp_path):
    answer = build(GOAL, files(sales=SALES), *REPLIES)
    assert (answer.table.rows, answer.warnings) == (TOTALS, [])
    assert written("filtered_sales_rejected")[1] == ["2", "b", "-1", "amount < 0"]
    out = tmp_path / "out"
    assert sorted(file.stem for file in (out / "steps").iterdir()) == [
        "deduplicated_sales",
        "filtered_sales",
        "totals",
    ]
    assert (out / "README.md").exists() and (out / "totals.png").exists()

    job = ramify.Job(goal="again", paths=[files(sales=SALES + "6,c,3\n6,c,3\n")])
    again = ramify.run(rerun, job, Path(answer.recipe), {})
    assert (again.output.table.rows[-1], again.usage.model_calls) == (["c", 12], 0)


def test_a_step_is_told_its_fault_and_then_falls_back_to_python(build, files):
    wrong = "SELECT who, SUM(cost) AS total_amount FROM sales GROUP BY who"
    answer = build(GOAL, files(sales=SALES), *REPLIES[:2], wrong, f"{wrong} LIMIT 9", IN_PANDAS.format("sum"))
    assert answer.table.rows == TOTALS and "def build(filtered_sales)" in texts(answer, "python")[0]
    assert '"cost" not found' in build.model.requests[3].messages[-1].content


def test_an_order_that_no_operator_fits_goes_to_the_query(build, files):
    answer = build(
        GOAL, files(sales=SALES), REPLIES[0], "pass", SUM.replace("GROUP", "WHERE amount >= 0 GROUP")
    )
    assert answer.table.rows == TOTALS
    assert build.model.requests[2].messages[-1].content.startswith("Remove negative amounts. Build a table")


def test_a_phase_is_redone_whole_when_an_earlier_step_spoilt_it(build, files):
    whole = (
        "SELECT who, SUM(amount) AS total_amount FROM (SELECT DISTINCT * FROM sales) "
        "WHERE amount >= 0 GROUP BY who ORDER BY who"
    )
    answer = build(
        GOAL, files(sales=SALES), REPLIES[0], "drop_columns(sales, amount)", SUM, SUM, *"???", whole
    )
    assert answer.table.rows == TOTALS and len(texts(answer, "steps")) == 1


def test_when_every_plan_fails_there_is_no_answer_and_no_file(build, files, tmp_path):
    answer = build(GOAL, files(sales=SALES))
    assert not answer.answered and [check.name for check in answer.checks] == ["plan 1", "plan 2"]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("second", "is_warned"), [("SUM", False), ("MIN", True)])
def test_a_table_is_warned_of_unless_two_writings_agree(build, files, second, is_warned):
    def reply(request):
        if request.prefill == "SELECT":
            return SUM.replace("SUM", second)
        blanks = {"-- who": " who,", "-- total_amount": " SUM(amount),", "FROM": " sales\nGROUP BY who"}
        written = next((text for end, text in blanks.items() if request.prefill.rstrip().endswith(end)), "")
        return request.prefill + written or "table"

    model = ScriptedModel(reply, context_tokens=8192, steerable=True)
    sales = files(sales="who,amount\na,1\na,2\nb,5\n")
    answer = build("Build a table with who and total_amount", sales, model=model)
    assert sorted(answer.table.rows) == [["a", 3], ["b", 5]]
    assert any("second writing" in warning for warning in answer.warnings) == is_warned


@pytest.mark.parametrize(("said", "rows"), [(None, 2), ("drop", 2), ("keep", 3)])
def test_two_writings_share_what_was_answered_or_assumed(build, files, said, rows):
    joined = "customers c JOIN orders o ON c.id = o.customer_id GROUP BY c.name"
    writings = [joined, joined.replace("JOIN", "LEFT JOIN")]

    def reply(request):
        if request.prefill == "SELECT":
            return f"SELECT c.name, SUM(o.freight) AS total_freight FROM {writings.pop(0)}"
        return request.prefill or "table"

    asked, model = [], ScriptedModel(reply, context_tokens=8192, steerable=True)
    person = said and (lambda question: asked.append(question.text) or said)
    answer = build("Build a table with name and total_freight", files(), model=model, on_question=person)
    assert (len(answer.table.rows), answer.warnings, writings, len(asked)) == (rows, [], [], bool(said))
    assert any("leaves out 1 row" in text for text in texts(answer, "assumption")) == (said is None)


def test_spellings_that_a_step_evens_out_are_not_warned_of(build, files):
    sales = files(sales="id,state\n" + "".join(f"{n},{'PAID' if n == 3 else 'paid'}\n" for n in range(9)))
    answer = build("Clean the sales", sales, "clean(sales)")
    assert ({state for _, state in answer.table.rows}, answer.warnings) == ({"paid"}, [])


def test_a_writing_that_fails_is_marked_in_the_tree(build, files):
    build("Build a table with who and total_amount", files(sales=SALES), "SELECT nothing FROM nowhere", SUM)
    checks = [node for node in build.run.tree.walk() if node.name == "mend, run and check"]
    assert [node.status for node in checks] == ["failed", "done"] and checks[0].error


@pytest.mark.parametrize(("person", "rows"), [(None, 2), (lambda _: "no", 2), (lambda _: "yes", 1)])
def test_the_person_is_asked_or_else_the_assumption_is_stated(build, files, person, rows):
    answer = build(
        "Drop duplicates", files(sales="id,amount\n1,5\n1,6\n"), "deduplicate(sales)", on_question=person
    )
    assert len(answer.table.rows) == rows
    assert any("Only exact copies" in text for text in texts(answer, "assumption")) == (person is None)


def test_checked_steps_are_reused_on_like_tasks_under_the_same_checks(build, files, tmp_path):
    goal = "Remove rows with an amount under {}, and build a table with who and total_amount"
    build(goal.format(2), files(sales=SALES), "drop(sales, amount < 2)", SUM)
    (tmp_path / "in" / "sales.csv").rename(tmp_path / "in" / "refunds.csv")
    answer = build(goal.format(6), tmp_path / "in", out=None)
    assert (answer.table.rows, build.run.usage.model_calls) == ([["c", 9]], 0)
    assert len(texts(answer, "reused")) == 2
    assert not build(
        goal.format(6).replace("under", "over"), tmp_path / "in", "drop(refunds, amount > 6)", out=None
    ).warnings
    assert build.run.usage.model_calls == 1
    assert not build(goal.format(2), files(refunds="id,who,cost\n1,a,3\n"), out=None).answered


def test_a_step_is_not_reused_on_a_table_that_the_goal_is_not_about(build, files):
    build(
        ("Trim the status of orders, and drop duplicates"),
        files(),
        "normalise(orders, status)",
        "deduplicate(orders)",
    )
    replies = ["normalise(customers, town)", "deduplicate(customers)"]
    assert (
        "clean_customers"
        in build(("Strip the town of customers, and drop duplicates"), files(), *replies, out=None).text
    )


def test_every_table_that_was_changed_is_written(build, files):
    goal = "Drop the town column from customers and drop the status column from orders"
    answer = build(goal, files(), "drop_columns(customers, town)", "drop_columns(orders, status)")
    assert [Path(file).name for file in answer.files if file.endswith(".csv")] == [
        "narrowed_customers.csv",
        "clean_orders.csv",
    ]


def test_names_that_are_keywords_or_not_english_do_no_harm(build, files):
    goal = "Build a table called größe with who and total_amount"
    answer = build(goal, files(**{"yield": SALES}), SUM.replace("sales", "yield"))
    assert (len(answer.table.rows), answer.warnings) == (3, [])


def test_values_are_not_taken_for_columns(build, files):
    answer = build("Keep only Cork, Bergen and Ann", files(), "keep(customers, town IN ('Cork', 'Bergen'))")
    assert answer.table.columns == ["id", "name", "town"] and not answer.warnings


def test_reuse_can_be_turned_off(build, files, monkeypatch):
    build(GOAL, files(sales=SALES), *REPLIES)
    monkeypatch.setenv("RAMIFY_REUSE", "0")
    assert not texts(build(GOAL, files(sales=SALES), *REPLIES), "reused")


SCHEMA = """models:
  - name: orders
    columns:
      - {name: order_id, tests: [unique]}
      - name: buyer
        tests: [{relationships: {to: "ref('buyers')", field: name}}]
  - name: buyers
    columns: [{name: name, tests: [unique]}]
"""


def test_a_schema_file_gives_the_tables_and_their_contracts(build, files, written, tmp_path):
    (files() / "schema.yml").write_text(SCHEMA)
    orders = (
        "SELECT o.id AS order_id, c.name AS buyer FROM raw_orders o JOIN customers c ON c.id = o.customer_id"
    )
    replies = [orders, "SELECT upper(town) AS name FROM customers", "SELECT name FROM customers"]
    answer = build("Build the models in schema.yml, in capitals", files(), *replies)
    assert build.model.requests[0].messages[-1].content.startswith("in capitals\n- order_id")
    assert "repeats its key" in build.model.requests[2].messages[-1].content
    assert (written("orders")[0], len(written("buyers"))) == (["order_id", "buyer"], 4)
    assert 'references = { buyer = "buyers.name" }' in Path(answer.recipe).read_text()


def test_a_question_of_statistics_is_answered_by_an_operator(build, files):
    answer = build("Are x and y correlated?", files(t="x,y\n1,2\n2,4\n3,7\n"), "correlate(t, x, y)", out=None)
    assert answer.text.splitlines()[:2] == ["Test: Pearson correlation", "Correlation: 0.9934"]


def test_an_answer_takes_the_form_that_the_goal_lays_down(build, files):
    goal = "What is the mean of x? Reply as mean: <number>, to one decimal place"
    replies = ["result = {'mean': df['x'].mean() * np.nan}", "result = {'mean': df['x'].mean()}"]
    assert build(goal, files(t="x,y\n1,2\n2,4\n4,7\n"), *replies, out=None).text == "mean: 2.3"
    assert "mean came out as NaN" in build.model.requests[1].messages[-1].content


def test_a_models_python_cannot_touch_the_inputs(build, files):
    target = files(t="x,y\n1,2\n2,4\n") / "t.csv"
    answer = build(
        "Fit a regression as a: <n>", target, f"open({str(target)!r}, 'w')\nresult = len(df)", out=None
    )
    assert not answer.answered and target.read_text() == "x,y\n1,2\n2,4\n"


def test_a_chart_that_is_asked_for_is_drawn_without_out(build, files):
    answer = build(
        "Plot the amount by who as a pie chart",
        files(sales=SALES),
        SUM.replace("GROUP", "WHERE amount > 0 GROUP"),
        out=None,
    )
    [picture] = answer.files
    assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_free_text_is_read_once_for_each_value(build, files):
    call = "classify(notes, text, 'What is it?', ['good', 'bad'], into = tone)"
    model = ScriptedModel(
        [call],
        choices=lambda messages, _: "good" if "lovely" in messages[-1].content else "bad",
        context_tokens=8192,
    )
    answer = build(
        "Classify each text as good or bad",
        files(notes="id,text\n1,lovely\n2,awful\n3,lovely\n"),
        model=model,
    )
    assert [row[-1] for row in answer.table.rows] == ["good", "bad", "good"] and len(model.questions) == 2


def test_a_large_model_plans_asks_and_plans_again_after_a_failure(build, files):
    def plan(instruction, **more):
        step = {"phase": "build", "instruction": instruction, "name": "totals", "key": ["who"]}
        return json.dumps({"steps": [step], **more})

    def reply(request):
        prompt = request.messages[-1].content
        if request.output_schema and "An earlier plan failed" in prompt:
            return plan("Sum them")
        if request.output_schema:
            return plan("List them", questions=[{"question": "Net or gross?", "answers": ["net", "gross"]}])
        if "operators" in request.messages[0].content:
            return "pass"
        return f"Here:\n```sql\n{SUM if 'Sum them' in prompt else 'SELECT who FROM sales'}\n```"

    answer = build("Build the totals", files(sales=SALES), model=ScriptedModel(reply))
    assert answer.table.rows == [["a", 12], ["b", 0], ["c", 9]]
    assert texts(answer, "assumption") == ["Net or gross? net"]


def test_a_table_that_an_operator_sums_up_is_still_there_for_the_next_order(build, files, written):
    steps = [
        {"phase": "build", "instruction": f"By {name}", "name": f"by_{name}", "output": True}
        for name in ("who", "id")
    ]
    replies = [{"steps": steps}, *(f"aggregate(sales, [{name}], n = count(*))" for name in ("who", "id"))]
    build("Build two tables", files(sales=SALES), model=ScriptedModel(replies))
    assert (len(written("by_who")), len(written("by_id"))) == (4, 6)


def test_a_column_that_is_only_passed_along_may_go(build, files):
    goal = "Remove negative amounts, and build a table with who and total_amount"
    answer = build(goal, files(sales="who,amount,note\na,1,x\na,-2,y\nb,3,z\n"), *REPLIES[1:])
    job = ramify.Job(goal="again", paths=[files(sales="who,amount\na,4\nb,5\n")])
    assert ramify.run(rerun, job, Path(answer.recipe), {}).output.table.rows == [["a", 4], ["b", 5]]


def test_a_sample_keeps_joins_whole_and_has_the_odd_rows(bench):
    orders = "".join(
        f"{n},{n % 900},{'' if n == 777 else -5 if n == 1234 else n % 50}\n" for n in range(6000)
    )
    customers = "".join(f"{n},name {n}\n" for n in range(900))
    opened = bench(
        orders=f"order_id,customer_id,amount\n{orders}", customers=f"customer_id,name\n{customers}"
    )
    whole = {"orders": "all_orders", "customers": "all_customers"}
    trial = opened.builder.beside(whole, seconds=60)
    for name, sql in samples(opened.catalogue, whole, 100):
        assert trial.build(Step(name=name, sql=sql)).check.passed
    sql = "SELECT count(*), count(name), list(order_id) FROM orders LEFT JOIN customers USING (customer_id)"
    [[rows, matched, ids]] = opened.builder.database.query(trial.physical(sql)).rows
    assert (
        50 < rows == matched < 200 and {777, 1234} <= set(ids) and trial.tables["customers"].row_count < 400
    )


def test_a_step_that_fails_on_a_sample_never_runs_on_everything(bench):
    from ramify.teams.data.pipelines.desk import Fault

    opened = bench(
        t="id,code\n" + "".join(f"{n},{'x' * 30 if n == 4321 else f'a{n % 7}'}\n" for n in range(6000))
    )
    opened.builder.build = pytest.fail
    with pytest.raises(Fault, match="Could not convert"):
        opened.add(Step(name="codes", sql="SELECT code[2:]::INT AS n FROM t"), "t")


def test_a_fork_takes_the_edited_reply_and_has_a_recipe_of_its_own(build, files):
    first = build(GOAL, files(sales=SALES), *REPLIES, out=None)
    last_call = [node.key for node in build.run.tree.walk() if node.kind == "model"][-1]
    with open_store() as store:
        source = find_run(store, build.run.id)
        record = asyncio.run(
            fork(store, source, last_call, {}, SUM.replace("SUM(amount)", "SUM(2 * amount)"))
        )
    forked = ramify.resume(record.id, team, model=build.model, on_question=None)
    assert forked.output.table.rows == [[who, 2 * total] for who, total in TOTALS]
    assert forked.usage.model_calls == 0 and forked.output.recipe != first.recipe
