"""Files that are parts of one table."""

import zipfile

import pytest
import xlsxwriter


@pytest.fixture
def read_folder(tmp_path, read_all):
    def read(files):
        for name, text in files.items():
            (tmp_path / "exports" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "exports" / name).write_text(text)
        return read_all(tmp_path / "exports")

    return read


def test_monthly_files_are_one_table_and_still_their_own(read_folder):
    seen = read_folder(
        {
            "sales_2025_01.csv": "item,amount,discount\na,1,\n",
            "sales_2025_02.csv": "Amount,item,discount\n2.5,b,3\n",
            "returns_2025_01.csv": "item,amount,discount\nc,9,1\n",
        }
    )
    assert list(seen) == ["returns_2025_01", "sales_2025_01", "sales_2025_02", "sales"]
    sales = seen["sales"]
    assert sales.rows == [["a", 1, None, "sales_2025_01.csv"], ["b", 2.5, 3, "sales_2025_02.csv"]]
    assert sales.types == ["VARCHAR", "DOUBLE", "BIGINT", "VARCHAR"]
    assert (sales.table.parts, sales.table.row_count) == (["sales_2025_01", "sales_2025_02"], 2)
    assert not sales.warnings and "'sales' has the rows" in seen["sales_2025_01"].notes


def test_a_month_with_another_column_or_a_doubt_is_kept_with_a_warning(read_folder):
    seen = read_folder({"jan.csv": "day,n\n02/01/2025,1\n", "feb.csv": "day,n,tax\n20/02/2025,2,5\n"})
    assert seen["exports"].rows == [["2025-02-20", 2, 5, "feb.csv"], ["2025-01-02", 1, None, "jan.csv"]]
    assert "'tax' is missing from 'jan'" in seen["exports"].warnings
    assert "In jan.csv: Column 'day' has ambiguous dates" in seen["exports"].warnings


def test_an_export_that_includes_another_is_a_warning(read_folder):
    seen = read_folder({"sales.csv": "item,n\na,1\n", "sales (1).csv": "item,n\na,1\nb,2\nc,3\n"})
    assert "Most rows of 'sales' are in another" in seen["sales_all"].warnings


def test_what_is_alike_by_chance_or_saved_twice_is_not_combined(read_folder):
    files = {"cities.csv": "id,name\n1,a\n", "brands.csv": "id,name\n1,b\n", "brands.tsv": "id\tname\n1\tb\n"}
    assert list(read_folder(files)) == ["brands", "brands_tsv", "cities"]


def test_like_files_in_an_archive_are_combined(tmp_path, read_all):
    with zipfile.ZipFile(tmp_path / "year.zip", "w") as archive:
        archive.writestr("2024/sales.csv", "item,n\na,1\n")
        archive.writestr("2025/sales.csv", "item,n\nb,2\n")
    rows = read_all(tmp_path / "year.zip")["sales_all"].rows
    assert rows == [["a", 1, "year.zip/2024/sales.csv"], ["b", 2, "year.zip/2025/sales.csv"]]


def test_like_sheets_are_combined(tmp_path, read_all):
    with xlsxwriter.Workbook(tmp_path / "costs.xlsx") as book:
        for n, month in enumerate(["Jan", "Feb"]):
            sheet = book.add_worksheet(month)
            sheet.write_row(0, 0, ["item", "n"])
            sheet.write_row(1, 0, ["a", n])
    rows = read_all(tmp_path / "costs.xlsx")["costs"].rows
    assert rows == [["a", 0, "costs.xlsx (sheet Jan)"], ["a", 1, "costs.xlsx (sheet Feb)"]]


def states(folder, names=("Iowa", "Ohio", "Utah"), above="", header="town,n"):
    return {f"{folder}/{name}.csv": f"{above}{header}\n{name} City,{len(folder)}\n" for name in names}


def combined(seen):
    return {name: len(each.table.parts) for name, each in seen.items() if each.table.parts}


def test_folders_with_a_file_for_each_state_are_a_table_each(read_folder):
    seen = read_folder(states("Car thefts") | states("Fires"))
    assert combined(seen) == {"car_thefts": 3, "fires": 3}
    assert seen["fires"].rows == [[f"{name} City", 5, f"{name}.csv"] for name in ("Iowa", "Ohio", "Utah")]
    assert seen["ohio_car_thefts"].rows == [["Ohio City", 10]]


@pytest.mark.parametrize(
    ("files", "tables"),
    [
        (states("fires/east") | states("fires/west", ["Idaho", "Nevada", "Oregon"]), {"fires": 6}),
        (
            states("a", ["Iowa", "Ohio"], "Fires\n\n") | states("b", ["Utah", "Maine"], "Floods\n\n"),
            {"a": 2, "b": 2},
        ),
        (states("fires/raw") | states("floods/raw"), {"fires_raw": 3, "floods_raw": 3}),
        (states("2024") | states("2025"), {"iowa": 2, "ohio": 2, "utah": 2}),
        (states("fires/2024", "abcdefgh") | states("fires/2025", "abcdefgh"), {"fires": 16}),
        (states("lists", ["brands", "cities", "colours"], header="name,id"), {}),
        ({f"s_{n}.csv": f"item,n,m\na,{n},1\nb,1,1\n\nNumber of shops,3,\n" for n in (1, 2)}, {"s": 2}),
    ],
    ids=range(7),
)
def test_which_like_files_are_one_table(read_folder, files, tables):
    assert combined(read_folder(files)) == tables


def test_a_file_that_a_collection_lacks_is_a_warning(read_folder):
    seen = read_folder(states("fires", above="Fires\n\n") | states("fires", ["Maine"], "Fires\n\n", "twon,n"))
    assert "lacks the rows of 'maine'" in seen["fires"].warnings


def test_two_reports_with_one_layout_stay_apart_among_other_tables(read_folder):
    files = {f"{name}.csv": f"Losses of {name}\n\na,b,c,d\nx,1,2,3\n" for name in ("everyone", "soldiers")}
    assert not combined(read_folder(files | {f"{name}.csv": f"{name},n\nx,1\n" for name in "pqr"}))
