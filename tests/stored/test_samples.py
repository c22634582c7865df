"""What an earlier release stored opens whole. Each folder beside this file holds one release's samples."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import ramify
from ramify.cli.main import main
from ramify.recall.terms import numbered
from ramify.testing import ScriptedModel
from tests.stored import desk

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


@pytest.fixture(autouse=True, params=sorted(home.parent.name for home in HERE.glob("*/home")))
def _samples(request, tmp_path, monkeypatch):
    shutil.copytree(HERE / request.param, tmp_path, dirs_exist_ok=True)
    shutil.copy(HERE / "desk.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAMIFY_HOME", str(tmp_path / "home"))


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return run


def rows_of(file):
    with Path(file).open(encoding="utf-8-sig") as stream:
        return [*csv.reader(stream)]


def carry_on_the_paused_run(command):
    [listed] = command("runs")["runs"]
    assert (listed["status"], listed["usage"]["model_calls"]) == ("paused", 2)
    counting = command("show", listed["run"])["tree"]["children"][0]
    assert [call["call"]["reply"]["message"]["content"] for call in counting["children"]] == ["a few", "3"]
    run = ramify.resume(listed["run"], desk.desk, model=ScriptedModel(), answer="yes")
    assert run.output == ["3", "320000", listed["started"][:4], "yes"]
    assert (desk.paid, run.usage.model_calls) == ([], 2)


def test_a_journal_resumes_and_repeats_no_call_or_payment(command):
    carry_on_the_paused_run(command)


def test_so_does_one_in_postgresql(command, postgres, monkeypatch, tmp_path):
    postgres(Path("journal.sql").read_text())
    postgres(f"UPDATE ramify.journal SET value = '{tmp_path / 'shared'}' WHERE value LIKE '%/shared'")
    monkeypatch.setenv("RAMIFY_STORE", postgres.url)
    carry_on_the_paused_run(command)


@pytest.mark.parametrize(
    ("recipe", "given", "written"),
    [
        ("query", [EXAMPLES / "shop", "--as-of", "2025-07-10"], "query"),
        ("pipeline", [EXAMPLES / "shop"], "pipeline"),
        ("model", [EXAMPLES / "churn" / "new_customers.csv"], "predicted"),
    ],
)
def test_a_recipe_gives_the_tables_that_it_gave_and_may_replace_them(command, recipe, given, written):
    before = {file.name: rows_of(file) for file in Path(written).glob("*.csv")}
    result = command("rerun", recipe, *given, "--out", written)
    after = {Path(file).name: rows_of(file) for file in result["files"] if file.endswith(".csv")}
    assert before and after == before and result["usage"]["model_calls"] == 0


def test_a_knowledge_base_labels_a_recording(command):
    workout = EXAMPLES / "simulated_motion" / "workout.csv"
    segments = command("motion", "label", workout, "--kb", "knowledge", "--agents", "never")["segments"]
    assert {one["activity"] for one in segments} - {"unknown"} == {"running", "walking"}


def test_a_memory_has_its_turns_and_facts_and_finds_them(command):
    exported = command("memory", "export")
    assert exported == json.loads(Path("results/memory.json").read_text())
    assert {"turn", "fact"} <= {one.kind for one in ramify.Memory().export()}
    assert "greyhound" in ramify.Memory().search("adopting greyhounds")[0].text


def test_lessons_and_the_catalogue_open():
    [lesson] = ramify.Experience().lessons()
    assert (lesson.text, lesson.subject, lesson.taught) == ("Give amounts in euros.", "clerk", True)
    assert [found.tool for found in ramify.Catalogue().search("paying customers")] == ["refund"]


def test_results_are_compared_with_and_carried_on(command):
    command("eval", "desk:shout", "cases.jsonl", "--against", "results/eval.jsonl", "--at-least", "0.5")
    assert command("batch", "desk:shout", "cases.jsonl", "--out", "results/batch.jsonl")["kept"] == 2


def test_words_have_the_numbers_that_stored_indexes_hold():
    assert numbered("The getUser refunds, возвраты, 返金") == [
        695482056,
        4248514160,
        2375276105,
        1529615448,
        825582825,
        3431972128,
        2864226147,
        3197736715,
    ]
