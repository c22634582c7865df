"""Macro-F1 and the confusion matrix."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

import ramify
from ramify.plurals import counted
from ramify.teams.motion.recording import UNKNOWN
from ramify.teams.motion.results import Evaluation


def f1_scores(truths: Sequence[str], named: Sequence[str]) -> dict[str, float]:
    """For each activity that occurs. A window called unknown counts as missed."""
    occurs, guessed = Counter(truths), Counter(named)
    hits = Counter(truth for truth, name in zip(truths, named, strict=True) if truth == name)
    return {
        activity: 2 * hits[activity] / (occurs[activity] + guessed[activity]) for activity in sorted(occurs)
    }


def macro_f1(truths: Sequence[str], named: Sequence[str]) -> float:
    return float(np.mean([*f1_scores(truths, named).values()] or [0]))


def scored(truths: list[str], named: list[str], folds: int) -> Evaluation:
    f1, pairs = f1_scores(truths, named), Counter(zip(truths, named, strict=True))
    columns = [*f1, *sorted(set(named) - set(f1) - {UNKNOWN}), *({UNKNOWN} & set(named))]
    accuracy = sum(pairs[activity, activity] for activity in f1) / len(truths)
    number = {name: at for at, name in enumerate(columns, 1)}
    return Evaluation(
        text=(
            f"Macro-F1 {macro_f1(truths, named):.3f} and accuracy {accuracy:.1%} on "
            f"{counted(len(truths), 'window')} "
            f"of unseen subjects, in {counted(folds, 'fold')}, from the evidence alone. "
            "Each row below is a true activity, and each numbered column is what was named."
        ),
        table=ramify.ResultTable(
            columns=["activity", "F1", *(str(number[name]) if name in f1 else name for name in columns)],
            rows=[
                [f"{number[true]} {true}", round(f1[true], 3), *(pairs[true, name] for name in columns)]
                for true in f1
            ],
        ),
        macro_f1=macro_f1(truths, named),
        accuracy=accuracy,
        windows=len(truths),
        f1=f1,
        confusion={true: {name: pairs[true, name] for name in columns} for true in f1},
    )
