"""Merging any number of reports through a tree of managers, so that none reads more than a few."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from ramify.kernel.concurrency import map as map_concurrently

T = TypeVar("T")


async def fold(reports: list[T], merge: Callable[[list[T]], Awaitable[T]], span: int) -> list[T]:
    """Merges `span` at a time, level by level, until at most `span` are left."""
    while len(reports) > span:
        groups = [reports[start : start + span] for start in range(0, len(reports), span)]
        reports = await map_concurrently(merge, groups)
    return reports
