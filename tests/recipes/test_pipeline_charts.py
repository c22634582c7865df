import random
from datetime import datetime

import numpy as np
import pytest

from ramify.files import open_tables
from ramify.recipes.pipelines import Builder, Chart, Step
from ramify.recipes.pipelines.charts.points import points_of

SALES = r"""
SELECT * FROM (VALUES
    ('$5 \frac{ to $9', DATE '2025-01-02', '_a', 2.0), ('West', DATE '2025-01-01', 'b', 3.0),
    ('West', DATE '2025-01-02', 'b', 4.0), (NULL, DATE '2025-01-03', '_a', 1.0), ('East', NULL, 'b', NULL)
) AS t(region, day, kind, amount)
"""


@pytest.fixture
def builder(tmp_path):
    (tmp_path / "one.csv").write_text("n\n1\n")
    (tmp_path / "kept").mkdir()
    with open_tables([tmp_path / "one.csv"], workspace=tmp_path / "kept") as database:
        yield Builder(database)


def points(builder, sql, kind, x, *y, by=None):
    assert builder.build(Step(name="made", sql=sql)).check.passed
    return points_of(builder.database, builder.tables["made"], Chart(kind=kind, x=x, y=y, by=by))


def test_repeated_averages_are_not_summed(builder):
    bars = points(builder, "FROM (VALUES ('a', 2), ('a', 4)) AS t(town, avg_fee)", "bar", "town", "avg_fee")
    assert (bars.y_label, bars.series) == ("mean of avg_fee", {"avg_fee": [(0, 3)]})


def test_repeated_places_are_summed_and_the_chart_says_so(builder):
    bars = points(builder, SALES, "bar", "region", "amount")
    assert (bars.categories, bars.y_label) == (["West", r"$5 \frac{ to $9", "(empty)"], "sum of amount")
    assert bars.series == {"amount": [(0, 7), (1, 2), (2, 1)]} and bars.notes[0].startswith("1 empty")
    lines = points(builder, SALES, "line", "day", "amount", by="kind")
    assert lines.y_label == "amount"
    assert lines.series["b"] == [(datetime(2025, 1, 1), [3] * 3), (datetime(2025, 1, 2), [4] * 3)]


def test_what_does_not_fit_is_named_and_no_peak_is_lost(builder):
    sql = "SELECT n, 'c' || n AS name, if(n = 4321, 10000, n % 7) AS v FROM range(30000) AS t(n)"
    bars = points(builder, sql, "bar", "name", "v")
    assert (bars.categories[0], bars.notes) == ("c4321", ["The 30 largest of the 30,000 values of name."])
    assert max(high for _, (_, _, high) in points(builder, sql, "line", "n", "v").series["v"]) == 10000
    assert "20,000 of the 30,000" in points(builder, sql, "scatter", "n", "v").notes[0]
    pie = points(builder, sql, "pie", "name")
    assert (pie.categories[-1], pie.series[""][-1]) == ("29,993 others", (7, 29993))


@pytest.mark.parametrize("seed", range(4))
def test_histograms_and_boxes_agree_with_numpy(builder, seed):
    draw = random.Random(seed)
    values = [round(draw.lognormvariate(0, 1) * 10**seed, 6 * (seed % 2)) for _ in range(200)]
    sql = f"SELECT unnest({values}::DOUBLE[]) AS v"
    edges, counts = zip(*points(builder, sql, "histogram", "v").series["rows"], strict=True)
    assert list(counts[:-1]) == list(np.histogram(values, [*edges[:-1], edges[-1] + 1e-6])[0])
    assert sum(counts) == len(values)
    [(_, box)] = points(builder, sql, "box", "v").series["v"]
    assert [box["q1"], box["med"], box["q3"]] == pytest.approx(np.quantile(values, [0.25, 0.5, 0.75]))
    assert box["fliers"] == sorted({one for one in values if one > 2.5 * box["q3"] - 1.5 * box["q1"]})


@pytest.mark.parametrize(
    ("sql", "chart"),
    [
        (SALES, Chart(kind="bar", x="region", y=["amount"], by="kind", title=r"$\frac{$")),
        (SALES, Chart(kind="line", x="region", y=["amount"])),
        (SALES, Chart(kind="scatter", x="day", y=["amount"])),
        (SALES, Chart(kind="histogram", x="day", by="region")),
        (SALES, Chart(kind="pie", x="region")),
        (SALES, Chart(kind="box", x="amount", by="region")),
        (f"{SALES} LIMIT 0", Chart(kind="bar", x="region", by="kind")),
        ("SELECT 0.5 AS v", Chart(kind="histogram", x="v")),
    ],
)
def test_each_kind_is_drawn_and_no_label_is_read_as_mathematics(builder, sql, chart):
    outcome = builder.build(Step(name="made", sql=sql, chart=chart))
    assert outcome.check.passed and not outcome.warnings, outcome
    assert builder.pictures["made"].read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("sql", "chart", "named"),
    [
        (SALES, Chart(kind="bar", x="shop"), "no column shop"),
        (SALES, Chart(kind="bar", x="day", y=["region"]), "region holds no numbers"),
        (SALES, Chart(kind="histogram", x="region"), "Use a bar chart"),
        (SALES, Chart(kind="scatter", x="day"), "takes 1 to 8"),
        ("SELECT unnest([DATE '2020-01-01', DATE '9999-12-31']) AS d", Chart(kind="line", x="d"), "9999"),
        ("SELECT 'a' AS k, -1 AS v", Chart(kind="pie", x="k", y=["v"]), "below zero"),
        (
            "SELECT unnest([-1e308, 1e308]) AS v",
            Chart(kind="scatter", x="v", y=["v"]),
            "too large to draw",
        ),
    ],
)
def test_a_chart_that_does_not_fit_fails_its_step(builder, sql, chart, named):
    check = builder.build(Step(name="made", sql=sql, chart=chart)).check
    assert not check.passed and named in check.detail and not builder.pictures
