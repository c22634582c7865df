"""What `run` and `resume` return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar, cast

from ramify.journal.events import RunStatus
from ramify.journal.tree import Node, Usage
from ramify.kernel.errors import RunPaused

R = TypeVar("R")


@dataclass
class Run(Generic[R]):
    id: str
    status: RunStatus
    usage: Usage
    """Everything spent since the run first started."""
    error: Exception | None
    pauses: dict[str, str]
    """What a paused run is waiting for, by the id of each pause."""
    _output: R | None = field(repr=False)
    _read_tree: Callable[[], Node] = field(repr=False)

    @property
    def output(self) -> R:
        """The first task's result. If there is none, this raises the reason."""
        if self.error is not None:
            raise self.error
        if self.status != "done":
            cures = {"budget-": ", budget=...", "q-": ", answer=..."}
            needs = {
                cure for start, cure in cures.items() for pause in self.pauses if pause.startswith(start)
            }
            raise RunPaused(
                f"run {self.id} is paused: {'; '.join(self.pauses.values())}\n"
                f"Go on with ramify.resume({self.id!r}{''.join(sorted(needs))})."
            )
        return cast(R, self._output)

    @cached_property
    def tree(self) -> Node:
        return self._read_tree()
