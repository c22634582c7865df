import random
import re
from datetime import date, timedelta

import pytest

from ramify.errors import UsageError
from ramify.recipes.pipelines import Contract, Pipeline, Step, completed, read_pipeline, write_pipeline
from ramify.recipes.pipelines.drift import broken_rules
from ramify.recipes.pipelines.drift.spelling import respelling_of
from ramify.recipes.pipelines.drift.swapped_dates import habit_of, seem_swapped
from ramify.recipes.pipelines.pipeline import Usual
from ramify.recipes.pipelines.sources import find_sources, take_in
from ramify.recipes.pipelines.workshop import opened

HEADER = "id,amount,status\n"
ROWS = [f"{n},{10 + n % 9},{'cancelled' if n % 4 == 0 else 'paid'}" for n in range(1, 41)]
TEXT = HEADER + "\n".join(ROWS) + "\n"
USUAL = Usual(
    rows=40,
    distinct=True,
    filled={"amount": 1},
    sizes={"amount": (10, 18)},
    values={"status": ["cancelled", "paid"]},
    tested={"status": ["cancelled"]},
)


@pytest.fixture
def examine(tmp_path):
    def examine(text, source, step=None):
        (tmp_path / "orders.csv").write_text(text)
        pipeline = completed(
            Pipeline(sources={"orders": source}, steps=[step or Step(name="made", sql="FROM orders")])
        )
        with opened(pipeline, tmp_path / "recipe.toml", paths=[tmp_path / "orders.csv"]) as builder:
            tables, _ = find_sources(builder.database, pipeline.sources)
            drifts = take_in(builder, pipeline.sources, tables) or builder.check("orders", source).drifts
            if step is None:
                return [(drift.kind, drift.stops) for drift in drifts]
            return builder.build(pipeline.steps[0]), builder.rows("SELECT id FROM made", 100).rows

    return examine


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (TEXT, []),
        (TEXT.replace("cancelled", "paid"), []),
        (TEXT.replace("\n1,11", "\n1,9000").replace("\n2,12", "\n2,-12"), []),
        (TEXT + "Exported on Monday", []),
        (TEXT.replace("\n4,14,cancelled", "\n4,14,canceled"), [("values", True)]),
        (TEXT.replace("cancelled", "void"), [("values", True)]),
        (TEXT.replace("\n1,11,paid", "\n1,11,on hold"), [("values", False)]),
        (re.sub(r"(\d),([pc])", r"\g<1>00,\2", TEXT), [("sizes", True)]),
        (re.sub(r",(\d\d),", r",-\1,", TEXT), [("sizes", False)]),
        (TEXT.replace("\n1,11", "\n1,"), [("filled", False)]),
        (re.sub(r",1[0-4],", ",,", TEXT), [("filled", True)]),
        (TEXT + "\n".join(ROWS[:5]), [("distinct", False)]),
        (HEADER + "\n".join(ROWS[:8]), [("rows", False)]),
        (TEXT[: TEXT.rindex(",")], [("cut", True)]),
        (HEADER, [("empty", True)]),
    ],
    ids=range(15),
)
def test_what_is_certain_stops_a_run_and_what_is_likely_warns(examine, text, found):
    assert examine(text, Contract(columns={"amount": "number"}, usual=USUAL)) == found


def test_case_is_no_drift_where_the_steps_ignore_it(examine):
    usual = USUAL.model_copy(update={"any_case": ["status"]})
    assert examine(TEXT.upper(), Contract(usual=usual)) == []
    assert examine(TEXT.upper(), Contract(usual=USUAL)) == [("values", True)]


def test_a_tested_value_is_watched_among_too_many_to_list(examine):
    source = Contract(usual=Usual(tested={"status": ["cancelled"]}))
    assert examine(TEXT.replace("paid", "sent"), source) == []
    assert examine(TEXT.replace("cancelled", "canceled"), source) == [("values", True)]
    assert examine(TEXT.replace("cancelled", "void"), source) == [("values", False)]


def test_stray_words_stop_a_run_unless_their_column_is_listed_as_unreadable(examine):
    text, columns = TEXT.replace("\n1,11", "\n1,ask Bo"), {"amount": "number"}
    assert examine(text, Contract(columns=columns)) == [("unreadable", True)]
    assert examine(text, Contract(columns=columns, unreadable=["amount"])) == []


