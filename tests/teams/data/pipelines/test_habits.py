"""A small model's slips in a table that runs, and what code makes of them."""

import pytest

from ramify.teams.data.pipelines.planning.by_code import plan_by_code
from ramify.teams.data.pipelines.planning.naming import said_of
from ramify.teams.data.pipelines.ways import by_sql
from ramify.teams.data.pipelines.ways.slips import mend_slips
from ramify.teams.data.pipelines.ways.sql_examples import idioms_for

SALES = (
    "id,town,kind,day,sent,amount\n1,Cork,tea,2023-01-05,2023-01-08,10\n2,Cork,jam,2024-02-01,2024-02-02,20\n"
    "3,Cork,tea,2024-03-01,2024-03-01,5\n4,Ely,tea,2023-05-01,2023-06-02,65\n"
)


@pytest.fixture
def table(bench):
    def table(goal, sql):
        table.bench = bench(goal, sales=SALES)
        by_sql.carry_out(table.bench, plan_by_code(goal).orders[-1], sql)
        return table.bench.view.query(f"SELECT * FROM {table.bench.desk.latest} ORDER BY ALL").rows

    return table


@pytest.mark.parametrize(
    ("goal", "sql", "first"),
    [
        ("Give town and mean_sale", "town, ROUND(AVG(amount), 1) AS mean_sale", ["Cork", 35 / 3]),
        ("Give town and mean_sale, to two decimals", "town, AVG(amount) AS mean_sale", ["Cork", 11.67]),
        ("Give town and mean_sale (3 dp)", "town, ROUND(AVG(amount), 1) AS mean_sale", ["Cork", 11.667]),
        (
            "Give town and share_pct, a percentage of all",
            "town, SUM(amount) / SUM(SUM(amount)) OVER () AS share_pct",
            ["Cork", 35],
        ),
        (
            "Give town, sales_2023 and sales_2024",
            "town, SUM(amount) AS sales_2023, SUM(amount) AS sales_2024",
            ["Cork", 10, 25],
        ),
        ("Give town, n_tea and n_jam", "town, COUNT(*) AS n_tea, COUNT(*) AS n_jam", ["Cork", 2, 1]),
        ("Give town and n_big", "town, COUNT(CASE WHEN amount > 9 THEN 1 ELSE 0 END) AS n_big", ["Cork", 2]),
        ("Give town and days_out", "town, MAX(EXTRACT(DAY FROM sent - day)) AS days_out", ["Cork", 3]),
        (
            "Sum up the sales by town and kind",
            "town, RANK() OVER (ORDER BY town) AS rank, SUM(amount) AS total",
            ["Cork", "jam", 20],
        ),
        ("Sum up each town, sorted by town and kind", "town, SUM(amount) AS total", ["Cork", 35]),
    ],
)
def test_the_orders_own_words_set_a_summary_right(table, goal, sql, first):
    assert table(goal, f"SELECT {sql} FROM sales GROUP BY town")[0] == pytest.approx(first)


@pytest.mark.parametrize(
    ("goal", "sql", "first"),
    [
        (
            "Give town, y_2023, y_2024 and change, which is 2024 minus 2023",
            "town, SUM(amount) AS y_2023, SUM(amount) AS y_2024, MAX(amount) AS change "
            "FROM sales GROUP BY town",
            ["Cork", 10, 25, 15],
        ),
        (
            "Roll it up: month as YYYY-MM, n_sales",
            "EXTRACT(MONTH FROM day) AS month, COUNT(*) AS n_sales "
            "FROM sales GROUP BY EXTRACT(MONTH FROM day)",
            ["2023-01", 1],
        ),
    ],
)
def test_a_column_takes_the_form_that_is_given_for_it(table, goal, sql, first):
    assert table(goal, f"SELECT {sql}")[0] == first


def test_a_table_is_not_multiplied_by_itself(table):
    sql = "SELECT b.town, COUNT(a.id) AS n FROM sales a JOIN sales b ON a.town = b.town GROUP BY b.town"
    assert table("Count each town's sales", sql) == [["Cork", 3], ["Ely", 1]]


def test_the_order_of_the_rows_is_the_one_asked_for(table):
    table("List the sales, smallest first", "SELECT amount FROM sales ORDER BY amount DESC")
    assert table.bench.view.query("SELECT * FROM result").rows == [[5], [10], [20], [65]]
    table(
        "Rank the sales, largest first",
        "SELECT RANK() OVER (ORDER BY amount DESC) AS n FROM sales ORDER BY n",
    )
    assert table.bench.view.query("SELECT * FROM result").rows == [[1], [2], [3], [4]]


