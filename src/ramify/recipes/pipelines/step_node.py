"""Builds a step as a child node of the run, so that the tree shows its time, check and model calls."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar

from ramify.answer import Check
from ramify.kernel.errors import Rejected
from ramify.kernel.task import task
from ramify.recipes.pipelines.builder import Outcome

_work: ContextVar[Callable[[], Awaitable[Check]]] = ContextVar("work")
"""An open database cannot be a task's argument."""


async def as_a_node(name: str, build: Callable[[], Awaitable[Outcome]]) -> Outcome:
    outcomes: list[Outcome] = []

    async def work() -> Check:
        outcomes.append(await build())
        return outcomes[0].check

    token = _work.set(work)
    try:
        with suppress(Rejected):
            await _step(name)
    finally:
        _work.reset(token)
    # On a resume the node is replayed, but the later steps still need its table.
    return outcomes[0] if outcomes else await build()


def contract(check: Check) -> str:
    if not check.passed:
        raise Rejected(check.detail)
    return check.detail


@task(name="step", checks=[contract])
async def _step(name: str) -> Check:
    return await _work.get()()
