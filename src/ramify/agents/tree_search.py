"""Monte Carlo tree search, over any state that can be expanded and scored."""

import asyncio
import json
import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ramify.agents.calling import outcome_of
from ramify.errors import UsageError
from ramify.kernel.concurrency import map as map_concurrently
from ramify.kernel.errors import BudgetExceeded
from ramify.kernel.failures import describe
from ramify.kernel.scope import current_place

S = TypeVar("S")

_UNTRIED_VISITS = 0.8
"""An untried state counts as nearly one visit, so a good branch may deepen before its siblings are tried."""


@dataclass(eq=False)
class Trial(Generic[S]):
    state: S
    parent: "Trial[S] | None" = field(default=None, repr=False)
    score: float | None = None
    """None if it failed."""
    error: str | None = None
    """Why it could not be scored, or expanded."""

    @property
    def depth(self) -> int:
        return 0 if self.parent is None else self.parent.depth + 1


@dataclass(eq=False)
class _Branch(Generic[S]):
    trial: Trial[S]
    path: str
    """Its place among its siblings, after its parent's path. It is the same in a replay."""
    is_scored: bool = False
    options: Sequence[S] | None = None
    """None until it has been expanded."""
    taken: int = 0
    children: list["_Branch[S]"] = field(default_factory=list)

    @property
    def has_more(self) -> bool:
        if self.options is None:
            return self.is_scored and not self.taken
        return self.taken < len(self.options)


async def tree_search(
    start: S,
    expand: Callable[[S], Awaitable[Sequence[S]]],
    score: Callable[[S], Awaitable[float]],
    *,
    trials: int = 20,
    seconds: float | None = None,
    enough: float | None = None,
    concurrency: int = 1,
    exploration: float = 0.5,
) -> list[Trial[S]]:
    """Score `start`, and then the states that `expand` leads to, most often below those that scored well.

    It returns every trial, the best first. Higher is better, on any scale, as only the order counts.
    `expand` lists the likeliest first, and nothing for a final state. A state that fails is not expanded,
    unless it is the start. No trial begins after `seconds`, a score of `enough`, or a task's spent budget.
    """
    if not isinstance(trials, int) or trials < 1:
        raise UsageError(f"trials must be a whole number, 1 or more, not {trials!r}.")
    if not exploration >= 0:
        raise UsageError(f"exploration must be a number, 0 or more, not {exploration!r}.")
    search = _Search(start, expand, score, trials, seconds, enough, exploration)
    await search.judge(search.root)

    async def turn(_: int) -> None:
        await search.take_turn()

    # A turn that finds a state to be final scores nothing, and there is at most one such for each state.
    await map_concurrently(turn, range(2 * trials), concurrency=concurrency)
    made = [branch.trial for _, branch in sorted(search.branches.items()) if branch.is_scored]
    return sorted(made, key=lambda one: (math.inf if one.score is None else -one.score, one.depth))


