"""Where in the tree the running code is: in which attempt of which step."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Collection
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from ramify.errors import UsageError
from ramify.journal.events import Observed

if TYPE_CHECKING:
    from ramify.kernel.live_run import LiveRun
    from ramify.kernel.step import Step


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:24]


class Lane:
    """One of the concurrent branches of an attempt, such as an item of a `map`. Its name is in step keys."""

    __slots__ = ("cancelled", "make_room", "name", "outer", "width")

    def __init__(
        self, name: str = "", outer: "Lane | None" = None, make_room: Callable[[], None] | None = None
    ) -> None:
        self.name = name
        self.outer = outer
        self.cancelled = False
        self.width = 1
        """How many branches may run at once within it."""
        self.make_room = make_room
        """Gives its slot to another branch."""


class Scope:
    """One attempt of a task. It owns the steps that the attempt starts, and none outlives it."""

    __slots__ = ("_counts", "_emptied", "attempt", "closed", "feedback", "live", "on_verdict", "run", "step")

    def __init__(self, run: "LiveRun", step: "Step | None", attempt: int, feedback: str | None) -> None:
        self.run = run
        self.step = step
        """None for the scope that holds the run's first task."""
        self.attempt = attempt
        self.feedback = feedback
        self.closed = False
        self.on_verdict: tuple[Callable[[Any, str | None], Awaitable[None]], ...] = ()
        self.live: dict[Step, asyncio.Task[Any]] = {}
        self._counts: dict[str, int] = {}
        self._emptied: asyncio.Event | None = None

    def next_key(self, lane: Lane, *identity: str) -> str:
        """A key from this place, the identity, and how many equal ones came before in the lane."""
        alike = digest(self.step.key if self.step else "", str(self.attempt), lane.name, *identity)
        count = self._counts.get(alike, 0)
        self._counts[alike] = count + 1
        return digest(alike, str(count)) if count else alike

    def observe(self, key: str, value: str) -> None:
        self.run.add_event(Observed(time.time(), key, value))

    def refuse_if_abandoned(self, lane: Lane) -> None:
        if self.is_abandoned(lane):
            raise asyncio.CancelledError

    def is_abandoned(self, lane: Lane) -> bool:
        """Whether the kernel has cancelled this branch. That holds even if the branch swallowed the news."""
        scope = self
        while (step := scope.step) is not None:
            if scope.closed or step.cancelled:
                return True
            if step.deadlines and any(deadline.expired for deadline in step.deadlines):
                return True
            branch: Lane | None = lane
            while branch is not None:
                if branch.cancelled:
                    return True
                branch = branch.outer
            scope, lane = step.scope, step.lane
        return self.run.stopping.is_set()

    def remove(self, step: "Step") -> None:
        del self.live[step]
        if self._emptied is not None and not self.live:
            self._emptied.set()

    async def cancel_children(self) -> None:
        """Cancel the steps that the attempt left running, and wait until they have ended."""
        self._emptied = asyncio.Event()
        await cancel_and_wait(set(self.live.values()), self._emptied)


async def cancel_and_wait(tasks: Collection[asyncio.Task[Any]], ended: asyncio.Event) -> None:
    """Cancel the tasks and wait for `ended`. If cancelled meanwhile, pass that on to them and wait still."""
    for task in tasks:
        if not task.cancelling():  # one that is tidying up already is left to finish
            task.cancel()
    cancelled = None
    while not ended.is_set():
        try:
            await ended.wait()
        except asyncio.CancelledError as error:
            cancelled = error
            for task in tasks:
                task.cancel()
    if cancelled is not None:
        raise cancelled


place: ContextVar[tuple[Scope, Lane]] = ContextVar("ramify_place")


def current_place(caller: str) -> tuple[Scope, Lane]:
    try:
        return place.get()
    except LookupError:
        raise UsageError(
            f"{caller} works only inside a run. Call it from a task, and start that with "
            "ramify.run(task, ...)."
        ) from None
