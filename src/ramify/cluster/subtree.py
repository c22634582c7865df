"""A subtree on a worker: its task's attempts, under stand-ins for the steps above it."""

import asyncio
import itertools
import math
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ramify.cluster import placement
from ramify.cluster.leases import LeasedPool
from ramify.cluster.orders import Assignment, Outcome
from ramify.cluster.peer import Peer, portable
from ramify.kernel import failures
from ramify.kernel.attempts import TaskCall
from ramify.kernel.deadline import Deadline
from ramify.kernel.escalation import levels_around
from ramify.kernel.ledger import Entry, Ledger
from ramify.kernel.live_run import LiveRun
from ramify.kernel.pauses import SETTLING_SECONDS, all_paused
from ramify.kernel.placement import Origin
from ramify.kernel.questions import Question
from ramify.kernel.scope import Lane, Scope, cancel_and_wait
from ramify.kernel.step import Step
from ramify.kernel.task import Task
from ramify.kernel.values import Codec

_pause_numbers = itertools.count()


class Subtree(Origin):
    def __init__(self, driver: Peer, run: LiveRun, order: Assignment) -> None:
        self.step = step = _stand_ins(run, order)
        self._ask: Callable[..., Coroutine[Any, Any, Any]] = partial(_ask, driver, step.key)
        self._tell = partial(driver.tell, placement.tell, step.key)
        extend, report = partial(self._ask, "lease.extend"), partial(self._tell, "lease.settle")
        step.pool = self._pool = LeasedPool(order.block, order.depth_limits, extend, report)
        step.origin, step.authority, step.relied_on = self, order.authority, order.relied_on
        if order.seconds_left < math.inf:
            step.deadlines.append(_Countdown(order.seconds_left))
        run.history.observations.update(order.observations)
        self._is_stalled, self._driver_watches_files = False, order.watches_files
        self._stall_check: asyncio.TimerHandle | None = None
        self._work: asyncio.Task[Outcome] | None = None

    async def run(self, call: TaskCall, task: Task[..., Any]) -> Outcome:
        """When it ends, however it does, its events are committed and the driver knows what it spent."""
        work = self._work = asyncio.create_task(self._attempts(call, task.result_codec))
        ended = asyncio.Event()
        work.add_done_callback(lambda _: ended.set())
        try:
            return await asyncio.shield(work)
        finally:
            self.step.lane.cancelled = True
            await cancel_and_wait([work], ended)
            if self._stall_check is not None:
                self._stall_check.cancel()
            await self._pool.close()
            await self.step.scope.run.writer.flush()

    def cancel(self) -> None:
        if self._work is not None:
            self._work.cancel()

    @property
    def ledger(self) -> Ledger:
        return _DriversLedger(self)

    async def ask_person(self, question: Question) -> str | None:
        self._pool.give_back()
        answer: str | None = await self._ask("ask_person", question)
        return answer

    async def claim_places(self, places: Sequence[str]) -> None:
        await self._ask("claim_places", places)

    async def note_changes(self, places: Sequence[str]) -> None:
        if places and self._driver_watches_files:
            await self._ask("note_changes", places)

    @contextmanager
    def pausing(self, pause_id: str, reason: str, make_room: bool) -> Iterator[None]:
        self._tell("pause", number := next(_pause_numbers), pause_id, reason, make_room)
        try:
            yield
        finally:
            self._tell("unpause", number)

    def check_for_stall(self) -> None:
        def tell_if_stalled() -> None:
            if self.step.inner is not None and all_paused(self.step.inner):
                self._pool.give_back()
                self._is_stalled = True
                self._tell("stall")

        if self._is_stalled:
            self._is_stalled = False
            self._tell("unstall")
        if self._stall_check is not None:
            self._stall_check.cancel()
        self._stall_check = asyncio.get_running_loop().call_later(SETTLING_SECONDS, tell_if_stalled)

    async def _attempts(self, call: TaskCall, codec: Codec[Any]) -> Outcome:
        step = self.step
        outcome = Outcome(relied_on=step.relied_on, checks=step.checks)
        try:
            outcome.result = codec.round_trip(await call.work(step))[0]
        except Exception as error:
            outcome.replica, outcome.causes = (
                failures.write_replica(error),
                failures.blamed_children(error, step.key),
            )
            outcome.error, outcome.traceback = portable(error), "".join(traceback.format_exception(error))
        outcome.observations = levels_around(step)
        return outcome


async def _ask(driver: Peer, step: str, path: str, *args: object) -> Any:
    return await driver.call(placement.ask, step, path, *args)


def _stand_ins(run: LiveRun, order: Assignment) -> Step:
    step = None
    for one in order.lineage:
        step = Step(
            Scope(run, step, one.made_by_attempt, None), Lane(), "task", one.name, {}, one.fingerprint
        )
        step.key, step.began = one.key, one.began
    assert step is not None
    return step


class _Countdown(Deadline):
    """It only tells the time. The driver keeps the limit, and cancels the subtree."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def expired(self) -> bool:
        return False

    @property
    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    def hold(self) -> None:
        pass

    def release(self) -> None:
        pass


class _DriversLedger(Ledger):
    def __init__(self, subtree: Subtree) -> None:
        self._ask, self._tell = subtree._ask, subtree._tell

    async def settled(self, key: str) -> Entry | None:
        entry: Entry | None = await self._ask("ledger.settled", key)
        return entry

    async def made_before_retry(self, tool: str, attempts: dict[str, int]) -> Entry | None:
        entry: Entry | None = await self._ask("ledger.made_before_retry", tool, attempts)
        return entry

    async def begin(self, key: str, seen: Entry | None, entry: Entry, caller: str) -> bool:
        return bool(await self._ask("begin_call", key, seen, entry, caller))

    async def write(self, key: str, entry: Entry) -> None:
        await self._ask("ledger.write", key, entry)

    def end(self, key: str, caller: str) -> None:
        self._tell("end_call", key, caller)
