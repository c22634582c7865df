"""Budgets as named counters, in pools that nest as their tasks do."""

import asyncio
import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

from ramify.errors import UsageError

Amounts = Mapping[str, float]
_ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Limits for a run, or for a task and all below it. `math.inf` lifts one of a run's defaults."""

    tokens: float | None = None
    cost: float | None = None
    """US dollars."""
    calls: float | None = None
    seconds: float | None = None
    depth: float | None = None
    """How many levels of tasks and tools there may be below the first."""
    nodes: float | None = None
    """How many tasks and tools may run below the first."""

    def __post_init__(self) -> None:
        for name, limit in self.limits().items():
            if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit >= 0:
                raise UsageError(f"a budget's {name} must be a number, zero or more, not {limit!r}.")

    def limits(self) -> dict[str, float]:
        given = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: limit for name, limit in given if limit is not None}


DEFAULT_BUDGET = Budget(tokens=10_000_000, calls=250_000, depth=64, nodes=1_000_000)


class Shortfall(NamedTuple):
    """An amount that does not fit in a pool."""

    pool: "Pool"
    counter: str
    needed: float
    for_good: bool
    """False when it would fit but for others' reservations."""

    def __str__(self) -> str:
        limit = self.pool.limits[self.counter]
        if self.counter == "depth":
            return f"{self.pool.name} allows a depth of {limit:g}, and the next step would go deeper"
        spent = self.pool.spent.get(self.counter, 0)
        shown = [f"${n:.4g}" if self.counter == "cost" else f"{n:,.0f}" for n in (limit, spent, self.needed)]
        unit = "" if self.counter == "cost" else f" {self.counter}"
        return "{} allows {}{unit}; {} spent, and the next step may need {}".format(
            self.pool.name, *shown, unit=unit
        )


Waiter = tuple["Pool", Amounts, "asyncio.Future[Shortfall | None]"]


class Pool:
    """What a run, or a task with its own budget, may spend. Spending counts in every pool above it too."""

    can_grow = False
    """Its limits are a lease, so an amount beyond them waits."""

    def __init__(
        self, name: str, limits: Amounts, spent: Amounts, parent: "Pool | None" = None, depth: int = 0
    ) -> None:
        self.name = name
        self.limits = limits
        self.spent = dict(spent)
        self.parent = parent
        self.set_by: dict[str, str] = {}
        """The task whose code sets these limits, and its fingerprint."""
        self._depth = depth
        self._reserved: dict[str, float] = {}
        self._chain: list[Pool] = [self, *parent._chain] if parent else [self]
        self._waiting: deque[Waiter] = deque()

    def is_limited(self, counter: str) -> bool:
        return any(counter in pool.limits for pool in self._chain)

    def room(self) -> dict[str, float]:
        """What is neither spent nor reserved, of each limited counter that can be reserved."""
        room: dict[str, float] = {}
        for pool in self._chain:
            for counter in pool.limits.keys() - {"seconds", "depth"}:
                left = pool.limits[counter] - pool.spent.get(counter, 0) - pool._reserved.get(counter, 0)
                room[counter] = max(min(left, room.get(counter, left)), 0)
        return room

    def likeness(self, counter: str) -> "Pool":
        """A copy for another process, of it and those above it, with only this limit."""
        limits = {counter: self.limits[counter]} if counter in self.limits else {}
        copy = Pool(self.name, limits, self.spent, self.parent and self.parent.likeness(counter), self._depth)
        copy.set_by = self.set_by
        return copy

    def add_nodes(self, count: int) -> bool:
        """Count them, if every pool has room."""
        for pool in self._chain:
            taken = pool.spent.get("nodes", 0) + pool._reserved.get("nodes", 0)
            if taken + count > pool.limits.get("nodes", math.inf):
                return False
        for pool in self._chain:
            pool.spent["nodes"] = pool.spent.get("nodes", 0) + count
        return True

    def too_deep(self, depth: int) -> Shortfall | None:
        for pool in self._chain:
            if depth - pool._depth > pool.limits.get("depth", depth):
                return Shortfall(pool, "depth", 1, for_good=True)
        return None

    async def reserve(self, amounts: Amounts) -> Shortfall | None:
        """Hold these amounts until `settle`, waiting for others to settle if need be, or say why not."""
        shortfall = self.try_to_reserve(amounts)
        if shortfall is None or shortfall.for_good:
            return shortfall
        outcome: asyncio.Future[Shortfall | None] = asyncio.get_running_loop().create_future()
        shortfall.pool._queue((self, amounts, outcome))
        try:
            return await outcome
        except asyncio.CancelledError:
            if outcome.done() and not outcome.cancelled() and outcome.result() is None:
                self.settle(amounts, {})
            raise

    def settle(self, reserved: Amounts, spent: Amounts) -> None:
        for pool in self._chain:
            for counter, amount in reserved.items():
                left = pool._reserved[counter] - amount
                pool._reserved[counter] = left if left > _ROUNDING else 0
            for counter, amount in spent.items():
                pool.spent[counter] = pool.spent.get(counter, 0) + amount
        for pool in self._chain:
            if pool._waiting:
                pool._admit_waiting()

    def try_to_reserve(self, amounts: Amounts) -> Shortfall | None:
        """As `reserve`, but it never waits."""
        crowded = None
        for pool in self._chain:
            for counter, amount in amounts.items():
                if counter in pool.limits:
                    left = pool.limits[counter] - pool.spent.get(counter, 0) + _ROUNDING
                    if amount > left and not pool.can_grow:
                        return Shortfall(pool, counter, amount, for_good=True)
                    if amount > left - pool._reserved.get(counter, 0):
                        crowded = Shortfall(pool, counter, amount, for_good=False)
        if crowded is None:
            for pool in self._chain:
                for counter, amount in amounts.items():
                    pool._reserved[counter] = pool._reserved.get(counter, 0) + amount
        return crowded

    def _queue(self, waiter: Waiter) -> None:
        self._waiting.append(waiter)

    def _admit_waiting(self) -> None:
        while self._waiting:
            asker, amounts, outcome = waiter = self._waiting.popleft()
            if outcome.done():
                continue
            shortfall = asker.try_to_reserve(amounts)
            if shortfall is None or shortfall.for_good:
                outcome.set_result(shortfall)
            elif shortfall.pool is self:
                self._waiting.appendleft(waiter)
                return
            else:
                shortfall.pool._queue(waiter)
