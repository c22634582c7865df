import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import ramify
from ramify.cli.main import main
from ramify.teams.data import team
from ramify.testing import ScriptedModel

IN_TOWN = (
    "SELECT count(*) FROM member JOIN town ON town_id = town.id WHERE TownName = 'Aberdeen' AND age > 35"
)
SALES = "id,amount,status\n1,10,paid\n2,20,refunded\n3,40,paid\n"
TOTAL = "SELECT sum(amount) FROM sales"


def never():
    return ScriptedModel(context_tokens=8192)


def texts(answer, kind):
    return [item.text for item in answer.evidence if item.kind == kind]


@pytest.fixture
def ask(ask, monkeypatch):
    monkeypatch.delenv("RAMIFY_REUSE")
    return ask


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/sales.csv").write_text(SALES)
    return tmp_path / "shop/sales.csv"


def test_a_question_with_other_values_needs_no_model_and_reads_the_data_as_it_is_now(ask, club):
    assert ask("How many members from Aberdeen are older than 35?", club, IN_TOWN).table.rows == [[1]]
    with closing(sqlite3.connect(club)) as db, db:
        db.execute("INSERT INTO member VALUES (5, 'Ed', 'M', 70, 1, 2)")
    answer = ask("How many members from bergen are older than 20?", club, never())
    assert answer.table.rows == [[3]] and "'Bergen'" in texts(answer, "sql")[0]
    assert "older than 35" in texts(answer, "reused")[0] and all(check.passed for check in answer.checks)


@pytest.mark.parametrize(
    "question",
    [
        "How many members from Aberdeen are younger than 35?",
        "How many members not from Aberdeen are older than 35?",
        "How many members from anywhere are older than 35?",
        "How many members from Tern are older than 35?",
        "How many members from Bergen or Cork are older than 35?",
    ],
)
def test_any_other_difference_goes_to_the_model(ask, club, question):
    ask("How many members from Aberdeen are older than 35?", club, IN_TOWN)
    with pytest.raises(ramify.ModelError, match="run out"):
        ask(question, club, never())


def test_dates_that_were_counted_from_the_day_are_not_reused(ask, club):
    sql = "SELECT count(*) FROM trip WHERE started >= '2025-02-13'"
    assert ask("How many trips were recent?", club, sql).answered
    with pytest.raises(ramify.ModelError, match="run out"):
        ask("How many trips were recent?", club, never())


def test_the_search_ends_once_a_reworded_question_gives_the_known_result(ask, club):
    calls = []
    for question in (
        "How many members from Aberdeen are older than 35?",
        "Count Aberdeen's members over 35.",
    ):
        model = ScriptedModel(lambda _: IN_TOWN, context_tokens=8192)
        assert ask(question, club, model).table.rows == [[1]]
        calls.append(len(model.requests))
    assert calls == [3, 1]


def test_a_correction_answers_the_question_again_and_holds_on_that_data_alone(ask, sales, tmp_path):
    first = ask("What is the revenue?", sales, TOTAL)
    earlier = [ramify.Turn(goal="What is the revenue?", answer=first)]
    again = ask("No, revenue excludes refunds.", sales, TOTAL, earlier=earlier)
    assert (first.table.rows, again.table.rows) == ([[70]], [[50]])
    assert texts(again, "lesson") == ["Kept for later runs on this data: Revenue excludes refunds."]

    sales.write_text(f"{SALES}4,100,refunded\n5,1,paid\n")
    later = ask("What is the revenue?", sales.parent, TOTAL)
    assert later.table.rows == [[51]] and texts(later, "definition") == ["Revenue excludes refunds."]
    assert ask("What is the sum of the amounts?", sales, TOTAL).table.rows == [[171]]
    (tmp_path / "sales.csv").write_text(f"{SALES}4,1,paid\n")
    assert ask("What is the revenue?", tmp_path / "sales.csv", TOTAL).table.rows == [[71]]


def test_a_correction_follows_next_months_file_and_a_copy(ask, sales, tmp_path):
    answer = ask("Remember: revenue excludes refunds", sales, never())
    assert answer.answered and answer.table is None
    (sales.parent / "may.csv").write_text(f"{SALES}4,1,paid\n")
    assert ask("Revenue?", sales.parent / "may.csv", "SELECT sum(amount) FROM may").table.rows == [[51]]
    assert ask("Revenue?", shutil.copy(sales, tmp_path), TOTAL).table.rows == [[50]]


