"""Levels of effort. An attempt that fails below the top level is made again one level up, and does not count.

A layer above says what a level is. Each choice is journalled, so a replay makes it again.
"""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ramify.journal.events import Event, Observed
from ramify.kernel.failures import blamed_children
from ramify.kernel.registry import TASK_PREFIX, find_task
from ramify.kernel.scope import Scope

if TYPE_CHECKING:
    from ramify.kernel.step import Step


class Level(NamedTuple):
    """The one at which an attempt works."""

    step: str
    attempt: int
    number: int
    name: str
    is_top: bool


def level_of(scope: Scope, names: Sequence[str], first: Callable[["Step", int], int]) -> int:
    """`first` chooses where a task begins, given the level of its parent, which is the least."""
    if (step := scope.step) is None:
        return 0
    if (level := _level(step, scope.attempt)) is None:
        number = level_of(step.scope, names, first)
        earlier = (_level(step, attempt) for attempt in range(scope.attempt - 1, 0, -1))
        if last := next(filter(None, earlier), None):
            number = max(number, last.number + has_climbed(step, last.attempt))
        else:
            number = first(step, number)
        number = min(number, len(names) - 1)
        level = Level(step.key, scope.attempt, number, names[number], number == len(names) - 1)
        _record(step, scope.attempt, "level", json.dumps(level))
    return min(level.number, len(names) - 1)


def note_own_work(scope: Scope) -> None:
    """This attempt used its level itself, and not only through the tasks that it called."""
    if scope.step is not None and _recorded(scope.step, scope.attempt, "own") is None:
        _record(scope.step, scope.attempt, "own", "")


def may_climb(step: "Step", attempt: int, error: Exception | None, *, is_repeatable: bool) -> bool:
    """A task that is not retried anyway does not climb if that could repeat a tool's effect."""
    if (level := _level(step, attempt)) is None or level.is_top:
        return False
    causes = blamed_children(error, step.key) if error and _recorded(step, attempt, "own") is None else []
    if any(_recorded_for(step, child, 1, "level") for child in causes):
        return False  # that task has had its own climb
    below = (find_task(name) for name in step.relied_on if name.startswith(TASK_PREFIX))
    return is_repeatable or not any(map(_may_act_twice, below))


def climb(step: "Step", attempt: int) -> None:
    _record(step, attempt, "climbed", "")


def has_climbed(step: "Step", attempt: int) -> bool:
    return _recorded(step, attempt, "climbed") is not None


def levels_around(step: "Step") -> dict[str, str]:
    """The observations that another process needs to carry on from this step, or from its parent."""
    seen = step.scope.run.history.observations
    keys = [f"level {below.parent} {below.scope.attempt}" for below in step.lineage()]
    return {key: seen[key] for key in [*keys, f"level {step.key} 1"] if key in seen}


def level_in(event: Event) -> Level | None:
    is_a_level = isinstance(event, Observed) and event.key.startswith("level ")
    return Level(*json.loads(event.value)) if isinstance(event, Observed) and is_a_level else None


def _may_act_twice(task: object) -> bool:
    """An idempotent tool may too, as another model words the call otherwise, and so gets another key."""
    effect = getattr(getattr(task, "conduct", None), "effect", None)
    is_remote = getattr(type(task), "_acts", None) is True  # what it does is done elsewhere, unrecorded
    return is_remote or (getattr(task, "kind", "") == "tool" and effect not in ("pure", "once"))


def _level(step: "Step", attempt: int) -> Level | None:
    return Level(*json.loads(value)) if (value := _recorded(step, attempt, "level")) else None


def _recorded(step: "Step", attempt: int, what: str) -> str | None:
    return _recorded_for(step, step.key, attempt, what)


def _recorded_for(within: "Step", key: str, attempt: int, what: str) -> str | None:
    return within.scope.run.history.observations.get(f"{what} {key} {attempt}")


def _record(step: "Step", attempt: int, what: str, value: str) -> None:
    step.scope.run.history.observations[key := f"{what} {step.key} {attempt}"] = value
    step.scope.observe(key, value)
