"""Finding the chains that an agent keeps making. Each is grown a call at a time, while it still replays."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from ramify.recall.chains.chain import Chain
from ramify.recall.chains.episodes import Call, Episode, Occurrence
from ramify.recall.chains.inference import infer
from ramify.recall.chains.judgement import acts_on_a_look, guarded, needs_hindsight
from ramify.recall.chains.replay import replays
from ramify.recall.chains.values import is_telling

LEAST_SUPPORT = 3
_USUALLY = 0.75
_LONGEST = 12
_MOST_INFERRED_FROM = 12
_REACH = 24
"""How many calls away from an occurrence its next call may be."""

Shape = tuple[str, frozenset[str]]
"""A tool, and the names of the arguments that it was given."""


@dataclass(frozen=True)
class Found:
    chain: Chain
    occurrences: Sequence[Occurrence]
    """The newest first."""


def mine(episodes: Sequence[Episode], deadline: float = float("inf")) -> list[Found]:
    """The episodes are one agent's, the newest first. `deadline` is on the monotonic clock."""
    miner = _Miner(episodes, deadline)
    grown = [found for shape in miner.beginnings if (found := miner.grow(shape))]
    chosen: dict[str, Found] = {}
    taken: set[Call] = set()
    for found in sorted(grown, key=_rank):
        fresh = [one for one in found.occurrences if taken.isdisjoint(one.calls)]
        if _support(fresh) >= LEAST_SUPPORT and found.chain.name not in chosen:
            chosen[found.chain.name] = found
            taken.update(call for one in found.occurrences for call in one.calls)
    return list(chosen.values())


def _rank(found: Found) -> tuple[int, int, int, str]:
    """Of two orders of the same calls, the one that was made more often."""
    reordered = sum(a.began > b.began for one in found.occurrences for a, b in combinations(one.calls, 2))
    return -len(found.chain.steps), -found.chain.support, reordered, found.chain.name


