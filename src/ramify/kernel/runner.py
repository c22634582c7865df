"""Taking a run from its start, or from where it stopped, to its end."""

import asyncio
import inspect
import math
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ramify.errors import UsageError
from ramify.journal.events import RunEnded, RunStarted, RunStatus
from ramify.journal.opening import open_store
from ramify.journal.store import JournalError, RunRecord, Store, find_run, read_stored
from ramify.journal.tree import Node, Tree, Usage
from ramify.journal.writer import store_value
from ramify.kernel import entry
from ramify.kernel.attempts import TaskCall
from ramify.kernel.budget import DEFAULT_BUDGET, Budget
from ramify.kernel.collector import relaxed_collector
from ramify.kernel.deadline import Deadline
from ramify.kernel.executor import ThreadExecutor
from ramify.kernel.failures import describe
from ramify.kernel.history import History
from ramify.kernel.live_run import Listener, LiveRun
from ramify.kernel.outcome import Run
from ramify.kernel.questions import Answerer, match_answers, question_id
from ramify.kernel.scope import Lane, cancel_and_wait, place
from ramify.kernel.task import Task

R = TypeVar("R")

_FOREVER = 1e9


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    budget: Budget | None = None
    deps: object = None
    on_event: Listener | None = None
    person: Answerer | None = None
    answer: str | Mapping[str, str] | None = None
    checking: bool = True
    """False only to measure what the checks are worth."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """Journalled choices. A step that relied on one runs again if a resume changes it."""
    resources: Mapping[str, object] = field(default_factory=dict)
    spread: Callable[[LiveRun], AbstractAsyncContextManager[object]] = nullcontext
    """It lasts from before the run's first event until after its last, and may give the run a placer."""

    def __post_init__(self) -> None:
        if self.budget is not None and not isinstance(self.budget, Budget):
            raise UsageError(f"budget must be like ramify.Budget(tokens=10_000), not {self.budget!r}.")
        if self.on_event is not None and inspect.iscoroutinefunction(self.on_event):
            raise UsageError("on_event must be a plain function. To await events, put them on a queue.")


async def start_run(
    task: Task[..., R],
    args: tuple[object, ...],
    kwargs: dict[str, Any],
    options: RunOptions,
    labels: Mapping[str, str],
    run_id: str | None = None,
) -> Run[R]:
    _refuse_misuse(task)
    texts = entry.write_arguments(task, args, kwargs)
    artifacts: dict[str, bytes] = {}
    inputs = {name: store_value(text, artifacts) for name, text in texts.items()}
    record = RunRecord(
        run_id or secrets.token_hex(5),
        time.time(),
        task.name,
        entry.entry_of(task),
        str(Path.cwd()),
        inputs,
        dict(labels),
    )
    with relaxed_collector(), closing(open_store()) as store, store.claim(record.id):
        store.create(record, artifacts)
        return await _drive(task, texts, record, store, History(), options)


async def resume_run(run_id: str, task: Task[..., Any] | None, options: RunOptions) -> Run[Any]:
    with relaxed_collector(), closing(open_store()) as store:
        record = find_run(store, run_id)
        with store.claim(record.id):
            task = entry.load_task(record) if task is None else task
            _refuse_misuse(task)
            texts = {name: read_stored(store, stored) for name, stored in record.inputs.items()}
            return await _drive(task, texts, record, store, History(store.events(record.id)), options)


def _refuse_misuse(task: object) -> None:
    if not isinstance(task, Task):
        raise UsageError(
            f"a run starts from a task, and {task!r} is not one. Put @ramify.task on the function, and pass "
            "it with its arguments: ramify.run(task, argument)."
        )
    if (here := place.get(None)) and not here[0].closed:
        raise UsageError(
            f"a run cannot start inside another, outside its budget. Use `await {task.name}(...)`."
        )


