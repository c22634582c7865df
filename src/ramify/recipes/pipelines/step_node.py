"""Builds a step as a child node of the run, so that the tree shows its time, rows, check and model calls."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import BaseModel

from ramify.answer import Check
from ramify.errors import UsageError
from ramify.kernel.errors import Rejected
from ramify.kernel.live import Live
from ramify.kernel.task import task
from ramify.recipes.pipelines.builder import Builder, Outcome
from ramify.recipes.pipelines.completing import tables_read
from ramify.recipes.pipelines.pipeline import Step


class Built(BaseModel):
    check: Check
    rows: int = 0
    rejected: int = 0


async def as_a_node(step: Step, builder: Builder, build: Callable[[], Awaitable[Outcome]]) -> Outcome:
    outcomes: list[Outcome] = []
    reads = {name: builder.tables[name].row_count for name in tables_read(step) if name in builder.tables}
    shown = step.name, reads, step.sql, step.python

    async def work(given: tuple[object, ...]) -> Built:
        if given != shown:
            raise UsageError(
                "a fork cannot change a pipeline's step, as the tables would then differ from the recipe. "
                "Edit the reply of the model that wrote it, or edit the recipe and rerun that."
            )
        outcomes.append(outcome := await build())
        if not outcome.check.passed:
            return Built(check=outcome.check)
        rows = builder.tables[step.name].row_count
        return Built(check=outcome.check, rows=rows, rejected=builder.rejected(step))

    with suppress(Rejected):
        await _step(*shown, work)
    # On a resume the node is replayed, but the later steps still need its table.
    return outcomes[0] if outcomes else await build()


def contract(built: Built) -> str:
    if not built.check.passed:
        raise Rejected(built.check.detail)
    return built.check.detail


@task(name="step", checks=[contract])
async def _step(
    table: str,
    reads: dict[str, int],
    sql: str,
    python: str,
    work: Live[Callable[[tuple[object, ...]], Awaitable[Built]]],
) -> Built:
    """`reads` has the rows of each table that it reads."""
    return await work((table, reads, sql, python))
