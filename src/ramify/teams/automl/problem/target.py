"""Finding the table, the target, the task and the metric."""

from dataclasses import dataclass

import numpy as np

import ramify
from ramify.files.names import names_a_key
from ramify.recipes.prediction.inputs import Array
from ramify.recipes.prediction.metrics import METRICS
from ramify.recipes.prediction.sheets import Sheet, listed
from ramify.teams.automl.asking import ask_for_target
from ramify.teams.automl.problem.goal import metric_in, targets_in, task_in, unknown_metric_in
from ramify.teams.automl.problem.roles import kind_of
from ramify.words import stems

_FEWEST_ROWS = 30
_MOST_CLASSES = 100
_POSITIVE = stems("1 true yes y t positive bad")


@dataclass
class Target:
    name: str
    sheet: Sheet
    """The rows that have a value for it."""
    values: Array
    """The number of each row's class, or its value."""
    classes: list[str]
    metric: str
    assumptions: list[str]
    warnings: list[str]
    unlabelled: Sheet | None


async def find_column(goal: str, sheets: list[Sheet]) -> tuple[str, str]:
    """The target, and why it is taken to be."""
    columns = [*dict.fromkeys(name for sheet in sheets for name in sheet.cells if name != sheet.origin)]
    found, why = targets_in(goal, columns)
    if len(found) > 1:
        found = [name for name in found if not names_a_key(name)] or found
    if len(found) == 1:
        return found[0], why
    if chosen := await ask_for_target(goal, found or [name for name in columns if not names_a_key(name)]):
        return chosen, "the language model chose it, so check that it is the one that you meant"
    doubt = f"It may mean {listed(found)}" if found else f"The columns are {listed(columns, 60)}"
    raise ramify.UsageError(
        f"The goal does not say which column to predict. {doubt}. "
        f"Name one, as in: ramify run \"Predict '{(found or columns)[-1]}'\" FILE"
    )


def read_target(goal: str, sheets: list[Sheet], name: str, why: str) -> Target:
    sheet = max(
        (one for one in sheets if name in one.cells), key=lambda one: sum(one.column(name, "text") != "")
    )
    kind, texts = kind_of(sheet, name), sheet.column(name, "text")
    numbers = sheet.column(name, "number")
    is_given = np.isfinite(numbers) if kind == "number" else texts != ""
    if kind == "date":
        raise ramify.UsageError(f"{name} holds dates. Add a column of days until then, and predict that.")
    if is_given.sum() < _FEWEST_ROWS:
        raise ramify.UsageError(
            f"Only {is_given.sum()} rows have a value for {name}: too few to fit a model and test it. "
            f"Give {_FEWEST_ROWS} or more."
        )
    texts, numbers = texts[is_given], numbers[is_given]
    classes = sorted(set(texts), key=float if kind == "number" else None)
    if len(classes) == 1:
        raise ramify.UsageError(f"{name} is always {classes[0]!r}. A model needs examples of each outcome.")
    metric, warnings = metric_in(goal, sheet.cells), []
    asked = ("number" if METRICS[metric].reads == "numbers" else "classes") if metric else task_in(goal)
    if asked == "number" and kind != "number":
        raise ramify.UsageError(
            f"The goal asks for a number, but {name} holds text, such as {listed(map(repr, classes), 3)}. "
            "Name a metric for classes, such as accuracy, or another column."
        )
    assumptions = [f"The target is {name}: {why}."]
    is_coded = len(classes) == 2 or (len(classes) <= 20 and stems(name) & stems("class label type category"))
    if asked == "number" or (kind == "number" and not asked and not is_coded):
        if not asked and len(classes) <= 20:
            assumptions.append(
                f'Its {len(classes)} values are taken as amounts. For classes, say "as classes".'
            )
        if metric == "rmsle" and numbers.min() < 0:
            raise ramify.UsageError(f"RMSLE needs a target that is never negative, and {name} is. Use RMSE.")
        values, classes, usual = numbers, [], ("rmse", "the target is a number")
    else:
        if len(classes) > min(_MOST_CLASSES, len(texts) / 3):
            raise ramify.UsageError(
                f"{name} has {len(classes):,} different values in {len(texts):,} rows, which is too many for "
                "classes. Group them or, if they are amounts, ask for RMSE."
            )
        classes = _positive_last(classes, texts, goal) if len(classes) == 2 else classes
        values = np.array([*map({one: at for at, one in enumerate(classes)}.get, texts)])
        shares = np.bincount(values) / len(values)
        rarest = f"{classes[shares.argmin()]!r} is only {shares.min():.1%} of the rows"
        is_even = shares.min() > shares.max() / 2
        usual = ("accuracy", "the classes are of like size") if is_even else ("f1_macro", rarest)
        if metric == "accuracy" and shares.max() > 0.8:
            warnings.append(f"Accuracy flatters here, as {rarest}. Macro F1 would count each class alike.")
        if metric == "f1":
            metric = "f1" if len(classes) == 2 else "f1_macro"
            assumptions.append(f"F1 is that of {classes[-1]!r}." if metric == "f1" else "F1 means macro F1.")
        if rare := [one for one, share in zip(classes, shares, strict=True) if share * len(values) < 9.5]:
            warnings.append(
                f"Under 10 rows are {listed(map(repr, rare))}, which is too few to learn or test well."
            )
    if metric is None:
        metric = usual[0]
        assumptions.append(f"It is judged by {METRICS[metric].title}, since {usual[1]}.")
        if other := unknown_metric_in(goal):
            known = listed((one.title for one in METRICS.values()), 20)
            warnings.append(f"It cannot be judged by {other}. The metrics are {known}.")
    unlabelled = None if is_given.all() else sheet.only(~is_given)
    warnings = [*sheet.warnings, *warnings]
    return Target(name, sheet.only(is_given), values, classes, metric, assumptions, warnings, unlabelled)


def _positive_last(classes: list[str], texts: Array, goal: str) -> list[str]:
    """The one that sounds positive or that the goal names, or else the rarer."""
    said = _POSITIVE | stems(goal) - {"0"}
    return sorted(classes, key=lambda one: (one[0] != "-" and bool(stems(one) & said), -sum(texts == one)))
