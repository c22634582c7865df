import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ramify
from ramify import Turn
from ramify.models.protocol import CallUsage, Message, Reply, Token
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.planning.by_code import plan_by_code
from ramify.teams.data.pipelines.planning.clauses import clauses_of
from ramify.teams.data.pipelines.planning.hearing import hear
from ramify.teams.data.pipelines.planning.listing import list_columns
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.planning.signs import signs_in
from ramify.teams.data.pipelines.planning.survey import Survey
from ramify.teams.data.pipelines.planning.targets import read_targets, target_files
from ramify.teams.data.pipelines.roads import goals_followed, road_for
from ramify.teams.data.pipelines.ways.operator_grammar import called_for
from ramify.testing import ScriptedModel

WORDS = (
    "drop the rows , and then build a table with count , of ( x ) ; "
    "for each 'a, drop b' pivot plot . : table_x"
)
goals = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=25).map(
    lambda words: " ".join(words).replace(" ,", ",")
)


@pytest.mark.parametrize(
    ("goal", "road"),
    [
        ("Which region's revenue grew most from 2024 to 2025?", "query"),
        ("Show the names of the members. Sort them by age.", "query"),
        ("List customer_id and first_name of those in Cork", "query"),
        ("How many orders were there? Ignore cancelled ones.", "query"),
        ("Clean the orders, drop duplicates, and build a table of lifetime value", "pipeline"),
        ("Change in revenue from 2024 to 2025 by region", "query"),
        ("Fill rate by warehouse last month", "query"),
        ("Ignore refunds, what was revenue in March?", "query"),
        ("Which customers had a significant drop in orders?", "query"),
        ("How many regression bugs did Shapiro open?", "query"),
        ("customer_lifetime_value_in_us_dollars by region?", "query"),
        ("and " * 1400, "query"),
        ("with a, " * 700, "query"),
        ("Fill in the missing ages", "pipeline"),
        ("Plot the revenue by month", "pipeline"),
        ("Remove the outliers in price", "pipeline"),
        ("Give town, big_orders (over 100) and n (how many)", "pipeline"),
        ("Are there outliers in price?", "analysis"),
        ("Is age correlated with the fee?", "analysis"),
        ("What is the mean fee? Answer as mean_fee: <number>", "analysis"),
    ],
)
def test_the_road_follows_from_the_goal(goal, road):
    assert road_for(ramify.Job(goal=goal)) == road


def test_a_question_with_a_second_sentence_is_a_query_wherever_its_result_goes():
    rest = " The year runs from April to March, and the office in Cork counts as part of Munster."
    assert road_for(ramify.Job(goal="Which region sold most?" + rest, out="report")) == "query"
    assert road_for(ramify.Job(goal="Sales by region." + rest, out="report")) == "pipeline"


def test_a_follow_up_changes_the_pipeline_that_it_follows():
    built = ramify.Answer(text="", evidence=[ramify.Evidence(kind="steps", text="x")])
    earlier = [
        Turn(goal="How many?", answer=ramify.Answer(text="3")),
        Turn(goal=("Drop duplicates"), answer=built),
    ]
    job = ramify.Job(goal="Only for Cork", earlier=earlier)
    assert (road_for(job), goals_followed(job)) == ("pipeline", ["Drop duplicates"])


def test_a_schema_file_that_nobody_speaks_of_is_left_alone(tmp_path):
    (tmp_path / "schema.yml").write_text(SCHEMA)
    assert road_for(ramify.Job(goal="Total revenue by month", paths=[tmp_path])) == "query"
    assert road_for(ramify.Job(goal="The models, please", paths=[tmp_path])) == "pipeline"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(goals)
def test_no_word_of_a_sentence_is_lost_and_any_goal_has_a_plan(goal):
    assert " ".join(clauses_of(goal)) == goal
    plan = plan_by_code(goal)
    assert plan.orders[-1].output and all(order.text for order in plan.orders)


