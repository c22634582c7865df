"""Measuring, window by window, how well people who are not in the knowledge base are labelled."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

import ramify
from ramify.teams.motion import evidence
from ramify.teams.motion.batching import batches
from ramify.teams.motion.comparing import Comparer
from ramify.teams.motion.inputs import Inputs
from ramify.teams.motion.knowledge import Knowledge, storage
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.recording import UNKNOWN, Recording
from ramify.teams.motion.results import Agents, Evaluation, ModelTrial, Orientation
from ramify.teams.motion.review import Case, refuse_bad_reviews, review
from ramify.teams.motion.teaching import (
    UNNAMED,
    examples_from,
    labelled_recordings,
    labelled_windows,
    refuse_another_window,
    teach,
    without,
)
from ramify.teams.motion.verdicts import Verdict, judge_windows
from ramify.teams.motion.wording import counted

_FOLDS = 3
_MOST_REVIEWS = 30
_BY_CHANCE = 0.1
"""A model may overrule if a coin would mend as much more than it spoils less often than this."""


class Labelled(Inputs):
    knowledge_base: Path | None = None
    orientation: Orientation = "auto"
    window: float | None = None

    @cached_property
    def knowledge(self) -> Knowledge | None:
        return storage.load(self.knowledge_base) if self.knowledge_base else None

    @cached_property
    def folds(self) -> list[list[Recording]]:
        """The sorted subjects, dealt in turn. If the knowledge base has none of them, one fold is enough."""
        knowledge, recordings = self.knowledge, labelled_recordings(self.found.recordings)
        if any(recording.subject is None for recording in recordings):
            self.remarks.add(
                "Some recordings name no subject. If the examples have that person too, the score flatters."
            )
        if knowledge:
            refuse_another_window(knowledge, self.window)
        if knowledge and not any(map(np.any, examples_from(knowledge, recordings).values())):
            return [recordings]
        subjects = [recording.subject or UNNAMED for recording in recordings]
        if len(set(subjects)) == 1 and (knowledge is None or set(knowledge.subjects) <= set(subjects)):
            raise ramify.UsageError(
                "Evaluating needs two subjects, since one person's windows are so alike that any "
                "method looks "
                "good on them. Name the column with --subject-column, or give another person's "
                "recordings and --kb."
            )
        people = sorted(
            set(subjects), key=lambda name: (0, int(name), "") if name.isdecimal() else (1, 0, name)
        )
        dealt = [set(people[fold::_FOLDS]) for fold in range(min(_FOLDS, len(people)))]
        return [
            [one for one, name in zip(recordings, subjects, strict=True) if name in fold] for fold in dealt
        ]


class Question(BaseModel):
    case: Case
    truth: str
    probability: float


class Fold(BaseModel):
    truths: list[str]
    named: list[str]
    questions: list[Question]
    warnings: list[str]


@ramify.task(name="evaluate")
async def evaluate(inputs: Labelled, agents: Agents, max_reviews: int | None) -> Evaluation:
    refuse_bad_reviews(max_reviews)
    most = 0 if agents == "never" else _MOST_REVIEWS if max_reviews is None else max_reviews
    folds = [await hold_out(inputs, number, agents, most) for number in range(await deal(inputs))]
    truths = [truth for fold in folds for truth in fold.truths]
    if not truths:
        raise ramify.UsageError(
            "No labelled interval lasts a whole window without a gap. Label longer intervals."
        )
    answer = _scored(truths, [name for fold in folds for name in fold.named], len(folds))
    answer.warnings = folds[-1].warnings
    questions = sorted((one for fold in folds for one in fold.questions), key=lambda one: one.probability)[
        :most
    ]
    if questions:
        answer.trial = await try_model(questions)
        answer.evidence.append(ramify.Evidence(kind="model", text=_said(answer.trial, inputs.knowledge_base)))
        if inputs.knowledge_base:
            storage.record_trial(inputs.knowledge_base, answer.trial)
    return answer


@ramify.task(name="deal subjects")
def deal(inputs: Labelled) -> int:
    return len(inputs.folds)


@ramify.task(name="hold out")
def hold_out(inputs: Labelled, number: int, agents: Agents, most: int) -> Fold:
    tested = inputs.folds[number]
    if inputs.knowledge:
        knowledge = without(inputs.knowledge, tested)
    else:
        others = [one for fold in inputs.folds if fold is not tested for one in fold]
        knowledge = teach(others, None, inputs.window, inputs.place, inputs.remarks)
    for activity in sorted(
        {label.activity for one in tested for label in one.labels} - {*knowledge.activities}
    ):
        inputs.remarks.add("No other subject has examples of {}, so those windows count as wrong.", activity)
    fold = Fold(truths=[], named=[], questions=[], warnings=[])
    for batch in window_batches(tested, knowledge, inputs):
        truths, verdicts = truths_of(batch), window_verdicts(batch)
        fold.truths += truths
        fold.named += [
            UNKNOWN if one.is_unknown else batch.knowledge.activities[one.ranking[0]] for one in verdicts
        ]
        asked = [one for one in verdicts if one.is_doubtful or (agents == "always" and not one.is_unknown)]
        fold.questions += questions_about(
            batch, sorted(asked, key=lambda one: one.probabilities.max())[:most], truths
        )
    fold.warnings = inputs.warnings()
    ramify.note(f"{counted(len(fold.truths), 'window')}, macro-F1 {macro_f1(fold.truths, fold.named):.3f}")
    return fold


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


def window_batches(recordings: Sequence[Recording], knowledge: Knowledge, inputs: Labelled) -> list[Batch]:
    return batches(
        recordings,
        knowledge,
        lambda *given: labelled_windows(*given)[0],
        inputs.place,
        inputs.orientation,
        inputs.remarks,
    )


def truths_of(batch: Batch) -> list[str]:
    found = (labelled_windows(one.recording, one.stretch, batch.knowledge.length) for one in batch.pieces)
    return [label.activity for _, labels in found for label in labels]


def window_verdicts(batch: Batch) -> list[Verdict]:
    return judge_windows(batch, batch.blockwise(lambda scaled, _: evidence.weigh(batch.knowledge, scaled)))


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


def f1_scores(truths: Sequence[str], named: Sequence[str]) -> dict[str, float]:
    """For each activity that occurs. A window called unknown counts as missed."""
    occurs, guessed = Counter(truths), Counter(named)
    hits = Counter(truth for truth, name in zip(truths, named, strict=True) if truth == name)
    return {
        activity: 2 * hits[activity] / (occurs[activity] + guessed[activity]) for activity in sorted(occurs)
    }


def macro_f1(truths: Sequence[str], named: Sequence[str]) -> float:
    return float(np.mean([*f1_scores(truths, named).values()] or [0]))


def _scored(truths: list[str], named: list[str], folds: int) -> Evaluation:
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


def _said(trial: ModelTrial, knowledge_base: Path | None) -> str:
    verdict = "It helps, so it may" if trial.may_overrule else "That is no clear gain, so it may not"
    kept = "" if knowledge_base else " Give --kb to keep this result for `ramify motion label`."
    return (
        f"On the {counted(trial.windows, 'most doubtful window')}, the evidence was right "
        f"{trial.evidence_right} times "
        f"and {trial.model} {trial.evidence_right + trial.mended - trial.spoiled}: it mended "
        f"{trial.mended} and "
        f"spoiled {trial.spoiled}. {verdict} overrule the evidence.{kept}"
    )
