"""Putting a run, or a batch of runs, on a cluster."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import cloudpickle

from ramify.cluster.connecting import join
from ramify.cluster.following import Follower
from ramify.errors import UsageError
from ramify.journal.opening import chosen_url
from ramify.journal.postgres.store import PostgresStore
from ramify.journal.store import JournalError
from ramify.kernel.failures import describe
from ramify.kernel.live_run import LiveRun
from ramify.kernel.placement import services
from ramify.kernel.runner import RunOptions
from ramify.models.selection import RUN_MODEL

if TYPE_CHECKING:
    from ramify.cluster.workers import Workers


@asynccontextmanager
async def workers_at(address: str) -> "AsyncIterator[Workers]":
    if (url := chosen_url()) is None:
        raise UsageError("workers on Ray need a journal that they can share. Give --store postgresql://….")
    store = PostgresStore(url)
    await join(address)
    from ramify.cluster.workers import Workers

    workers = Workers()
    if workers.are_on_several_machines and not store.files.are_shared:
        raise UsageError(
            "the nodes need a place for artifacts. Set RAMIFY_ARTIFACTS to a shared folder or s3://…."
        )
    try:
        yield workers
    finally:
        await workers.close()


@asynccontextmanager
async def on_a_cluster(address: str, options: RunOptions) -> AsyncIterator[RunOptions]:
    """Gives the options to run with."""
    try:
        model = {name: one for name, one in options.resources.items() if name == RUN_MODEL}
        objects = cloudpickle.dumps((options.deps, model))
    except Exception as error:
        raise UsageError(
            f"the model or the deps cannot be sent to workers: {describe(error)}. Give a client a "
            "`__reduce__` that makes it afresh, or make it at the top level of the tasks' module."
        ) from None

    @asynccontextmanager
    async def spread(run: LiveRun) -> AsyncIterator[None]:
        from ramify.cluster.placing import Driver

        token = services.set(workers.services)
        run.placer = Driver(run, workers, objects)
        follower = Follower(run.store, run.record.id, run.announce, run.history.length)
        try:
            async with follower.following() if run.has_a_listener else nullcontext():
                yield
        finally:
            services.reset(token)
            if run.has_a_listener and run.journal_error is None:
                with suppress(JournalError):
                    await follower.catch_up()

    async with workers_at(address) as workers:
        yield replace(options, spread=spread)
