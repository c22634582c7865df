import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets

import ramify
from ramify.dispatch.teams import choose_team
from ramify.teams.automl.problem.goal import columns_after, metric_in, targets_in
from ramify.teams.automl.problem.splitting import split_at_random, split_by_time, tied_together


@pytest.mark.parametrize(
    ("goal", "team"),
    [
        ("Predict which customers will churn", "automl"),
        ("predict price, minimise RMSE", "automl"),
        ("Can you predict who leaves?", "automl"),
        ("Using these measurements, predict the strength", "automl"),
        ("Build a model to predict defects", "automl"),
        ("Train a classifier for the species", "automl"),
        ("Classify the wines by quality, judged by weighted F1", "automl"),
        ("Which customers churned last month?", "data"),
        ("What is the mean of the predicted price?", "data"),
        ("Predict next month's revenue", "data"),
        ("Predict total sales for the next quarter", "data"),
        ("Predict who will churn next month", "automl"),
        ("Does age predict churn?", "data"),
        ("Classify each review as positive or negative", "data"),
        ("Build a table of each model's sales", "data"),
        ("Predict price from area with a linear regression, and give its slope", "data"),
    ],
)
def test_only_a_goal_to_predict_comes_here(goal, team, people, saved):
    assert choose_team(ramify.Job(goal=goal, paths=[saved(people)])) == team


def test_making_an_offer_loads_nothing_heavy():
    code = (
        "import sys, ramify; from ramify.teams.automl import fits\n"
        "fits(ramify.Job(goal='Total sales?', paths=['a.csv']))\n"
        "print(*{'numpy', 'sklearn', 'duckdb'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize(
    ("goal", "columns", "found"),
    [
        ("Predict which customers will churn", "customer_id,customer,Churned", ["Churned"]),
        ("Predict which customers will churn", "CustomerId,age,is_churn,churn_reason", ["is_churn"]),
        ("Predict which customers will churn", "CustomerId,Age,Exited", ["Exited"]),
        ("Predict class, judged by macro F1", "F1,macro,class", ["class"]),
        ("Predict the price of each car from its mileage", "car,mileage,price", ["price"]),
        ("Using age and income, predict spend", "age,income,spend", ["spend"]),
        ("Predict the sale price", "price,SalePrice,sale", ["SalePrice"]),
        ("Predict the price", "area,SalePrice", ["SalePrice"]),
        ("Predict the column `v(g)`", "v,v(g),g", ["v(g)"]),
        ("Predict v(g), minimise MAE", "v,v(g),g", ["v(g)"]),
        ("Train a model. The target is A15.", "A1,A15", ["A15"]),
        ("Train a model to predict it; the target column is 'a'", "a,b", ["a"]),
        ("Predict whether a passenger survived", "PassengerId,Survived,Pclass", ["Survived"]),
        ("Predict the wine's quality (weighted F1)", "alcohol,quality", ["quality"]),
        ("Predict the concrete compressive strength in MPa", "cement,strength", ["strength"]),
        ("Predict whether a module has defects", "b,d,e,loc,defects", ["defects"]),
        ("Predict whether the credit risk is good or bad", "credit_history,credit_amount,class", ["class"]),
        ("Predict the price", "list_price,paid_price", ["list_price", "paid_price"]),
        ("Predict which customers will churn next month", "month,plan,Churned", ["Churned"]),
        ("Predict which employees will leave this year", "years,Attrition", ["Attrition"]),
        ("Predict diabetes", "DiabetesPedigree,Outcome", ["DiabetesPedigree", "Outcome"]),
        ("Predict who is happy", "age,mood", []),
    ],
)
def test_the_target_is_found_from_the_goal(goal, columns, found):
    assert targets_in(goal, columns.split(","))[0] == found


@pytest.mark.parametrize(
    ("words", "metric"),
    [
        ("judged by macro F1", "f1_macro"),
        ("metric: f1_weighted", "f1_weighted"),
        ("macro-averaged F1 score", "f1_macro"),
        ("best F1", "f1"),
        ("by ROC-AUC", "auc"),
        ("lowest log-loss", "log_loss"),
        ("minimise root mean squared error", "rmse"),
        ("by MAE", "mae"),
        ("maximise R²", "r2"),
        ("with balanced accuracy", "balanced_accuracy"),
        ("please", None),
        ("by MAE rather than RMSE", "mae"),
        ("by AUC, not accuracy", "auc"),
        ("ignoring f1", None),
        ("from shot_accuracy", None),
    ],
)
def test_the_metric_is_found_from_the_goal(words, metric):
    assert metric_in(f"Predict accuracy, {words}", ["accuracy", "shot_accuracy"]) == metric


@given(st.text(max_size=40), st.lists(st.text(max_size=6), max_size=4))
def test_any_goal_names_only_columns_that_exist(words, columns):
    goal = f"Predict {words} ignoring {words}"
    assert {*targets_in(goal, columns)[0], *columns_after("ignoring", goal, columns)} <= {*columns}


@settings(deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40)), min_size=20, max_size=120))
def test_no_group_is_on_both_sides_and_no_test_row_is_searched(rows):
    y, keys = np.array([*rows, *((0, 50 + at) for at in range(7))]).T
    split = split_at_random(y, tied_together(len(y), [keys]), is_classes=True)
    for taught, validated in split.folds:
        parts = [set(keys[part]) for part in (taught, validated, split.test)]
        assert all(parts) and sum(map(len, parts)) == len(set(keys))
    if by_time := split_by_time(keys.astype(float)):
        for taught, validated in by_time.folds:
            assert (
                keys[taught].max() < keys[validated].min() <= keys[validated].max() < keys[by_time.test].min()
            )


