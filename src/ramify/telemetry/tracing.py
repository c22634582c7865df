"""Putting a run under trace, without letting the trace harm it."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ramify.extras import require_extra
from ramify.journal.events import Event
from ramify.kernel.failures import describe
from ramify.kernel.live_run import Listener
from ramify.kernel.runner import RunOptions
from ramify.telemetry.settings import read_settings, warn_once

if TYPE_CHECKING:
    from ramify.telemetry.sender import Sender


@asynccontextmanager
async def traced(options: RunOptions, *, resumed: bool) -> AsyncIterator[RunOptions]:
    """Gives the options to run with. Its spans are sent by the time that the block ends."""
    sender = _start_sender(options, resumed)
    if sender is None:
        yield options
        return
    try:
        yield replace(options, on_event=_both(sender.add, options.on_event))
    finally:
        await sender.finish()


def _start_sender(options: RunOptions, resumed: bool) -> "Sender | None":
    try:
        settings = read_settings()
        if settings is None:
            return None
        require_extra("telemetry", "OpenTelemetry")
        from ramify.telemetry.sender import Sender

        return Sender(settings, resumed)
    except Exception as error:
        warn_once(f"No spans are sent: {describe(error)}")
        return None


def _both(ours: Listener, users: Listener | None) -> Listener:
    """The kernel drops a listener that raises, which would drop both."""

    def listen(event: Event) -> None:
        nonlocal users
        ours(event)
        try:
            if users is not None:
                users(event)
        except Exception:
            users = None
            logging.getLogger("ramify").exception("on_event raised, so it gets no more of this run's events")

    return listen
