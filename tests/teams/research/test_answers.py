import random

import pytest

from ramify.goals import questions_in
from ramify.recall.passages import Passage
from ramify.recall.passages.cutting import sentences_of
from ramify.teams.research.answers import agree, in_order, is_held, shortened
from ramify.teams.research.excerpts import excerpt


@pytest.mark.parametrize(
    ("question", "said", "short"),
    [
        ("What river runs through the old town?", "The Lys runs through the old town.", "The Lys"),
        ("Who is the head of the Ghent office?", "The head of the Ghent office is Ada Moran.", "Ada Moran"),
        ("Is it open?", "Yes, it is open.", "yes"),
        ("Which invoice?", "No. 4471", "No. 4471"),
        ("Is it allowed?", "Yes, but only with a receipt", "Yes, but only with a receipt"),
        ("Who makes it?", "Oakes Inc.", "Oakes Inc."),
        ("Which film won?", "No Way Home", "No Way Home"),
        (
            "Why did the old town flood?",
            "The old town flooded as it rained.",
            "The old town flooded as it rained.",
        ),
    ],
)
def test_an_answer_loses_only_its_echo(question, said, short):
    assert shortened(said, question) == short


def test_code_says_which_came_first():
    facts = ["Fenwick Bridge opened in 1932.", "Dunmore Tunnel opened in 1911."]
    assert in_order("Which is older, Fenwick Bridge or Dunmore Tunnel?", facts) == "Dunmore Tunnel"
    assert in_order("Which opened later, Fenwick Bridge or Dunmore Tunnel?", facts) == "Fenwick Bridge"
    assert in_order("Which is longer, Fenwick Bridge or Dunmore Tunnel?", facts) is None
    assert in_order("Which earned more in its first year, Fenwick Bridge or Dunmore Tunnel?", facts) is None


@pytest.mark.parametrize(
    ("question", "answer", "held"),
    [
        ("What is the fee?", "$1200", True),
        ("What is the fee?", "$120", False),
        ("How long is it?", "3 days", True),
        ("How many years passed?", "21 years", True),
        ("How long is it?", "21 days", False),
        ("How many warehouses are there?", "7", False),
        ("What is the fee?", "$1,200.00", True),
        ("When did it open?", "21", False),
        ("Who runs it?", "Ada Moran", False),
    ],
)
def test_an_answer_must_be_in_its_quotes(question, answer, held):
    assert is_held(answer, question, "The fee is $1,200 for three days. It ran from 1911 to 1932.") == held


def test_a_fuller_value_agrees_and_another_figure_does_not():
    assert agree("90 days", "90 days' written notice") and agree("1 March 2024", "2024-03-01")
    for pair in ("90 days|60 days", "refundable|not refundable", "$5|€5", "-5%|5%", "3/4/2024|4/3/2024"):
        assert not agree(*pair.split("|"))
    assert not agree("30 days", "30 business days")


@pytest.mark.parametrize(
    ("goal", "questions"),
    [
        ("How did it change, and what did it cost?", ["How did it change?", "What did it cost?"]),
        ("Tell me how it changed and what it cost", ["How it changed?", "What it cost?"]),
        ("Who signed? When?", ["Who signed?", "When?"]),
        ("When and where was she born?", ["When and where was she born?"]),
        ("Clean the orders, and what is left goes in a table", None),
    ],
)
def test_a_goal_is_cut_only_between_whole_questions(goal, questions):
    assert questions_in(goal) == (questions or [goal])


def test_sentences_lose_no_character_and_an_excerpt_keeps_to_its_room():
    draw = random.Random(0)
    pieces = [
        "Mr. Smith ",
        "went. ",
        "It is 3.5 ",
        "\n\n",
        "a | b\n",
        "- item\n",
        "好。",
        "Yes! ",
        " ",
        "“Go.” ",
    ]
    for _ in range(300):
        text = "".join(draw.choices(pieces, k=draw.randint(0, 40)))
        assert "".join("".join(text[a:b] for a, b in sentences_of(text)).split()) == "".join(text.split())
        kept = excerpt([Passage("s", 0, text, "T", None, ())], {"smith": 1.0}, 60)
        assert len(kept) == 1 or sum(len(one.text) for one in kept) <= 60
