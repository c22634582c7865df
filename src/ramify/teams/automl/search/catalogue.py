"""The ideas that code has, from the shape of the data."""

import random
from collections.abc import Iterator
from itertools import combinations, zip_longest

import numpy as np

from ramify.recipes.prediction.inputs import Columns, rows_of
from ramify.recipes.prediction.sheets import listed
from ramify.teams.automl.problem.study import Study
from ramify.teams.automl.search.plans import Idea, Plan, Preparation, tuned, usual_plan

_LARGE = 8000
_SECONDS_A_ROUND = 8e-9
"""Of boosting, for each cell and output."""
_STANDS_FOR_BLANK = (0, -1, -9, -99, -999, -9999, 99, 999, 9999, 99999)
_LOG_TARGET = Idea(text="log of the target", change=Preparation(log_target=True))
_MEANS = Idea(text="categories as their mean target", change=Preparation(categories="mean"))
_RANKS = Idea(text="numbers as ranks", change=Preparation(scaling="ranks"))


def first_plans(study: Study, seconds: float) -> list[Plan]:
    """Unlike each other, since a blend gains most from models that err in different ways."""
    rows, noise = len(study.y), 1 - min(max(study.skill, 0.1), 0.98)
    leaf = max(3 if noise > 0.4 else 1, rows // 12_000)
    pace = (0.1 if rows > _LARGE or len(study.classes) > 2 else 0.06) * (0.6 if noise > 0.4 else 1)
    rounds = seconds / 5 / (study.size * _SECONDS_A_ROUND)
    pace = round(min(max(pace, 20 / rounds), 0.3), 3)  # so that it has learnt by the time it must stop
    boosted = usual_plan("boosted trees", eta=pace)
    deep = usual_plan(
        "boosted trees", eta=round(pace * 0.7, 3), max_depth=9, min_child_weight=3 if rows > _LARGE else 0.3
    )
    shallow = usual_plan(
        "boosted trees", eta=round(min(pace * 1.5, 0.3), 3), max_depth=3, colsample_bytree=0.7, subsample=0.7
    )
    network, kernel = (
        usual_plan("neural network"),
        usual_plan("kernel ridge", penalty=round(1.5 * noise**2, 3)),
    )
    smooth = usual_plan("kernel ridge", kernel="matern", sharpness=2.0, penalty=round(3 * noise**2, 3))
    plans = [
        usual_plan("linear model"),
        _with(boosted, _MEANS, study),
        usual_plan("extra trees", min_samples_leaf=leaf),
        _with(kernel, _RANKS, study),
        _with(_with(deep, _LOG_TARGET, study), _MEANS, study),
        _with(network, _LOG_TARGET, study),
        smooth,
    ]
    if rows <= _LARGE:
        plans += [shallow, usual_plan("random forest", min_samples_leaf=leaf)]
    else:  # there is time for few, and a linear model seldom wins
        plans.append(plans.pop(0))
    return [_with(plan, _LOG_TARGET, study) for plan in plans] if study.metric == "rmsle" else plans


def _with(plan: Plan, idea: Idea, study: Study) -> Plan:
    return (idea.applied(plan) if _suits(idea, study) else None) or plan


def _suits(idea: Idea, study: Study) -> bool:
    if idea is _LOG_TARGET:
        y = study.y[study.split.searched]
        is_skewed = np.mean((y - y.mean()) ** 3) > 0.8 * y.std() ** 3
        return not study.classes and study.y.min() >= 0 and (is_skewed or study.metric == "rmsle")
    return idea is not _MEANS or "category" in study.kinds.values()


def ideas_for(study: Study) -> list[Idea]:
    columns = rows_of(study.columns, study.split.searched)
    numbers = {name: columns[name] for name in study.importances if study.kinds[name] == "number"}
    amounts = {name: values for name, values in numbers.items() if len(np.unique(values)) > 8}
    ideas = [idea for idea in (_LOG_TARGET, _MEANS, _RANKS) if _suits(idea, study)]
    ideas.append(Idea(text="outliers at full size", change=Preparation(scaling="standard")))
    if blanks := dict(_blanks(amounts)):
        said = listed(f"{blank:g} in {name}" for name, blank in blanks.items())
        ideas.append(Idea(text=f"{said} read as no value", change=Preparation(blanks=blanks)))
    weakest = [*study.importances][len(study.importances) // 2 + 1 :]
    if weak := [name for name in weakest if study.importances[name] < 0.003]:
        ideas.append(Idea(text=f"without {listed(weak, 3)}", change=Preparation(dropped=weak)))
    dates = [name for name in study.importances if study.kinds[name] == "date"]
    for text, signs, names in (
        ("ratios", "/", [*amounts][:5]),
        ("products", "*", [*amounts][:4]),
        ("sums and differences", "+-", [*amounts][:4]),
        ("days between", "-", dates[:4]),
    ):
        if formulas := [[sign, *pair] for pair in combinations(names, 2) for sign in signs]:
            ideas.append(Idea(text=f"{text}: {listed(names)}", change=Preparation(formulas=formulas)))
    return ideas


def _blanks(amounts: Columns) -> Iterator[tuple[str, float]]:
    """A round number that is common, and lies far from all the others."""
    for name, values in amounts.items():
        for blank in _STANDS_FOR_BLANK:
            others = values[(values != blank) & ~np.isnan(values)]
            if np.mean(values == blank) > 0.005 and np.abs(others - blank).min() > others.std():
                yield name, blank


def next_plans(plan: Plan, ideas: list[Idea], favoured: list[Idea]) -> list[Plan]:
    """Tuning and other ideas by turns. The same plan always leads to the same ones, so a run can resume."""
    draw = random.Random(plan.key)
    offered = [*draw.sample(favoured, min(len(favoured), 2)), *draw.sample(ideas, len(ideas))]
    changed = [new for idea in offered if (new := idea.applied(plan))]
    ways = [changed[:3], [tuned(plan, draw) for _ in range(1 if plan.model == "linear model" else 3)]]
    if all(idea.text in plan.ideas for idea in favoured[:1]):
        draw.shuffle(ways)
    return [one for pair in zip_longest(*ways) for one in pair if one]
