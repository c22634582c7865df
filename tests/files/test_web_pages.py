"""Tables in HTML."""

import gzip
import html
import random

import pytest

from ramify.errors import UsageError
from ramify.files import holds_only_documents, open_tables
from ramify.files.markup import parser
from ramify.files.markup.parser import parse_page
from ramify.files.markup.spans import Room, lay_out

HEAD = "<tr><th>city</th><th>people</th></tr>"
BODY = "<tr><td>Oslo</td><td>700</td></tr><tr><td>Rome</td><td>2800</td></tr>"
TABLE = f"<table>{HEAD}{BODY}</table>"
ROWS = [["Oslo", 700], ["Rome", 2800]]
MENU = f"<table>{'<tr><td><a href=a>Home</a><td><a href=b>News</a>' * 2}</table>"


@pytest.mark.parametrize(
    "page",
    [
        TABLE,
        TABLE.replace("th>", "td>"),
        "<TABLE><TH>city<TH>people<TR><TD>Oslo<TD>700<TR><TD>Rome<TD>2800</TABLE>",
        f"<table><thead><tr><td>city<td>people<tfoot><tr><th>Total<th>3500<tbody>{BODY}</table>",
        f"<table>{HEAD}<tr><th>Oslo<td>700{HEAD}<tr><th>Rome<td>2800<tr><td colspan=99>Source: UN</table>",
        f"<table><tr><td>{MENU}<td>Welcome<tr><td>News<td>{TABLE}</table>",
        f"<nav>{TABLE}</nav>{TABLE.replace('<table', '<table role=presentation')}{TABLE}",
        f"<!-- {TABLE} --><script>write('{TABLE}')</script><template>{TABLE}</template><![odd]>{TABLE}",
        TABLE.replace("<td>700", "<td hidden>0007<td><table><tr><td>700</table>"),
    ],
    ids=range(9),
)
def test_one_table_however_it_is_written(read, page):
    seen = read(page, "cities.html")
    assert (seen.table.name, seen.names, seen.rows) == ("cities", ["city", "people"], ROWS)
    assert not seen.warnings


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('<span style="display: none">0<span>0</span>7</span>7', "7"),
        ("<span class=sortkey>Smith, A</span>A&nbsp;Smith<img hidden> Jr", "A Smith Jr"),
        ('12<sup class="reference"><a href="#n">[3]</a></sup>', "12"),
        ('12<sup><a href="#n">3</a></sup>', "12"),
        ("12<sup>a</sup><sup>†</sup>", "12"),
        ("10<sup>6</sup> km<sup>2</sup>, 1<sup>st</sup>", "10⁶ km², 1st"),
        ("New<br>York<p>1<br/>250", "New York 1\n250"),
        ("<img alt=Flag> Chad", "Chad"),
        ("<img alt=Yes>", "Yes"),
        ("<style>b {}</style>&lt;b&gt; &amp; co&shy;op", "<b> & coop"),
    ],
)
def test_a_cell_is_what_a_reader_sees(cell, text):
    [table] = parse_page(f"<table>{HEAD}<tr><td>{cell}<td>1</table>").tables
    assert table.rows[1].cells[0].text == text


def test_spans_in_the_header_and_the_rows(read):
    seen = read(
        """<table><tr><th colspan=4>Sales by region
        <tr><th rowspan=2>region<th rowspan=2>shop<th colspan=2>units<tr><th>2024<th>2025
        <tr><td rowspan=2>North<td>A<td>1<td>2<tr><td>B<td>3<td>4<tr><td>South<td>C<td colspan=2>n/a
        </table>""",
        "sales.htm",
    )
    assert seen.names == ["region", "shop", "units 2024", "units 2025"]
    assert seen.rows == [["North", "A", 1, 2], ["North", "B", 3, 4], ["South", "C", None, None]]
    assert (seen.table.title, seen.warnings) == ("Sales by region", "")


def test_a_row_across_the_table_is_a_section(read):
    seen = read(
        f"<table>{HEAD}<tr><th colspan=2>Europe{BODY}<tr><td colspan=2>Asia<tr><td>Baku<td>9</table>",
        "a.html",
    )
    assert seen.rows == [["Oslo", 700, "Europe"], ["Rome", 2800, "Europe"], ["Baku", 9, "Asia"]]


def test_rows_that_each_name_a_value_are_all_data(read):
    seen = read("<table><tr><th>Mayor<td>Ann<tr><th>Country<td>Norway</table>", "a.html")
    assert (seen.names, seen.rows) == (["field", "value"], [["Mayor", "Ann"], ["Country", "Norway"]])


@pytest.mark.parametrize(
    ("rest", "rows", "warning"),
    [
        ("<tr><td>a<td rowspan=2>5<tr><td>b</table>", [["a", 5], ["b", 5]], "spans rows"),
        ("<tr><td>a<td>5<tr hidden><td>b<td>6</table>", [["a", 5], ["b", 6]], "hides"),
        ("<tr><td>a<td>5<tr><td>b<td>6", [["a", 5], ["b", 6]], "ends inside"),
        ("<tr><td>a<td>5" + "<a " * 50_000, [["a", 5]], "ends inside"),
    ],
    ids=range(4),
)
def test_what_could_change_an_answer_is_a_warning(read, rest, rows, warning):
    seen = read(f"<table>{HEAD}{rest}", "a.html")
    assert seen.rows == rows and warning in seen.warnings


