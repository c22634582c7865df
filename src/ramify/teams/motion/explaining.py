"""A verdict as a segment with its reasons, and the check on the numbers in them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import ramify
from ramify.recipes import unfounded_numbers
from ramify.teams.motion.comparing import Comparer
from ramify.teams.motion.recording import UNKNOWN, Recording
from ramify.teams.motion.results import LOW_CONFIDENCE, Comparison, Neighbour, Segment
from ramify.teams.motion.segmenting import Part

_REASONS = 3


def explained(
    part: Part, activities: Sequence[str], chosen: int, comparer: Comparer, neighbours: list[Neighbour]
) -> Segment:
    verdict, activity = part.verdict, activities[chosen]
    strange = (
        comparer.unlike(verdict.rows, activity, _REASONS) if verdict.familiarity < LOW_CONFIDENCE else []
    )
    if verdict.is_unknown:
        sentences = [f"It is unlike every known activity, even the closest, which is {activity}."]
        return _segment(part, UNKNOWN, 0.0, activity, [*sentences, *_said(strange)], strange, neighbours)

    rival = activities[next(other for other in verdict.ranking if other != chosen)]
    compared = comparer.between(verdict.rows, (activity, rival), (activity, rival))
    pros = [one for one in compared if one.favours == activity]
    pros.sort(key=lambda one: not one.candidates[activity].low <= one.value <= one.candidates[activity].high)
    cons = [one for one in compared if one.favours != activity][:1]
    sentences = [
        f"It is {activity} rather than {rival}.",
        *_said(pros[:_REASONS]),
        *_said(cons, "Against it, "),
        *_said(strange[:1], "It may be something new, as "),
        f"Of the {len(neighbours)} nearest examples, {activity} has {votes(neighbours)[activity]}.",
    ]
    evidence = [*pros[:_REASONS], *cons, *strange[:1]]
    return _segment(part, activity, verdict.confidence(chosen), rival, sentences, evidence, neighbours)


def unlabelled(recording: Recording, start: float, end: float) -> Segment:
    explanation = "It is too short to label: less than half a window without a gap."
    return _placed(
        recording, start, end, activity=UNKNOWN, confidence=0.0, runner_up=None, explanation=explanation
    )


def votes(neighbours: Iterable[Neighbour]) -> Counter[str]:
    return Counter(neighbour.activity for neighbour in neighbours)


def check_numbers(
    text: str, evidence: Sequence[Comparison], names: Iterable[str], counts: Iterable[int]
) -> None:
    """Rejects a text with a number that is neither one of the evidence's figures nor one of `counts`."""
    labels = {*names, *(name for one in evidence for name in (one.sensor, one.feature, *one.candidates))}
    for label in sorted(labels, key=len, reverse=True):
        # A name may hold digits. One that is only a number is told from a figure by the figures' own test.
        text = text if label.replace(".", "").isdigit() else text.replace(label, "")
    figures = [
        *(one.value for one in evidence),
        *(value for one in evidence for spread in one.candidates.values() for value in spread.figures()),
    ]
    named = [label for label in labels if label.replace(".", "").isdigit()]
    if unfounded := unfounded_numbers(text, [*figures, *map(str, counts), *named], signed=True):
        raise ramify.Rejected(f"it says {', '.join(unfounded)}, which is not among the measured figures")


def _said(comparisons: Iterable[Comparison], opening: str = "") -> list[str]:
    return [f"{opening}{'the' if opening else 'The'} {one.text}." for one in comparisons]


def _segment(
    part: Part,
    activity: str,
    confidence: float,
    runner_up: str,
    sentences: list[str],
    evidence: list[Comparison],
    neighbours: list[Neighbour],
) -> Segment:
    return _placed(
        part.piece.recording,
        part.start,
        part.end,
        activity=activity,
        confidence=round(confidence, 3),
        runner_up=runner_up,
        explanation=" ".join(sentences),
        evidence=evidence,
        neighbours=neighbours,
    )


def _placed(recording: Recording, start: float, end: float, **fields: object) -> Segment:
    times = {"start": round(start, 3), "end": round(end, 3)}
    on_clock = {f"{name}_time": recording.clock_at(seconds) for name, seconds in times.items()}
    return Segment.model_validate({"recording": recording.name, **times, **on_clock, **fields})
