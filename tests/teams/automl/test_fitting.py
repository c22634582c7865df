from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramify.recipes.prediction.inputs import encode, evaluate
from ramify.recipes.prediction.model import FORMS, linked
from ramify.teams.automl.fitting.training import on_one_thread_each, prepared
from ramify.teams.automl.search.blending import class_weights, greedy_weights
from ramify.teams.automl.search.formulas import read_formula
from ramify.teams.automl.search.plans import SETTINGS, usual_plan

NAMES = {"a": "A", "b": "B b"}


def rows(count, seed):
    draw = np.random.default_rng(seed)
    x = draw.normal(size=count).round(1)
    return x, {
        "x": np.where(draw.random(count) < 0.1, np.nan, x),
        "day": draw.uniform(19_000, 20_000, count),
        "shop": np.array([f"s{one}" for one in draw.integers(40, size=count)], object),
        "note": np.array(draw.choice(["very good", "not good", ""], count), object),
    }


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("model", SETTINGS)
def test_each_kind_learns_and_predicts_the_same_once_saved(model, classes):
    kinds = {"x": "number", "day": "date", "shop": "category", "note": "words"}
    (x, columns), (new_x, probe) = rows(300, 0), rows(200, 1)
    y, truth = (np.digitize(one, [0, 0.8][: classes - 1]) if classes else one for one in (x, new_x))
    plan = usual_plan(model).model_dump()  # with four classes, one is in no row
    with on_one_thread_each():
        ready = prepared(
            {"classes": range(classes), "columns": kinds}, plan["preparation"], columns, y, probe
        )
        *_, (raw, save) = islice(ready.learn(plan), 12)
    member = ready.member(plan)
    assert FORMS[member["form"]](save(), encode(member["inputs"], probe)) == pytest.approx(raw, abs=1e-4)
    estimates = linked(raw, member["link"])
    assert np.mean(estimates.argmax(1) == truth if classes else abs(estimates[:, 0] - truth) < 0.6) > 0.7


def test_an_absurd_row_gets_no_absurd_prediction():
    x, plan = np.linspace(1, 3, 50), usual_plan("linear model").model_dump()
    steps = plan["preparation"] | {"log_target": True, "scaling": "standard"}
    about = {"classes": [], "columns": {"x": "number"}}
    ready = prepared(about, steps, {"x": x}, np.exp(x), {"x": np.array([1e9])})
    assert linked(next(ready.learn(plan))[0], ready.link) < 2 * np.exp(3)


def test_a_blend_prefers_models_whose_errors_cancel():
    draw = np.random.default_rng(0)
    truth, error = draw.normal(size=(2, 500, 1))
    weights = greedy_weights("rmse", truth, [truth + error, truth - error, draw.normal(size=(500, 1))])
    assert weights == pytest.approx([0.5, 0.5, 0], abs=0.05)


def test_the_threshold_moves_towards_a_rare_class_only_for_a_metric_that_gains():
    draw = np.random.default_rng(0)
    chance = draw.beta(1, 9, 2000)
    y, both = (draw.random(2000) < chance).astype(int), np.c_[1 - chance, chance]
    assert class_weights("accuracy", y, both) == [1, 1]
    assert 0.08 < 1 / sum(class_weights("f1", y, both)) < 0.2


def test_a_formula_becomes_data_and_division_by_zero_is_no_value():
    formula = read_formula("ratio = max(a, 2) / b + (a < b)", NAMES)
    values = evaluate(formula, {"A": np.array([6.0, 1, 1]), "B b": np.array([3.0, 4, 0])})
    assert values == pytest.approx([2, 1.5, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "text", ["a", "1 + 2", "a + c", "a ** b", "a.real", "print(a)", "log(a, b)", "a * 1e999"]
)
def test_anything_else_is_no_formula(text):
    assert read_formula(text, NAMES) is None


@given(st.lists(st.sampled_from([*"ab+-*/()<>,. 19\0", "log(", "min(", "'"]), max_size=12).map("".join))
def test_whatever_is_read_as_a_formula_can_be_worked_out(text):
    if formula := read_formula(text, NAMES):
        assert not np.isinf(evaluate(formula, {"A": np.array([0.0, -1]), "B b": np.array([1e308, 0])})).any()
