"""Cancelling a task. Its run ends as one that the person stopped, whether it was going or had paused."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from a2a.utils.errors import TaskNotCancelableError

from ramify.journal.events import RunEnded
from ramify.journal.store import RunInUse, Store
from ramify.kernel.mailbox import STOPPED
from ramify.server.a2a.tasks import CANCELED, INPUT_REQUIRED, WORKING, find_record, state_of, summary_of
from ramify.server.errors import Conflict
from ramify.server.services import Services

_SECONDS_TO_STOP = 30


async def cancel(services: Services, run: str) -> None:
    record = find_record(services.store, run)
    try:
        async with asyncio.timeout(_SECONDS_TO_STOP):
            while (state := state_of(summary_of(services, record))) in (WORKING, INPUT_REQUIRED):
                with suppress(Conflict, RunInUse):  # it is just starting or pausing
                    await (services.steering.cancel(run) if state == WORKING else _stop(services.store, run))
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise TaskNotCancelableError("the run has been told to stop, and has not yet. Try again.") from None
    if state != CANCELED:
        raise TaskNotCancelableError("that task has ended already.")


async def _stop(store: Store, run: str) -> None:
    """No process has a paused run, so none would read a letter."""
    with store.claim(run):
        last = store.last_event(run)
        if isinstance(last, RunEnded) and last.status == "paused":
            stopped = replace(last, pauses={**last.pauses, STOPPED: "the person stopped it"})
            await store.append(run, [stopped], {})
