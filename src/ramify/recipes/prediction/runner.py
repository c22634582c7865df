"""Predicting for new rows, and saying how they differ from those that the model learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ramify.answer import Answer, Check, ResultTable
from ramify.errors import UsageError
from ramify.files.export import write_csv
from ramify.files.names import unused_name
from ramify.files.placing import placing
from ramify.plurals import counted
from ramify.recipes.prediction.inputs import Array, Columns
from ramify.recipes.prediction.metrics import METRICS, figure
from ramify.recipes.prediction.model import Model
from ramify.recipes.prediction.model_file import read_model, refusing_damage
from ramify.recipes.prediction.recipe import Predictor
from ramify.recipes.prediction.sheets import Sheet, listed, read_sheets
from ramify.words import fold

PREDICTIONS = Path("predictions.csv")
_ROWS_IN_AN_ANSWER = 1000


@dataclass
class Predictions:
    columns: list[str]
    rows: list[Any]
    summary: str
    warnings: list[str]

    def table(self) -> ResultTable:
        return ResultTable(columns=self.columns, rows=self.rows[:_ROWS_IN_AN_ANSWER])


def run_predictor(recipe: Predictor, recipe_file: Path, out: Path) -> Answer:
    model = read_model(file := recipe_file.parent / recipe.model)
    paths, needed = [Path(one) for one in recipe.inputs], model.about["columns"]
    sheets = read_sheets(paths, recipe.reading)
    sheet, *others = sorted(sheets, key=lambda one: sum(one.find(name) is None for name in needed))
    if any(path.resolve() == (out / PREDICTIONS).resolve() for path in paths):
        raise UsageError(f"{out / PREDICTIONS} is one of the input files. Choose another --out.")
    with refusing_damage(file):
        made = predict(model, sheet, recipe.carried)
    with placing(out) as place:
        write_csv(made.columns, made.rows, place.draft(PREDICTIONS))
    used = {sheet.find(name) for name in [*needed, *recipe.carried, model.about["target"]]} | {sheet.origin}
    unused = [name for name in sheet.cells if name not in used]
    detail = f"{sheet.name} has the {counted(len(needed), 'column')} that the model reads"
    left_out = [f"Only {sheet.name} was predicted. Rerun for {listed(one.name for one in others)} apart."]
    return Answer(
        text=made.summary,
        table=made.table(),
        checks=[
            Check(name="columns", passed=True, detail=detail + f"; not used: {listed(unused)}" * bool(unused))
        ],
        warnings=[*sheet.warnings, *made.warnings, *(left_out if others else [])],
        files=[str(out / PREDICTIONS)],
    )


def predict(model: Model, sheet: Sheet, carried: Sequence[str]) -> Predictions:
    """A row for each row, in the same order."""
    if not len(sheet):
        raise UsageError(f"{sheet.name} has no rows to predict for.")
    columns, warnings = _conformed(model, sheet)
    estimates, classes = model.estimate(columns), model.about["classes"]
    if not np.isfinite(estimates).all() or estimates.shape != (len(sheet), len(classes) or 1):
        raise ValueError("the model's arrays do not agree")
    decided = model.decide(estimates)
    if classes:
        made = {"prediction": [classes[one] for one in decided]}
        made |= {f"probability_{one}": estimates[:, at].round(7).tolist() for at, one in enumerate(classes)}
        counts = np.bincount(decided, minlength=len(classes))
        spread = listed(f"{counts[at]:,} {classes[at]!r}" for at in np.argsort(-counts) if counts[at])
    else:
        made = {"prediction": [float(f"{one:.10g}") for one in decided]}
        spread = f"from {figure(decided.min())} to {figure(decided.max())}"
    kept = [name for name in dict.fromkeys([sheet.origin, *map(sheet.find, carried)]) if name]
    made = {unused_name(name, made): sheet.cells[name].tolist() for name in kept} | made
    summary = f"Predicted {model.about['target']} for {counted(len(sheet), 'row')}: {spread}."
    summary += _score(model, sheet, estimates)
    if len(sheet) > _ROWS_IN_AN_ANSWER:
        summary += f" The table here is the first {_ROWS_IN_AN_ANSWER:,}; {PREDICTIONS} has them all."
    return Predictions([*made], [*map(list, zip(*made.values(), strict=True))], summary, warnings)


def _conformed(model: Model, sheet: Sheet) -> tuple[Columns, list[str]]:
    kinds, columns, warnings = model.about["columns"], {}, []
    if missing := [name for name in kinds if sheet.find(name) is None]:
        raise UsageError(
            f"{sheet.name} lacks {counted(len(missing), 'column')} that the model reads: {listed(missing)}. "
            f"It has {listed(sheet.cells, 30)}. Rename or add them. Unknown values may be left empty."
        )
    for name, kind in kinds.items():
        own = sheet.find(name) or name
        values = columns[name] = sheet.column(own, kind)
        if all(cell is None for cell in sheet.cells[own]) and len(sheet) >= 20:
            warnings.append(f"{own} is empty, so the predictions may be poorer than the model's score says.")
        elif kind in ("number", "date") and len(odd := sheet.misfits(own, values)):
            held = f"{counted(len(odd), 'value')} such as {listed(map(repr, dict.fromkeys(odd)), 3)}"
            if len(odd) > np.isfinite(values).sum():
                raise UsageError(f"The model reads {own} as {kind}s, but it has {held}. Correct them.")
            warnings.append(f"{own} should hold {kind}s, so {held} counted as empty.")
        elif known := model.about["categories"].get(name):
            spellings = {_loosely(one): one for one in known} | {one: one for one in ["", *known]}
            values[:] = [spellings.get(one, spellings.get(_loosely(one), one)) for one in values]
            if new := [one for one in values if one not in spellings]:
                warnings.append(
                    f"{own} has values that the model has not seen, in {counted(len(new), 'row')}: "
                    f"{listed(map(repr, dict.fromkeys(new)), 3)}. They count as an average category."
                )
    return columns, warnings


def _loosely(category: str) -> str:
    """A code loses its zeros in a file where it is read as a number."""
    return fold(category).rstrip(".").lstrip("0") or category


def _score(model: Model, sheet: Sheet, estimates: Array) -> str:
    if (target := sheet.find(model.about["target"])) is None:
        return ""
    if classes := model.about["classes"]:
        truth = np.array(
            [classes.index(one) if one in classes else -1 for one in sheet.column(target, "text")]
        )
        known = truth >= 0
    else:
        known = np.isfinite(truth := sheet.column(target, "number"))
    if not known.any():
        return ""
    metric = METRICS[model.about["metric"]]
    score = metric.score(truth[known], estimates[known], model.decide(estimates[known]))
    return (
        f" On the {known.sum():,} whose {target} is given, {metric.title} is {figure(score)}, "
        "which is a fair test only if the model did not learn from them."
    )
