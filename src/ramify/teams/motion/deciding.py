"""The last stage: segments, their reasons, and which of them are worth a model's time."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

import ramify
from ramify.plurals import counted
from ramify.teams.motion.comparing import Comparer
from ramify.teams.motion.explaining import check_numbers, explained, unlabelled, votes
from ramify.teams.motion.features import Floats
from ramify.teams.motion.inputs import Unlabelled
from ramify.teams.motion.results import Agents, Neighbour, Segment
from ramify.teams.motion.review import Case
from ramify.teams.motion.segmenting import Part, split
from ramify.teams.motion.stages import unpack


class Referral(BaseModel):
    """A segment for a model to review."""

    position: int
    case: Case
    is_doubtful: bool
    alternatives: dict[str, Segment]
    """The segment as it would read with each candidate."""


class Decisions(BaseModel):
    segments: list[Segment]
    referrals: list[Referral]
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class _Decision:
    part: Part
    activities: list[str]
    comparer: Comparer
    neighbours: list[Neighbour]

    def segment(self, chosen: int) -> Segment:
        return explained(self.part, self.activities, chosen, self.comparer, self.neighbours)


def numbers_are_measured(decisions: Decisions) -> str:
    alternatives = [segment for one in decisions.referrals for segment in one.alternatives.values()]
    for segment in [*decisions.segments, *alternatives]:
        names = [segment.activity, segment.runner_up or ""]
        counts = [len(segment.neighbours), votes(segment.neighbours)[segment.activity]]
        check_numbers(segment.explanation, segment.evidence, names, counts)
    return f"every number in {counted(len(decisions.segments), 'explanation')} is a measured figure"


@ramify.task(name="decide and explain", checks=[numbers_are_measured])
def decide(inputs: Unlabelled, scores: ramify.Artifact, agents: Agents, most: int | None) -> Decisions:
    found: list[_Decision] = []
    for batch, own in zip(inputs.batches, unpack(scores), strict=True):
        parts, comparer = split(batch, own), Comparer(batch)
        neighbours = comparer.neighbours([_typical_window(part, own) for part in parts])
        activities = batch.knowledge.activities
        found += [
            _Decision(part, activities, comparer, near) for part, near in zip(parts, neighbours, strict=True)
        ]

    both: list[tuple[Segment, _Decision | None]] = [
        (one.segment(one.part.verdict.ranking[0]), one) for one in found
    ]
    both += [(segment, None) for segment in _too_short(inputs)]
    order = {recording.name: at for at, recording in enumerate(inputs.found.recordings)}
    both.sort(key=lambda pair: (order[pair[0].recording], pair[0].start))

    named = [(at, one) for at, (_, one) in enumerate(both) if one and not one.part.verdict.is_unknown]
    named.sort(key=lambda pair: pair[1].part.verdict.probabilities.max())
    doubtful = [(at, one) for at, one in named if one.part.verdict.is_doubtful]
    referred = {"always": named, "doubtful": doubtful, "never": []}[agents][:most]
    ramify.note(f"{counted(len(both), 'segment')}, {len(doubtful):,} doubtful")
    referrals = [_referral(*pair) for pair in referred]
    for batch in inputs.batches:
        batch.forget_values()
    return Decisions(
        segments=[segment for segment, _ in both],
        referrals=referrals,
        notes=inputs.found.notes,
        warnings=inputs.warnings(),
    )


def _typical_window(part: Part, scores: Floats) -> int:
    rows = part.verdict.rows
    return rows[int(np.argsort(scores[rows.start : rows.stop, part.verdict.ranking[0]])[len(rows) // 2])]


def _referral(position: int, decision: _Decision) -> Referral:
    verdict = decision.part.verdict
    case = Case.of(verdict, decision.activities, decision.comparer, decision.neighbours)
    alternatives = {name: decision.segment(decision.activities.index(name)) for name in case.candidates[1:]}
    return Referral(position=position, case=case, is_doubtful=verdict.is_doubtful, alternatives=alternatives)


def _too_short(inputs: Unlabelled) -> list[Segment]:
    """So that every recording is accounted for."""
    labelled = {piece.recording.name for batch in inputs.batches for piece in batch.pieces}
    return [
        unlabelled(recording, track.times[0], track.times[-1] + 1 / track.rate)
        for recording in inputs.found.recordings
        if recording.name not in labelled
        for track in list(recording.tracks.values())[:1]
    ]
