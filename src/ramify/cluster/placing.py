"""The driver of a run on a cluster: it sends subtrees to workers, and again if one is lost."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ramify.cluster import guest
from ramify.cluster.choosing import Chooser
from ramify.cluster.following import Follower
from ramify.cluster.leases import Lease
from ramify.cluster.orders import Ancestor, Assignment, Invitation, NotHere, Outcome
from ramify.cluster.peer import PeerLost
from ramify.cluster.placement import Placement
from ramify.cluster.workers import Worker, Workers
from ramify.journal.events import Event
from ramify.journal.postgres.store import PostgresStore
from ramify.journal.store import Entry, JournalError, Letter
from ramify.kernel import failures
from ramify.kernel.escalation import levels_around
from ramify.kernel.history import History
from ramify.kernel.live_run import LiveRun
from ramify.kernel.own_changes import watches_files
from ramify.kernel.placement import Placer
from ramify.kernel.step import Step
from ramify.kernel.task import Task
from ramify.models.calls import INTERCEPTOR
from ramify.models.ladder import Ladder
from ramify.models.selection import RUN_MODEL, named_model


class OnAWorker(Exception):
    """It holds the traceback of an error from there."""


class Driver(Placer):
    def __init__(self, run: LiveRun, workers: Workers, objects: bytes) -> None:
        assert isinstance(run.store, PostgresStore)
        self._run, self._store, self._workers, self._objects = run, run.store, workers, objects
        self._chooser = Chooser(workers.count)
        self._invitations: dict[Worker, asyncio.Task[None]] = {}
        self._dismissals: dict[Worker, asyncio.Task[None]] = {}
        self._placed = 0
        self._journal = History()
        """All of the run's events, which are read only after a worker is lost."""
        self._follower = Follower(run.store, run.record.id, self._remember)

    async def place(
        self,
        task: Task[..., Any],
        arguments: Mapping[str, object],
        step: Step,
        here: Callable[[Step], Awaitable[Any]],
    ) -> Any:
        movable = self._chooser.movable(task, arguments, step)
        if movable is None or INTERCEPTOR in self._run.resources:
            return await here(step)
        if "," in self._run.settings.get(RUN_MODEL, "") and isinstance(
            one := named_model(step.scope, None), Ladder
        ):
            one.level_at(step.scope)  # or each worker would choose the rung of the tasks above
        await self._run.writer.flush()  # the step's start comes before all that the worker writes
        step.scope.refuse_if_abandoned(step.lane)
        past = self._run.history.length + 1 if step.key in self._run.history.steps else 0
        order = _Order(step, *movable, Lease(step.pool, lambda: self._placed), past)
        self._placed += 1
        try:
            outcome = await self._workers.perform(task.name, partial(self._place_on, order))
        except NotHere as reason:
            if order.has_lost_a_worker:
                raise
            self._chooser.keep(task, str(reason))
            outcome = None
        except JournalError as error:
            self._run.stop_unrecorded(error)
            raise asyncio.CancelledError from None
        finally:
            self._placed -= 1
        return await here(step) if outcome is None else _result(outcome, task, step)

    def forward(self, letter: Letter) -> None:
        for worker in self._invitations:
            worker.peer.tell(guest.heed, letter)

    async def _place_on(self, order: "_Order", worker: Worker) -> Outcome:
        if worker not in self._invitations:
            self._invitations[worker] = inviting = asyncio.create_task(self._invite(worker))
            inviting.add_done_callback(lambda task: task.cancelled() or task.exception())  # all may have left
        await asyncio.shield(self._invitations[worker])
        placement = worker.peer.kept[order.step.key] = Placement(order.step, order.lease)
        try:
            return await worker.peer.call(guest.run_subtree, order.assignment())
        except JournalError:
            worker.peer.close()  # if the journal is away for the driver too, recovering raises
            raise PeerLost from None
        finally:
            del worker.peer.kept[order.step.key]
            try:
                await placement.close()
                if worker.peer.lost.is_set():
                    await self._recover(order, worker)
            finally:
                order.lease.end()

    async def _invite(self, worker: Worker) -> None:
        run = self._run
        await asyncio.to_thread(self._store.admit, run.record.id, worker.name)
        settings, answers = dict(run.settings), dict(run.answers)
        invitation = Invitation(run.record, worker.name, settings, answers, run.checking, self._objects)
        await worker.peer.call(guest.accept, invitation)

    async def _recover(self, order: "_Order", worker: Worker) -> None:
        """Shut the worker out of the journal, and then read there what it had done and spent."""
        if worker not in self._dismissals:
            self._dismissals[worker] = asyncio.create_task(self._dismiss(worker))
        await asyncio.shield(self._dismissals[worker])
        order.past, order.has_lost_a_worker = self._journal.length, True
        before = self._run.history.spent_under(past) if (past := order.step.past()) else {}
        spent = self._journal.spent_under(self._journal.steps[order.step.key])
        untold = {name: n - before.get(name, 0) - order.lease.spent.get(name, 0) for name, n in spent.items()}
        order.lease.settle({}, {name: n for name, n in untold.items() if n > 0})

    async def _dismiss(self, worker: Worker) -> None:
        await asyncio.to_thread(self._store.dismiss, self._run.record.id, worker.name)
        await self._follower.catch_up()

    def _remember(self, events: Sequence[Event]) -> None:
        for event in events:
            self._journal.add(event)


class _Order:
    def __init__(self, step: Step, entry: Entry, arguments: dict[str, str], lease: Lease, past: int) -> None:
        self.step, self._entry, self._arguments, self.lease, self.past = step, entry, arguments, lease, past
        self.has_lost_a_worker = False

    def assignment(self) -> Assignment:
        step, run = self.step, self.step.scope.run
        lineage = [*step.lineage()][::-1]
        limits = [limit for above in lineage for limit in above.deadlines]
        limits += run.deadlines if "seconds" in run.pool.limits else []
        return Assignment(
            self._entry,
            self._arguments,
            [Ancestor(one.key, one.name, one.fingerprint, one.scope.attempt, one.began) for one in lineage],
            step.authority,
            step.pool.likeness("depth"),
            self.lease.block(),
            min((limit.seconds_left for limit in limits), default=math.inf),
            levels_around(step),
            step.relied_on,
            watches_files(step.scope),
            self.past,
        )


def _result(outcome: Outcome, task: Task[..., Any], step: Step) -> Any:
    step.relied_on.update(outcome.relied_on)
    step.checks.update(outcome.checks)
    step.scope.run.history.observations.update(outcome.observations)
    if outcome.result is not None:
        return task.result_codec.read(outcome.result)
    error = (failures.read_replica(outcome.replica) if outcome.replica else None) or outcome.error
    assert error is not None
    for child in outcome.causes:
        failures.blame(error, step.key, child)
    raise error from OnAWorker(f"\n{outcome.traceback}")
