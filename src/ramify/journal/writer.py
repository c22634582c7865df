"""Commits one run's events in groups: whatever is waiting, as soon as the last commit is done."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence

from ramify.journal.events import Event
from ramify.journal.store import ARTIFACT_PREFIX, Store

_LONGEST_INLINE_VALUE = 256


def store_value(text: str, artifacts: dict[str, bytes]) -> str:
    """The stored form of JSON text. Long text is added to `artifacts`, so that it is kept only once."""
    if len(text) <= _LONGEST_INLINE_VALUE:
        return text
    content = text.encode()
    digest = hashlib.sha256(content).hexdigest()
    artifacts[digest] = content
    return ARTIFACT_PREFIX + digest


class Writer:
    """Use it from the event loop's thread only."""

    def __init__(
        self,
        store: Store,
        run: str,
        on_commit: Callable[[Sequence[Event]], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self._store = store
        self._run = run
        self._on_commit = on_commit
        self._on_failure = on_failure
        self._loop = asyncio.get_running_loop()
        self._events: list[Event] = []
        self._artifacts: dict[str, bytes] = {}
        self._waiters: list[asyncio.Future[None]] = []
        self._committing: list[asyncio.Future[None]] | None = None
        self._work = asyncio.Event()
        self._closing = False
        self._task = self._loop.create_task(self._commit_groups())

    def keep(self, text: str) -> str:
        """The stored form of JSON text, for the next event."""
        return store_value(text, self._artifacts)

    def keep_all(self, texts: dict[str, str]) -> dict[str, str]:
        if max(map(len, texts.values()), default=0) <= _LONGEST_INLINE_VALUE:
            return texts
        return {name: store_value(text, self._artifacts) for name, text in texts.items()}

    def add(self, event: Event) -> None:
        """Queue an event. It is committed no later than any event queued after it."""
        self._events.append(event)
        self._work.set()

    def commit(self, event: Event) -> asyncio.Future[None]:
        """Queue an event. The future is done once it is committed, and cancelled if it never will be."""
        self.add(event)
        return self._next_commit()

    async def flush(self) -> None:
        """Wait until all that is queued is committed, or never will be."""
        if self._events:
            await asyncio.wait([self._next_commit()])
        elif self._committing is not None:
            self._committing.append(waiter := self._loop.create_future())
            await asyncio.wait([waiter])

    def _next_commit(self) -> asyncio.Future[None]:
        waiter = self._loop.create_future()
        if self._task.done():
            waiter.cancel()
        self._waiters.append(waiter)
        return waiter

    async def close(self) -> None:
        self._closing = True
        self._work.set()
        await asyncio.shield(self._task)

    async def _commit_groups(self) -> None:
        while self._events or not self._closing:
            if not self._events:
                self._work.clear()
                await self._work.wait()
                continue
            events, artifacts, waiters = self._events, self._artifacts, self._waiters
            self._events, self._artifacts, self._waiters = [], {}, []
            self._committing = waiters
            try:
                await self._store.append(self._run, events, artifacts)
            except Exception as error:
                self._on_failure(error)
                for waiter in waiters + self._waiters:
                    waiter.cancel()
                return
            finally:
                self._committing = None
            self._on_commit(events)
            for waiter in waiters:
                if not waiter.done():
                    waiter.set_result(None)
