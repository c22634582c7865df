import pytest

from ramify.files import QueryError, open_tables
from ramify.files.discovery import find_files


def test_a_column_comes_as_an_array_in_the_order_of_the_file(tmp_path):
    (tmp_path / "ticks.csv").write_text("n\n1750000000000000003\n1750000000000000001\n")
    with open_tables([tmp_path]) as database:
        assert database.array("SELECT n FROM ticks").tolist() == [1750000000000000003, 1750000000000000001]
        with pytest.raises(QueryError):
            database.array("DROP VIEW ticks")


def test_files_can_be_left_out_and_parts_left_apart(tmp_path):
    for number in (1, 2, 3):
        (tmp_path / f"sales_{number}.csv").write_text(f"item,amount\npen,{number}\n")
    last = find_files([tmp_path]).files[-1:]
    with open_tables([tmp_path], leave_out=last, combine_parts=False) as database:
        assert [table.name for table in database.tables] == ["sales_1", "sales_2"]