@pytest.mark.parametrize("test", ["o.status = 'paid' AND o.id IS NULL", "o.status = 'paid' IS NULL"])
def test_a_test_on_the_rows_that_must_be_missing_goes_into_the_join(bench, test):
    opened = bench(goal := "List the customers with no paid order")
    sql = f"SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE {test}"
    by_sql.carry_out(opened, plan_by_code(goal).orders[-1], sql)
    assert sorted(opened.view.query("SELECT * FROM result").rows) == [["Bo"], ["Cy"]] and not opened.misfits


def test_adding_a_column_loses_none(table):
    rows = table(
        "Add a running total of amount", "SELECT id, SUM(amount) OVER (ORDER BY id) AS run FROM sales"
    )
    assert len(rows[0]) == 7 and [row[-1] for row in rows] == [10, 30, 35, 100]


@pytest.mark.parametrize(
    ("goal", "sql", "misfit"),
    [
        ("Give town, net and gross", "SUM(amount) AS net, SUM(amount) AS gross", "in the same way"),
        ("Give town and pct, its share of all", "SUM(amount) / COUNT(*) AS pct", "share of all"),
    ],
)
def test_what_cannot_be_set_right_is_a_misfit(table, goal, sql, misfit):
    table(goal, f"SELECT town, {sql} FROM sales GROUP BY town")
    assert any(misfit in text for text in table.bench.misfits)


def test_what_is_said_of_a_column_ends_at_the_next():
    text = "Give town, fee (mean, 1 decimal) and share, as a percentage. Sort it."
    said = [said_of(name, text, ["town", "fee", "share"]) for name in ("town", "fee", "share")]
    assert said == [[""], [" (mean, 1 decimal)"], [", as a percentage"]]


def test_only_the_examples_that_an_order_calls_for_are_added():
    assert not idioms_for("Count the loans of each branch")
    [sql] = idioms_for("Add a cumulative sum").values()
    assert "OVER (ORDER BY" in sql


def test_the_outliers_are_marked_once_and_each_table_takes_its_own(build, files, written):
    weights = "id,kind,weight\n" + "".join(
        f"{at},box,{weight}\n" for at, weight in enumerate([4, 5, 6, 5, 90])
    )
    build(
        "Find the parcels whose weight is over 1.5 IQR from the quartiles. "
        "Save those as odd_ones (id, weight), "
        "and summarise the rest in by_kind: kind, mean_weight.",
        files(parcels=weights),
        "outliers(parcels, weight, iqr, 1.5, into = is_outlier)",
        "SELECT id, weight FROM parcels",
        "SELECT kind, AVG(weight) AS mean_weight FROM parcels GROUP BY kind",
    )
    assert written("odd_ones")[1:] == [["4", "90"]] and float(written("by_kind")[1][1]) == 5


@pytest.mark.parametrize(
    ("goal", "sql", "rows"),
    [
        ("Give id and gap", "id, sent - day AS gap FROM sales WHERE sent - day > 0", 4),
        ("Give id and gap, only if positive", "id, sent - day AS gap FROM sales WHERE sent - day > 0", 3),
        ("Give id and town", "id, town FROM sales WHERE sent IS NULL OR sent < day", 4),
        ("Give id and town", "id, town FROM sales LIMIT 2", 4),
        ("Give id and town for two sales", "id, town FROM sales LIMIT 2", 2),
    ],
)
def test_rows_are_lost_only_as_asked(table, goal, sql, rows):
    assert len(table(goal, f"SELECT {sql}")) == rows


@pytest.mark.parametrize(
    ("goal", "columns", "first"),
    [
        ("Give the columns id and town", "id, kind AS town", [1, "Cork"]),
        ("Give the columns id and town, which is its kind", "id, kind AS town", [1, "tea"]),
        ("Give the columns id and n", "id, COUNT(CASE WHEN amount > 99 THEN 1 ELSE 0 END) AS n", [1, 0]),
        ("Give the columns kind and median_sale", "kind, AVG(amount) AS median_sale", ["jam", 20]),
        (
            "Give town and low",
            "town, PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY amount) AS low",
            ["Cork", 7.5],
        ),
    ],
)
def test_a_column_is_what_its_name_says(table, goal, columns, first):
    assert table(goal, f"SELECT {columns} FROM sales GROUP BY ALL")[0] == first


