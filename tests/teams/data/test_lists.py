"""Questions about one short table that is read like a list."""

import pytest

from ramify.testing import ScriptedModel

RACES = """Race,Winner,Length,File,State
Spring Cup,Ida Voss (NOR),9 km,900 MB,not cancelled
Harbour Run,Bo Lund (SWE),12 km,2 GB,held
Hill Climb,Ida Berg (NOR),3 km,1 GB,held
"""


@pytest.fixture
def races(tmp_path):
    (path := tmp_path / "races.csv").write_text(RACES)
    return path


def hints(ask, question, races):
    model = ScriptedModel(lambda _: "SELECT race FROM races", context_tokens=8192)
    ask(question, races, model)
    return model.requests[0].messages[-1].content


@pytest.mark.parametrize(
    ("question", "hint"),
    [
        ("Which race came after the Spring Cup?", "The row after another"),
        ("Who won the last race?", "ORDER BY row_number DESC"),
        ("Which race did Lund win?", "winner = 'Bo Lund (SWE)'"),
        ("Which races did Ida win?", "winner LIKE '%ida%'"),
    ],
)
def test_the_model_is_told_of_places_and_of_parts_of_cells(ask, races, question, hint):
    assert hint in hints(ask, question, races)


@pytest.mark.parametrize(
    "question", [("Which race is above average in length?"), "What is the length after the first 2?"]
)
def test_a_comparison_is_not_a_place(ask, races, question):
    assert "row_number" not in hints(ask, question, races)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT race FROM races ORDER BY row_number DESC LIMIT 1", [["Hill Climb"]]),
        (
            "SELECT race FROM races WHERE row_number = (SELECT MIN(row_number) "
            "FROM races WHERE race = 'Spring Cup') + 1",
            [["Harbour Run"]],
        ),
        ("SELECT race FROM races ORDER BY length DESC LIMIT 1", [["Harbour Run"]]),
        ("SELECT SUM(length) FROM races", [[24]]),
        ("SELECT COUNT(*) FROM races WHERE winner = 'NOR'", [[2]]),
    ],
)
def test_places_figures_and_parts_of_cells_can_be_queried(ask, races, sql, rows):
    assert ask("Which?", races, sql).table.rows == rows


@pytest.mark.parametrize(
    "sql", ["SELECT SUM(file) FROM races", ("SELECT race FROM races WHERE state = 'cancelled'")]
)
def test_mixed_units_and_opposites_are_not_guessed_at(ask, races, sql):
    assert not ask("Which?", races, sql).answered
