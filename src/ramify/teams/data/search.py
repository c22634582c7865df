"""Drawing candidates until one result is believed, or the allowance is spent."""

import ramify
from ramify.teams.data.forks import Fork
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.prompts import correction, second_opinion
from ramify.teams.data.rope import Rope
from ramify.teams.data.verdict import Verdict, judge, soundness, weight
from ramify.teams.data.writer import Candidate, write

_SETTLED = 0.65
_AGREED = 0.75
_WORTH_DRAWING = 0.08
"""A fork is followed only if its chance is this share of the weight found so far."""
_RIVAL_FORKS = 3
"""The many unlikelier ones scatter over many results, and would only count against long queries."""
_REPAIR_CHANCE = 0.6
"""A repair answers another prompt, so it starts from this share of the likeliest query's chance."""
_TOKENS_TO_SPEND = 100
"""Writing is the slow part. Twice as many are allowed while no query works."""


class Findings(Verdict):
    candidates: list[Candidate]


@ramify.task(name="find a query")
async def find_query(
    inputs: Inputs, brief: Brief, rope: Rope, messages: list[ramify.Message], known: list[str]
) -> Findings:
    """`known` are the results of like questions. A leading query that gives one needs no more support."""
    candidates, verdict = await (_by_forks if rope.steered else _by_votes)(
        inputs, brief, rope, messages, known
    )
    ramify.note(
        f"{verdict.agreeing} of {len(candidates)} agree, with {verdict.confidence:.0%} of the weight"
        if verdict.best
        else "every query failed"
    )
    return Findings(candidates=candidates, **dict(verdict))


async def _by_forks(
    inputs: Inputs, brief: Brief, rope: Rope, messages: list[ramify.Message], known: list[str]
) -> tuple[list[Candidate], Verdict]:
    """For a model that shows its probabilities: follow the likeliest forks, and repair when none works."""
    candidates: list[Candidate] = []
    forks = [Fork(start="SELECT")]
    repaired = False
    while True:
        forks.sort(key=lambda fork: fork.chance)
        verdict = judge(candidates, sum(fork.chance for fork in forks[-_RIVAL_FORKS:]))
        found = sum(map(weight, candidates))
        promising = bool(forks) and forks[-1].chance >= _WORTH_DRAWING * found
        spent = sum(candidate.tokens for candidate in candidates) >= _TOKENS_TO_SPEND * (1 if found else 2)
        if (
            (spent and len(candidates) > 1)
            or len(candidates) == rope.candidates
            or verdict.confidence >= _SETTLED
            or _is_known(verdict, known)
        ):
            return candidates, verdict
        complaint = _complaint(verdict.best or candidates[0]) if candidates else None
        if complaint and not repaired and (len(candidates) >= 2 or not promising):
            repaired = True
            afresh = Fork(start="SELECT", chance=_REPAIR_CHANCE * max(c.chance for c in candidates))
            candidates.append(await write(inputs, brief, rope, messages + complaint, afresh, None))
        elif promising:
            candidates.append(await write(inputs, brief, rope, messages, forks.pop(), None))
            forks += candidates[-1].forks
        else:
            return candidates, verdict


async def _by_votes(
    inputs: Inputs, brief: Brief, rope: Rope, messages: list[ramify.Message], known: list[str]
) -> tuple[list[Candidate], Verdict]:
    """For any other: a simple, clean first query stands, or else more are drawn side by side."""

    async def draw(number: int) -> list[Candidate]:
        prompt, seed = (messages + second_opinion(number), number) if number else (messages, None)
        drawn = await write(inputs, brief, rope, prompt, Fork(), seed)
        complaint = _complaint(drawn)
        return (
            [drawn, await write(inputs, brief, rope, prompt + complaint, Fork(), seed)]
            if complaint
            else [drawn]
        )

    candidates = await draw(0)
    first = candidates[0]
    is_plain = len(candidates) == 1 and first.trial and first.trial.simple and soundness(first) == 1
    if is_plain or _is_known(judge(candidates, 0.0), known):
        return candidates, judge(candidates, 0.0)
    for numbers in (range(1, 3), range(3, rope.candidates)):
        candidates += [candidate for drawn in await ramify.map(draw, numbers) for candidate in drawn]
        verdict = judge(candidates, 0.0)
        if verdict.best is None or (verdict.confidence >= _AGREED and verdict.agreeing > 1):
            break
    return candidates, verdict


def _is_known(verdict: Verdict, known: list[str]) -> bool:
    trial = verdict.best.trial if verdict.best else None
    return trial is not None and not trial.empty and trial.result in known


def _complaint(candidate: Candidate) -> list[ramify.Message] | None:
    trial = candidate.trial
    if trial is None or not (trial.fault or trial.empty or trial.misfits):
        return None
    fault = trial.fault or " ".join(trial.misfits) or "it finds nothing. Check its conditions and joins."
    return correction(candidate.written, fault)
