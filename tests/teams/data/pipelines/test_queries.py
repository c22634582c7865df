"""What code makes of the SQL that a model writes for a table."""

import re

import pytest

from ramify.teams.data.pipelines.planning.by_code import plan_by_code
from ramify.teams.data.pipelines.ways import by_columns, by_sql

CHAIN = "FROM customers c JOIN orders o ON o.customer_id = c.id JOIN payments p ON p.order_id = o.id"


@pytest.fixture
def table(bench):
    def table(goal, sql, way=by_sql, **tables):
        table.bench = bench(goal, **tables)
        way.carry_out(table.bench, plan_by_code(goal).orders[-1], sql)
        return table.bench.view.query(f"SELECT * FROM {table.bench.desk.latest} ORDER BY ALL").rows

    return table


def test_no_join_multiplies_a_sum_or_a_count(table):
    sql = (
        "SELECT c.name, COUNT(*) AS n_orders, SUM(o.freight) AS freight, AVG(o.freight) AS mean_freight, "
        f"SUM(p.amount) AS paid {CHAIN} GROUP BY c.name HAVING SUM(o.freight) < 11"
    )
    assert table("Sum up the buyers", sql) == [["Ann", 2, 10, 5, 65], ["Bo", 1, 5, 5, 40]]


@pytest.mark.parametrize(
    ("said", "last"),
    [
        ("Customers with no orders get 0.", ["Cy", 0, 0]),
        ("For customers with no orders, leave both empty.", ["Cy", None, None]),
        ("Leave out customers with no orders.", ["Bo", 1, 5]),
        ("Do not drop customers with no orders, who get 0.", ["Cy", 0, 0]),
        ("Use 0 even for those with no orders, and give only that.", ["Cy", 0, 0]),
    ],
)
@pytest.mark.parametrize(
    "tables", ["customers c JOIN orders o", "orders o JOIN customers c", "customers c LEFT JOIN orders o"]
)
def test_the_goal_decides_about_rows_with_no_match(table, tables, said, last):
    sql = (
        "SELECT c.name, COUNT(o.id) AS n, SUM(o.freight) AS freight "
        f"FROM {tables} ON o.customer_id = c.id GROUP BY c.name"
    )
    assert table(f"Sum up each customer. {said}", sql)[-1] == last
    assert not table.bench.doubts


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT name FROM customers c ANTI JOIN orders o ON o.customer_id = c.id", [["Cy"]]),
        (
            "SELECT town, COUNT(c.id) AS orders FROM customers c "
            "JOIN orders o ON o.customer_id = c.id GROUP BY town",
            [["Bergen", 1], ["Cork", 2]],
        ),
        (
            "SELECT SUM(freight) AS f, SUM(amount) AS a FROM orders o "
            "JOIN payments p ON p.order_id = o.id AND method = 'card'",
            [[10, 45]],
        ),
    ],
)
def test_a_right_query_keeps_its_result(table, sql, rows):
    assert table("List those with no orders" if "ANTI" in sql else "Sum up", sql) == rows


def test_a_filter_on_the_other_side_does_not_lose_the_unmatched(table):
    sql = (
        "SELECT c.name, COUNT(o.id) AS n FROM customers c JOIN orders o ON o.customer_id = c.id "
        "WHERE o.status = 'paid' GROUP BY c.name"
    )
    assert table("Count paid orders, even when there are none", sql) == [["Ann", 2], ["Bo", 0], ["Cy", 0]]


WIDE = (
    "Build a table with one row per order: order_id, customer_id, status, card_amount, amount, last_method. "
    "Payments are in cents, and I want them in dollars."
)


def laid_out(bench, goal):
    """What code writes, with a question mark for each blank."""
    slots = by_columns.request(bench(), plan_by_code(goal).orders[-1]).slots
    return "".join(slot.given + "?" * bool(slot.grammar) for slot in slots)


def test_code_writes_the_columns_that_their_names_explain(bench):
    sql = laid_out(bench, WIDE)
    assert "orders.id AS order_id" in sql and "SUM(payments.amount) AS amount" in sql
    assert "WHEN payments.method = 'card' THEN payments.amount" in sql and sql.count("?") == 2


def test_code_writes_a_plain_count_or_date_but_not_a_narrower_one(bench):
    goal = (
        "Build a table with one row per customer: name, first_order, "
        "n_orders and n_paid (how many orders are paid)"
    )
    sql = laid_out(bench, goal)
    assert "MIN(orders.day) AS first_order" in sql and "COUNT(DISTINCT orders.id) AS n_orders" in sql
    assert "AS n_paid" not in sql


def test_a_table_written_column_by_column_gets_its_names_joins_grouping_and_units(table, files):
    values = ["orders.id", "customer_id", "o.status", "SUM(CASE WHEN method = 'card' THEN amount ELSE 0 END)"]
    values += ["SUM(p.amount) / 100 AS other", "MAX(payments.method)"]
    lines = zip(plan_by_code(WIDE).orders[-1].columns, values, strict=True)
    reply = "SELECT" + "".join(f"\n  -- {name}\n  {value}," for name, value in lines) + "\nFROM orders"
    with (files() / "orders.csv").open() as file:
        rows = table(WIDE, reply, by_columns, orders=f"{file.read()}13,3,2025-03-01,1,new\n")
    assert (rows[0], rows[-1]) == ([10, 1, "paid", 0.3, 0.5, "cash"], [13, 3, "new", 0, None, None])


