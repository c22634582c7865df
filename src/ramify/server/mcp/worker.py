"""The thread on which runs go on, so that a team that blocks its loop cannot silence the protocol."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from ramify.errors import RamifyError

T = TypeVar("T")

_SECONDS_TO_UNWIND = 10
_SECONDS_TO_STOP = 1.5
"""Clients end a server by force soon after they close its stdin."""


class Worker:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._going: set[asyncio.Task[Any]] = set()
        threading.Thread(target=self._keep_running, name="ramify runs", daemon=True).start()

    async def do(self, work: Coroutine[Any, Any, T]) -> T:
        """Cancelling this cancels the work, and does not wait for it."""
        return await on_loop(self._loop, self._tracked(work))

    async def let_cancelled_work_end(self) -> None:
        """Until it has, its run is in use."""
        await on_loop(self._loop, self._unwind())

    def stop(self) -> None:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._cancel_all(), self._loop).result(_SECONDS_TO_STOP)

    def _keep_running(self) -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # asyncio lets a team's own through
                self._loop.run_forever()

    async def _tracked(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.current_task()
        assert task is not None
        self._going.add(task)
        task.add_done_callback(self._going.discard)
        try:
            return await work
        except (asyncio.CancelledError, SystemExit, KeyboardInterrupt):
            if task.cancelling():
                raise
            raise RamifyError(
                "the team's code tried to exit, or cancelled itself. It should return, or raise an error."
            ) from None

    async def _unwind(self) -> None:
        if cancelled := [task for task in self._going if task.cancelling()]:
            await asyncio.wait(cancelled, timeout=_SECONDS_TO_UNWIND)

    async def _cancel_all(self) -> None:
        for task in self._going:
            if not task.cancelling():
                task.cancel()
        await self._unwind()


async def on_loop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
