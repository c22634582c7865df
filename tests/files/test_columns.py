"""Numbers, dates and missing values, as people write them."""

import random
from datetime import date, datetime, timedelta

import pytest


def columns_csv(columns: dict[str, list[str]], delimiter: str = ",") -> str:
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


def test_each_spelling_of_a_value_is_read(read):
    cases = {
        "plain": (["1", "-20"], [1, -20]),
        "thousands": (["1,234,567", "12"], [1234567, 12]),
        "dollars": (["$1,200.50", "-$3.00"], [1200.5, -3]),
        "accounts": (["($45.20)", "$ 7"], [-45.2, 7]),
        "euros": (["1.234,50 €", "0,99 €"], [1234.5, 0.99]),
        "coded": (["EUR 12.50", "EUR 1,000.00"], [12.5, 1000]),
        "spaced": (["1\u202f234,5", "12 000"], [1234.5, 12000]),
        "swiss": (["1'234.50", "2"], [1234.5, 2]),
        "indian": (["₹12,34,567", "₹5"], [1234567, 5]),
        "percent": (["12.5%", "7 %"], [12.5, 7]),
        "minuses": (["−4", "5-"], [-4, -5]),
        "exponent": (["1.5e-3", "2E+2"], [0.0015, 200]),
        "abbreviated": (["$2,089M", "$1.5 billion"], [2089e6, 1.5e9]),
        "wide": (["１２", "3"], [12, 3]),
        "frame_id": (["12.0", ""], [12, None]),
        "missing": (["N/A", "4"], [None, 4]),
        "zeros": (["007", "120"], ["007", "120"]),
        "formula": (['=""007""', '=""12""'], ["007", "12"]),
        "long": (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        "phone": (["+4915112345678", "+12025550123"], ["+4915112345678", "+12025550123"]),
        "version": (["1.10", "1.2"], ["1.10", "1.2"]),
        "metres": (["5m", "7m"], ["5m", "7m"]),
        "country": (["NA", "None"], ["NA", "None"]),
        "accents": (["Cafe\u0301", " a\u00a0b "], ["Café", "a b"]),
        "truth": (["TRUE", "false"], [True, False]),
        "named": (["3 Mar 2025", "March 4th, 2025"], ["2025-03-03", "2025-03-04"]),
        "foreign": (["3. März 2025", "4 de enero de 2025"], ["2025-03-03", "2025-01-04"]),
        "short": (["05-Jan-24", "31-DEC-99"], ["2024-01-05", "1999-12-31"]),
        "american": (["1/31/2025 2:05 PM", "2/1/2025 12:10 AM"],
                     ["2025-01-31 14:05:00", "2025-02-01 00:10:00"]),
        "unbroken": (["3\u00a0Mar\u00a02025", "March\u20094,\u202f2025"], ["2025-03-03", "2025-03-04"]),
        "unbroken_at": (["2025-01-31\u00a014:05:00", "1\u00a0Feb\u00a02025\u00a012:10\u00a0AM"],
                        ["2025-01-31 14:05:00", "2025-02-01 00:10:00"]),
        "unbroken_clock": (["9:30\u00a0am", "5:15\u202fpm"], ["09:30:00", "17:15:00"]),
        "zoned": (["2025-01-01T00:30:00+01:00", "2025-01-01T05:00Z"],
                  ["2024-12-31 23:30:00", "2025-01-01 05:00:00"]),
        "due_date": (["20250131", "20250201"], ["2025-01-31", "2025-02-01"]),
        "paid_date": (["45658", "45659"], ["2025-01-01", "2025-01-02"]),
        "update_count": (["45658", "45659"], [45658, 45659]),
        "clock": (["09:30", "5:15 pm"], ["09:30:00", "17:15:00"]),
    }  # fmt: skip
    seen = read(columns_csv({name: written for name, (written, _) in cases.items()}))
    found = dict(zip(seen.names, map(list, zip(*seen.rows, strict=True)), strict=True))
    assert found == {name: values for name, (_, values) in cases.items()}
    assert not seen.warnings


def test_random_numbers_and_dates_survive_each_way_of_writing_them(read):
    chance = random.Random(1)
    amounts = [round(chance.uniform(-1, 1) * 10 ** chance.randrange(8), 2) for _ in range(80)]
    days = [date(1975, 1, 1) + timedelta(chance.randrange(30_000)) for _ in amounts]
    columns, expected = {}, {}
    for marks in (",.", ".,", " ,", "'."):
        for form in ("{}", "${}", "{} €", "{}%"):
            name = f"n{len(columns)}"
            columns[name] = [form.format(f"{x:,.2f}".translate(str.maketrans(",.", marks))) for x in amounts]
            expected[name] = amounts
    for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %B %Y", "%a, %b %d, %Y", "%d-%b-%y"):
        columns[form] = [day.strftime(form) for day in days]
        expected[form] = [day.isoformat() for day in days]
    seen = read(columns_csv(columns))
    assert dict(zip(seen.names, map(list, zip(*seen.rows, strict=True)), strict=True)) == expected


def test_an_ambiguous_date_order_is_said_and_can_be_overridden(read):
    text = "day,n\n03/04/2025,1\n05/06/2025,2\n"
    guessed, told = read(text), read(text, dates="mdy")
    assert guessed.rows[0][0] == "2025-04-03" and "--dates mdy" in guessed.warnings
    assert told.rows[0][0] == "2025-03-04" and not told.warnings


def test_another_column_settles_the_date_order(read):
    seen = read("ordered,shipped\n03/04/2025,03/14/2025\n")
    assert seen.rows == [["2025-03-04", "2025-03-14"]] and not seen.warnings


def test_an_ambiguous_decimal_mark_is_said_and_can_be_overridden(read):
    text = "item;weight\na;1.234\nb;2.500\n"
    guessed, told = read(text), read(text, decimal="point")
    assert guessed.rows[0][1] == 1234 and "--decimal point" in guessed.warnings
    assert told.rows[0][1] == 1.234 and not told.warnings


def test_a_value_that_does_not_convert_is_kept_beside_its_column(read):
    seen = read("item,price\n" + "a,1.5\n" * 20 + "b,ask us\n")
    assert seen.names == ["item", "price", "price_unparsed"]
    assert seen.rows[0] == ["a", 1.5, None] and seen.rows[-1] == ["b", None, "ask us"]
    assert "'ask us'" in seen.warnings


def test_codes_among_numbers_keep_the_column_as_text(read):
    seen = read("InvoiceNo,n\n" + "".join(f"{500 + n},1\n" for n in range(30)) + "C531,1\n")
    assert seen.types[0] == "VARCHAR" and seen.rows[-1][0] == "C531" and not seen.warnings


def test_a_category_spelled_two_ways_is_a_warning(read):
    seen = read("kind,n\n" + "Coffee,1\n" * 5 + "COFFEE,1\n")
    assert "both 'Coffee' and 'COFFEE'" in seen.warnings and seen.rows[-1][0] == "COFFEE"


def test_mixed_currencies_are_a_warning(read):
    assert "mixes $ and €" in read("item,price\na,$5\nb,€6\n").warnings


@pytest.mark.parametrize(
    ("usual", "late", "first", "last"),
    [
        ("7", "7.25", 7, 7.25),
        ("7", "007", "7", "007"),
        ("7", "$1,000", 7, 1000),
        ("", "5", None, 5),
        ("03/04/2025", "03/14/2025", "2025-03-04", "2025-03-14"),
        ("2025-03-04", "2025-03-04 10:00:00", str(datetime(2025, 3, 4)), "2025-03-04 10:00:00"),
    ],
)
def test_one_late_value_changes_how_the_column_is_read(read, usual, late, first, last):
    seen = read("name,value\n" + f"a,{usual}\n" * 6000 + f'b,"{late}"\n')
    assert (seen.rows[0], seen.rows[-1]) == (["a", first], ["b", last])
    assert not seen.warnings


def test_no_one_is_born_in_the_future_and_other_far_years_are_a_warning(read):
    seen = read("name,dob,due\nAnn,05/25/62,05/25/68\nBob,01/30/04,01/30/27\n")
    assert seen.rows == [["Ann", "1962-05-25", "2068-05-25"], ["Bob", "2004-01-30", "2027-01-30"]]
    assert seen.warnings == "Column 'due' has two-digit years: 68 was read as 2068, not 1968."


def test_ids_that_look_like_exponents_keep_their_digits(read):
    seen = read("item,part,card,size\na,12E4,1.2E+15,1.5E+3\nb,1234,9007199254740993,20\n")
    assert seen.rows == [["a", "12E4", "1.2E+15", 1500], ["b", "1234", "9007199254740993", 20]]


def test_any_padding_is_trimmed_from_any_text(read):
    draw = random.Random(0)
    words = [draw.choice(["tea", "é", "a b", "!", "茶", "x"]) for _ in range(300)]
    pads = ["", "", *" \t\r\n\u00a0\u202f\u200b\ufeff"]
    columns = {"n": list(map(str, range(300))), "word": words}
    padded = {
        name: [draw.choice(pads) + one + draw.choice(pads) for one in all] for name, all in columns.items()
    }
    assert read(columns_csv(padded)).rows == [[n, word] for n, word in enumerate(words)]


@pytest.mark.parametrize("odd", ["nan", "-", "1_0", "0x1F", "infinity"])
def test_one_late_cell_that_only_a_lax_cast_would_read_stays_empty(read, odd):
    table = read(columns_csv({"n": ["1"] * 5000, "size": ["2.5"] * 4999 + [odd]}))
    assert [row[1] for row in table.rows[-2:]] == [2.5, None]
