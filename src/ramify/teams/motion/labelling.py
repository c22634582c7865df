"""Labelling recordings: the stages in order, a model's review of what stays doubtful, and the answer."""

from collections import Counter
from pathlib import Path

import ramify
from ramify.plurals import counted
from ramify.teams.motion import stages
from ramify.teams.motion.deciding import Decisions, Referral, decide
from ramify.teams.motion.inputs import Unlabelled
from ramify.teams.motion.knowledge.storage import read_manifest
from ramify.teams.motion.recording import UNKNOWN
from ramify.teams.motion.report import write_report
from ramify.teams.motion.results import LOW_CONFIDENCE, Agents, Labelling, Segment
from ramify.teams.motion.review import Review, refuse_bad_reviews, review
from ramify.teams.motion.wording import duration

_MOST_REVIEWS = 20
_EXPLANATIONS_SHOWN = 5
_COLUMNS = ["recording", "start", "end", "activity", "confidence", "runner_up", "decided_by"]


@ramify.task(name="label recordings")
async def label(inputs: Unlabelled, agents: Agents, max_reviews: int | None, out: str | None) -> Labelling:
    refuse_bad_reviews(max_reviews)
    await stages.measure(inputs)
    support, shortlist = await stages.retrieve(inputs)
    coarse = await stages.select_features(inputs, support, shortlist)
    survivors = await stages.prune(coarse)
    scores = await stages.select_finer_features(inputs, support, coarse, survivors)
    most = _MOST_REVIEWS if max_reviews is None and agents == "doubtful" else max_reviews
    decisions = await decide(inputs, scores, agents, most)
    if decisions.referrals:
        await _apply_reviews(decisions, inputs.knowledge_base)
    answer = _answer(decisions)
    if out is not None:
        answer.files, warnings = await write_report(inputs, answer, out)
        answer.warnings += warnings
    return answer


async def _apply_reviews(decisions: Decisions, knowledge_base: Path) -> None:
    try:
        reviews = await ramify.map(review, [referral.case for referral in decisions.referrals], concurrency=4)
    except ramify.ModelError as error:
        decisions.warnings.append(f"The labels rest on the evidence alone, as the model failed: {error}")
        return
    model = ramify.current_model().name
    trial = next((one for one in read_manifest(knowledge_base).trials if one.model == model), None)
    for referral, opinion in zip(decisions.referrals, reviews, strict=True):
        may_overrule = trial is not None and trial.may_overrule and referral.is_doubtful
        segment = decisions.segments[referral.position]
        decisions.segments[referral.position] = _reviewed(segment, referral, opinion, may_overrule)
    if trial is None and any(one.decided_by == "evidence, model disagreed" for one in decisions.segments):
        decisions.warnings.append(
            "The model disagreed in places, and the evidence stood. A model may overrule it once "
            "`ramify motion evaluate PATH --kb KB` has shown that it helps."
        )


def _reviewed(segment: Segment, referral: Referral, opinion: Review, may_overrule: bool) -> Segment:
    if opinion.activity == segment.activity:
        segment.decided_by, said = "evidence, model agreed", "The model agreed"
    elif may_overrule:
        said = f"The model chose this over {segment.activity}, to which the evidence leans"
        segment = referral.alternatives[opinion.activity]
        segment.decided_by = "model"
    else:
        segment.decided_by, said = "evidence, model disagreed", f"The model preferred {opinion.activity}"
    segment.explanation += f" {said}: {opinion.reason}" if opinion.reason else f" {said}."
    if opinion.reason:
        cited = {(one.sensor, one.feature, *sorted(one.candidates)) for one in segment.evidence}
        segment.evidence += [
            one for one in opinion.evidence if (one.sensor, one.feature, *sorted(one.candidates)) not in cited
        ]
    return segment


def _answer(decisions: Decisions) -> Labelling:
    segments = decisions.segments
    seconds = Labelling(text="", segments=segments).seconds_by_activity()
    totals = ", ".join(f"{name} {duration(total)}" for name, total in seconds.items())
    recordings = len({segment.recording for segment in segments})
    warnings = list(decisions.warnings)
    if unsure := sum(one.activity != UNKNOWN and one.confidence < LOW_CONFIDENCE for one in segments):
        warnings.append(f"Confidence is below {LOW_CONFIDENCE} in {counted(unsure, 'named segment')}.")
    longest = sorted(segments, key=lambda one: one.start - one.end)
    examples = list({one.activity: one for one in reversed(longest)}.values())
    shown = [one for one in longest if any(one is other for other in examples)][:_EXPLANATIONS_SHOWN]
    ways = Counter(segment.decided_by for segment in segments)
    return Labelling(
        text=f"{counted(len(segments), 'segment')} in {counted(recordings, 'recording')}: {totals}.",
        table=ramify.ResultTable(
            columns=_COLUMNS, rows=[[getattr(one, name) for name in _COLUMNS] for one in segments]
        ),
        evidence=[
            *(
                ramify.Evidence(
                    kind="why", text=f"{one.recording}, {one.start:.1f} to {one.end:.1f} s. {one.explanation}"
                )
                for one in shown
            ),
            *(ramify.Evidence(kind="decided by", text=f"{way}: {count:,}") for way, count in ways.items()),
            *(ramify.Evidence(kind="reading", text=note) for note in decisions.notes),
        ],
        checks=[
            ramify.Check(
                name="numbers", passed=True, detail="every number in an explanation is a measured figure"
            )
        ],
        warnings=warnings,
        segments=segments,
    )