@pytest.mark.parametrize(
    ("goal", "orders"),
    [
        (
            "Clean the orders, drop duplicates, and build a table with each "
            "customer's first order, last order and total",
            ["prepare: Clean the orders", "prepare: Drop duplicates", "build: Build a table with each"],
        ),
        ("Clean the list: trim and lower-case the emails", ["prepare: Trim and lower-case the emails"]),
        (
            "Total the sales per town. Remove duplicates first.",
            ["prepare: Remove duplicates", "build: Total the sales"],
        ),
        ("Join orders to towns, then pivot by status", ["build: Join orders", "prepare: Pivot by status"]),
        (
            "1. Drop empty rows\n2. Count the rest by kind",
            ["prepare: Drop empty rows", "build: Count the rest"],
        ),
        (
            ("Build a table of sales by town. Build a table of sales by day."),
            ["build: Build a", "build: Build a"],
        ),
        ("Sum sales by month. Then forward-fill the gaps", ["build: Sum sales", "prepare: Forward-fill"]),
        ("Drop void orders and plot sales by month", ["prepare: Drop void", "build: Plot sales"]),
        ("Baue eine Tabelle je Kunde", ["build: Baue eine Tabelle je Kunde"]),
    ],
)
def test_orders_are_the_goals_own_clauses(goal, orders):
    found = [f"{order.phase}: {order.text}" for order in plan_by_code(goal).orders]
    assert len(found) == len(orders) and all(map(str.startswith, found, orders))


def test_each_table_that_is_named_gets_its_own_order_with_what_holds_for_all():
    plan = plan_by_code(
        "Make two tables, counting only paid orders and giving money in "
        "euros. by_town has one row per town: town, "
        "n_orders and total. by_day has one row per day, with day and mean_total (1 decimal)."
    )
    assert [(order.name, list(order.columns), order.output) for order in plan.orders] == [
        ("by_town", ["town", "n_orders", "total"], True),
        ("by_day", ["day", "mean_total"], True),
    ]
    assert all("only paid orders" in order.text for order in plan.orders)


@pytest.mark.parametrize(
    "goal",
    [
        "Lowercase the columns email and city",
        "Convert the columns order_date and ship_date to dates",
        "Add a margin column computed as the difference of unit_price and unit_cost",
        "Build a table.\nSource: orders\nFilter: paid\nSort: by day",
    ],
)
def test_what_an_instruction_works_on_is_no_list_of_columns(goal):
    assert plan_by_code(goal).orders[-1].columns == {}


@pytest.mark.parametrize(
    ("instruction", "operators"),
    [
        ("Round price to the nearest dollar", ["compute"]),
        ("Flag long calls", ["compute"]),
        ("Flag duplicate orders", ["compute"]),
        ("Some are there twice. Remove the repeats", ["deduplicate"]),
        ("Only the latest row counts", ["deduplicate"]),
        ("The file is from March", []),
    ],
)
def test_only_the_leading_verb_narrows_the_operators(instruction, operators):
    assert called_for(instruction) == operators


def test_a_chart_of_the_result_is_no_step():
    plan = plan_by_code("Sum the sales by month, and draw a line chart of it")
    assert len(plan.orders) == 1 and "line chart" in plan.chart


def test_blanks_have_their_own_rounding_and_options():
    first, second = blanks_in(
        'Test it. @p[p_value] @verdict[word] where "p_value" is rounded '
        'to four decimal places, and "word" is '
        'either "same" or "not same".'
    )
    assert (first.template, first.decimals, first.options) == ("@p[{p}]", 4, [])
    assert (second.decimals, second.options) == (None, ["same", "not same"])
    assert [one.template for one in blanks_in("Reply with total: <number>, town = {name}")] == [
        "total: {total}",
        "town = {town}",
    ]
    assert not blanks_in("Is df[x] < 3 and y > 2? Mail me@here.org [soon]")


