"""Taking a batch's inputs through a team, so many at a time. No line is read until there is room for it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from ramify.answer import Job
from ramify.cluster.peer import KillsWorkers, PeerLost
from ramify.cluster.settings import chosen_cluster
from ramify.dispatch.batch.attempting import Outcome, Setup, attempt, failure
from ramify.dispatch.batch.inputs import Input
from ramify.dispatch.batch.results import Results
from ramify.errors import ModelError
from ramify.journal.opening import chosen_url, open_store
from ramify.journal.store import JournalError
from ramify.journal.tree import add_counters
from ramify.kernel.executor import ThreadExecutor

if TYPE_CHECKING:
    from ramify.cluster.workers import Worker, Workers

_AT_ONCE_IN_A_PROCESS = 16
_FAILURES_OF_AN_OUTAGE = 20
_FILES_FOR_A_RUN = 8


@dataclass
class Tally:
    done: int = 0
    failed: int = 0
    paused: int = 0
    kept: int = 0
    """Of those, the results that were there before."""
    usage: dict[str, float] = field(default_factory=dict)
    is_priced: bool = True
    """Every input's cost is known."""

    @property
    def ended(self) -> int:
        return self.done + self.failed + self.paused


@dataclass
class Batch:
    setup: Setup
    results: Results
    on_result: Callable[[Tally, dict[str, object] | None], None]
    tally: Tally = field(default_factory=Tally)
    _model_failures: int = 0
    _workers: "Workers | None" = None

    async def run(self, inputs: Iterator[Input], concurrency: int | None) -> None:
        async with AsyncExitStack() as stack:
            if (address := chosen_cluster()) is not None:
                from ramify.cluster.spreading import workers_at

                self._workers = await stack.enter_async_context(workers_at(address))
            else:
                stack.enter_context(open_store())  # so that the journal's log stays open between runs
            count = concurrency or _AT_ONCE_IN_A_PROCESS * (self._workers.count if self._workers else 1)
            room, reader = asyncio.Semaphore(_within_open_files(count)), ThreadExecutor(1)
            stack.callback(reader.close)
            try:
                async with asyncio.TaskGroup() as group:
                    while await room.acquire() and (one := await reader.run(partial(next, inputs, None))):
                        group.create_task(self._take(one)).add_done_callback(lambda _: room.release())
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def _take(self, one: Input) -> None:
        if one.job is None:
            return self._record(one, failure(one.problem))
        if status := self.results.kept_status(run := self.results.run_id(one)):
            vars(self.tally)[status] += 1
            self.tally.kept, self._model_failures = self.tally.kept + 1, 0
            return self.on_result(self.tally, None)
        if self._workers is None:
            return self._record(one, await attempt(None, self.setup, run, one.job))
        try:
            outcome = await self._workers.perform("this input", partial(self._on_a_worker, run, one.job))
        except KillsWorkers as error:
            outcome = failure(str(error))
        self._record(one, outcome)

    async def _on_a_worker(self, run: str, job: Job, worker: "Worker") -> Outcome:
        """A worker that was given up may still be alive, so it is shut out of the run."""
        from ramify.journal.postgres.store import PostgresStore

        try:
            return await worker.peer.call(attempt, self.setup, run, job)
        except (PeerLost, JournalError):
            store = open_store()
            assert isinstance(store, PostgresStore)
            await asyncio.to_thread(store.dismiss, run)  # it raises if the journal is away for us too
            worker.peer.close()
            raise PeerLost from None

    def _record(self, one: Input, outcome: Outcome) -> None:
        name = one.line if one.id is None else one.id
        self.results.add(line := {"id": name, "goal": one.job and one.job.goal, **outcome.fields})
        vars(self.tally)[outcome.fields["status"]] += 1
        add_counters(self.tally.usage, {key: n or 0 for key, n in outcome.fields["usage"].items()})
        self.tally.is_priced &= outcome.fields["usage"].get("cost") is not None
        self.on_result(self.tally, line)
        self._model_failures = self._model_failures + 1 if outcome.is_the_models_fault else 0
        if self._model_failures == _FAILURES_OF_AN_OUTAGE:
            raise ModelError(f"the model failed for {self._model_failures} inputs in a row: {line['error']}")


def _within_open_files(count: int) -> int:
    """On this machine's journal, each run holds several open."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if chosen_url() is None and 0 < soft < (needed := _FILES_FOR_A_RUN * count + 256):
            count = count if hard < 0 or needed <= hard else max((hard - 256) // _FILES_FOR_A_RUN, 1)
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed if hard < 0 else min(needed, hard), hard))
    return count