def test_several_tables_are_named_by_caption_or_heading(tmp_path, read_all):
    captioned = TABLE.replace("<table>", "<table><caption>Ports<sup>[1]</sup></caption>")
    (tmp_path / "atlas.html").write_text(
        f"<title>Atlas</title>{TABLE}<h2>Large cities</h2>{TABLE}{captioned}{MENU}"
    )
    seen = read_all(tmp_path)
    assert {name: each.table.title for name, each in seen.items()} == {
        "atlas_1": "Atlas",
        "atlas_large_cities": "Atlas: Large cities",
        "atlas_ports": "Atlas: Large cities: Ports",
    }
    assert "1 table of the page, taken for layout" in seen["atlas_1"].notes


@pytest.mark.parametrize(
    ("declared", "encoding", "city"),
    [
        ("", "utf-16", "Łódź"),
        ("iso-8859-2", "iso-8859-2", "Śląsk"),
        ("iso-8859-1", "cp1252", "L’Haÿ"),
        ("iso-8859-1", "utf-8", "Łódź"),
        ("utf-8", "cp1252", "Zürich"),
        ("Shift_JIS", "cp932", "東京"),
        ("rot13", "cp1252", "Zürich"),
    ],
)
def test_encodings(read, declared, encoding, city):
    page = f'<meta charset="{declared}">{TABLE.replace("Oslo", city)}'
    assert read(page.encode(encoding), "a.html").rows[0] == [city, 700]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xls", f"<style>td {{}}</style>{TABLE}".encode()),
        ("a.xls", f'\n<?xml version="1.0"?><!-- export --><html>{TABLE}'.encode("utf-16")),
        ("a.csv", TABLE.encode()),
        ("a.html.gz", gzip.compress(TABLE.encode())),
    ],
    ids=range(4),
)
def test_a_page_under_another_name(read, name, content):
    assert read(content, name).rows == ROWS


def test_markup_in_a_cell_of_a_csv_file_is_text(read):
    assert read("<b>city</b>,n\n<table>,1\n").rows == [["<table>", 1]]


def test_the_reading_flags_apply(read):
    assert read(TABLE, "a.html", header_row="2").names == ["Oslo", "700"]
    assert read(TABLE.replace("700", "1.700"), "a.html", decimal="comma").rows[0] == ["Oslo", 1700]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (MENU, "no table of data"),
        (f"<table>{HEAD}<tr><td colspan=1000 rowspan=0>x" + "<tr><td>1" * 5000, "4,000,000 cells"),
        (f"<table>{HEAD}<tr><td colspan=1000>{'x' * 200_000}", "characters"),
        (f"<table>{HEAD}<tr>" + "<td>1" * 2001, "2,000 columns"),
        ("<table><tr><td>" * 101, "nested"),
        (TABLE * 501, "500 tables"),
        (f"{TABLE}&#{'9' * 5000};", "damaged"),
    ],
    ids=range(7),
)
def test_a_page_past_a_limit_is_refused(read, page, cause):
    with pytest.raises(UsageError, match=cause):
        read(page, "a.html")


def test_a_large_page_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(parser, "MAX_PAGE_BYTES", 10)
    monkeypatch.setattr(parser, "parse_page", None)
    with pytest.raises(UsageError, match=r"over .* MB"):
        read(TABLE, "a.html")


def test_a_page_with_no_data_and_a_report_of_our_own_are_documents(tmp_path):
    (tmp_path / "essay.html").write_text(f"<p>Words.{MENU}")
    (tmp_path / "report.html").write_text(f'<meta name="generator" content="Ramify">{TABLE}')
    assert holds_only_documents([tmp_path]) and holds_only_documents([tmp_path / "essay.html"])
    (tmp_path / "cities.html").write_text(TABLE)
    assert not holds_only_documents([tmp_path]) and not holds_only_documents([tmp_path / "cities.html"])
    with open_tables([tmp_path]) as database:
        assert [table.name for table in database.tables] == ["cities"]


@pytest.mark.parametrize("seed", range(30))
def test_any_tiling_of_a_grid_is_laid_out_as_it_was(seed):
    chance = random.Random(seed)
    height, width = chance.randint(1, 7), chance.randint(2, 6)
    grid = [[""] * width for _ in range(height)]
    page = "<table><tr>" + "<th>h" * width
    for top in range(height):
        page += "<tr>"
        for left in (n for n in range(width) if not grid[top][n]):
            free = next((n for n in range(left, width) if grid[top][n]), width) - left
            rows, columns = chance.randint(1, min(3, height - top)), chance.randint(1, min(2, free))
            text = f"{top}{chance.choice('<&>é')}{left}"
            for line in grid[top : top + rows]:
                line[left : left + columns] = [text] * columns
            page += (
                f"<td rowspan={rows} colspan='{columns}'>{html.escape(text)}{chance.choice(['', '</td>'])}"
            )
    [table] = parse_page(page + "</table>", is_export=True).tables
    assert [[cell.text for cell in line] for line in lay_out(table.rows, Room())[1:]] == grid


def test_tag_soup_is_read_or_refused(tmp_path):
    pieces = [
        *("<table>", "</table>", "<tr>", "<tr>", "<td>", "<th>", "</td>", "<thead>", "<tfoot>", "<caption>"),
        *("<sup>", "<h2>", "<td rowspan=3>", "<th colspan=2>", "<td colspan=9>", "<b hidden>"),
        *("<td>7", "<td>z", "<th>n", "1", "x", "Total"),
    ]
    for seed in range(30):
        (tmp_path / f"{seed}.xls").write_text("<table>" + "".join(random.Random(seed).choices(pieces, k=40)))
    with open_tables([tmp_path]) as database:
        assert all("no table" in warning for warning in database.warnings)
