import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ramify
from ramify.cli.main import main
from ramify.recipes.prediction.model_file import read_model
from ramify.teams.automl import team
from ramify.teams.automl.fitting.standalone import read_rows
from ramify.teams.automl.search import clock, lab, searching
from ramify.testing import ScriptedModel

EXAMPLE = Path(__file__).parents[3] / "examples" / "churn"


def build(goal, *paths, out=None, **options):
    return ramify.run(team, ramify.Job(goal=goal, paths=paths, out=out and str(out)), **options)


def said(answer):
    return " ".join([answer.text, *answer.warnings, *(item.text for item in answer.evidence)])


def test_the_example_trains_reruns_and_is_reproduced_by_its_script(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(searching, "_MOST_TRIALS", 10)
    out, goal = tmp_path / "model", "Predict which customers will churn"
    assert main(["run", goal, str(EXAMPLE / "customers.csv"), "--out", str(out), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["usage"]["model_calls"] == 0
    assert "closed_on is left out as a leak" in result["warnings"][0]
    assert "not downloaded yet" in json.dumps(result["evidence"])
    assert main(["rerun", str(out), str(EXAMPLE / "new_customers.csv"), "--out", str(tmp_path)]) == 0
    made = pd.read_csv(tmp_path / "predictions.csv")
    assert [*made] == ["customer_id", "prediction", "probability_no", "probability_yes"]
    assert (len(made), set(made.prediction)) == (20, {"yes", "no"})

    script, saved = out / "train.py", read_model(out / "model.npz")
    assert "ramify" not in script.read_text("utf-8")
    for arguments in ([], [str(EXAMPLE / "customers.csv")]):
        monkeypatch.setattr(sys, "argv", [str(script), *arguments])
        runpy.run_path(str(script), run_name="__main__")
        again = read_model(out / "retrained.npz")
        assert again.about == saved.about
        np.testing.assert_equal(again.arrays, saved.arrays)


def test_the_script_reads_classes_as_the_file_spells_them(people, saved):
    about = {"target": "left", "classes": ["false", "true"], "columns": {"age": "number"}}
    has_left = people.left == "yes"
    assert [*read_rows(saved(people.assign(left=has_left)), about)[1]] == [*has_left]


def test_the_test_rows_targets_change_the_score_and_nothing_that_was_chosen(people, saved, study, tmp_path):
    table = people.drop(columns="left").assign(day=pd.date_range("2024-01-01", periods=400))
    tested = study(table, "Predict spend").split.test
    spoiled = table.assign(spend=table.spend + 50 * table.index.isin(tested))
    texts, plans = [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lab, "usable_cores", lambda: 1)
        for rows in (table, spoiled):
            texts.append(build("Predict spend", saved(rows), out=tmp_path / "out").output.text)
            plans.append(runpy.run_path(str(tmp_path / "out" / "train.py"))["PLANS"])
    assert texts[0] != texts[1]
    assert plans[0] == plans[1]


@pytest.mark.parametrize("is_apart", [False, True])
def test_rows_with_no_target_are_predicted_and_not_learnt_from(is_apart, people, saved, tmp_path):
    table = people.drop(columns="spend")
    if is_apart:
        paths = [saved(table[:390], "train.csv"), saved(table[390:].drop(columns="left"), "test.csv")]
    else:
        paths = [saved(table.assign(left=table.left.where(table.index < 390)))]
    answer = build("Predict left", *paths, out=tmp_path / "out").output
    assert "of 390 rows" in answer.text
    assert len(answer.table.rows) == len(pd.read_csv(tmp_path / "out" / "predictions.csv")) == 10


def test_noise_is_no_answer(people, saved):
    table = people[["age", "plan"]].assign(coin=np.random.default_rng(3).choice(["heads", "tails"], 400))
    answer = build("Predict coin", saved(table)).output
    assert not answer.answered
    assert answer.text.startswith("No model predicted coin better")


def test_with_no_time_to_spare_there_is_still_a_model(people, saved, monkeypatch):
    monkeypatch.setattr(clock.Clock, "left", lambda self: -1.0)
    run = build("Predict spend, ignoring left", saved(people))
    assert run.output.answered
    assert sum(node.name == "experiment" and "loss" in (node.note or "") for node in run.tree.walk()) <= 8


def test_a_search_ends_when_nothing_improves(people, saved, monkeypatch):
    monkeypatch.setattr(searching, "_MOST_TRIALS", 500)
    real, first = lab.Lab.run, []

    def always_the_same(self, plan):
        first.append(first[0] if first else real(self, plan))
        return first[-1].model_copy(update={"plan": plan})

    monkeypatch.setattr(lab.Lab, "run", always_the_same)
    monkeypatch.setattr(lab, "usable_cores", lambda: 1)
    assert "from 41 experiments" in said(build("Predict spend, ignoring left", saved(people)).output)


def test_a_stopped_run_resumes_without_repeating_an_experiment(people, saved, monkeypatch):
    monkeypatch.setattr(searching, "_MOST_TRIALS", 7)
    real, tried = lab.Lab.run, []
    monkeypatch.setattr(lab.Lab, "run", lambda self, plan: tried.append(plan.key) or real(self, plan))
    run = build("Predict spend, ignoring left", saved(people), budget=ramify.Budget(nodes=5))
    assert (run.status, len(tried)) == ("paused", 3)
    assert ramify.resume(run.id, budget=ramify.Budget(nodes=100)).output.answered
    assert len(tried) == len(set(tried)) == 6


def test_a_large_model_proposes_for_each_stage_and_its_ideas_are_tried(people, saved, monkeypatch):
    monkeypatch.setattr(searching, "_MOST_TRIALS", 8)
    monkeypatch.setattr(lab, "usable_cores", lambda: 1)
    replies = {
        "formulas": {"formulas": ["income / age", "open('x')"]},
        "drop": {"drop": ["income", "nonsense"], "means_missing": []},
        "models": {"models": [{"model": "extra trees", "settings": [{"name": "max_features", "value": 9}]}]},
    }
    model = ScriptedModel(lambda request: replies[next(iter(request.output_schema["properties"]))])
    run = build("Predict spend, ignoring left", saved(people), model=model)
    assert "proposed 3 usable ideas" in said(run.output)
    assert any("(proposed)" in (node.note or "") for node in run.tree.walk() if node.name == "experiment")


def test_a_small_model_is_asked_once_and_its_failure_stops_nothing(people, saved):
    model = ScriptedModel([ramify.ModelError("it is down")], context_tokens=4096)
    answer = build("Predict spend, ignoring left", saved(people), model=model).output
    assert (answer.answered, len(model.requests)) == (True, 1)
    assert "it is down" in said(answer)


def test_the_model_picks_the_target_only_when_code_cannot_and_only_if_sure(people, saved):
    path, goal = saved(people.drop(columns="spend")), "Predict who is unhappy"
    model = ScriptedModel(lambda request: "{}", choices=["left"])
    assert "the language model chose it" in said(build(goal, path, model=model).output)
    for unsure in (ScriptedModel(choices=[{"left": 1, "plan": 1}]), None):
        with pytest.raises(ramify.UsageError, match="The columns are age, income, plan, left"):
            build(goal, path, model=unsure)


def test_names_stay_text_in_the_report_the_script_and_the_recipe(people, saved, tmp_path):
    odd = '<script>"""\\{x}'
    table = people.drop(columns="spend").rename(columns={"age": odd}).replace({"yes": "<b>yes"})
    build(f"Predict left; {odd}", saved(table), out=tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<svg" in page and "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page
    assert odd in runpy.run_path(str(tmp_path / "out" / "train.py"))["ABOUT"]["columns"]
    assert main(["rerun", str(tmp_path / "out")]) == 0


def test_someone_elses_file_is_refused_before_the_search(people, saved, tmp_path, monkeypatch):
    monkeypatch.delattr(lab.Lab, "run")
    (tmp_path / "train.py").write_text("mine")
    with pytest.raises(ramify.UsageError, match=r"train\.py would be replaced"):
        build("Predict spend", saved(people), out=tmp_path)
    assert (tmp_path / "train.py").read_text() == "mine"