def test_a_correction_overrules_the_notes_and_a_query_that_ignores_it_is_warned_of(ask, shop, capsys):
    assert main(["lessons", "add", "revenue excludes refunds", str(shop)]) == 0
    model = ScriptedModel(lambda _: "SELECT sum(amount) FROM orders WHERE status <> 'cancelled'")
    answer = ask("What is the revenue?", shop, model)
    prompt = "\n".join(message.content for message in model.requests[0].messages)
    assert "Revenue excludes refunds." in prompt and "not taken off revenue" not in prompt
    assert any("as it does not use returns.refund" in warning for warning in answer.warnings)


def test_lessons_are_listed_and_one_that_is_removed_no_longer_holds(ask, sales, capsys):
    for text in ("Revenue includes refunds", "Revenue excludes refunds"):
        main(["lessons", "add", text, str(sales)])
    assert ask("Revenue?", sales, TOTAL).table.rows == [[50]]
    capsys.readouterr()
    assert main(["lessons", "--json"]) == 0
    task, correction = json.loads(capsys.readouterr().out)["lessons"]
    assert (task["level"], task["goal"]) == ("task", "Revenue?")
    assert (correction["taught"], correction["text"]) == (True, "Revenue excludes refunds.")
    assert main(["lessons", "remove", correction["id"], "nothing"]) == 2
    assert main(["lessons", "remove", correction["id"]]) == 0
    assert ask("Revenue?", sales, TOTAL).table.rows == [[70]]


@pytest.mark.parametrize(
    ("question", "sql", "other"),
    [
        (
            "What percentage of amounts is over 100?",
            "SELECT 100 * count(*) FILTER (amount > 100) / count(*) FROM sales",
            "over 30",
        ),
        (
            "Mean amount of a status with at least 2?",
            "SELECT round(avg(amount), 2) FROM sales GROUP BY status HAVING count(*) > 1",
            "least 3",
        ),
    ],
)
def test_a_figure_that_only_looks_like_the_questions_is_not_replaced(ask, sales, question, sql, other):
    assert ask(question, sales, sql).answered
    with pytest.raises(ramify.ModelError, match="run out"):
        ask(" ".join([*question.split()[:-2], other]), sales, never())


def test_the_result_of_the_opposite_question_confirms_nothing(ask, club):
    ask("How many members from Aberdeen are older than 35?", club, IN_TOWN)
    model = ScriptedModel(lambda _: IN_TOWN, context_tokens=8192)
    ask("How many members from Aberdeen are not older than 35?", club, model)
    assert len(model.requests) > 1 and not any(one.helped for one in ramify.Experience().lessons())


def test_a_correction_can_take_back_what_the_notes_or_an_earlier_one_left_out(ask, sales):
    (sales.parent / "notes.md").write_text("Revenue is the sum of amounts, leaving out refunded sales.")
    totals = []
    for said in (
        "Revenue includes refunds",
        "Revenue doesn't include refunded sales",
        "Revenue includes refunds",
    ):
        totals += ask("Revenue?", sales.parent, TOTAL).table.rows
        ask(said, sales.parent, never())
    assert [*totals, *ask("Revenue?", sales.parent, TOTAL).table.rows] == [[50], [70], [50], [70]]


def test_a_hand_edit_in_a_fork_leaves_no_lesson(ask, sales, monkeypatch, capsys):
    model = ScriptedModel(lambda _: TOTAL, context_tokens=8192)
    monkeypatch.setattr("ramify.models.registry.resolve_model", lambda spec=None: model)
    run = ramify.run(team, ramify.Job(goal="Total amount?", paths=[sales]))
    assert main(["fork", run.id, "call 1", "--output", "SELECT sum(amount) * 2 FROM sales", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["table"]["rows"] == [[140]]
    assert ask("Total amount?", sales, never()).table.rows == [[70]]


def test_a_damaged_file_of_lessons_gives_a_warning_and_still_an_answer(ask, sales, home):
    home.mkdir()
    (home / "experience").write_text("in the way")
    answer = ask("Revenue?", sales, TOTAL)
    assert answer.table.rows == [[70]] and "could be neither read nor kept" in answer.warnings[-1]
