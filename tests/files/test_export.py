import csv
import random
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from python_calamine import CalamineWorkbook

from ramify.errors import UsageError
from ramify.files import QueryError, open_tables, workbook
from ramify.files.export import write_result


@pytest.fixture
def database(tmp_path):
    (tmp_path / "sales.csv").write_text("item,n\na,1\n")
    with open_tables([tmp_path / "sales.csv"]) as database:
        yield database


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def sheet_rows(path, index=0):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(index).to_python()


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(database, tmp_path):
    sql = """SELECT '=1+1' AS "@head", ' -2+3' AS b, 'x;=A1' AS c, -4.5 AS d, '007' AS e,
    DATE '2025-01-02' AS f, 12345678901234567 AS g, NULL AS h, 'é,"' AS i"""
    text, excel = database.export(sql, None, tmp_path / "out", "result")
    assert csv_rows(text) == [
        ["'@head", *"bcdefghi"],
        ["'=1+1", "' -2+3", "x;'=A1", "-4.5", "007", "2025-01-02", "12345678901234567", "", 'é,"'],
    ]
    assert sheet_rows(excel) == [
        ["@head", *"bcdefghi"],
        ["=1+1", " -2+3", "x;=A1", -4.5, "007", date(2025, 1, 2), "12345678901234567", "", 'é,"'],
    ]
    assert b"<f>" not in zipfile.ZipFile(excel).read("xl/worksheets/sheet1.xml")


def test_rows_beyond_excel_s_limit_are_in_the_csv_and_the_workbook_says_so(database, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 11)
    text, excel = database.export("FROM range($n)", {"n": 25_000}, tmp_path, "result")
    assert (len(csv_rows(text)), len(sheet_rows(excel))) == (25_001, 11)
    assert "first 10 of the result's 25,000 rows" in sheet_rows(excel, 1)[0][0]


def test_an_input_file_is_never_overwritten(database, tmp_path):
    with pytest.raises(UsageError, match="input files"):
        database.export("FROM sales", None, tmp_path, "sales")
    assert (tmp_path / "sales.csv").read_text() == "item,n\na,1\n"


def test_a_query_that_fails_midway_leaves_the_earlier_result(database, tmp_path):
    out = tmp_path / "out"
    before = {path: path.read_bytes() for path in database.export("FROM sales", None, out, "result")}
    failing = "SELECT CASE WHEN range < 30000 THEN repeat('x', 400) ELSE error('late') END FROM range(40000)"
    with pytest.raises(QueryError, match="late"):
        database.export(failing, None, out, "result")
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("place", [".", "results"])
def test_results_among_the_inputs_are_not_read_as_data(database, tmp_path, place):
    database.export("FROM sales", None, tmp_path / place, "result")
    (tmp_path / place / "recipe.toml").write_text('sql = "FROM sales"\n')
    with open_tables([tmp_path]) as again:
        assert (again.fingerprint, again.warnings) == (database.fingerprint, [])
        text, _ = again.export("SELECT 2 AS n", None, tmp_path / place, "result")
    assert csv_rows(text) == [["n"], ["2"]]


def test_a_result_is_data_when_it_is_all_there_is_or_was_edited(database, tmp_path, read_all):
    text, _ = database.export("FROM sales", None, tmp_path / "out", "result")
    assert list(read_all(tmp_path / "out")) == list(read_all(text)) == ["result"]
    text.write_text("item,n\nmine,5\n")
    assert read_all(tmp_path)["result"].rows == [["mine", 5]]


def test_each_kind_of_value_reads_back_from_the_workbook(tmp_path):
    moment = datetime(2025, 3, 4, 5, 6, 7)
    same = [True, False, -7, 1e-7, 1.5e300, moment, date(1901, 1, 1), time(23, 59, 1)]
    others = [
        0.1 + 0.2,
        Decimal("1.50"),
        float("nan"),
        date(1900, 2, 3),
        moment.replace(tzinfo=UTC),
        [1, "é"],
    ]
    read = [0.3, 1.5, "", "1900-02-03", "2025-03-04 05:06:07+00:00", '[1, "é"]']
    _, excel = write_result(["n", "v"], enumerate([*same, *others]), tmp_path, "result", [])
    assert [value for _, value in sheet_rows(excel)[1:]] == [*same, *read]


def test_any_text_reads_back_from_a_well_formed_workbook(tmp_path):
    draw = random.Random(0)
    pieces = [*"<>&\"' \t\r\n\x01\x1f{}_é😀", "_x0041_", "_x0041", "<r>", "</r>", "]]>", "{0}", "&amp;"]
    header, *rows = [["".join(draw.choices(pieces, k=4)) for _ in range(60)] for _ in range(400)]
    _, excel = write_result(header, rows, tmp_path, "result", [])
    assert sheet_rows(excel) == [header, *rows]
    with zipfile.ZipFile(excel) as archive:
        assert all(ElementTree.fromstring(archive.read(name)) is not None for name in archive.namelist())


def test_the_workbook_says_that_columns_and_long_texts_were_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_COLUMNS", 2)
    text, excel = write_result(["a", "b", "c"], [["x" * 40_000, 1, 2]], tmp_path, "result", [])
    assert (csv_rows(text)[1], sheet_rows(excel)[1]) == (["x" * 40_000, "1", "2"], ["x" * 32_767, 1])
    assert "2 of the result's 3 columns and the first 32,767 characters" in sheet_rows(excel, 1)[0][0]
