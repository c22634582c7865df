"""The driver's end of a subtree that is on a worker: it stands in for it in all that is run-wide."""

import asyncio
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from ramify.cluster.leases import Lease
from ramify.cluster.peer import Peer
from ramify.kernel.ledger import Entry, OwnLedger
from ramify.kernel.own_changes import note_changes
from ramify.kernel.pauses import check_for_stall, pause
from ramify.kernel.questions import Question, take_turn
from ramify.kernel.step import Step
from ramify.kernel.writes import claim_places


class Placement:
    def __init__(self, step: Step, lease: Lease) -> None:
        self.lease, self._step, self._run = lease, step, step.scope.run
        self._pauses: dict[int, asyncio.Task[Any]] = {}
        self._calls_begun: set[tuple[str, str]] = set()
        self._serving: set[asyncio.Task[Any]] = set()

    @property
    def ledger(self) -> Any:
        return OwnLedger.of(self._run)

    async def ask_person(self, question: Question) -> str | None:
        return await take_turn(self._step, question)

    async def claim_places(self, places: Sequence[str]) -> None:
        claim_places(self._step, places)

    async def note_changes(self, places: Sequence[str]) -> None:
        await note_changes(self._step.scope, places)

    async def begin_call(self, key: str, seen: Entry | None, entry: Entry, caller: str) -> bool:
        self._calls_begun.add((key, caller))
        return await OwnLedger.of(self._run).begin(key, seen, entry, caller)

    def end_call(self, key: str, caller: str) -> None:
        self._calls_begun.discard((key, caller))
        OwnLedger.of(self._run).end(key, caller)

    def pause(self, number: int, pause_id: str, reason: str, make_room: bool) -> None:
        waiting = pause(self._step, pause_id, reason, make_room=make_room, below=object())
        self._pauses[number] = asyncio.create_task(waiting)

    def unpause(self, number: int) -> None:
        self._run.stalled.discard(self._step)
        self._pauses.pop(number).cancel()

    def unstall(self) -> None:
        self._run.stalled.discard(self._step)

    def stall(self) -> None:
        self._run.stalled.add(self._step)
        check_for_stall(self._step)

    async def close(self) -> None:
        """A `once` call still in flight has an unknown fate, so whoever meets it next asks the person."""
        self._run.stalled.discard(self._step)
        if tasks := [*self._pauses.values(), *self._serving]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        for key, caller in [*self._calls_begun]:
            self.end_call(key, caller)


async def ask(worker: Peer, step: str, path: str, *args: object) -> Any:
    """Await a method of that step's `Placement`."""
    placement: Placement = worker.kept[step]
    task = asyncio.current_task()
    assert task is not None
    placement._serving.add(task)
    task.add_done_callback(placement._serving.discard)
    return await attrgetter(path)(placement)(*args)


def tell(worker: Peer, step: str, path: str, *args: object) -> None:
    attrgetter(path)(worker.kept[step])(*args)