class _Search(Generic[S]):
    """Each choice is journalled, so a replay makes the same ones, whatever order the trials ended in."""

    def __init__(
        self,
        start: S,
        expand: Callable[[S], Awaitable[Sequence[S]]],
        score: Callable[[S], Awaitable[float]],
        trials: int,
        seconds: float | None,
        enough: float | None,
        exploration: float,
    ) -> None:
        self.root = _Branch(Trial(start), "")
        self.branches = {"": self.root}
        self._expand, self._score, self._exploration = expand, score, exploration
        self._left, self._under_way, self._is_over = trials - 1, 0, False
        self._seconds = math.inf if seconds is None else seconds
        self._enough = math.inf if enough is None else enough
        self._began, self._best = time.monotonic(), -math.inf
        self._choosing, self._changed = asyncio.Lock(), asyncio.Event()

    async def take_turn(self) -> None:
        async with self._choosing:
            if self._is_over or (parent := await self._choose()) is None:
                self._is_over = True
                return
            place, parent.taken = parent.taken, parent.taken + 1
            self._left, self._under_way = self._left - 1, self._under_way + 1
        try:
            if parent.options is None:
                options = await outcome_of(self._expand(parent.trial.state))
                parent.options = self._failed(parent, options) if isinstance(options, Exception) else options
                self._changed.set()
            if not parent.options:
                self._left += 1
                return
            child = _Branch(Trial(parent.options[place], parent.trial), f"{parent.path}/{place:04}")
            parent.children.append(child)
            self.branches[child.path] = child
            await self.judge(child)
        finally:
            self._under_way -= 1
            self._changed.set()

    async def judge(self, branch: _Branch[S]) -> None:
        score = await outcome_of(self._score(branch.trial.state))
        if not isinstance(score, Exception | int | float):
            raise UsageError(f"score must return a number, not {score!r:.200}.")
        if isinstance(score, Exception) or math.isnan(score):
            failed = self._failed(branch, score if isinstance(score, Exception) else ValueError("no score"))
            branch.options = None if branch is self.root else failed
        else:
            branch.trial.score, self._best = float(score), max(self._best, score)
        branch.is_scored = True

    def _failed(self, branch: _Branch[S], error: Exception) -> Sequence[S]:
        branch.trial.error = describe(error)
        self._is_over |= isinstance(error, BudgetExceeded)
        return ()

    async def _choose(self) -> _Branch[S] | None:
        """The branch whose next option is to be tried, or None when the search is over."""
        scope, lane = current_place("tree_search()")
        key = scope.next_key(lane, "tree search")
        if recorded := scope.run.history.observations.get(key):
            path, seconds = json.loads(recorded)
            self._began = min(self._began, time.monotonic() - seconds)
            if path is None:
                return None
            if chosen := await self._once_there_is(lambda: self._if_open(self.branches.get(path))):
                return chosen
        chosen = await self._once_there_is(lambda: self._if_open(self._most_promising()))
        seconds = time.monotonic() - self._began
        if chosen is None:
            return None
        is_over = self._is_over or seconds >= self._seconds or self._best >= self._enough
        scope.observe(key, json.dumps([None if is_over else chosen.path, seconds]))
        return None if is_over else chosen

    def _if_open(self, branch: _Branch[S] | None) -> _Branch[S] | None:
        return branch if branch and branch.has_more and self._left > 0 else None

    async def _once_there_is(self, find: Callable[[], _Branch[S] | None]) -> _Branch[S] | None:
        while (found := find()) is None and self._under_way:
            self._changed.clear()
            await self._changed.wait()
        return found

    def _most_promising(self) -> _Branch[S] | None:
        """By upper confidence bounds, from the root down. A trial under way counts as a visit."""
        scores = sorted(one.trial.score for one in self.branches.values() if one.trial.score is not None)
        visits: dict[_Branch[S], int] = {}
        ranks: dict[_Branch[S], tuple[float, float, int]] = {}
        """The sum, the highest and the count of the ranks, from 0 to 1, of a branch and all below it."""
        found: dict[_Branch[S], _Branch[S] | None] = {}

        def bound(branch: _Branch[S], own_visits: float, all_visits: int) -> float:
            total, highest, count = ranks[branch]
            doubt = math.sqrt(math.log(all_visits) / own_visits)
            return (total / max(count, 1) + highest) / 2 + self._exploration * doubt

        for branch in reversed(self.branches.values()):  # children before their parents
            own = [(rank := _rank(branch.trial.score, scores), rank, int(branch.is_scored))]
            totals, highests, counts = zip(*own, *(ranks[one] for one in branch.children), strict=True)
            ranks[branch] = (sum(totals), max(highests), sum(counts))
            seen = visits[branch] = 1 + sum(visits[one] for one in branch.children)
            ways = [(bound(branch, _UNTRIED_VISITS, seen), branch)] if branch.has_more else []
            ways += [(bound(one, visits[one], seen), way) for one in branch.children if (way := found[one])]
            found[branch] = max(ways, key=lambda way: way[0])[1] if ways else None
        return found[self.root]


def _rank(score: float | None, scores: list[float]) -> float:
    if score is None:
        return 0.0
    return (bisect_left(scores, score) + bisect_right(scores, score)) / (2 * len(scores))
