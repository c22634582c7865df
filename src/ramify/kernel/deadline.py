"""A time limit whose clock stops while a step under it is paused."""

import asyncio
from types import TracebackType


class Deadline:
    """An async context manager that cancels its block after `seconds`, and raises `error` in its place."""

    def __init__(self, seconds: float, error: Exception, active: list["Deadline"]) -> None:
        self._left = seconds
        self._error = error
        self._active = active
        self._holds = 0
        self._loop = asyncio.get_running_loop()
        self._timeout = asyncio.timeout(seconds)

    @property
    def expired(self) -> bool:
        return self._timeout.expired()

    @property
    def seconds_left(self) -> float:
        """It may be read from any thread."""
        when = self._timeout.when()
        return self._left if when is None else when - self._loop.time()

    def hold(self) -> None:
        self._holds += 1
        when = self._timeout.when()
        if when is not None and not self.expired:
            self._left = when - asyncio.get_running_loop().time()
            self._timeout.reschedule(None)

    def release(self) -> None:
        self._holds -= 1
        if self._holds == 0 and not self.expired and self in self._active:
            self._timeout.reschedule(asyncio.get_running_loop().time() + self._left)

    async def __aenter__(self) -> None:
        await self._timeout.__aenter__()
        self._active.append(self)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._active.remove(self)
        try:
            await self._timeout.__aexit__(kind, error, traceback)
        except TimeoutError:
            raise self._error from None
        if self.expired and (error is None or isinstance(error, Exception)):  # it swallowed the cancellation
            raise self._error from None