def test_a_row_for_each_customer_leaves_the_model_no_way_to_lose_one(bench):
    goal = "One row per customer, with or without orders: id, name, town "
    goal += "and spent (the sum of all their payments)"
    assert "SUM(payments.amount) AS spent" in laid_out(bench, goal)
    rest = by_columns.request(bench(), plan_by_code(goal).orders[-1]).slots[-1].grammar
    assert "WHERE" not in rest and "LIMIT" not in rest


def test_a_column_that_is_named_for_a_value_must_start_with_the_test_for_it(bench):
    order = plan_by_code("Give the columns order_id, card, cash_paid and both").orders[-1]
    grammars = [slot.grammar for slot in by_columns.request(bench(), order).slots[1:-1]]
    tests = [re.findall(r"CASE WHEN (.*) THEN", grammar) for grammar in grammars]
    assert tests == [[], ["payments.method = 'card'"], ["payments.method = 'cash'"], []]


def test_a_key_with_another_name_is_linked_by_elimination(bench):
    orders = "id,user_id\n1,2\n2,2\n"
    links = bench(
        people="id,name\n1,a\n2,b\n", orders=orders, lines=("id,order_id\n1,1\n2,1\n")
    ).catalogue.links
    assert [link.target for link in links if link.columns == ("user_id",)] == ["people"]


def test_where_the_goal_is_silent_about_them_it_is_a_doubt(table):
    table("Sum up each customer", f"SELECT c.name, SUM(p.amount) AS paid {CHAIN} GROUP BY c.name")
    [doubt] = table.bench.doubts
    assert list(doubt.options) == ["drop", "keep"] and "1 row" in doubt.question


def test_a_filter_that_nobody_asked_for_is_stated_and_takes_every_case(table):
    sales = "amount,status\n1,paid\n2,PAID\n4,open\n"
    assert table(
        "Sum the amounts", ("SELECT SUM(amount) AS total FROM sales WHERE status = 'paid'"), sales=sales
    ) == [[3]]
    assert "The model chose to test" in table.bench.desk.assumptions[0]


def test_a_sum_over_cancelled_rows_is_a_doubt_unless_the_goal_speaks_of_them(table):
    sales = "who,amount,status\na,1,paid\na,2,cancelled\nb,4,paid\n"
    unasked = "SELECT SUM(CASE WHEN status = 'paid' THEN amount ELSE 0 END) AS total FROM sales"
    assert table("Sum the amounts", unasked, sales=sales) == [[7]]
    assert [doubt.question for doubt in table.bench.doubts] == [
        "Should rows of sales whose status is 'cancelled' count?"
    ]


@pytest.mark.parametrize(
    ("goal", "sql", "rows"),
    [
        (
            "Give each method's share, rounded",
            "SELECT method, round(SUM(amount) / SUM(SUM(amount)) OVER (PARTITION BY "
            "method), 2) AS share FROM payments GROUP BY method",
            [["card", 0.43], ["cash", 0.57]],
        ),
        (
            "For each method, keep the one payment with the highest amount",
            "SELECT amount, RANK() OVER (PARTITION BY method ORDER BY amount DESC) AS place FROM payments",
            [[30, 1], [40, 1]],
        ),
        (
            "List the largest payment of each method",
            "SELECT amount, RANK() OVER (PARTITION BY method ORDER BY amount DESC) AS place "
            "FROM payments WHERE place = 1",
            [[30, 1], [40, 1]],
        ),
        (
            "Count the orders of each month, for February only",
            "SELECT strftime('%m', day) AS month, COUNT(*) AS n FROM orders "
            "WHERE day BETWEEN '2018-02-01' AND '2018-02-28' GROUP BY strftime('%m', day)",
            [[2, 2]],
        ),
        (
            "List the rise in freight, empty for the first",
            "SELECT id, COALESCE(freight - LAG(freight) OVER (ORDER BY day), 0) AS rise FROM orders",
            [[10, None], [11, 2], [12, -1]],
        ),
        (
            "List the rise in freight",
            "SELECT id, freight - LAG(freight, 1, freight) AS rise FROM orders ORDER BY day",
            [[10, None], [11, 2], [12, -1]],
        ),
        (
            "List the freight so far",
            "SELECT SUM(freight) OVER (PARTITION BY day ORDER BY day) AS total FROM orders",
            [[4], [10], [15]],
        ),
        (
            "Build a table with name, town and name_length (in letters)",
            "SELECT name, length(name) AS len FROM customers WHERE id = 1",
            [["Ann", "Cork", 3]],
        ),
        (
            "Build a table with customer_id and n_orders (how many they placed)",
            "SELECT customer_id, SUM(freight) AS n_orders, MAX(day) AS extra "
            "FROM orders GROUP BY customer_id",
            [[1, 2], [2, 1]],
        ),
    ],
)
def test_a_small_models_slips_are_set_right(table, goal, sql, rows):
    assert table(goal, sql) == rows


@pytest.mark.parametrize(
    ("goal", "sql", "misfit"),
    [
        ("Give the median amount", "SELECT AVG(amount) AS a FROM payments", "says 'median'"),
        ("List payments over 25", "SELECT id FROM payments", "does not use 25"),
        ("List the orders", "SELECT id FROM orders WHERE day > '2019-01-01'", "says nothing of 2019"),
        ("List the lost orders", "SELECT id FROM orders WHERE status = 'mislaid'", "No row has 'mislaid'"),
    ],
)
def test_a_query_that_runs_may_still_not_fit(table, goal, sql, misfit):
    table(goal, sql)
    assert misfit in " ".join(table.bench.misfits)
