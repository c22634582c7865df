"""Which calls go to a worker: those that would do there just what they do here."""

import contextvars
import decimal
import logging
import math
from collections.abc import Iterator, Mapping
from typing import Any

from ramify.errors import UsageError
from ramify.journal.store import Entry
from ramify.kernel.entry import entry_of
from ramify.kernel.registry import find_task
from ramify.kernel.scope import Lane, place
from ramify.kernel.step import Step
from ramify.kernel.task import Task

_UNSET = object()


class Chooser:
    def __init__(self, workers: int) -> None:
        self._workers, self._context = workers, contextvars.copy_context()
        self._entries: dict[Task[..., Any], Entry | None] = {}
        self._warned: set[str] = set()

    def movable(
        self, task: Task[..., Any], arguments: Mapping[str, object], step: Step
    ) -> tuple[Entry, dict[str, str]] | None:
        """Where the task is defined, and its arguments as JSON. None if it stays."""
        # A narrower `map` stays, as one below it may fill the workers. A plain function has none below it.
        width = math.prod(lane.width for lane in _lanes(step))
        if step.parent is None or width < (max(self._workers, 2) if task.is_async else 2):
            return None
        if task not in self._entries:
            self._learn(task)
        if (entry := self._entries[task]) is None:
            return None
        if variable := self._changed_variable():
            self._warn(task, f"a task above it has set the context variable {variable}")
            return None
        texts = {}
        for name, value in arguments.items():
            if value is not task.signature.parameters[name].default:
                if (text := _as_json(task, name, value)) is None:
                    self._warn(task, f"its argument {name!r} does not come back from JSON as it was")
                    return None
                texts[name] = text
        return entry, texts

    def keep(self, task: Task[..., Any], reason: str) -> None:
        """From now on it stays."""
        self._entries[task] = None
        self._warn(task, reason)

    def _learn(self, task: Task[..., Any]) -> None:
        """The built-in teams keep open files and databases from step to step, so they stay whole."""
        entry = entry_of(task)
        if task.kind != "task" or entry.module.startswith("ramify."):
            self._entries[task] = None
        elif find_task(task.identity) is not task or "<" in entry.name or entry.file is None:
            self.keep(task, "it is not defined at the top level of a file")
        else:
            self._entries[task] = entry

    def _changed_variable(self) -> str | None:
        """One that a worker would not see, such as an agent's rules."""
        for variable, value in contextvars.copy_context().items():
            is_set_by_any_use = (
                isinstance(value, decimal.Context) and value.prec == decimal.DefaultContext.prec
            )
            if not (variable is place or is_set_by_any_use or self._context.get(variable, _UNSET) is value):
                return variable.name
        return None

    def _warn(self, task: Task[..., Any], reason: str) -> None:
        if task.identity not in self._warned:
            self._warned.add(task.identity)
            logging.getLogger("ramify").warning("%s stays on the driver: %s.", task.name, reason)


def _as_json(task: Task[..., Any], name: str, value: object) -> str | None:
    try:
        text, copy = task.argument_codec(name).round_trip(value)
    except UsageError:
        return None
    return text if copy == value or "NaN" in text else None


def _lanes(step: Step) -> Iterator[Lane]:
    for above in step.lineage():
        lane: Lane | None = above.lane
        while lane is not None:
            yield lane
            lane = lane.outer
