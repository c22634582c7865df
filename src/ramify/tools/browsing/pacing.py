"""Time: how long a fetch may spend on the network, and how often a host is asked."""

import asyncio
from asyncio import sleep
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic

from ramify.errors import UsageError
from ramify.kernel.errors import Rejected

MOST_AT_ONCE = 4


def checked_timeout(seconds: float) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise UsageError(f"timeout must be a number of seconds above zero, not {seconds!r}.")
    return seconds


class Allowance:
    """Seconds that several requests share. Waiting for a turn is free, or a long queue would fail."""

    def __init__(self, seconds: float) -> None:
        self.seconds = self._left = seconds

    @asynccontextmanager
    async def spent_on(self, host: str) -> AsyncIterator[None]:
        began = monotonic()
        try:
            async with asyncio.timeout(self._left):
                yield
        except TimeoutError:
            raise Rejected(
                f"{host} did not finish answering within {self.seconds:g} seconds. "
                "Try again later, or raise the timeout."
            ) from None
        finally:
            self._left -= monotonic() - began


class Pace:
    """The queue for one host."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._front = asyncio.Lock()
        self._not_before = 0.0

    def hold_back(self, seconds: float) -> None:
        self._not_before = max(self._not_before, monotonic() + seconds)

    @asynccontextmanager
    async def turn(self, gap: float) -> AsyncIterator[None]:
        """The next turn begins no sooner than `gap` seconds after this one."""
        async with self._slots:
            async with self._front:
                while (wait := self._not_before - monotonic()) > 0:
                    await sleep(wait)
                self.hold_back(gap)
            yield


def asked_wait(retry_after: str) -> float | None:
    """The seconds in a Retry-After header, which is a number or a date. None if it is neither."""
    if retry_after.isascii() and retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    except (ValueError, OverflowError):
        return None