SCHEMA = """\
version: 2
models:
  - name: Towns
    description: '{{ doc("towns") }} One row per town.'
    columns:
      - name: town
        description: Its name
        data_tests: [unique, not_null]
      - name: size
        tests:
          - accepted_values: {arguments: {values: [big, small]}}
          - relationships: {to: ref('sizes'), field: word}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dbt_schema_becomes_orders_with_contracts(tmp_path, encoding):
    (tmp_path / "schema.yml").write_text(SCHEMA, encoding=encoding, newline="\r\n")
    (tmp_path / "dbt_project.yml").write_text("name: x\nmodels:\n  x:\n    +materialized: table\n")
    [order] = read_targets(target_files([tmp_path]))
    assert (order.name, order.text) == ("towns", "One row per town.\n- town: Its name\n- size")
    assert order.contract.model_dump(exclude_defaults=True) == {
        **{"key": ["town"], "not_null": ["town"]},
        **{"allowed": {"size": ["big", "small"]}, "references": {"size": "sizes.word"}},
    }


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("models:\n  - description: x\n", "line 2: a model needs a line `name"),
        ("models:\n  - name: ../up\n    description: x\n", "cannot name a table"),
        ("models:\n  - name: a\n", "a has no description and no columns"),
        (
            "models:\n  - {name: a, description: x}\n  - {name: a, description: y}\n",
            "line 3: a is listed twice",
        ),
        ("models:\n  - name: a\n   bad: [\n", "this is not YAML"),
    ],
)
def test_a_bad_schema_names_its_line(tmp_path, text, complaint):
    (tmp_path / "schema.yml").write_text(text)
    with pytest.raises(ramify.UsageError, match=complaint):
        read_targets(target_files([tmp_path]))


@pytest.mark.parametrize(
    ("goal", "heard", "works"),
    [
        ("Where pay is blank, use the median. Return id, pay and town.", {}, ["fill", None]),
        ("Show id and age for each loan. Missing ages should get the mean.", {}, ["fill", None]),
        ("Give id, fee and town. Use 0 rather than blanks.", {}, [None]),
        ("Stack both files, without double-counting any day", {}, ["stack", "deduplicate"]),
        ("Reshape it to long: town, year, people. Drop the empties.", {}, ["unpivot"]),
        ("I want it tall. Sort it.", {"I want it tall.": "unpivot"}, ["unpivot", None]),
        ("Work out who each name is.", {"Work out who each name is.": "fuzzy_match"}, ["fuzzy_match", None]),
        ("Rows came twice. Drop the copies.", {"Rows came twice.": "deduplicate"}, ["deduplicate"]),
    ],
)
def test_an_operators_work_is_known_by_its_words_or_by_what_a_model_heard(goal, heard, works):
    assert [order.work for order in plan_by_code(goal, heard).orders] == works


def test_columns_that_were_listed_earlier_hold_for_the_last_table():
    last = plan_by_code("Stack the files as day, visits, sales. Add so_far, a running total.").orders[-1]
    assert list(last.columns) == ["day", "visits", "sales"] and "so_far" in last.listing


def test_a_model_is_heeded_only_where_it_is_sure():
    def reply(request):
        word, chance = {"Make it tall": ("long", 0.95), "It is a log": ("edit", 0.5), "Hm": ("s", 0.9)}[
            request.messages[-1].content
        ]
        token = Token(text=word, logprob=math.log(chance), alternatives={})
        return Reply(message=Message(role="assistant", content=word), usage=CallUsage(), tokens=[token])

    clauses, model = ["Make it tall", "It is a log", "Hm"], ScriptedModel(reply, steerable=True)
    assert ramify.run(hear, clauses, Survey(could_use={"unpivot"}), model=model).output == {
        "Make it tall": "unpivot"
    }
    assert ramify.run(hear, clauses, Survey(), model=model).output == {}, "the files have no such columns"


@pytest.mark.parametrize(
    ("reply", "columns"),
    [("town, takings", ["town", "takings"]), ("town, profit", []), ("unnamed", []), ("after, town", [])],
)
def test_a_model_may_list_only_the_orders_own_words_as_columns(reply, columns):
    order = Order(text="I'm after town plus takings", phase="build")
    assert (
        list(ramify.run(list_columns, order, model=ScriptedModel([reply], steerable=True)).output[0])
        == columns
    )


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_a_schema_file_is_read_whatever_ends_its_lines(tmp_path, ending):
    (tmp_path / "plain.yml").write_text(SCHEMA)
    (tmp_path / "other.yml").write_bytes(SCHEMA.replace("\n", ending).encode())
    assert read_targets(target_files([tmp_path / "other.yml"])) == read_targets([tmp_path / "plain.yml"])


FLAWED = Survey(names={"seenat"}, stamps=["seen_at"], with_gaps=["fee"], series=["2021", "2022", "2023"])


@pytest.mark.parametrize(
    ("clauses", "work"),
    [
        (["A member can be listed several times.", "Go by the most recent seen_at."], "deduplicate"),
        (["Some have no fee.", "Assume the median of their town."], "fill"),
        (["It is too wide.", "Make it so that each row is a town and a year."], "unpivot"),
        (["Several members left.", "Give last_seen, the latest seen_at."], None),
        (["Count the members.", "Use the median fee as the bar."], None),
        (["Add up 2021, 2022 and 2023.", "Each row is a town."], None),
    ],
)
def test_a_faint_sign_is_enough_only_where_the_files_have_the_flaw(clauses, work):
    assert signs_in(clauses, FLAWED) == ({clauses[1]: work} if work else {})
    assert signs_in(clauses, Survey()) == {}


def test_a_question_that_takes_much_explaining_is_a_pipeline():
    goal = (
        "Who is still a member? The export has a new row for each change of address, and only the newest "
        "is true. Those who lapsed last year and came back count as members too. Name and town will do."
    )
    assert road_for(ramify.Job(goal=goal)) == "pipeline"
