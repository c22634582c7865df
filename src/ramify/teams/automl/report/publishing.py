"""Putting the model together, scoring it, and writing its folder: all of it or none."""

import os
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
from pydantic import BaseModel

import ramify
from ramify.files.export import write_csv
from ramify.files.own_results import Record
from ramify.files.placing import placing
from ramify.plurals import counted
from ramify.recipes.prediction.inputs import Fields
from ramify.recipes.prediction.recipe import Predictor, predictor_text
from ramify.recipes.prediction.runner import PREDICTIONS, predict
from ramify.recipes.prediction.sheets import listed
from ramify.recipes.recipe_file import RECIPE_NAME
from ramify.teams.automl.fitting.training import assembled, write_model
from ramify.teams.automl.report.page import page
from ramify.teams.automl.report.script import rows_json, script_of
from ramify.teams.automl.report.verdict import Verdict, judge
from ramify.teams.automl.search.blending import class_weights, doubt_of_copies
from ramify.teams.automl.search.finishing import Fitted
from ramify.teams.automl.search.lab import Lab, Result, current_lab
from ramify.teams.automl.search.losses import loss_of

_FILES = ("report.html", "model.npz", "train.py", "training_rows.json", RECIPE_NAME)


class Member(BaseModel):
    result: Result
    weight: float
    fitted: Fitted


def refuse_others_files(out: Path, inputs: list[Path]) -> None:
    """Before the search, so that none is spent on a model that has nowhere to go."""
    record, read = Record(out), {path.resolve() for path in inputs}
    for name in map(Path, _FILES):
        if os.path.lexists(out / name) and (not record.is_unchanged(name) or (out / name).resolve() in read):
            raise ramify.UsageError(f"{out / name} would be replaced. Move it, or choose another --out.")


@ramify.task(name="report")
def publish(
    job: ramify.Job, out: str, members: list[Member], results: list[Result], remark: str
) -> ramify.Answer:
    lab, folder = current_lab.get(), Path(out)
    study, members = lab.study, sorted(members, key=lambda one: -one.weight)
    weights = np.array([one.weight for one in members]) / sum(one.weight for one in members)
    blend = np.tensordot(weights, [one.result.read() for one in members], 1)
    validated, tested = np.split(blend, [len(lab.validated)])
    about = lab.about | {
        "class_weights": class_weights(study.metric, study.y[lab.validated], validated)
        if study.classes
        else [],
        "doubt_of_copies": doubt_of_copies(study, lab.validated, validated),
    }
    plans, parts = [], []
    for one, weight in zip(members, weights.tolist(), strict=True):
        plans.append({"weight": weight, "steps": one.fitted.steps, **one.result.plan.model_dump()})
        member, arrays = one.fitted.read()
        parts.append((member | {"weight": weight}, arrays))
    model = assembled(about, parts, study.columns, study.y)
    verdict = judge(study, tested, model.decide(tested))
    has_learnt = verdict.is_better or loss_of(study.metric, lab.targets, validated) < 0.97 * lab.constant_loss
    answer = _answer(lab, verdict, has_learnt, [*_method(lab, about, plans, len(results)), remark])
    if members[0].fitted.steps < members[0].result.steps / 2:
        answer.warnings.append(
            "The time limit cut the final fit short, so the model may be poorer than its score."
        )
    inputs = [str(path.absolute()) for path in job.paths]
    recipe = Predictor(goal=job.goal, inputs=inputs, carried=study.ids, reading=job.reading)
    is_free = not os.path.lexists(folder / PREDICTIONS) or Record(folder).is_unchanged(PREDICTIONS)
    with placing(folder) as place:
        place.remove(PREDICTIONS)
        if lab.unlabelled and lab.clock.can_predict and is_free and has_learnt:
            try:
                made = predict(model, lab.unlabelled, study.ids)
            except ramify.UsageError as error:
                answer.warnings.append(f"The rows with no {study.target} could not be predicted. {error}")
            else:
                write_csv(made.columns, made.rows, place.draft(PREDICTIONS))
                answer.text, answer.table = f"{answer.text}\n{made.summary}", made.table()
                answer.warnings += made.warnings
                answer.files.append(str(folder / PREDICTIONS))
        elif lab.unlabelled:
            answer.warnings.append(
                f"The rows with no {study.target} are not predicted yet. Use `ramify rerun`."
            )
        answer.text += (
            f"\nFor new rows: ramify rerun {shlex.quote(_short(folder))} NEW_FILE --out DIR" * has_learnt
        )
        write_model(model, place.draft(Path(recipe.model)))
        for name, text in {
            "report.html": page(answer, lab, verdict, plans, results),
            "train.py": script_of(about, plans),
            "training_rows.json": rows_json(study),
            RECIPE_NAME: predictor_text(recipe),
        }.items():
            place.draft(Path(name)).write_text(text, "utf-8", "backslashreplace", newline="\n")
    answer.files += [str(folder / name) for name in _FILES]
    answer.recipe = answer.files[-1]
    return answer


def _answer(lab: Lab, verdict: Verdict, has_learnt: bool, method: list[str]) -> ramify.Answer:
    study = lab.study
    kind = f"one of {listed(map(repr, study.classes))}" if study.classes else "a number"
    source = f"{counted(len(study.kinds), 'column')} of {counted(len(study.y), 'row')}"
    opening = (
        f"Trained a model that predicts {study.target} ({kind}) from {source}."
        if has_learnt
        else f"No model predicted {study.target} better than a constant guess, from {source}."
    )
    doubt = "not clearly better than a constant guess on the test rows"
    detail = "better than a constant guess on the test rows, beyond chance" if verdict.is_better else doubt
    least = max(0.005, max(study.importances.values()) / 6)
    useful = [name for name, lost in study.importances.items() if lost > least][:5]
    notes = {"assumption": study.assumptions, "method": method}
    notes["method"] += [f"The most useful columns are {listed(useful)}."] if useful and has_learnt else []
    return ramify.Answer(
        text=f"{opening}\n{verdict.sentence(study.metric)}",
        answered=has_learnt,
        evidence=[ramify.Evidence(kind=kind, text=text) for kind, texts in notes.items() for text in texts],
        checks=[
            *study.checks,
            ramify.Check(
                name="saved model", passed=True, detail="each member predicts the same once it is saved"
            ),
            *[ramify.Check(name="baseline", passed=has_learnt, detail=detail)]
            * (verdict.is_better == has_learnt),
        ],
        warnings=study.warnings
        + [f"The model is {doubt}, so do not rely on it yet."] * (has_learnt > verdict.is_better),
    )


def _method(lab: Lab, about: Fields, plans: list[Fields], experiments: int) -> list[str]:
    shares: Counter[str] = Counter()
    for plan in plans:
        shares[plan["model"]] += plan["weight"]
    blend = ", ".join(f"{share:.0%} {model}" for model, share in shares.most_common())
    effort = f"{counted(experiments, 'experiment')} on {counted(len(lab.folds), 'fold')}"
    lines = [
        f"The model is {blend}, from {effort}.",
        "The score is for the model as the search fitted it. The saved one was refitted on all the rows.",
    ]
    if len(set(weights := about["class_weights"])) > 1:
        lines.append(
            f"It predicts {lab.study.classes[1]!r} from a probability of {weights[0] / sum(weights):.2f} up."
            if len(weights) == 2
            else "The classes are weighted to suit the metric, so a prediction is not always the likeliest."
        )
    if about["doubt_of_copies"]:
        lines.append("A new row that exactly repeats training rows is drawn towards their targets.")
    return lines


def _short(folder: Path) -> str:
    return str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)
