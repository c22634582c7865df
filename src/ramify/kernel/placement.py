"""What the kernel asks of a layer that spreads a run over processes."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from ramify.journal.store import Letter
    from ramify.kernel.ledger import Ledger
    from ramify.kernel.questions import Question
    from ramify.kernel.step import Step
    from ramify.kernel.task import Task


class Placer(Protocol):
    """In the process that owns the run."""

    async def place(
        self,
        task: "Task[..., Any]",
        arguments: Mapping[str, object],
        step: "Step",
        here: Callable[["Step"], Awaitable[Any]],
    ) -> Any:
        """Make the task's attempts on a worker, or else `here`."""

    def forward(self, letter: "Letter") -> None:
        """It is for a step that is not in this process."""


class Origin(Protocol):
    """On a worker: the way from a subtree back to the process that owns the run."""

    @property
    def ledger(self) -> "Ledger": ...

    async def ask_person(self, question: "Question") -> str | None: ...

    async def claim_places(self, places: Sequence[str]) -> None: ...

    async def note_changes(self, places: Sequence[str]) -> None: ...

    def pausing(self, pause_id: str, reason: str, make_room: bool) -> AbstractContextManager[None]: ...

    def check_for_stall(self) -> None: ...


class Services(Protocol):
    """What all of a cluster's processes share."""

    async def with_slot(self, address: str, count: int, work: Callable[[], Awaitable[Any]]) -> Any:
        """At most `count` are at work for an address. Any event loop may call it."""

    async def on_a_node(self, affinity: str, function: Callable[..., Awaitable[Any]], *args: Any) -> Any:
        """Call it in the one process that a node has for models. Equal affinities go to the same node."""

    async def in_own_process(self, make: Callable[[], object]) -> "Remote | None":
        """The object, on a node that is meant for sandboxes. None if no node is."""


class Remote(Protocol):
    async def call(self, method: str, *args: Any) -> Any: ...

    def close(self) -> None: ...


services: ContextVar[Services | None] = ContextVar("ramify_services", default=None)
