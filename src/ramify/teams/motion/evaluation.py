"""Measuring, window by window, how well people who are not in the knowledge base are labelled."""

from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

import ramify
from ramify.plurals import counted
from ramify.teams.motion import evidence
from ramify.teams.motion.batching import batches
from ramify.teams.motion.cutting import UNNAMED, labelled_offsets, labelled_recordings, labelled_windows
from ramify.teams.motion.inputs import Inputs
from ramify.teams.motion.knowledge import Knowledge, storage
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.recording import UNKNOWN, Recording
from ramify.teams.motion.results import Agents, Evaluation, Orientation
from ramify.teams.motion.review import refuse_bad_reviews
from ramify.teams.motion.scoring import macro_f1, scored
from ramify.teams.motion.teaching import examples_from, refuse_another_window, teach, without
from ramify.teams.motion.trial import Question, described, questions_about, try_model
from ramify.teams.motion.verdicts import Verdict, judge_windows

_FOLDS = 3
_MOST_REVIEWS = 30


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
                "Evaluating needs two subjects, since one person's windows are so alike that any method "
                "looks good on them. Name the column with --subject-column, or give another person's "
                "recordings and --kb."
            )
        people = sorted(
            set(subjects), key=lambda name: (0, int(name), "") if name.isdecimal() else (1, 0, name)
        )
        dealt = [set(people[fold::_FOLDS]) for fold in range(min(_FOLDS, len(people)))]
        return [
            [one for one, name in zip(recordings, subjects, strict=True) if name in fold] for fold in dealt
        ]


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
    answer = scored(truths, [name for fold in folds for name in fold.named], len(folds))
    answer.warnings = folds[-1].warnings
    questions = sorted((one for fold in folds for one in fold.questions), key=lambda one: one.probability)
    if questions:
        answer.trial = await try_model(questions[:most])
        answer.evidence.append(
            ramify.Evidence(kind="model", text=described(answer.trial, inputs.knowledge_base))
        )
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
    for batch in batches(
        tested, knowledge, labelled_offsets, inputs.place, inputs.orientation, inputs.remarks
    ):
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


def truths_of(batch: Batch) -> list[str]:
    found = (labelled_windows(one.recording, one.stretch, batch.knowledge.length) for one in batch.pieces)
    return [label.activity for _, labels in found for label in labels]


def window_verdicts(batch: Batch) -> list[Verdict]:
    return judge_windows(batch, batch.blockwise(lambda scaled, _: evidence.weigh(batch.knowledge, scaled)))
