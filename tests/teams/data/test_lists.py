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


GAMES = """Day,Rival,Ground,Goals,Parking
2024-10-05,Cork,Mill Lane,2,120 spaces
2024-10-26,Bergen,Dock Road,1,80 spaces
2024-11-02,Ely,Mill Lane,4,120 spaces
2024-11-09,Mill Lane,Ely,3,9 spaces
"""


@pytest.fixture
def games(tmp_path):
    (path := tmp_path / "games.csv").write_text(GAMES)
    return path


def test_a_day_without_its_year_is_found_and_a_value_stays_in_the_column_that_is_named(ask, games):
    assert "games.day has the value '2024-10-26'" in hints(ask, "Who was played on october 26?", games)
    told = hints(ask, "How many games were at the ground Mill Lane?", games)
    assert "games.ground has" in told and "games.rival has" not in told


@pytest.mark.parametrize(
    ("question", "sql", "rows"),
    [
        ("Who came after Bergen?", "SELECT rival FROM games WHERE rival = 'Bergen'", [["Ely"]]),
        (
            "Who came before Bergen?",
            "SELECT rival FROM games WHERE row_number < (SELECT MIN(row_number) FROM games "
            "WHERE rival = 'Bergen')",
            [["Cork"]],
        ),
        (
            "Who was first at Dock Road?",
            "SELECT rival FROM games WHERE ground = 'Dock Road' "
            "AND row_number = (SELECT MIN(row_number) FROM games)",
            [["Bergen"]],
        ),
        ("How many goals at Mill Lane?", "SELECT COUNT(*) FROM games WHERE ground = 'Mill Lane'", [[6]]),
        ("How many games at Mill Lane?", "SELECT COUNT(*) FROM games WHERE ground = 'Mill Lane'", [[2]]),
        (
            "Which is the ground with 120 spaces?",
            "SELECT ground FROM games WHERE parking = '120 spaces'",
            [["Mill Lane"]],
        ),
        ("How many had over 50?", "SELECT COUNT(*) FROM games WHERE parking > 50", [[3]]),
    ],
)
def test_a_small_models_slips_about_a_list_are_mended(ask, games, question, sql, rows):
    assert ask(question, games, sql).table.rows == rows


@pytest.mark.parametrize(
    ("question", "sql", "warning"),
    [
        ("What is the biggest ground?", "SELECT MAX(goals) FROM games", "asks for the Ground"),
        ("Who scored?", "SELECT COUNT(*) FROM games", "only a figure"),
        ("How many were played?", "SELECT rival FROM games", "no figure"),
        ("Where was Cork played?", "SELECT rival FROM games WHERE rival = 'Cork'", "that the question names"),
    ],
)
def test_an_answer_of_the_wrong_kind_is_warned_of(ask, games, question, sql, warning):
    assert any(warning in text for text in ask(question, games, sql).warnings)


@pytest.mark.parametrize(
    ("question", "key"),
    [("Which firm renews first?", "renewal_date"), ("Which firm is listed first?", "row_number")],
)
def test_first_is_by_the_date_that_is_named(ask, tmp_path, question, key):
    rows = "Tern,2024-01-01,2027-05-01\nWillow,2024-02-01,2027-01-15\n"
    (firms := tmp_path / "firms.csv").write_text(f"firm,signed,renewal_date\n{rows}")
    assert f"ORDER BY {key} LIMIT 1" in hints(ask, question, firms)
