"""A paused step waits in place. The run is unwound only when every branch of it is waiting."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, NoReturn

from ramify.kernel.deadline import Deadline
from ramify.kernel.scope import Lane, Scope

if TYPE_CHECKING:
    from ramify.kernel.step import Step

# A parent whose child has just ended needs a few turns of the loop to start the next one.
SETTLING_SECONDS = 0.02


@contextmanager
def clocks_stopped(deadlines: Sequence[Deadline]) -> Iterator[None]:
    for deadline in deadlines:
        deadline.hold()
    try:
        yield
    finally:
        for deadline in deadlines:
            deadline.release()


async def pause(
    step: "Step", pause_id: str, reason: str, *, make_room: bool = False, below: object = None
) -> NoReturn:
    """Wait, with the time limits above this step stopped, until the run is unwound.

    With `make_room`, each `map` above it starts another item in this one's place. With `below`, what waits
    is that part of the step, on a worker.
    """
    run = step.scope.run
    run.pauses[below or step] = (pause_id, reason)
    for above in step.lineage() if make_room else ():
        lane: Lane | None = above.lane
        while lane is not None:
            if lane.make_room is not None:
                lane.make_room()
                lane.make_room = None
            lane = lane.outer
    check_for_stall(step)
    try:
        with (
            clocks_stopped([deadline for above in step.lineage() for deadline in above.deadlines]),
            step.origin.pausing(pause_id, reason, make_room) if step.origin else nullcontext(),
        ):
            await run.stopping.wait()
        raise asyncio.CancelledError
    finally:
        if not run.stopping.is_set():
            del run.pauses[below or step]


def check_for_stall(step: "Step") -> None:
    """Call it when a step pauses, and when one ends while another is paused."""
    if step.origin is not None:
        return step.origin.check_for_stall()
    run = step.scope.run

    def stop_if_stalled() -> None:
        if run.pauses and all_paused(run.top):
            run.stopping.set()

    if run.stall_check is not None:
        run.stall_check.cancel()
    run.stall_check = run.loop.call_later(SETTLING_SECONDS, stop_if_stalled)


def all_paused(scope: Scope) -> bool:
    return bool(scope.live) and all(
        step in scope.run.pauses or step in scope.run.stalled or (step.inner and all_paused(step.inner))
        for step in scope.live
    )
