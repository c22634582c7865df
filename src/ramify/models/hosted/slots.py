"""One limit on requests for all the models at an address, in a process or across a cluster."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TypeVar

from ramify.kernel.placement import services

T = TypeVar("T")


async def with_slot(address: str, count: int, work: Callable[[], Awaitable[T]]) -> T:
    """Call it on the network loop."""
    if (shared := services.get()) is not None:
        result: T = await shared.with_slot(address, count, work)
        return result
    async with slots_at(asyncio.get_running_loop(), address, count):
        return await work()


@cache
def slots_at(loop: asyncio.AbstractEventLoop, address: str, count: int) -> asyncio.Semaphore:
    return asyncio.Semaphore(count)