def test_every_broken_rule_of_a_table_is_found(examine):
    source = Contract(
        not_null=["id"], allowed={"status": ["paid"]}, ranges={"amount": (0, 15), "id": (0, 99)}
    )
    assert examine(TEXT, source) == [("allowed", True), ("range", True)]


def test_the_quick_test_of_a_large_key_agrees_with_the_exact_one(examine, monkeypatch):
    monkeypatch.setattr(broken_rules, "_SORTED_ROWS", range(100))
    assert examine(TEXT, Contract(key=["id", "status"])) == []
    assert examine(TEXT + "7,1,paid\n", Contract(key=["id", "status"])) == [("key", True)]


@pytest.mark.parametrize("over", [" OVER ", "\nover"])
def test_a_window_in_a_reject_rule_can_name_the_order_of_the_rows_and_keeps_it(examine, over):
    test = f"row_number(){over}(PARTITION BY amount ORDER BY row_order DESC) > 1"
    outcome, ids = examine(TEXT, Contract(), Step(name="made", sql="FROM orders", reject={"earlier": test}))
    assert ids == [[n] for n in range(32, 41)] and outcome.warnings == ["made rejected 31 of its 40 rows."]


def test_many_rejected_rows_are_no_warning_where_fewer_rows_are_meant(examine):
    step = Step(name="made", sql="FROM orders", reject={"it is paid": "status = 'paid'"}, rows="at most")
    outcome, ids = examine(TEXT, Contract(), step)
    assert len(ids) == 10 and outcome.check.passed and not outcome.warnings


def test_what_is_usual_and_an_adapter_are_written_and_read_back(tmp_path):
    usual = USUAL.model_copy(update={"matches": {"a b": ("orders.id", 0.9)}, "unused": []})
    source = Contract(usual=usual, file_columns={}, adapter="SELECT * FROM orders")
    pipeline = Pipeline(sources={"orders": source}, steps=[Step(name="made", sql="FROM orders")])
    assert read_pipeline(write_pipeline(pipeline, tmp_path)).sources == {"orders": source}
    (tmp_path / "steps" / "orders.sql").write_text("FROM made")
    with pytest.raises(UsageError, match="reads only orders"):
        read_pipeline(tmp_path / "recipe.toml")


def test_a_slip_is_told_from_another_value():
    same = [
        ("Cancelled", "canceled"),
        ("credit_card", "Credit Card"),
        ("received", "recieved"),
        ("Café", "cafe"),
    ]
    other = [("paid", "unpaid"), ("male", "female"), ("Plan A", "Plan B"), ("A+", "A-"), ("1.5", "15")]
    other += [("Austria", "Australia"), ("Gambia", "Zambia"), ("level 10001", "level 10002")]
    assert [respelling_of(new, [old]) for old, new in same] == [old for old, _ in same]
    assert not any(respelling_of(new, [old]) for old, new in other)


def test_true_dates_never_seem_swapped_and_a_swapped_quarter_always_does():
    chance = random.Random(0)
    for _ in range(500):
        start, span = (
            date(2020, 1, 1) + timedelta(chance.randrange(2000)),
            chance.choice([7, 31, 90, 365, 2000]),
        )
        days = [start + timedelta(at) for at in chance.sample(range(span), chance.randint(1, min(span, 200)))]
        assert not seem_swapped(days, "daily") and not seem_swapped(sorted(days), "daily")
        quarter = [start + timedelta(at) for at in range(90)]
        swapped = [day.replace(month=day.day, day=day.month) if day.day <= 12 else day for day in quarter]
        assert seem_swapped(swapped, "daily")


def test_monthly_dates_are_told_from_the_first_days_of_january():
    monthly, january = (
        [date(2024, *pair) for pair in pairs]
        for pairs in ([(1, 1), (2, 1), (3, 1)], [(1, 1), (1, 2), (1, 3)])
    )
    assert habit_of(monthly) == "monthly" and habit_of([day.replace(day=5) for day in monthly]) is None
    assert seem_swapped(january, "monthly") and not seem_swapped(monthly, "monthly")
