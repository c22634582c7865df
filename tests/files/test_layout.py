"""Titles, headers, footnotes, totals and several tables in one file."""

import pytest

BODY = "North,10,1.5\nSouth,20,2.5\nEast,35,4.25\n"
HEADER = "region,units,value\n"
ROWS = [["North", 10, 1.5], ["South", 20, 2.5], ["East", 35, 4.25]]


@pytest.mark.parametrize(
    ("above", "below", "said"),
    [
        ("Sales report\n\n", "", "Sales report"),
        ("Sales report,,\n,,\n", ",,\n,,\n", "Sales report"),
        ("Sales, first quarter\n", "", "first quarter"),
        ("Account:,1234\nExported:,2025-01-01\n\n", "", "Account"),
        ("# made by a tool, version 2, on Monday\n# units: none\n", "", "made by a tool"),
        ("", "\nSource: the ledger\n", "the ledger"),
        ("", "(3 rows)\n", "3 rows"),
        ("", "Total,65,8.25\n", "totals"),
        ("", '\nGrand total:,65,"$8.25"\n\nAll figures are before tax\n', "before tax"),
        ("", "Summe,,8.25\n", "totals"),
        ("", ",65,8.25\n", "totals"),
    ],
)
def test_what_surrounds_a_table_is_left_out_and_named(read, above, below, said):
    seen = read(above + HEADER + BODY + below)
    assert (seen.names, seen.rows) == (["region", "units", "value"], ROWS)
    assert said in seen.notes and not seen.warnings


def test_subtotals_are_set_aside(read):
    seen = read(HEADER + "a,1,1\nb,2,2\nSubtotal,3,3\n\nc,4,4\nd,5,5\nSubtotal,9,9\nTotal,12,12\n")
    assert [row[0] for row in seen.rows] == ["a", "b", "c", "d"] and not seen.warnings


def test_a_total_that_does_not_add_up_is_a_warning_and_can_be_kept(read):
    text = HEADER + BODY + "Total,99,99\n"
    assert read(text).rows == ROWS and "--totals keep" in read(text).warnings
    assert len(read(text, totals="keep").rows) == 4


@pytest.mark.parametrize(
    "text",
    [
        "company,country,staff\nShell,UK,90\nEni,Italy,30\nTotal,France,100\n",
        "film,year\nAlien,1979\nTotal Recall,1990\nHeat,1995\n",
        "name,city,age\nAnn,Oslo,31\nBo,Rome,40\nCy,,\n",
        "name,city\nAnn,Oslo\n\nBo,Rome\nCy,Bern\n",
        "item,price\ntea,pending\njug,4\npot,5\n",
        "name,a,b\nAnn,unknown,tbd\nBo,1,2\nCy,3,4\n",
        "name,score\nAnn,5\n\nCy,absent\nDi,7\n",
        "region,2023,2024\nN,2000,1999\nS,2010,2020\nE,1950,1980\n",
        "| a | b |\n|---|---|\n| x | 1 |\n| y | 2 |\n| z | 9 |\n",
        "item,a,b\nx,1,1\ny,2,2\nz,3,3\n",
        "#,b\nx,1\ny,2\nz,3\n",
    ],
)
def test_rows_that_only_resemble_clutter_are_data(read, text):
    assert len(read(text).rows) == 3


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("region,Sales,\n,units,value\n", ["region", "Sales units", "Sales value"]),
        ("region,Sales,\n,2024,2025\n", ["region", "Sales 2024", "Sales 2025"]),
        ("region,weight,length\n,(kg),(m)\n", ["region", "weight (kg)", "length (m)"]),
        ("region,2024,2025\n", ["region", "2024", "2025"]),
        (",n,N\n", ["column_1", "n", "N_2"]),
        ('" the\nregion ","a""b",select\n', ["the region", 'a"b', "select"]),
    ],
)
def test_headers(read, header, names):
    seen = read(header + BODY)
    assert seen.names == names and len(seen.rows) == 3


def test_a_file_with_no_header_keeps_its_first_row(read):
    seen = read(BODY)
    assert seen.rows == ROWS and "--header-row" in seen.warnings
    assert read(BODY, header_row="1").names == ["North", "10", "1.5"]
    assert read("a,b\nc,d\n", header_row="0").rows == [["a", "b"], ["c", "d"]]


def test_a_repeated_header_continues_the_table(read):
    seen = read(HEADER + BODY + HEADER + BODY)
    assert seen.rows == ROWS * 2 and "repeat" in seen.notes


def test_later_tables_are_tables_of_their_own(tmp_path, read_all):
    path = tmp_path / "report.csv"
    path.write_text(
        f"{HEADER}{BODY}Total,65,8.25\n\nStaff\nname,hired\nAnn,2020-01-05\n\nNext year\n{HEADER}{BODY}"
    )
    tables = read_all(path)
    assert {name: seen.rows for name, seen in tables.items()} == {
        "report": ROWS,
        "report_staff": [["Ann", "2020-01-05"]],
        "report_next_year": ROWS,
    }


