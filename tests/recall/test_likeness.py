import random

import pytest

from ramify.recall.experience.corrections import is_overruled
from ramify.recall.experience.likeness import changes_between, with_changes
from ramify.recall.experience.statements import corrections_in


@pytest.mark.parametrize(
    ("solved", "goal", "literals", "expected"),
    [
        ("Sales in Leeds?", "sales in Leeds", ["Leeds"], ["Leeds"]),
        ("Sales in Leeds", "Sales in New York", ["%Leeds%"], ["%New York%"]),
        ("Two days from 2025-03-10", "Two days from 2025-04-01", ["2", "2025-03-10"], ["2", "2025-04-01"]),
        ("The 12 best of 2024", "The 5 best of 2023", ["12", "2024-12-31"], ["5", "2023-12-31"]),
        ("Sales in Paris", "Sales in Berlin", ["Paris", "FR"], None),
        ("Sales in UK", "Sales in Spain", ["UK", "United Kingdom"], None),
        ("Sales in 2024-04", "Sales in 2024-03", ["2024-04-01", "2024-05-01"], None),
        ("Three nights from 2025-03-10", "Three nights from 2025-03-11", ["2025-03-10", "2025-03-13"], None),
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


EARLIER = "What is the revenue by region?"


@pytest.mark.parametrize(
    "said",
    [
        "revenue excludes refunds",
        "That's wrong. Revenue should not include refunds.",
        "Hmm, the revenue doesnt include refunds",
        "That's too high, total revenue needs to exclude refunds!",
        "Please note that revenue is net of refunds",
        "Refunds should be excluded from revenue.",
        "Refunds don't count as revenue.",
        "No, refunds are not revenue.",
        "We don't count refunds as revenue.",
        "Always exclude refunds from revenue.",
        "Remember to exclude refunds from revenue",
        "Remember: refunds are not part of revenue",
    ],
)
def test_one_correction_is_heard_however_it_is_worded(said):
    assert corrections_in(said, EARLIER) == (["Revenue excludes refunds."], "")


@pytest.mark.parametrize(
    ("said", "earlier", "correction", "rest"),
    [
        ("No, revenue should not exclude refunds.", EARLIER, "Revenue includes refunds.", ""),
        ("No, revenue is quantity times price.", EARLIER, "Revenue means quantity times price.", ""),
        ("Revenue means net sales. And in 2024?", EARLIER, "Revenue means net sales.", "And in 2024?"),
        ("Revenue excludes tax, so what is it?", EARLIER, "Revenue excludes tax.", "what is it?"),
        ("From now on, our year starts in April.", "", "Our year starts in April.", ""),
        ("Revenue excludes refunds.", "", "Revenue excludes refunds.", ""),
    ],
)
def test_a_correction_is_put_in_a_plain_form_and_the_rest_is_left(said, earlier, correction, rest):
    assert corrections_in(said, earlier) == ([correction], rest)


@pytest.mark.parametrize(
    "said",
    [
        *("Exclude refunds.", "Exclude refunds from revenue", "For revenue exclude Spain"),
        *("No, the region is North.", "No, revenue is way higher than I expected", "But revenue is up 20%"),
        *("Now revenue excluding refunds", "Revenue including tax, by month", "Revenue net of refunds"),
        *("Region counts by month", "Revenue mean by region", "Notes by region", "Remember to sort it."),
        *("Revenue includes refunds?", "Does revenue include refunds", "Which region includes Leeds"),
        *("If revenue excludes refunds, what is it", "Revenue should exclude North this time"),
        *("Wrong, the revenue includes refunds. Take them out.", "The table should include names"),
        *(
            "Find books whose title includes Salt",
            "Orders where status equals paid",
            "Products included in May",
        ),
        "Summarise this:\nGoing forward, all invoices go to Dave.",
    ],
)
def test_a_passing_request_or_a_complaint_is_no_correction(said):
    assert corrections_in(said, f"{EARLIER} Make a table.") == corrections_in(said, "") == ([], said)


def test_a_correction_overrules_only_what_settles_the_same_point():
    notes = ["Revenue includes refunds.", "Revenue excludes tax.", "Revenue is the sum of amounts."]
    assert [is_overruled(note, ["Revenue excludes refunds."]) for note in notes] == [True, False, False]
    assert [is_overruled(note, ["Revenue means net sales."]) for note in notes] == [False, False, True]