async def _drive(
    task: Task[..., R],
    texts: dict[str, str],
    record: RunRecord,
    store: Store,
    history: History,
    options: RunOptions,
) -> Run[R]:
    call = TaskCall(task, entry.read_arguments(task, texts))
    answers = match_answers(options.answer, history.open_questions(question_id))
    standing = DEFAULT_BUDGET.limits() if history.limits is None else history.limits
    chosen = standing | (options.budget or Budget()).limits()
    limits = {name: limit for name, limit in chosen.items() if math.isfinite(limit)}
    with closing(ThreadExecutor()) as executor:
        run = LiveRun(
            record,
            store,
            history,
            limits=limits,
            executor=executor,
            deps=options.deps,
            resources=options.resources,
            listener=options.on_event,
            person=options.person,
            answers=answers,
            checking=options.checking,
        )
        async with options.spread(run):
            ending, output, error = await _run_to_its_end(run, call, task, options.settings)
    status = ending.status
    if run.journal_error is not None:
        status = "interrupted"
        error = JournalError(f"{describe(run.journal_error)} Then `ramify resume {record.id}` carries on.")
    elif status == "interrupted":
        raise asyncio.CancelledError
    read_tree = partial(_read_tree, record.id)
    return Run(record.id, status, Usage.from_counters(ending.usage), error, ending.pauses, output, read_tree)


async def _run_to_its_end(
    run: LiveRun, call: TaskCall, task: Task[..., Any], settings: Mapping[str, str]
) -> tuple[RunEnded, Any, Exception | None]:
    began, history = time.monotonic(), run.history
    run.writer.add(RunStarted(time.time(), run.record.id, dict(run.pool.limits)))
    for name, value in settings.items():
        run.choose_setting(name, value)
    root = asyncio.create_task(_call_first_task(run, call))
    try:
        await _supervise(run, root)
    finally:
        run.mailbox.close()
        waited = run.pool.spent.get("waited", 0) - history.spent.get("waited", 0)
        seconds = history.spent["seconds"] + time.monotonic() - began - waited
        usage = {**run.pool.spent, "seconds": seconds}
        status, error = _ending(run, root)
        pauses = dict(run.pauses.values()) if status == "paused" else {}
        output = root.result() if status == "done" else None
        stored = run.writer.keep(task.result_codec.round_trip(output)[0]) if status == "done" else None
        ending = RunEnded(time.time(), status, usage, stored, describe(error) if error else None, pauses)
        run.writer.add(ending)
        await run.writer.close()
    return ending, output, error


async def _call_first_task(run: LiveRun, call: TaskCall) -> Any:
    place.set((run.top, Lane()))
    return await call.run(None)


async def _supervise(run: LiveRun, root: asyncio.Task[Any]) -> None:
    """Wait until the first task ends or the run must stop, and in that case unwind it."""
    ended = asyncio.Event()
    root.add_done_callback(lambda _: ended.set())
    root.add_done_callback(lambda _: run.stopping.set())
    limit = run.pool.limits.get("seconds", math.inf)
    try:
        async with Deadline(
            min(limit - run.history.spent["seconds"], _FOREVER), TimeoutError(), run.deadlines
        ):
            await run.stopping.wait()
    except TimeoutError:
        run.pauses[run] = ("budget-seconds", f"the run's budget allows {limit:g} seconds, and they are spent")
    except asyncio.CancelledError:
        run.pauses.clear()
        raise
    finally:
        run.stopping.set()
        root.cancel()
        await cancel_and_wait([root], ended)


def _ending(run: LiveRun, root: asyncio.Task[Any]) -> tuple[RunStatus, Exception | None]:
    error = None if root.cancelled() else root.exception()
    if not root.cancelled() and error is None:
        return "done", None
    if run.pauses:
        return "paused", None
    if isinstance(error, Exception):
        return "failed", error
    return "interrupted", None


def _read_tree(run_id: str) -> Node:
    with open_store() as store:
        root = Tree(store.events(run_id)).root
    if root is None:
        raise JournalError(f"run {run_id} stopped before its first step, so it has no tree.")
    return root
