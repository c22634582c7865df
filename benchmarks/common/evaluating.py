"""A benchmark's cases through the machinery of `ramify eval`, so that it resumes where it stopped."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ramify
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.results import Attempt
from ramify.improve.evaluation.running import Evaluation, answer_of
from ramify.improve.evaluation.scorers import Scorer
from ramify.kernel.blocking import wait_for

Scored = tuple[Attempt, ramify.Answer]


def evaluated(
    team: str | ramify.Task[..., Any], cases: Sequence[Case], scorer: Scorer, model: ramify.Model, file: Path
) -> list[Scored]:
    """A run that failed has an answer that is not `answered`."""
    os.environ["RAMIFY_REUSE"] = "0"  # no case may help another

    def show(attempt: Attempt, is_new: bool) -> None:
        if is_new:
            print(attempt.case, f"{attempt.score:.2f}", attempt.run, f"{attempt.answer!r:.100}", flush=True)

    attempts = wait_for(Evaluation(team, model, file, scorer, on_attempt=show).run(cases))
    return [(one, answer_of(one) or ramify.Answer(text=one.answer, answered=False)) for one in attempts]


def rows_of(answer: ramify.Answer) -> list[list[Any]] | None:
    return answer.table.rows if answer.table else None


def with_rows(text: str, rows: Sequence[Sequence[Any]] | None, *, answered: bool = True) -> ramify.Answer:
    """A baseline's result, as a team's."""
    plain = [
        [cell if isinstance(cell, int | float | None) else str(cell) for cell in row] for row in rows or ()
    ]
    table = None if rows is None else ramify.ResultTable(columns=[], rows=plain)
    return ramify.Answer(text=text, table=table, answered=answered)
