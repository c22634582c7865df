"""Running steps side by side, in ways that replay the same whatever order they finish in."""

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeVar

from ramify.errors import UsageError
from ramify.kernel.scope import Lane, cancel_and_wait, current_place, place

T = TypeVar("T")
R = TypeVar("R")


async def map(function: Callable[[T], Awaitable[R]], items: Iterable[T], *, concurrency: int = 16) -> list[R]:
    """Await `function(item)` for each item, `concurrency` at a time, and return the results in order.

    The first failure cancels the rest and is raised as it is.
    """
    if not isinstance(concurrency, int) or concurrency < 1:
        raise UsageError(f"concurrency must be a whole number, 1 or more, not {concurrency!r}.")
    scope, lane = current_place("ramify.map()")
    listed = list(items)
    key = scope.next_key(lane, "map", getattr(function, "__name__", ""), str(len(listed)))
    # If several items failed, a replay must raise the same one's error: others wait for that item's turn.
    recorded = scope.run.history.observations.get(key)
    awaited = None if recorded is None else int(recorded)
    results: list[Any] = [None] * len(listed)
    errors: dict[int, Exception] = {}
    queue = enumerate(listed)
    branches = Lane(outer=lane)
    branches.width = min(concurrency, len(listed))

    async def work() -> None:
        nonlocal awaited
        for index, item in queue:
            if branches.cancelled or (errors and awaited is None):
                return
            branch = Lane(f"{lane.name}/{index}", branches, add_worker)
            place.set((scope, branch))
            try:
                results[index] = await _awaitable(function(item))
            except Exception as error:
                errors[index] = error
            if index == awaited:
                awaited = None
            if (errors and awaited is None) or branch.make_room is None:  # it gave its slot to another
                break
        if errors and awaited is None and not ended.done():
            ended.set_result(None)

    def add_worker() -> None:
        worker = asyncio.create_task(work(), context=context.copy())
        workers.add(worker)
        worker.add_done_callback(remove_worker)

    def remove_worker(worker: asyncio.Task[None]) -> None:
        workers.remove(worker)
        if ended.done():
            return
        if worker.cancelled():
            ended.cancel()
        elif (error := worker.exception()) is not None:
            ended.set_exception(error)
        elif not workers:
            ended.set_result(None)

    context = contextvars.copy_context()
    workers: set[asyncio.Task[None]] = set()
    ended: asyncio.Future[None] = scope.run.loop.create_future()
    for _ in range(branches.width):
        add_worker()
    try:
        if workers:
            await ended
    finally:
        await _end(branches, list(workers))
    if errors:
        first = int(recorded) if recorded is not None and int(recorded) in errors else next(iter(errors))
        scope.observe(key, str(first))
        raise errors[first]
    return results


async def race(*contenders: Awaitable[R]) -> R:
    """The outcome of whichever ends first. The others are cancelled, and a replay does not start them."""
    if not contenders:
        raise UsageError("ramify.race() needs at least one call to wait for.")
    scope, lane = current_place("ramify.race()")
    key = scope.next_key(lane, "race", str(len(contenders)))
    recorded = scope.run.history.observations.get(key)
    ended: list[int] = []
    branches = Lane(outer=lane)

    async def run_in_lane(index: int) -> R:
        place.set((scope, Lane(f"{lane.name}/race {index}", branches)))
        try:
            return await contenders[index]
        finally:
            ended.append(index)

    entrants = range(len(contenders)) if recorded is None else [int(recorded)]
    runners = {index: asyncio.create_task(run_in_lane(index)) for index in entrants}
    try:
        await asyncio.wait(runners.values(), return_when=asyncio.FIRST_COMPLETED)
        scope.refuse_if_abandoned(lane)
        if recorded is None:
            scope.observe(key, str(ended[0]))
    finally:
        await _end(branches, list(runners.values()))
        for contender in contenders:
            if inspect.iscoroutine(contender):
                contender.close()
            elif isinstance(contender, asyncio.Future):
                contender.cancel()
    return runners[ended[0]].result()


def _awaitable(call: Awaitable[R]) -> Awaitable[R]:
    if not inspect.isawaitable(call):
        raise UsageError("ramify.map() takes a task or an async function. Put @ramify.task on a plain one.")
    return call


async def _end(branches: Lane, tasks: Sequence[asyncio.Task[Any]]) -> None:
    # Gathering also marks the tasks' errors as seen, or asyncio would log them.
    outcomes = asyncio.gather(*tasks, return_exceptions=True)
    if unfinished := [task for task in tasks if not task.done()]:
        branches.cancelled = True
        ended = asyncio.Event()
        outcomes.add_done_callback(lambda _: ended.set())
        await cancel_and_wait(unfinished, ended)