class _Miner:
    def __init__(self, episodes: Sequence[Episode], deadline: float) -> None:
        self._deadline = deadline
        self.beginnings: dict[Shape, list[Occurrence]] = defaultdict(list)
        self._places = {call: place for one in episodes for place, call in enumerate(one.calls)}
        self._counts: dict[str, int] = defaultdict(int)
        self._concurrent: set[str] = set()
        """Tools that have run beside another call, which one with an effect never does."""
        for episode in episodes:
            for place, call in enumerate(episode.calls):
                self._counts[call.tool] += call.obstacle != "failed"
                if _can_be_a_step(call):
                    self.beginnings[_shape(call)].append(Occurrence(episode, [call]))
                if place and call.began < episode.calls[place - 1].ended:
                    self._concurrent |= {call.tool, episode.calls[place - 1].tool}

    def grow(self, first: Shape) -> Found | None:
        occurrences, found = self.beginnings[first], None
        while _support(occurrences) >= LEAST_SUPPORT and len(occurrences[0].calls) < _LONGEST:
            for longer in self._extensions(occurrences):
                if time.monotonic() > self._deadline:
                    return found
                if self._is_habitual(longer) and (chain := _verified(longer)):
                    occurrences = longer
                    if not acts_on_a_look(chain, longer):  # a later call may yet use what was read
                        found = Found(chain, longer)
                    break
            else:
                break
        return found

    def _extensions(self, occurrences: Sequence[Occurrence]) -> Iterator[list[Occurrence]]:
        """For each call that may come next, the occurrences that go on to it. The likeliest is first."""
        options = {one: self._next_calls(one) for one in occurrences if time.monotonic() <= self._deadline}
        extended = []
        for shape in dict.fromkeys(shape for calls in options.values() for shape in calls):
            if time.monotonic() > self._deadline:
                return
            used: set[Call] = set()
            longer = []
            for one in occurrences:
                free = [call for call in options[one].get(shape, ()) if call not in used]
                if free and used.isdisjoint(one.calls):
                    calls = [
                        *one.calls,
                        max(free, key=lambda call: _shared(one, call)) if free[1:] else free[0],
                    ]
                    longer.append(Occurrence(one.episode, calls))
                    used.update(calls)
            if _support(longer) >= LEAST_SUPPORT:
                distance = sum(self._places[one.calls[-1]] - self._places[one.calls[0]] for one in longer)
                extended.append((-self._share(longer, 0), -len(longer), distance, longer))
        yield from (option[-1] for option in sorted(extended, key=lambda option: option[:-1]))

    def _next_calls(self, occurrence: Occurrence) -> dict[Shape, list[Call]]:
        calls, places = occurrence.episode.calls, [self._places[call] for call in occurrence.calls]
        options = defaultdict(list)
        for step, start, end in ((1, min(places), len(calls)), (-1, min(places), -1)):
            for place in range(start, end, step)[: max(places) - min(places) + _REACH]:
                call = calls[place]
                if place not in places and _can_be_a_step(call) and self._may_follow(calls, places, place):
                    options[_shape(call)].append(call)
        return options

    def _may_follow(self, calls: Sequence[Call], places: list[int], place: int) -> bool:
        """Whether it can come after those, and each call in between can make way."""

        def passes(one: int, others: list[int]) -> bool:
            return all(self._commute(calls[one], calls[other]) for other in others)

        members = [*places, place]
        return passes(place, [other for other in places if other > place]) and all(
            passes(between, [one for one in members if one < between])
            or passes(between, [one for one in members if one > between])
            for between in range(min(members), max(members))
            if between not in members
        )

    def _commute(self, one: Call, other: Call) -> bool:
        """Reads do. So do calls that the agent itself was free to make at the same time."""
        if one.effect == other.effect == "none":
            return True
        return one.turn == other.turn and all(
            call.effect in ("none", "undeclared")
            or (call.effect == "unknown" and call.tool in self._concurrent)
            for call in (one, other)
        )

    def _share(self, occurrences: Sequence[Occurrence], step: int) -> float:
        """How many of all the calls of this step's tool are in an occurrence."""
        tools = [call.tool for call in occurrences[0].calls]
        return len(occurrences) * tools.count(tools[step]) / self._counts[tools[step]]

    def _is_habitual(self, occurrences: Sequence[Occurrence]) -> bool:
        """A read must usually follow the beginning. Any other call must always follow each one before it."""
        acting = [step for step, call in enumerate(occurrences[0].calls) if call.effect != "none"]
        return self._share(occurrences, 0) >= _USUALLY and all(
            self._share(occurrences, step) == 1 for step in range(max(acting, default=0))
        )


def _verified(occurrences: Sequence[Occurrence]) -> Chain | None:
    """It is inferred from some of them, and from all only if the rest then do not replay."""
    most = max(LEAST_SUPPORT, min(len(occurrences) - max(len(occurrences) // 4, 1), _MOST_INFERRED_FROM))
    for count in dict.fromkeys([most, len(occurrences)]):
        chain = guarded(infer(occurrences[:count]), occurrences)
        if all(replays(chain, one.calls) for one in occurrences) and sum(
            not needs_hindsight(chain, one) for one in occurrences
        ) >= _USUALLY * len(occurrences):
            return chain.model_copy(
                update={"support": _support(occurrences), "held_out": len(occurrences) - count}
            )
    return None


def _can_be_a_step(call: Call) -> bool:
    return call.obstacle is None and not call.sandboxed


def _shape(call: Call) -> Shape:
    return call.tool, frozenset(call.arguments)


def _support(occurrences: Sequence[Occurrence]) -> int:
    return len({one.episode for one in occurrences})


def _shared(occurrence: Occurrence, call: Call) -> int:
    """How many of the call's arguments the occurrence has seen."""
    return sum(
        is_telling(value) and any(str(value).removesuffix(".0") in one.text for one in occurrence.calls)
        for value in call.arguments.values()
    )
