import numpy as np
import pandas as pd
import pytest

from ramify.recipes.prediction.sheets import read_sheets
from ramify.teams.automl.problem.goal import targets_in
from ramify.teams.automl.problem.study import study_of
from ramify.teams.automl.problem.target import read_target
from ramify.teams.automl.search import lab, searching


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(searching, "_MOST_TRIALS", 4)
    monkeypatch.setattr(lab, "_MOST_STEPS", 6)
    monkeypatch.setattr(lab, "_FOREST_STEPS", 3)
    monkeypatch.setattr(lab.Lab, "_affordable_folds", lambda self: 2)


@pytest.fixture
def people():
    draw, count = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "age": draw.integers(18, 80, count),
            "income": draw.lognormal(3, 0.5, count).round(2),
            "plan": draw.choice(["basic", "plus", "max"], count),
        }
    )
    signal = (table.age - 50) / 12 + 1.5 * (table.plan == "basic") + draw.normal(size=count)
    return table.assign(left=np.where(signal > 1.6, "yes", "no"), spend=(100 + 15 * signal).round(2))


@pytest.fixture
def saved(tmp_path):
    def save(table, name="people.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture
def study(saved):
    def make(table, goal):
        sheets = read_sheets([saved(table)], {})
        [name], why = targets_in(goal, [*table])
        return study_of(goal, read_target(goal, sheets, name, why), 60)

    return make
