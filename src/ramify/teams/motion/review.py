"""A model's review of one doubtful segment. It is given comparisons that code has made, never the signal."""

from collections.abc import Sequence
from itertools import combinations, zip_longest
from typing import Self

from pydantic import BaseModel

import ramify
from ramify.models.protocol import is_small_model
from ramify.teams.motion.comparing import Comparer, narrowed
from ramify.teams.motion.explaining import check_numbers, votes
from ramify.teams.motion.results import Comparison, Neighbour
from ramify.teams.motion.verdicts import Verdict

_MOST_CANDIDATES = 4
_IN_THE_RUNNING = 0.05
_SHOWN_TO_A_SMALL_MODEL = 3
_MOST_SELECTED = 8
_SYSTEM = (
    "You name the activity in a recording from worn motion sensors. Code has measured it and compared it "
    "with labelled examples. Trust the comparisons as they are worded."
)


class PairFeatures(BaseModel):
    activities: tuple[str, str]
    comparisons: list[Comparison]
    """The most telling first."""


class Case(BaseModel):
    candidates: list[str]
    """The evidence's favourite first."""
    pairs: list[PairFeatures]
    neighbours: dict[str, int]

    @classmethod
    def of(
        cls, verdict: Verdict, activities: Sequence[str], comparer: Comparer, near: list[Neighbour]
    ) -> Self:
        ranking = verdict.ranking[:_MOST_CANDIDATES]
        likely = ranking[:2] + [at for at in ranking[2:] if verdict.probabilities[at] >= _IN_THE_RUNNING]
        candidates = [activities[at] for at in likely]
        pairs = [
            PairFeatures(activities=pair, comparisons=comparer.between(verdict.rows, pair, candidates))
            for pair in combinations(candidates, 2)
        ]
        return cls(candidates=candidates, pairs=pairs, neighbours=votes(near))

    def features(self, among: Sequence[str]) -> list[Comparison]:
        """Each pair's best, then each pair's second best, and so on."""
        lists = [pair.comparisons for pair in self.pairs if set(pair.activities) <= set(among)]
        in_turn = {(one.sensor, one.feature): one for rank in zip_longest(*lists) for one in rank if one}
        return [narrowed(one, sorted(among)) for one in in_turn.values()]


class Opinion(BaseModel):
    reason: str
    activity: str


class Review(BaseModel):
    activity: str
    reason: str = ""
    """In the model's words, with its numbers checked. A small model gives none."""
    evidence: list[Comparison]


def refuse_bad_reviews(most: int | None) -> None:
    if most is not None and most < 0:
        raise ramify.UsageError(f"--max-reviews cannot be {most}. Give 0 or more.")


@ramify.task
async def review(case: Case) -> Review:
    """A small model only chooses. A larger one also selects the features, and gives its reason."""
    is_small = is_small_model(ramify.current_model())
    candidates = sorted(case.candidates)
    if len(candidates) > 2:
        features = await select_features(case.features(candidates), candidates, is_small)
        candidates = await prune(_briefing(case, features, candidates), case.candidates)
    features = await select_finer_features(case.features(candidates), candidates, is_small)
    briefing = _briefing(case, features, candidates)
    if not is_small:
        try:
            opinion = await decide_and_explain(briefing, candidates, features, [*case.neighbours.values()])
        except (ramify.Rejected, ramify.ReplyTruncated):
            ramify.note("its reason did not pass the check, so it only chooses")
        else:
            return Review(activity=opinion.activity, reason=opinion.reason, evidence=features)
    return Review(activity=await decide(briefing, candidates), evidence=features)


async def _select(offered: list[Comparison], candidates: list[str], is_small: bool) -> list[Comparison]:
    if is_small or len(offered) <= _SHOWN_TO_A_SMALL_MODEL:
        return offered[:_SHOWN_TO_A_SMALL_MODEL]
    listing = "\n".join(f"{number}. {one.sensor} {one.feature}" for number, one in enumerate(offered, 1))
    prompt = (
        f"These features told {', '.join(candidates)} apart on other people, the most telling "
        f"first:\n{listing}\n"
        f"Give the numbers of up to {_MOST_SELECTED} that would hold best for a new person."
    )
    try:
        numbers = await ramify.ask(prompt, output=list[int], system=_SYSTEM)
    except (ramify.Rejected, ramify.ReplyTruncated):
        numbers = []
    chosen = [offered[number - 1] for number in dict.fromkeys(numbers) if 1 <= number <= len(offered)]
    return (chosen or offered)[:_MOST_SELECTED]


select_features = ramify.task(name="select features")(_select)
select_finer_features = ramify.task(name="select finer features")(_select)


@ramify.task
async def prune(briefing: str, candidates: list[str]) -> list[str]:
    """The model's two likeliest. Where it gives no chances, the order of `candidates` settles the second."""
    chances = await ramify.choose(briefing, sorted(candidates), system=_SYSTEM)
    return sorted(sorted(candidates, key=lambda activity: -chances[activity])[:2])


@ramify.task
async def decide(briefing: str, candidates: list[str]) -> str:
    chances = await ramify.choose(briefing, candidates, system=_SYSTEM)
    chosen = max(candidates, key=lambda activity: chances[activity])
    ramify.note(chosen)
    return chosen


def _names_a_candidate(opinion: Opinion, candidates: list[str]) -> None:
    if opinion.activity not in candidates:
        raise ramify.Rejected(f"the activity must be one of: {', '.join(candidates)}")


def _quotes_real_figures(opinion: Opinion, features: list[Comparison], counts: list[int]) -> None:
    check_numbers(opinion.reason, features, [], [*counts, sum(counts), 0])


@ramify.task(name="decide and explain", checks=[_names_a_candidate, _quotes_real_figures], attempts=2)
async def decide_and_explain(
    briefing: str, candidates: list[str], features: list[Comparison], counts: list[int]
) -> Opinion:
    prompt = f"{briefing}\nGive your reason in two sentences. Use no number that is not written above."
    return await ramify.ask(prompt, output=Opinion, system=_SYSTEM)


def _briefing(case: Case, features: Sequence[Comparison], candidates: Sequence[str]) -> str:
    near = ", ".join(f"{case.neighbours.get(activity, 0)} of {activity}" for activity in candidates)
    favourite = next(activity for activity in case.candidates if activity in candidates)
    return "\n".join(
        [
            *(f"- The {one.text}. This favours {one.favours}." for one in features),
            f"- The most similar examples: {near}.",
            f"- All the features together lean slightly to {favourite}.",
            f"Which activity is it: {' or '.join(candidates)}?",
        ]
    )
