import pytest
import sqlglot

from ramify.teams.data.operations import wrong_operations


@pytest.mark.parametrize(
    ("question", "fitting", "unfitting"),
    [
        ("Count the towns.", "SELECT COUNT(DISTINCT town) FROM t", "SELECT DISTINCT town FROM t"),
        ("What is the average fee?", "SELECT SUM(fee) / COUNT(*) FROM t", "SELECT SUM(fee) FROM t"),
        ("What is the average fee?", "SELECT avg_fee FROM t", "SELECT fee FROM t"),
        ("Which fee is highest?", "SELECT MAX(fee) FROM t", "SELECT fee FROM t LIMIT 1"),
        ("Fees of at least 5, sorted.", "SELECT fee FROM t ORDER BY 1", "SELECT fee FROM t"),
        ("What is the total fee?", "SELECT SUM(fee) FROM t", "SELECT AVG(fee) FROM t"),
        ("What did each town pay?", "SELECT town, SUM(fee) FROM t GROUP BY 1", "SELECT SUM(fee) FROM t"),
        ("Visits, split by town", "SELECT COUNT(*) FROM t GROUP BY town", "SELECT COUNT(*) AS n FROM t"),
    ],
)
def test_an_operation_that_is_missing_or_unasked_is_noticed(question, fitting, unfitting):
    assert list(wrong_operations(question, question, sqlglot.parse_one(fitting))) == []
    assert len(list(wrong_operations(question, question, sqlglot.parse_one(unfitting)))) == 1


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("How many towns border each other?", "SELECT COUNT(*) FROM t"),
        ("How many visits cost 5 each in May?", "SELECT COUNT(*) FROM t"),
        ("What is the average fee of each visit?", "SELECT AVG(fee) FROM t"),
        ("What is the total of each fee?", "SELECT SUM(entry_fee), SUM(exit_fee) FROM t"),
    ],
)
def test_not_every_each_asks_for_groups(question, sql):
    assert list(wrong_operations(question, question, sqlglot.parse_one(sql))) == []