def test_totals_among_categories_are_kept_with_a_warning(read):
    seen = read("year,sex,n\n2020,M,1\n2020,F,2\n2020,Total,3\n2021,M,2\n2021,F,2\n2021,Total,4\n")
    assert len(seen.rows) == 6 and "twice" in seen.warnings


def test_a_summary_below_a_gap_is_kept_with_a_warning(read):
    seen = read(HEADER + BODY + "\nLast year,48,\n")
    assert len(seen.rows) == 4 and "Last year" in seen.warnings


def test_a_last_row_called_average_is_set_aside_only_if_it_is_the_mean(read):
    scores = read("name,score\nAnn,7\nBob,8\nCy,10\nTotal,25\nAverage,8.3\n", "scores.csv")
    assert (scores.rows, scores.warnings) == ([["Ann", 7], ["Bob", 8], ["Cy", 10]], "")
    ratings = read("rating,votes\nGood,50\nPoor,30\nAverage,71\n", "ratings.csv")
    assert ratings.rows == [["Good", 50], ["Poor", 30], ["Average", 71]]


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        (
            f"{HEADER}{BODY}\nNumber of shops,12,\nShops that replied,9,75% of all\n\nSource: a survey\n",
            [["Number of shops", 12, None], ["Shops that replied", 9, "75% of all"]],
        ),
        (
            f"Number of shops,12\nTotal takings,$2M\nMedian sale,$7\n\n{HEADER}{BODY}",
            [["Number of shops", 12], ["Total takings", 2_000_000], ["Median sale", 7]],
        ),
    ],
    ids=["below", "above"],
)
def test_named_figures_beside_a_table_are_a_table_of_their_own(tmp_path, read_all, text, figures):
    (tmp_path / "sales.csv").write_text(text)
    seen = read_all(tmp_path)
    assert {name: each.rows for name, each in seen.items()} == {"sales": ROWS, "sales_summary": figures}
    assert not any(each.warnings for each in seen.values()) and "is in $" not in seen["sales_summary"].notes


def test_figures_that_fit_the_columns_are_told_by_their_units(tmp_path, read_all):
    (tmp_path / "a.csv").write_text("kind,n\nx,1\ny,2\n\nNumber of losses,3\nMedian loss,$7\n")
    assert read_all(tmp_path)["a"].rows == [["x", 1], ["y", 2]]


@pytest.mark.parametrize(
    "text",
    [
        "measure,n\nNumber of shops,1\nMedian age,2\n\nNumber of staff,3\nMean age,4\n",
        "name,a,b\nAnn,1,2\nBo,3,4\n\nCy,5,\nDi,6,\n",
        "name,score\nAnn,\nBo,3\nCy,\nDi,4\n",
    ],
)
def test_rows_that_only_resemble_figures_or_headings_are_data(read, text):
    assert len(read(text).rows) == 4


@pytest.mark.parametrize(
    "body",
    [
        "North,\ntea,1\njam,2\n,\nSouth,\nrye,4\n",
        "North:,\ntea,1\njam,2\nSubtotal,3\nSouth:,\nrye,4\nSubtotal,4\nTotal,7\n",
        "North,\n  tea,1\n  jam,2\nSouth,\n  rye,4\n",
    ],
)
def test_headings_among_the_rows_become_a_column(read, body):
    seen = read("item,n\n" + body)
    assert (seen.names, seen.warnings) == (["item", "n", "section"], "")
    assert seen.rows == [["tea", 1, "North"], ["jam", 2, "North"], ["rye", 4, "South"]]


def test_a_heading_in_the_corner_of_a_header_is_no_name(tmp_path, read_all):
    rows = "2023,a,1\n2024,b,2\n"
    (tmp_path / "t.csv").write_text(f"North\nyear,shop,n\n{rows}\nSouth,shop,n\n{rows}")
    south = read_all(tmp_path)["t_south"]
    assert (south.names, south.table.title) == (
        ["year", "shop", "n"],
        "South",
    ) and "heading" in south.warnings


def test_a_sentence_between_tables_is_a_note_on_the_first(tmp_path, read_all):
    note = "Only half of the shops gave their region."
    (tmp_path / "t.csv").write_text(f"Sales\n\n{HEADER}{BODY}\n{note}\n\nsize,units,value\n{BODY}")
    first, second = read_all(tmp_path).values()
    assert note in first.notes and second.table.title == "Sales" and not first.warnings


def test_names_that_seem_swapped_are_kept_with_a_warning(read):
    seen = read("Kind,Year,n\n2020,tea,1\n2021,jam,2\n")
    assert seen.names == ["Kind", "Year", "n"] and "swapped" in seen.warnings
