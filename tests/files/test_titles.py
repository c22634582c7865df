"""The words above a table."""

import pytest

TABLE = "region,units\nNorth,10\nSouth,20\n"
OTHER = "name,age,city\nAnn,31,Oslo\nBo,40,Rome\n"


@pytest.mark.parametrize(
    ("above", "title"),
    [
        ("", ""),
        ("Sales  report,\n,\n", "Sales report"),
        ("Sales report\nFirst quarter\nExported on Monday\n\n", "Sales report: First quarter"),
        ("# units sold\n", "units sold"),
        ("word " * 100 + "\n\n", ("word " * 40)[:199] + "…"),
    ],
    ids=range(5),
)
def test_the_title_is_the_text_above_the_header(read, above, title):
    assert read(above + TABLE).table.title == title


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (f"Year book\n\n{TABLE}\nStaff\n{OTHER}", ["Year book", "Year book: Staff"]),
        (f"Year book\n\nSales\n{TABLE}\nStaff\n{OTHER}", ["Year book: Sales", "Year book: Staff"]),
        (f"Sales by region\n{TABLE}\nStaff\n{OTHER}", ["Sales by region", "Staff"]),
        (f"Sales by region\n\n{TABLE}\nStaff\n\n{OTHER}", ["Sales by region", "Staff"]),
    ],
    ids=range(4),
)
def test_a_title_over_the_whole_file_belongs_to_each_table(tmp_path, read_all, text, titles):
    (tmp_path / "book.csv").write_text(text)
    assert [seen.table.title for seen in read_all(tmp_path / "book.csv").values()] == titles


def test_a_combined_table_has_the_words_that_its_parts_share(tmp_path, read_all):
    for year in (2024, 2025):
        (tmp_path / f"sales_{year}.csv").write_text(f"Units sold: {year}\n\n{TABLE}")
    assert read_all(tmp_path)["sales"].table.title == "Units sold"
