"""Trying a model on doubtful windows whose activity is known, to see whether it may overrule."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.plurals import counted
from ramify.teams.motion.comparing import Comparer
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.results import ModelTrial
from ramify.teams.motion.review import Case, review
from ramify.teams.motion.verdicts import Verdict

_BY_CHANCE = 0.1
"""A model may overrule if a coin would mend as much more than it spoils less often than this."""


class Question(BaseModel):
    case: Case
    truth: str
    probability: float


def questions_about(batch: Batch, verdicts: Sequence[Verdict], truths: Sequence[str]) -> list[Question]:
    comparer = Comparer(batch)
    neighbours = comparer.neighbours([verdict.rows[0] for verdict in verdicts])
    return [
        Question(
            case=Case.of(verdict, batch.knowledge.activities, comparer, near),
            truth=truths[verdict.rows[0]],
            probability=float(verdict.probabilities.max()),
        )
        for verdict, near in zip(verdicts, neighbours, strict=True)
    ]


@ramify.task(name="try the model")
async def try_model(questions: list[Question]) -> ModelTrial:
    reviews = await ramify.map(review, [question.case for question in questions], concurrency=4)
    outcomes = Counter(
        (question.case.candidates[0] == question.truth, opinion.activity == question.truth)
        for question, opinion in zip(questions, reviews, strict=True)
    )
    mended, spoiled = outcomes[False, True], outcomes[True, False]
    by_chance = sum(math.comb(mended + spoiled, count) for count in range(spoiled + 1)) / 2 ** (
        mended + spoiled
    )
    return ModelTrial(
        model=ramify.current_model().name,
        windows=len(questions),
        evidence_right=outcomes[True, True] + spoiled,
        mended=mended,
        spoiled=spoiled,
        may_overrule=by_chance < _BY_CHANCE,
    )


def described(trial: ModelTrial, knowledge_base: Path | None) -> str:
    verdict = "It helps, so it may" if trial.may_overrule else "That is no clear gain, so it may not"
    kept = "" if knowledge_base else " Give --kb to keep this result for `ramify motion label`."
    return (
        f"On the {counted(trial.windows, 'most doubtful window')}, the evidence was right "
        f"{trial.evidence_right} times "
        f"and {trial.model} {trial.evidence_right + trial.mended - trial.spoiled}: it mended "
        f"{trial.mended} and "
        f"spoiled {trial.spoiled}. {verdict} overrule the evidence.{kept}"
    )
