import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from ramify.cli.main import main
from ramify.recipes.prediction.inputs import row_keys
from ramify.recipes.prediction.metrics import METRICS

ABOUT = {
    "format": 1,
    "target": "left",
    "metric": "accuracy",
    "classes": ["no", "yes"],
    "class_weights": [1.0, 1.0],
    "columns": {"age": "number", "plan": "category"},
    "categories": {"plan": ["01", "Basic"]},
    "members": [
        {
            "weight": 1.0,
            "form": "trees",
            "link": {"kind": "shares"},
            "inputs": [
                {"from": "age"},
                {"from": "plan", "categories": ["Basic", "01"], "table": [[1], [1], [0]]},
            ],
        }
    ],
}
TREE = {  # "yes" if over 40 and on a known plan
    "roots": [0],
    "left": [1, -1, 3, -1, -1],
    "right": [2, -1, 4, -1, -1],
    "feature": [0, -1, 1, -1, -1],
    "threshold": [40, 0, 0.5, 0, 0],
    "blank_left": [True] * 5,
    "values": [[0, 0], [0.9, 0.1], [0, 0], [0.6, 0.4], [0.2, 0.8]],
    "outputs": [0],
    "bias": [0.0, 0.0],
}


@pytest.fixture
def rerun(tmp_path, capsys):
    def run(rows, about=None, tree=None, more=None, cut=None):
        arrays = {f"0/{name}": values for name, values in (TREE | (tree or {})).items()} | (more or {})
        np.savez(saved := io.BytesIO(), **arrays)
        with zipfile.ZipFile(saved, "a") as archive:
            archive.writestr("model.json", json.dumps(ABOUT | (about or {})))
        (tmp_path / "model.npz").write_bytes(saved.getvalue()[:cut])
        (tmp_path / "recipe.toml").write_text('format = 1\nkind = "prediction"\ncarried = ["id"]\n')
        (tmp_path / "new.csv").write_bytes(rows if isinstance(rows, bytes) else rows.encode())
        status = main(
            ["rerun", str(tmp_path), str(tmp_path / "new.csv"), "--out", str(tmp_path / "out"), "--json"]
        )
        return status, json.loads(capsys.readouterr().out)

    return run


def test_rows_keep_their_order_and_ids_whatever_the_columns_order_and_case(rerun, tmp_path):
    text = "Plan,extra,AGE,id,left\r\nbasic,x,50,007,yes\r\nBasic,y,20,=1+1,yes\r\n"
    status, result = rerun(text.encode("utf-16"))
    assert (status, result["warnings"], result["usage"]["model_calls"]) == (0, [], 0)
    assert "accuracy is 0.500" in result["answer"] and "not used: extra" in result["checks"][0]["detail"]
    assert (tmp_path / "out" / "predictions.csv").read_text("utf-8-sig").splitlines() == [
        "id,prediction,probability_no,probability_yes",
        '"007",yes,0.2,0.8',
        "'=1+1,no,0.9,0.1",
    ]


def test_classes_that_are_signs_are_written_as_they_are(rerun, tmp_path):
    rerun("age,plan\n50,Basic\n20,Basic\n", about={"classes": ["-", "+"]})
    assert [*pd.read_csv(tmp_path / "out" / "predictions.csv").prediction] == ["+", "-"]


def test_unseen_categories_and_stray_text_are_predicted_with_warnings(rerun):
    status, result = rerun("age,plan\n50,gold\nold,Basic\n60,Basic\n")
    assert (status, [row[2] for row in result["table"]["rows"]]) == (0, [0.4, 0.1, 0.8])
    warnings = " ".join(result["warnings"])
    assert "not seen, in 1 row: 'gold'" in warnings and "'old' counted as empty" in warnings


def test_a_code_that_is_now_read_as_a_number_is_the_same_category(rerun):
    _, result = rerun("age,plan\n50,1\n")
    assert (result["table"]["rows"], result["warnings"]) == ([["yes", 0.2, 0.8]], [])


def test_an_exact_copy_of_training_rows_is_drawn_towards_their_targets(rerun):
    keys = row_keys({"age": np.array([50.0]), "plan": np.array(["Basic"], object)})
    seen = {"seen/keys": keys, "seen/counts": [3], "seen/means": [[1.0, 0.0]]}
    _, result = rerun("age,plan\n50,Basic\n51,Basic\n", about={"doubt_of_copies": 1}, more=seen)
    assert result["table"]["rows"] == [["no", 0.8, 0.2], ["yes", 0.2, 0.8]]


@pytest.mark.parametrize(
    ("rows", "change", "message"),
    [
        ("years,plan\n50,Basic\n", {}, "lacks 1 column that the model reads: age. It has years, plan"),
        ("id,age,plan\n1,old,Basic\n2,young,Basic\n", {}, "reads age as numbers, but it has 2 values"),
        (None, {"about": {"format": 2}}, "Upgrade Ramify"),
        (None, {"about": {"members": [{"form": "eval"}]}}, "is damaged"),
        (None, {"about": {"classes": ["no", "yes", "maybe"]}}, "is damaged"),
        (None, {"cut": 300}, "is damaged"),
        (None, {"tree": {"right": [2, -1, 0, -1, -1]}}, "is damaged"),
        (None, {"tree": {"right": [10**9, -1, 4, -1, -1]}}, "is damaged"),
        (None, {"tree": {"feature": [10**9, -1, 1, -1, -1]}}, "is damaged"),
        (None, {"tree": {"bias": np.array([print, print], object)}}, "is damaged"),
    ],
)
def test_rows_or_a_model_that_cannot_be_used_are_refused_with_the_cause(
    rows, change, message, rerun, tmp_path
):
    status, result = rerun(rows or "age,plan\n50,Basic\n", **change)
    assert status == 2 and message in result["answer"]
    assert not (tmp_path / "out" / "predictions.csv").exists()


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_agree_with_scikit_learns(classes):
    draw = np.random.default_rng(0)
    truth, odds = draw.integers(classes, size=200), draw.integers(1, 5, (200, classes))
    odds = odds / odds.sum(axis=1, keepdims=True)
    decided = odds.argmax(axis=1)
    expected = {
        "accuracy": metrics.accuracy_score(truth, decided),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, decided),
        "f1": metrics.f1_score(truth, decided, average=None)[-1],
        "f1_macro": metrics.f1_score(truth, decided, average="macro"),
        "f1_weighted": metrics.f1_score(truth, decided, average="weighted"),
        "auc": metrics.roc_auc_score(truth, odds[:, 1] if classes == 2 else odds, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, odds),
        "rmse": metrics.root_mean_squared_error(truth, decided),
        "rmsle": metrics.root_mean_squared_log_error(truth, decided),
        "mae": metrics.mean_absolute_error(truth, decided),
        "r2": metrics.r2_score(truth, decided),
    }
    assert {name: one.score(truth, odds, decided) for name, one in METRICS.items()} == pytest.approx(expected)
