"""Encodings, dialects and broken lines."""

import csv
import io
import random

import pytest

from ramify.errors import UsageError
from ramify.files.reading import Reading
from ramify.files.text.blocks import read_blocks
from ramify.files.text.encoding import decode


def grid(text: str) -> list[list[str]]:
    [block], _ = read_blocks(text, Reading())
    return [block.header, *(row.cells for row in block.rows)]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(
            (name, "Zoë Müller,São Paulo,€5")
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
        ),
        ("cp1252", "£5,l’été – “x”,20°C"),
        ("mac_roman", "Café Müller,Besançon,José"),
        ("cp850", "Müller,Köln,Café"),
        ("cp1250", "Michał Wąsik,Białystok,Książka"),
        ("cp1251", "Иван Петров,Москва,Большая книга"),
        ("cp932", "山田太郎,東京都,ありがとうございます"),
        ("gb18030", "张伟,北京市,我们的产品质量很好"),
        ("cp949", "김민수,서울특별시,감사합니다"),
    ],
)
def test_the_encoding_is_recognised(encoding, words):
    text = f"name,city,remark\r\n{words}\r\n"
    assert decode(text.encode(encoding)) == text


def test_one_legacy_line_does_not_garble_a_utf8_file():
    assert decode("Zoë\nMüller\n".encode() + "José\n".encode("cp1252")) == "Zoë\nMüller\nJosé\n"


def test_a_named_encoding_is_used_or_refused(read):
    content = "name,n\nΑθήνα,1\n".encode("iso8859-7")
    assert read(content, encoding="iso8859-7").rows == [["Αθήνα", 1]]
    with pytest.raises(UsageError, match="not utf-8 text"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("seed", range(40))
def test_what_a_csv_writer_writes_is_read_back(seed):
    chance = random.Random(seed)
    pieces = ["red", "sea", "é", ", ", ";", '"', "'", "\n", "|", "\\", "7"]

    def phrase() -> str:
        return "w" + "".join(chance.choices(pieces, k=chance.randrange(5))) + "z"

    width = chance.randrange(1, 5)
    rows = [["id", *(f"name{n}" for n in range(width))]]
    rows += [[str(100 + 7 * n), *(phrase() for _ in range(width))] for n in range(chance.randrange(3, 30))]
    file = io.StringIO(newline="")
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = chance.choice(["\n", "\r\n"])
    csv.writer(file, delimiter=chance.choice(",;\t|"), quoting=quoting, lineterminator=ending).writerows(rows)
    assert grid(file.getvalue()) == rows


@pytest.mark.parametrize("seed", range(60))
def test_no_line_of_any_text_is_lost(seed):
    chance = random.Random(seed)
    pieces = ["a", "Total", "12", "3.5", "2024", ",", ",", ",", ";", " ", ":", "#", "\n", "\n", "\n\n"]
    text = "".join(chance.choices(pieces, k=chance.randrange(1, 150)))
    blocks, dialect = read_blocks(text, Reading())
    placed = [row.number for each in blocks for row in each.above + each.header_rows + each.rows + each.below]
    lines = enumerate(text.split("\n"), 1)
    assert placed == [number for number, line in lines if line.replace(dialect.delimiter, "").strip()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sep=;\na;b\n1,5;x\n", [["a", "b"], ["1,5", "x"]]),
        ("a,b\r1,x\r", [["a", "b"], ["1", "x"]]),
        ("'a','b'\n'1','x, y'\n", [["a", "b"], ["1", "x, y"]]),
        ('a,b\n1,"5\\" in C:\\new"\n', [["a", "b"], ["1", '5" in C:\\new']]),
        ('a, b\n1, "x, y"\n', [["a", "b"], ["1", "x, y"]]),
        ("x  y\n1.5   2\n 3 4\n", [["x", "y"], ["1.5", "2"], ["3", "4"]]),
        ("amount\n1,5\n2,25\n", [["amount"], ["1,5"], ["2,25"]]),
        ("name\nAnn Lee\nSmith, John\nBo Ek\n", [["name"], ["Ann Lee"], ["Smith, John"], ["Bo Ek"]]),
    ],
)
def test_other_dialects(text, expected):
    assert grid(text) == expected


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("2025-01-09,,tea pot,9.50", ["2025-01-09", "tea pot", "9.50"]),
        ("2025-01-09,tea pot,1,009.50", ["2025-01-09", "tea pot", "1,009.50"]),
        ("2025-01-09,pot, large,9.50", ["2025-01-09", "pot, large", "9.50"]),
        ("2025-01-09;tea pot;9.50", ["2025-01-09", "tea pot", "9.50"]),
        ('2025-01-09"pot, large",9.50', ["2025-01-09", "pot, large", "9.50"]),
        ('2025-01-09,"tea pot,9.50', ["2025-01-09", '"tea pot', "9.50"]),
        ('2025-01-09,"12" pot, red",9.50', ["2025-01-09", '12" pot, red', "9.50"]),
    ],
)
def test_a_broken_line_is_mended_and_spoils_no_other(line, cells):
    sound = '2025-01-01,"milk jug",4.25\n' * 4
    rows = grid(f"day,item,price\n{sound}{line}\n{sound}")
    assert rows[5] == cells and len(rows) == 10


def test_mending_is_reported_and_cells_beyond_the_header_are_kept(read):
    assert "row 4" in read("item,price\na,1.50\nb,2.50\nc,,3.50\n").warnings
    seen = read("a,b\nx,y\nx,y\nx,y,z\n")
    assert seen.rows[-1] == ["x", "y", "z"] and "more cells than the header" in seen.warnings


def test_a_dagger_is_told_from_a_letter_by_its_footnote(read):
    assert read("kind,n\nLoans‡,1\nCards,2\n\n‡ Renamed this year.,\n".encode("cp1252")).rows[0] == [
        "Loans‡",
        1,
    ]
    assert read("city,n\nBogotá,1\nLima,2\n".encode("mac_roman")).rows[0] == ["Bogotá", 1]
