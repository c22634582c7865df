import json

import pytest

from ramify.cli.main import main


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text('Sales\n\nday,item,amount\n03/04/2025,[red]\x1b[2J,"$1,200.50"\n05/06/2025,jug,$3\n')
    return str(path)


def test_json_shows_how_a_file_was_read(path, capsys):
    assert main(["tables", path, "--json", "--rows", "1", "--dates", "mdy"]) == 0
    [table] = json.loads(capsys.readouterr().out)["tables"]
    assert (table["name"], table["row_count"]) == ("sales", 2)
    assert table["columns"][0] == {"name": "day", "type": "DATE"}
    assert table["rows"] == [["2025-03-04", "[red]\x1b[2J", 1200.5]]
    assert "'Sales'" in table["notes"][0] and not table["warnings"]


def test_text_shows_warnings_and_lets_no_cell_steer_the_terminal(path, capsys):
    assert main(["tables", path]) == 0
    shown = capsys.readouterr().out
    assert "sales: 2 rows" in shown and "warning: Column 'day' has ambiguous dates" in shown
    assert "[red]\\x1b[2J" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("extra", "cause"),
    [(["gone.csv"], "no file or folder"), (["--rows", "-1"], "number of rows"), (["--dates", "x"], "dmy")],
)
def test_bad_input_exits_with_2_and_its_cause(path, capsys, extra, cause):
    assert main(["tables", path, *extra]) == 2
    assert cause in capsys.readouterr().err


def test_text_shows_the_title_above_a_table(path, capsys):
    assert main(["tables", path]) == 0
    assert "\n  title: Sales\n" in capsys.readouterr().out


@pytest.mark.parametrize("before", [[], ["recipe"], ["run", "goal", "--max-calls"]])
@pytest.mark.parametrize("password", ["secret", "a secret", "it's\"secret", "x' is not secret"])
def test_a_url_in_the_wrong_place_is_not_repeated(before, password, capsys):
    assert main([*before, f"postgresql://ann:{password}@localhost/shop", "--json"]) == 2
    shown = "".join(capsys.readouterr())
    assert "postgresql://…" in shown and "secret" not in shown
