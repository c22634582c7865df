"""The one unit of durable work. Tasks, tools and model calls are all steps."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, NamedTuple, NoReturn, TypeVar

from ramify.errors import UsageError
from ramify.journal import events as ev
from ramify.journal.store import read_stored
from ramify.kernel import failures
from ramify.kernel.budget import Amounts, Pool, Shortfall
from ramify.kernel.deadline import Deadline
from ramify.kernel.errors import BudgetExceeded, Rejected
from ramify.kernel.grants import Authority
from ramify.kernel.history import PastStep
from ramify.kernel.pauses import check_for_stall, pause
from ramify.kernel.placement import Origin
from ramify.kernel.scope import Lane, Scope
from ramify.kernel.values import Codec

T = TypeVar("T")


class Edit(NamedTuple):
    """JSON texts that a fork has put in place of a step's own."""

    inputs: dict[str, str]
    output: str | None


class Step:
    __slots__ = (
        "authority",
        "began",
        "cancelled",
        "checks",
        "deadlines",
        "depth",
        "effect_key",
        "ended",
        "fingerprint",
        "inner",
        "inputs",
        "key",
        "kind",
        "lane",
        "name",
        "origin",
        "parent",
        "pool",
        "relied_on",
        "scope",
        "usage",
        "worker",
    )

    def __init__(
        self, scope: Scope, lane: Lane, kind: str, name: str, inputs: dict[str, str], fingerprint: str
    ) -> None:
        """`inputs` are JSON texts by name. They are part of the step's key, and the fingerprint is not."""
        above = scope.step
        if above is not None and above.kind == "tool" and kind != "question":
            raise UsageError(f"{above.name} is a tool, so it cannot call {name}. Make it a @ramify.task.")
        self.scope = scope
        self.lane = lane
        self.kind: str = kind
        self.name: str = name
        self.inputs = inputs
        self.fingerprint = fingerprint
        self.key: str = scope.next_key(lane, kind, name, *inputs, *inputs.values())
        self.parent: str | None = above.key if above else None
        self.depth: int = above.depth + 1 if above else 0
        self.pool: Pool = above.pool if above else scope.run.pool
        self.authority: Authority | None = above.authority if above else None
        self.origin: Origin | None = above.origin if above else None
        """None in the process that owns the run."""
        self.effect_key: str | None = None
        self.began = self.ended = math.inf
        self.inner: Scope | None = None
        """The attempt that it is making, if it is a task."""
        self.deadlines: list[Deadline] = []
        self.usage: dict[str, float] = {}
        self.relied_on: dict[str, str] = {}
        self.checks: dict[str, str] = {}
        self.worker: asyncio.Task[Any] | None = None
        """What is doing its work, until that is done."""
        self.cancelled = False
        """By the person."""

    def lineage(self) -> Iterator["Step"]:
        step: Step | None = self
        while step is not None:
            yield step
            step = step.scope.step

    def is_abandoned(self) -> bool:
        return self.scope.is_abandoned(self.lane)

    def past(self) -> PastStep | None:
        """Its record from before this process, unless it has been edited since."""
        past = self.scope.run.history.steps.get(self.key)
        return past if past is not None and past.fingerprint == self.fingerprint else None

    def edit(self) -> Edit | None:
        edited = self.scope.run.history.edits.get(self.key)
        if edited is None:
            return None
        store = self.scope.run.store
        inputs = {name: read_stored(store, stored) for name, stored in edited.inputs.items()}
        return Edit(inputs, None if edited.output is None else read_stored(store, edited.output))

    def cancel(self) -> None:
        """End it and all below it. Its caller gets `Rejected`, as from a branch that failed its check."""
        if self.worker is not None and not self.cancelled:
            self.cancelled = True
            self.worker.cancel()

    async def perform(self, work: Callable[["Step"], Awaitable[T]], codec: Codec[T]) -> T:
        """Replay the step's outcome. Failing that, do the work and commit its outcome before giving it."""
        self.scope.refuse_if_abandoned(self.lane)
        replayed = self._replay(codec)
        if replayed is not None:
            return replayed[0]
        scope, run = self.scope, self.scope.run
        writer = run.writer
        stored = writer.keep_all(self.inputs)
        self.inputs = {}
        self.began = time.time()
        writer.add(
            ev.StepStarted(
                self.began,
                self.key,
                self.parent,
                scope.attempt,
                self.kind,
                self.name,
                self.fingerprint,
                stored,
            )
        )
        task = asyncio.current_task()
        assert task is not None
        scope.live[self] = self.worker = task
        if run.pauses and self.origin is not None:
            self.origin.check_for_stall()
        try:
            try:
                try:
                    result = await work(self)
                finally:
                    self.worker = None
                    if self.cancelled and not task.uncancel():
                        raise Rejected(f"the person cancelled {self.name}.") from None
                text, value = codec.round_trip(result)
                if self.kind == "task" and self.is_abandoned():
                    raise asyncio.CancelledError  # it swallowed a cancellation, so its result is partial
            except BaseException as error:
                await self._record_failure(error)
                raise
            await writer.commit(
                ev.StepFinished(
                    time.time(), self.key, writer.keep(text), self.usage, self.relied_on, self.checks
                )
            )
            return value
        finally:
            self.ended = time.time()
            if self.key in run.history.steps:
                run.resumed_ends[self.key] = self.ended
            self._report_reliance(self.relied_on)
            scope.remove(self)
            if run.pauses:
                check_for_stall(self)

    async def reserve(self, amounts: Amounts) -> None:
        """Hold the most that the step can spend. Follow it with `settle`, whatever happens."""
        if shortfall := await self.pool.reserve(amounts):
            await self.run_short(shortfall)

    def settle(self, reserved: Amounts, spent: dict[str, float]) -> None:
        self.usage = {name: n + self.usage.get(name, 0) for name, n in spent.items()} if self.usage else spent
        self.pool.settle(reserved, spent)

    async def run_short(self, shortfall: Shortfall) -> NoReturn:
        if shortfall.pool.parent is None:
            await pause(self, f"budget-{shortfall.counter}", str(shortfall))
        self.relied_on.update(shortfall.pool.set_by)  # so that raising the limit undoes this failure
        raise BudgetExceeded(f"{shortfall}.")

    def _replay(self, codec: Codec[T]) -> tuple[T] | None:
        run, past = self.scope.run, self.past()
        outcome = past.outcome if past else None
        if outcome is None or not run.still_holds(outcome.relied_on):
            return None
        if isinstance(outcome, ev.StepFinished):
            value = codec.read(read_stored(run.store, outcome.output))
            self._record_replay(outcome.relied_on, None)
            return (value,)
        error = failures.read_replica(read_stored(run.store, outcome.replica)) if outcome.replica else None
        if error is None:
            return None
        self._record_replay(outcome.relied_on, outcome.error)
        failures.blame(error, self.parent, self.key)
        raise error

    def _record_replay(self, relied_on: dict[str, str], error: str | None) -> None:
        self._report_reliance(relied_on)
        self.scope.run.writer.add(
            ev.StepReplayed(time.time(), self.key, self.parent, self.kind, self.name, error)
        )

    def _report_reliance(self, relied_on: dict[str, str]) -> None:
        if relied_on and self.scope.step is not None:
            self.scope.step.relied_on.update(relied_on)

    async def _record_failure(self, error: BaseException) -> None:
        writer = self.scope.run.writer
        if not isinstance(error, Exception) or self.is_abandoned():
            writer.add(ev.StepCancelled(time.time(), self.key, self.usage))
            return
        replica = failures.write_replica(error)
        causes = failures.blamed_children(error, self.key)
        failures.blame(error, self.parent, self.key)
        stored = writer.keep(replica) if replica else None
        await writer.commit(
            ev.StepFailed(
                time.time(), self.key, failures.describe(error), stored, causes, self.usage, self.relied_on
            )
        )