def test_grades_are_amounts_unless_the_goal_or_the_metric_says_classes(people, study):
    table = people[["age", "plan"]].assign(grade=people.spend // 20)
    assert (study(table, "Predict grade").classes, study(table, "Predict grade").metric) == ([], "rmse")
    assert "5" in study(table, "Predict grade, judged by weighted F1").classes
    assert "5" in study(table, "Predict grade as classes").classes


def test_ids_and_unwanted_columns_are_not_learnt_from_and_imbalance_sets_the_metric(people, study):
    table = people.assign(row=range(400), email=[f"p{at}@example.com" for at in range(400)], country="NO")
    found = study(table, "Predict left, ignoring spend and income")
    assert (found.kinds, found.ids) == ({"age": "number", "plan": "category"}, ["row", "email"])
    assert (found.metric, found.classes) == ("f1_macro", ["no", "yes"])


def test_leaks_of_a_class_are_left_out_unless_the_goal_keeps_them(people, study):
    has_left, draw = people.left == "yes", np.random.default_rng(1)
    table = people.drop(columns="spend").assign(
        reason=np.where(has_left & (draw.random(400) < 0.6), "price", ""),
        status=np.where(has_left, draw.choice(["closed", "lapsed"], 400), "open"),
        refund=np.where(has_left, draw.uniform(5, 50, 400).round(2), 0),
    )
    assert [*study(table, "Predict left").kinds] == ["age", "income", "plan"]
    assert [*study(table, "Predict left, keeping refund").kinds] == ["age", "income", "plan", "refund"]


@pytest.mark.parametrize(
    "derive",
    [
        lambda t: {"in_euros": (t.spend * 0.91).round(2)},
        lambda t: {"logged": np.log(t.spend)},
        lambda t: {"band": pd.cut(t.spend, [0, 90, 110, 130, 999]).astype(str)},
        lambda t: {"online": (part := np.arange(400) * 37 % 90), "in_shops": t.spend - part},
        lambda t: {"visits": (visits := np.arange(400) % 9 + 1), "each": t.spend / visits},
    ],
)
def test_columns_derived_from_an_amount_are_left_out(derive, people, study):
    table = people.drop(columns="left").assign(**derive(people))
    assert [*study(table, "Predict spend").kinds] == ["age", "income", "plan"]


@pytest.mark.parametrize("name", ["iris", "wine", "diabetes"])
def test_honestly_strong_features_are_kept(name, study):
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert len(study(table, "Predict target").kinds) == table.shape[1] - 1


def test_one_very_strong_feature_is_kept_with_a_warning(people, study):
    noise = np.random.default_rng(1).normal(0, 3, 400)
    found = study(people.drop(columns="left").assign(previous_spend=people.spend + noise), "Predict spend")
    assert "previous_spend" in found.kinds
    assert "ignoring previous_spend" in found.warnings[0]


def test_rows_of_one_patient_and_copies_of_a_row_stay_together(people, study):
    found = study(people.drop(columns="left").assign(patient_id=np.arange(400) // 4), "Predict spend")
    assert "patient_id" not in found.kinds
    assert not set(found.split.test // 4) & set(found.split.searched // 4)
    found = study(pd.concat([people, people]).drop(columns="left"), "Predict spend")
    assert not set(found.split.test % 400) & set(found.split.searched % 400)
    assert study(people[["plan", "left"]], "Predict left").copies is None


@pytest.mark.parametrize(
    ("name", "words"),
    [("patient_id", ", ignoring patient_id"), ("patient", ""), ("ward", ", grouped by ward")],
)
def test_groups_hold_though_ignored_or_numbered_and_before_an_order_that_was_not_asked_for(
    name, words, people, study
):
    table = people.drop(columns="left").assign(**{name: np.arange(400) % 20})
    table = table.assign(day=pd.date_range("2024-01-01", periods=400)) if name == "ward" else table
    found = study(table, f"Predict spend{words}")
    assert name not in found.kinds and not set(found.split.test % 20) & set(found.split.searched % 20)


def test_an_order_holds_by_a_column_that_is_not_learnt_from_but_not_by_one_that_gives_the_class_away(
    people, study
):
    assert study(people.assign(week=range(400)), "Predict spend, ordered by week").split.is_by_time
    table = (
        people.drop(columns="spend").sort_values("left").assign(seen=pd.date_range("2024-01-01", periods=400))
    )
    found = study(table.assign(left=table.left.to_numpy()[::-1]), "Predict left")
    assert not found.split.is_by_time and "all of one class" in str(found.warnings)


def test_dated_rows_are_tested_on_the_latest_only_when_time_matters(people, study):
    table = people.drop(columns="left").assign(day=pd.date_range("2024-01-01", periods=400))
    split = study(table, "Predict spend").split
    assert split.is_by_time and split.test.min() > split.searched.max()
    shuffled = table.sample(frac=1, random_state=0)
    assert not study(shuffled, "Predict spend").split.is_by_time
    assert study(shuffled, "Predict spend next month").split.is_by_time


@pytest.mark.parametrize(
    ("change", "goal", "message"),
    [
        (lambda t: t[:20], "Predict left", "Only 20 rows"),
        (lambda t: t.assign(left="no"), "Predict left", "always 'no'"),
        (lambda t: t, "Predict left, ordered by plan", "Cannot order the rows by plan"),
        (lambda t: t, "Predict left, minimise RMSE", "holds text"),
        (lambda t: t, "Predict spend, by accuracy", "too many for classes"),
        (lambda t: t[["left"]].assign(copy=t.left), "Predict left", "No column is left.*keeping copy"),
    ],
)
def test_a_problem_that_cannot_be_learnt_says_why(change, goal, message, people, study):
    with pytest.raises(ramify.UsageError, match=message):
        study(change(people), goal)
