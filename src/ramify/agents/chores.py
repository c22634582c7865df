"""Running one of the agent's own chores as a step, with the live objects that the journal cannot hold."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from ramify.errors import UsageError
from ramify.kernel.live import Live
from ramify.kernel.scope import current_place
from ramify.kernel.task import Task

R = TypeVar("R")


class Chore:
    """A named node of the tree whose body is given at each call. `about` is what tells calls apart."""

    def __init__(self, name: str) -> None:
        self._task: Task[..., Any] = Task(_perform, name=name)

    async def __call__(self, body: Callable[[], Awaitable[R]], **about: Any) -> R:
        result: R = await self._task(about, body, about)
        return result


async def _perform(
    about: dict[str, Any], body: Live[Callable[[], Awaitable[Any]]], meant: Live[object]
) -> Any:
    if about is not meant:
        raise UsageError("a fork cannot change the inputs of this node. Edit its output, or a node below it.")
    rely_on_agents_above()
    return await body()


agents_above: ContextVar[dict[str, str]] = ContextVar("ramify_agents_above")
"""The identity and the fingerprint of each agent that the current step is under."""


def rely_on_agents_above() -> None:
    """Rules, tools and answers come down from them, so an edit of one may change what this step does."""
    step = current_place("An agent")[0].step
    assert step is not None
    step.relied_on.update(agents_above.get({}))
