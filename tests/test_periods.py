import random
from datetime import date, timedelta

import pytest

from ramify.recipes import find_periods

TODAY = date(2024, 3, 31)  # a Sunday, in a leap year


@pytest.mark.parametrize(
    ("text", "phrase", "first", "last"),
    [
        ("Sales Today?", "Today", "2024-03-31", "2024-03-31"),
        ("yesterday's orders", "yesterday", "2024-03-30", "2024-03-30"),
        ("the day before yesterday", "day before yesterday", "2024-03-29", "2024-03-29"),
        ("sold last week", "last week", "2024-03-18", "2024-03-24"),
        ("revenue last month of the West", "last month", "2024-02-01", "2024-02-29"),
        ("in the previous quarter", "previous quarter", "2023-10-01", "2023-12-31"),
        ("due next month", "next month", "2024-04-01", "2024-04-30"),
        ("over the last year", "last year", "2023-01-01", "2023-12-31"),
        ("in the last 7 days", "last 7 days", "2024-03-25", "2024-03-31"),
        ("the past twenty-one days", "past twenty-one days", "2024-03-11", "2024-03-31"),
        ("the last three months", "last three months", "2024-01-01", "2024-03-31"),
        ("two years ago", "two years ago", "2022-01-01", "2022-12-31"),
        ("sales year-to-date", "year-to-date", "2024-01-01", "2024-03-31"),
        ("MTD sales", "MTD", "2024-03-01", "2024-03-31"),
        ("last March", "last March", "2023-03-01", "2023-03-31"),
        ("last February", "last February", "2024-02-01", "2024-02-29"),
        ("in June of last year", "June of last year", "2023-06-01", "2023-06-30"),
        ("Q1 this year", "Q1 this year", "2024-01-01", "2024-03-31"),
        ("the last quarter of last year", "last quarter of last year", "2023-10-01", "2023-12-31"),
    ],
)
def test_a_phrase_gets_its_days(text, phrase, first, last):
    [period] = find_periods(text, TODAY)
    assert (period.phrase, str(period.first), str(period.last)) == (phrase, first, last)


@pytest.mark.parametrize(
    "text",
    [
        "first name and last name",
        "Show the first year and last year of parties",
        "What is the last year with a sale?",
        "each player's last year",
        "in the last month of 2024",
        "in the last year of the war",
        "this may be wrong",
        "growth over the previous month for each month",
        "sales in March 2024",
        "99999 years ago",
        "last 0 days",
    ],
)
def test_other_uses_of_the_words_are_not_periods(text):
    assert find_periods(text, TODAY) == []


def test_periods_tile_the_calendar_on_any_day():
    chance, one_day = random.Random(7), timedelta(days=1)
    for _ in range(200):
        today = date(1999, 1, 1) + one_day * chance.randrange(15_000)
        unit, count = chance.choice(["week", "month", "quarter", "year"]), chance.randrange(1, 400)
        text = f"last {unit}, this {unit}, next {unit}, {unit} to date, past {count} days, 1 {unit} ago"
        before, current, after, so_far, rolling, ago = periods = find_periods(text, today)
        assert before.last + one_day == current.first <= today <= current.last == after.first - one_day
        assert current.first.weekday() == 0 if unit == "week" else current.first.day == 1
        assert (so_far.first, so_far.last) == (current.first, today)
        assert (rolling.last, (rolling.last - rolling.first).days + 1) == (today, count)
        assert (ago.first, ago.last) == (before.first, before.last)
        for period in periods:
            assert period.name.isidentifier()
            assert find_periods(period.phrase, today) == [period]
