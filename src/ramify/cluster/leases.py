"""Budget for a subtree on a worker. The driver reserves it in blocks, so that a call needs no round trip."""

import asyncio
import math
from collections.abc import Awaitable, Callable

from ramify.journal.tree import add_counters
from ramify.kernel.budget import Amounts, Pool, Shortfall, Waiter

_FIRST_BLOCK = {"calls": 16, "tokens": 100_000, "cost": 1.0, "nodes": 32}
_CAUTION = 8
"""A block is at most what is free, over this many times the subtrees. So blocks shrink near a limit."""


class Lease:
    """At the driver: what is reserved for one subtree."""

    def __init__(self, pool: Pool, holders: Callable[[], int]) -> None:
        self._pool, self._holders = pool, holders
        self._held: dict[str, float] = {}
        self.spent: dict[str, float] = {}

    def block(self) -> dict[str, float]:
        """It has every limited counter, and doubles as the subtree spends."""
        block = {}
        for counter, room in self._pool.room().items():
            wanted = max(_FIRST_BLOCK[counter], self.spent.get(counter, 0))
            amount = min(wanted, room / (_CAUTION * self._holders()))
            block[counter] = amount if counter == "cost" else math.floor(amount)
        if self._pool.try_to_reserve(block) is not None:  # a call has used more than its bound
            return dict.fromkeys(block, 0)
        add_counters(self._held, block)
        return block

    async def extend(self, needed: Amounts) -> dict[str, float] | Shortfall:
        if shortfall := await self._pool.reserve(needed):
            return shortfall._replace(pool=shortfall.pool.likeness(shortfall.counter))
        add_counters(self._held, needed)
        add_counters(granted := self.block(), needed)
        return granted

    def settle(self, returned: Amounts, spent: Amounts) -> None:
        add_counters(self._held, {counter: -amount for counter, amount in returned.items()})
        add_counters(self.spent, spent)
        self._pool.settle({counter: amount for counter, amount in returned.items() if amount}, spent)

    def end(self) -> None:
        self.settle(dict(self._held), {})


class LeasedPool(Pool):
    """On the worker. While it asks for more, it keeps only what calls in flight have reserved."""

    can_grow = True

    def __init__(
        self,
        block: Amounts,
        above: Pool,
        extend: Callable[[Amounts], Awaitable[dict[str, float] | Shortfall]],
        report: Callable[[Amounts, Amounts], None],
    ) -> None:
        self._limits, self._held = dict(block), dict(block)
        super().__init__("a lease", self._limits, {}, above)
        self._extend, self._report = extend, report
        self._reported: dict[str, float] = {}
        self._borrowing: asyncio.Task[None] | None = None

    def give_back(self) -> None:
        returned = {}
        for counter, held in self._held.items():
            kept = self._held[counter] = min(self._reserved.get(counter, 0), held)
            returned[counter], self._limits[counter] = held - kept, self.spent.get(counter, 0) + kept
        spent = {counter: total - self._reported.get(counter, 0) for counter, total in self.spent.items()}
        self._reported = dict(self.spent)
        if any(returned.values()) or any(spent.values()):
            self._report(returned, spent)

    async def close(self) -> None:
        if self._borrowing is not None:
            self._borrowing.cancel()
            await asyncio.wait([self._borrowing])
        self.give_back()

    def _queue(self, waiter: Waiter) -> None:
        super()._queue(waiter)
        self._borrowing = self._borrowing or asyncio.create_task(self._borrow())

    def _admit_waiting(self) -> None:
        """A call has settled while it asks for more. What that freed may be what the driver waits for."""
        self.give_back()

    async def _borrow(self) -> None:
        super()._admit_waiting()
        while self._waiting:
            _, amounts, outcome = self._waiting[0]
            self.give_back()
            granted = await self._extend({name: n for name, n in amounts.items() if name in self._limits})
            if not isinstance(granted, Shortfall):
                self.give_back()
                add_counters(self._held, granted)
                add_counters(self._limits, granted)
            elif not outcome.done():
                outcome.set_result(granted)
            super()._admit_waiting()
        self._borrowing = None
