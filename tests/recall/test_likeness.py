import random

import pytest

from ramify.recall.experience.corrections import corrections_in, is_overruled
from ramify.recall.experience.likeness import changes_between, with_changes


@pytest.mark.parametrize(
    ("solved", "goal", "literals", "expected"),
    [
        ("Sales in Leeds?", "sales in Leeds", ["Leeds"], ["Leeds"]),
        ("Sales in Leeds", "Sales in New York", ["Leeds", "1"], ["New York", "1"]),
        ("From 2023 to 2024", "From 2024 to 2025", ["2023-01-01", "2024"], ["2024-01-01", "2025"]),
        ("Top 3 over 2.5", "Top 2 over -3", ["3", "2.5"], ["2", "-3"]),
        ("Sales in 2023", "Sales in 2020", ["2023-01-01", "2024-01-01"], None),
        ("Sales in February 2023", "Sales in February 2024", ["2023-02-01", "2023-02-28"], None),
        ("Add 15% to 80", "Add 20% to 80", ["0.15", "80"], None),
        ("Add 15% to 80", "Add 15% to 90", ["92", "80"], None),
        ("The top 1 with trips", "The top 2 with trips", ["1", "1"], None),
        ("2 tickets for 2 days", "3 tickets for 2 days", ["2", "2"], None),
        ("Age > 30", "Age < 30", ["30"], None),
        ("The oldest in Leeds", "The youngest in Leeds", ["Leeds"], None),
        ("Sales in Leeds", "Sales not in Leeds", ["Leeds"], None),
        ("Sales over 5", "Sales over average", ["5"], None),
        ("Sales in Hull", "Sales in York", ["Hull"], None),
    ],
)
def test_a_value_changes_only_where_it_is_plain_what_it_became(solved, goal, literals, expected):
    changes = changes_between(solved, goal, literals, "sales_in_hull total")
    assert (None if changes is None else [with_changes(one, changes) for one in literals]) == expected


@pytest.mark.parametrize("seed", range(200))
def test_it_gives_the_new_goals_own_values_or_nothing(seed):
    draw = random.Random(seed)
    pools = draw.choices([["1", "2", "12", "2024", "0.5"], ["Leeds", "York", "New York", "Hull"]], k=3)
    old, new = ([draw.choice(pool) for pool in pools] for _ in range(2))
    wording = "Take {} to {} by way of {}".format
    changes = changes_between(wording(*old), wording(*new), old, "")
    assert changes is None or [with_changes(one, changes) for one in old] == new


@pytest.mark.parametrize(
    ("said", "corrections", "rest"),
    [
        ("revenue excludes refunds", ["revenue excludes refunds"], ""),
        ("That's wrong. Revenue should not include tax.", ["Revenue should not include tax."], ""),
        ("No, revenue is quantity times unit price.", ["revenue is quantity times unit price."], ""),
        ("Revenue means net sales. And in 2024?", ["Revenue means net sales."], "And in 2024?"),
        ("From now on, our year starts in April.", ["our year starts in April."], ""),
        ("Exclude refunds.", [], None),
        ("No, the region is North.", [], None),
        ("Now revenue excluding refunds", [], None),
        ("Revenue excluding refunds", [], None),
        ("Revenue including tax, by month", [], None),
        ("Region counts by month", [], None),
        ("Revenue net of refunds", [], None),
        ("Revenue includes refunds?", [], None),
        ("Which region includes Leeds", [], None),
        ("Margin excludes tax.", [], None),
        ("Remember to sort it.", [], None),
        ("Notes by region", [], None),
    ],
)
def test_a_lasting_correction_is_told_from_a_passing_request(said, corrections, rest):
    assert corrections_in(said, "What is the revenue by region?") == (
        corrections,
        said if rest is None else rest,
    )


def test_a_correction_overrules_only_what_settles_the_same_point():
    notes = ["Revenue includes refunds.", "Revenue excludes tax.", "Revenue is the sum of amounts."]
    assert [is_overruled(note, ["Revenue excludes refunds."]) for note in notes] == [True, False, False]
    assert [is_overruled(note, ["Revenue means net sales."]) for note in notes] == [False, False, True]
