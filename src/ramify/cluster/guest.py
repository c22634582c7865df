"""A run as a worker has it: the subtrees that it was given share one event loop and one writer."""

import asyncio
import pickle
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ramify.cluster.following import Follower
from ramify.cluster.orders import Assignment, Invitation, NotHere, Outcome
from ramify.cluster.peer import Peer
from ramify.cluster.subtree import Subtree
from ramify.journal.events import Event
from ramify.journal.opening import open_store
from ramify.journal.postgres.store import PostgresStore
from ramify.journal.store import Entry, JournalError, Letter
from ramify.kernel.attempts import TaskCall
from ramify.kernel.entry import load_module, read_arguments
from ramify.kernel.executor import ThreadExecutor
from ramify.kernel.failures import describe
from ramify.kernel.history import History
from ramify.kernel.live_run import LiveRun
from ramify.kernel.registry import TASK_PREFIX, find_task
from ramify.kernel.task import Task

_KEY = "run"


class _Guest:
    def __init__(self, invitation: Invitation) -> None:
        store, record = open_store(), invitation.record
        assert isinstance(store, PostgresStore)
        store.write_as(record.id, invitation.writer)
        deps, resources = pickle.loads(invitation.objects)
        self.run = run = LiveRun(
            record,
            store,
            History(),
            limits={},
            executor=ThreadExecutor(),
            deps=deps,
            resources=resources,
            listener=None,
            person=None,
            answers=invitation.answers,
            checking=invitation.checking,
        )
        run.settings.update(invitation.settings)
        run.mailbox.close()  # the driver forwards letters
        self.past = Follower(store, record.id, self._remember)
        self.subtrees: set[Subtree] = set()
        self._watch = asyncio.create_task(self._stop_with_the_journal())

    def _remember(self, events: Sequence[Event]) -> None:
        for event in events:
            self.run.history.add(event)
        for name, value in self.run.history.settings.items():
            self.run.settings.setdefault(name, value)  # one that another worker was the first to choose

    async def _stop_with_the_journal(self) -> None:
        await self.run.stopping.wait()
        for subtree in self.subtrees:
            subtree.cancel()


async def accept(driver: Peer, invitation: Invitation) -> None:
    try:
        driver.kept[_KEY] = _Guest(invitation)
    except Exception as error:
        raise NotHere(f"its model or deps cannot be loaded there: {describe(error)}") from None


async def run_subtree(driver: Peer, order: Assignment) -> Outcome:
    guest: _Guest = driver.kept[_KEY]
    run, task = guest.run, _load(order.entry)
    if run.fingerprints.of(task) != order.lineage[-1].fingerprint:
        raise NotHere("its code, or a constant that it uses, is different there")
    if order.past:
        await guest.past.catch_up(order.past)
    call, subtree = TaskCall(task, read_arguments(task, order.arguments)), Subtree(driver, run, order)
    guest.subtrees.add(subtree)
    try:
        return await subtree.run(call, task)
    finally:
        guest.subtrees.remove(subtree)
        if run.journal_error is not None:
            raise JournalError(describe(run.journal_error))


def heed(driver: Peer, letter: Letter) -> None:
    if guest := driver.kept.get(_KEY):
        guest.run.mailbox.heed(letter, [subtree.step for subtree in guest.subtrees])


def _load(entry: Entry) -> Task[..., Any]:
    assert entry.file is not None
    if failure := _import(Entry(entry.module, "", entry.file, entry.package)):
        raise NotHere(f"{entry.file} cannot be loaded there: {failure}")
    if not isinstance(task := find_task(f"{TASK_PREFIX}{entry.module}:{entry.name}"), Task):
        raise NotHere(f"it is not at the top level of {entry.file}")
    return task


@cache
def _import(module: Entry) -> str | None:
    try:
        load_module(module, Path(module.file or ""))
    except Exception as error:
        return describe(error)
    return None