def test_a_part_of_a_time_is_taken_from_the_column_that_has_it(bench):
    catalogue = bench(visits="year,seen\n2020,2024-01-05 10:00\n").catalogue
    mended = mend_slips("SELECT YEAR(year), HOUR(stamp), month FROM visits", catalogue)
    assert mended == "SELECT year, HOUR(seen), MONTH(seen) AS month FROM visits"


@pytest.mark.parametrize(
    ("goal", "ending", "count"),
    [
        ("Give id and stock for the items in stock", "WHERE stock > 0", 19),
        ("Give id and stock for the items", "WHERE stock > 0", 20),
        ("Give id and stock for the twelve largest items", "ORDER BY stock DESC LIMIT 12", 12),
        ("Give id and stock for the items", "ORDER BY stock DESC LIMIT 12", 20),
    ],
)
def test_a_filter_or_a_limit_is_dropped_only_if_nobody_asked_for_it(bench, goal, ending, count):
    opened = bench(goal, items="id,stock\n" + "".join(f"{n + 1},{n}\n" for n in range(20)))
    by_sql.carry_out(opened, plan_by_code(goal).orders[-1], f"SELECT id, stock FROM items {ending}")
    assert opened.view.query(f"SELECT * FROM {opened.desk.latest}").row_count == count


@pytest.mark.parametrize(
    ("goal", "sql", "rows"),
    [
        (
            "Give the two biggest amounts in each town: town, amount.",
            "SELECT town, amount FROM sales ORDER BY town, amount DESC LIMIT 2",
            [["Cork", 10], ["Cork", 20], ["Ely", 65]],
        ),
        (
            "For every town, its two smallest amounts: town, amount and pct_of_town.",
            "SELECT town, amount, 100.0 * amount / SUM(id) OVER () AS pct_of_town FROM sales",
            [["Cork", 5, 500 / 35], ["Cork", 10, 1000 / 35], ["Ely", 65, 100]],
        ),
        (
            "The two biggest amounts: town, amount.",
            "SELECT town, amount FROM sales ORDER BY amount DESC LIMIT 2",
            [["Cork", 20], ["Ely", 65]],
        ),
        (
            "Keep the top 1 of each kind by town: kind, id, place. On a tie, the higher id wins.",
            "SELECT kind, id, RANK() OVER (PARTITION BY kind ORDER BY town) AS place FROM sales",
            [["jam", 2, 1], ["tea", 3, 1]],
        ),
        (
            "Give town, sales and billed.",
            "SELECT town, SUM(amount) AS sales, SUM(amount) AS billed FROM sales GROUP BY town",
            [["Cork", 3, 35], ["Ely", 1, 65]],
        ),
        (
            "Give town, sales and avg_amount.",
            "SELECT town, id AS sales, amount AS avg_amount FROM sales WHERE kind = 'tea' GROUP BY town, id",
            [["Cork", 2, 7.5], ["Ely", 1, 65]],
        ),
        (
            "How many are there in each town, and what is their mean amount?",
            "SELECT town, MAX(amount) FROM sales WHERE day IS NULL GROUP BY town, MAX(amount)",
            [["Cork", 20, 3], ["Ely", 65, 1]],
        ),
        (
            "Give town and big, how many are over 8, of the amounts under 50.",
            "SELECT town, COUNT(CASE WHEN amount > 8 THEN 1 ELSE 0 END) AS big FROM sales GROUP BY town "
            "HAVING amount < 50",
            [["Cork", 2]],
        ),
    ],
)
def test_code_makes_the_cut_and_the_count(table, goal, sql, rows):
    assert table(goal, sql) == rows


def test_a_forgotten_sorting_is_added(table):
    table("List id and amount, with the biggest amount at the top.", "SELECT id, amount FROM sales")
    assert table.bench.view.query(f"SELECT id FROM {table.bench.desk.latest}").rows == [[4], [2], [1], [3]]


def test_the_word_for_no_match_is_written(bench):
    goal = "Give id and county. Where the town is not on file, put Abroad."
    opened = bench(goal, sales=SALES, towns="town,county\nCork,Munster\nBray,Leinster\n")
    sql = "SELECT id, county FROM sales LEFT JOIN towns ON sales.town = towns.town"
    by_sql.carry_out(opened, plan_by_code(goal).orders[-1], sql)
    assert opened.view.query(f"SELECT county FROM {opened.desk.latest} WHERE id = 4").rows == [["Abroad"]]
