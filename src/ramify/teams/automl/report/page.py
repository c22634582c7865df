"""The report, as one HTML file."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files

import numpy as np

import ramify
from ramify.files.writing.page import PAGE_END, page_start
from ramify.recipes.prediction.inputs import Fields
from ramify.recipes.prediction.metrics import confusion
from ramify.teams.automl.problem.study import Study
from ramify.teams.automl.report.drawing import bars, plot, shaded, table
from ramify.teams.automl.report.verdict import Verdict
from ramify.teams.automl.search.lab import Lab, Result

_LOSS = "loss, as % of a constant guess's"


def page(
    answer: ramify.Answer, lab: Lab, verdict: Verdict, plans: list[Fields], results: list[Result]
) -> str:
    title, study = f"Predicting {lab.study.target}", lab.study
    losses = np.array([min(100 * one.loss / lab.constant_loss, 120) for one in results])
    order = np.arange(1, len(results) + 1)
    progress = plot(np.c_[order, losses], np.c_[order, np.minimum.accumulate(losses)], "experiment", _LOSS)
    members = [
        [f"{one['weight']:.0%}", one["model"], "; ".join(one["ideas"]), _settings(one["settings"])]
        for one in plans
    ]
    tried = [
        [f"{losses[at]:.1f}%", results[at].plan.title, _settings(results[at].plan.settings)]
        for at in np.argsort(losses, kind="stable")[:15]
    ]
    notes = [item.text for item in answer.evidence] + [
        f"{one.name.capitalize()}: {one.detail}." for one in answer.checks
    ]
    parts = [
        page_start(title, (files(__package__) / "style.css").read_text("utf-8")),
        f"<h1>{escape(title)}</h1>",
        *(f'<p class="lead">{escape(line)}</p>' for line in answer.text.splitlines()[:2]),
        *(f'<p class="warning">{escape(warning)}</p>' for warning in answer.warnings),
        '<div class="plots">',
        *_test_plots(study, verdict),
        _section(
            "The columns that matter",
            bars(dict([*study.importances.items()][:12])),
            "How much less a small forest explains when the column is shuffled. It shows no cause.",
        ),
        _section(
            "The search", progress, "Each experiment's loss on the validation rows, and the best so far."
        ),
        "</div>",
        _section(
            "What was assumed and checked", f"<ul>{''.join(f'<li>{escape(note)}' for note in notes)}</ul>"
        ),
        _section("The model", table(["Weight", "Member", "Cleaning and features", "Settings"], members)),
        _section("The best experiments", table(["Loss", "Plan", "Settings"], tried), f"The {_LOSS}."),
        PAGE_END,
    ]
    return "\n".join(parts)


def _test_plots(study: Study, verdict: Verdict) -> Iterator[str]:
    if not study.classes:
        points = np.c_[verdict.truth, verdict.decided][:: len(verdict.truth) // 1000 + 1]
        perfect = np.array([[points.min()] * 2, [points.max()] * 2])
        drawn = plot(points, perfect, f"true {study.target}", "predicted")
        yield _section("On the test rows", drawn, "A perfect model's dots would lie on the line.")
        errors = np.sort(np.abs(verdict.truth - verdict.decided))
        shares = np.arange(0, 100, 2)
        curve = np.c_[np.percentile(errors, shares), shares]
        yield _section(
            "How large the errors are", plot(curve[:0], curve, "error", "% of test rows within it")
        )
        return
    if len(study.classes) <= 20:
        counts = shaded(confusion(verdict.truth, verdict.decided, len(study.classes)), study.classes)
        yield _section(
            "On the test rows", counts, "A row for each true class, and a column for each prediction."
        )
    named = np.ones_like(verdict.truth) if len(study.classes) == 2 else verdict.estimates.argmax(axis=1)
    pairs = np.c_[verdict.estimates[np.arange(len(named)), named], verdict.truth == named]
    bins = np.array_split(pairs[np.argsort(pairs[:, 0])], int(np.clip(len(pairs) // 25, 2, 10)))
    subject = repr(study.classes[1]) if len(study.classes) == 2 else "the likeliest class"
    points, perfect = np.array([one.mean(axis=0) for one in bins if len(one)]), np.array([[0, 0], [1, 1]])
    drawn = plot(points, perfect, f"probability given to {subject}", "share of rows that were so")
    yield _section(
        "Whether the probabilities hold", drawn, "Each dot is a batch of test rows. On the line is right."
    )


def _section(title: str, content: str, key: str = "") -> str:
    return (
        f"<section><h2>{title}</h2>{content}" + f'<p class="key">{escape(key)}</p>' * bool(key) + "</section>"
    )


def _settings(settings: Fields) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items())
