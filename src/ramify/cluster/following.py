"""Reading what other processes have added to a run."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from ramify.journal.events import Event
from ramify.journal.store import JournalError, Store

_PAGE = 5000
_SECONDS_BETWEEN_LOOKS = 0.1


class Follower:
    def __init__(
        self, store: Store, run: str, take: Callable[[Sequence[Event]], None], after: int = 0
    ) -> None:
        self._store, self._run, self._take, self._read = store, run, take, after
        self._turn = asyncio.Lock()

    async def catch_up(self, count: int | None = None) -> None:
        """Until it has read that many events, or else all."""
        async with self._turn:
            while count is None or self._read < count:
                events = await asyncio.to_thread(lambda: [*self._store.events(self._run, self._read, _PAGE)])
                self._read += len(events)
                self._take(events)
                if len(events) < _PAGE:
                    return

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        async def follow() -> None:
            while True:
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
                with suppress(JournalError):  # the writer is the one to report it
                    await self.catch_up()

        task = asyncio.create_task(follow())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])
