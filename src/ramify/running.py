"""Starting and resuming runs: the kernel's runner, given a model."""

import asyncio
import contextlib
import inspect
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ramify.cluster.settings import chosen_cluster
from ramify.errors import UsageError
from ramify.journal.events import Event
from ramify.journal.opening import open_store
from ramify.journal.store import find_run
from ramify.kernel.blocking import wait_for
from ramify.kernel.budget import Budget
from ramify.kernel.entry import stop_if_loading
from ramify.kernel.live_run import Listener
from ramify.kernel.outcome import Run
from ramify.kernel.questions import Answerer
from ramify.kernel.runner import RunOptions, resume_run, start_run
from ramify.kernel.task import Task
from ramify.telemetry.tracing import traced
from ramify.terminal import ask_at_terminal

if TYPE_CHECKING:
    from ramify.models.protocol import Model
    from ramify.models.streaming import TextDelta, TextListener

R = TypeVar("R")


async def arun(
    task: Task[..., R],
    /,
    *args: Any,
    model: "str | Model | None" = None,
    budget: Budget | None = None,
    deps: object = None,
    on_event: Listener | None = None,
    on_text: "TextListener | None" = None,
    on_question: Answerer | None = ask_at_terminal,
    _labels: Mapping[str, str] | None = None,
    check: bool = True,
    **kwargs: Any,
) -> Run[R]:
    """Run `task(*args, **kwargs)` in the current event loop. See `run`."""
    stop_if_loading()
    options = _options(model, budget, deps, on_event, on_text, on_question)
    return _checked(await _start(task, args, kwargs, options, _labels or {}), check)


def run(
    task: Task[..., R],
    /,
    *args: Any,
    model: "str | Model | None" = None,
    budget: Budget | None = None,
    deps: object = None,
    on_event: Listener | None = None,
    on_text: "TextListener | None" = None,
    on_question: Answerer | None = ask_at_terminal,
    _labels: Mapping[str, str] | None = None,
    check: bool = True,
    **kwargs: Any,
) -> Run[R]:
    """Run `task(*args, **kwargs)` until it is done, fails or pauses.

    A failure is raised, with the run's id in a note, unless `check` is false: then it is `Run.error`.
    `on_event` gets each journal event once it is committed, and `on_text` each piece of a reply.
    `on_question` answers for the person, or returns None to pause.
    """
    stop_if_loading()
    options = _options(model, budget, deps, on_event, on_text, on_question)
    return _checked(wait_for(_start(task, args, kwargs, options, _labels or {})), check)


async def aresume(
    run_id: str,
    task: Task[..., Any] | None = None,
    *,
    answer: str | Mapping[str, str] | None = None,
    model: "str | Model | None" = None,
    budget: Budget | None = None,
    deps: object = None,
    on_event: Listener | None = None,
    on_text: "TextListener | None" = None,
    on_question: Answerer | None = ask_at_terminal,
    check: bool = True,
) -> Run[Any]:
    """Like `resume`, in the current event loop and the current working folder."""
    stop_if_loading()
    options = _options(model, budget, deps, on_event, on_text, on_question, answer)
    return _checked(await _resume(run_id, task, options), check)


def resume(
    run_id: str,
    task: Task[..., Any] | None = None,
    *,
    answer: str | Mapping[str, str] | None = None,
    model: "str | Model | None" = None,
    budget: Budget | None = None,
    deps: object = None,
    on_event: Listener | None = None,
    on_text: "TextListener | None" = None,
    on_question: Answerer | None = ask_at_terminal,
    check: bool = True,
) -> Run[Any]:
    """Carry a run on, in the folder where it began, repeating no finished step whose code is unchanged.

    Pass `task` if it was defined in a notebook or inside a function. The run keeps its model, and each of
    its limits, unless another is given. `answer` answers the open question, or each by its id.
    """
    stop_if_loading()
    options = _options(model, budget, deps, on_event, on_text, on_question, answer)
    with open_store() as store:
        folder = Path(find_run(store, run_id).folder)
    with contextlib.chdir(folder) if folder.is_dir() and folder != Path.cwd() else contextlib.nullcontext():
        return _checked(wait_for(_resume(run_id, task, options)), check)


async def stream(
    task: Task[..., R], /, *args: Any, **options: Any
) -> "AsyncGenerator[Event | TextDelta | Run[R], None]":
    """Like `arun`, but it yields events and text as they come, then the `Run`. Closing it stops the run."""
    items: asyncio.Queue[Event | TextDelta | None] = asyncio.Queue()
    running = asyncio.create_task(
        arun(task, *args, on_event=items.put_nowait, on_text=items.put_nowait, **options)
    )
    running.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        yield running.result()
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


async def start_or_resume(
    run_id: str,
    task: Task[..., R],
    argument: object,
    model: str | None,
    budget: Budget,
    labels: dict[str, str],
) -> Run[R]:
    """For a caller that chooses the id, so that it can find the run again. Nobody answers questions."""
    options = _options(model, budget, None, None, None, None)
    with open_store() as store:
        exists = bool(store.records(run_id, 1))
    return await (
        _resume(run_id, task, options) if exists else _start(task, (argument,), {}, options, labels, run_id)
    )


async def _start(
    task: Task[..., R],
    args: tuple[object, ...],
    kwargs: dict[str, Any],
    options: RunOptions,
    labels: Mapping[str, str],
    run_id: str | None = None,
) -> Run[R]:
    async with _on_chosen_executor(options) as options, traced(options, resumed=False) as options:
        return await start_run(task, args, kwargs, options, labels, run_id)


async def _resume(run_id: str, task: Task[..., Any] | None, options: RunOptions) -> Run[Any]:
    async with _on_chosen_executor(options) as options, traced(options, resumed=True) as options:
        return await resume_run(run_id, task, options)


def _on_chosen_executor(options: RunOptions) -> contextlib.AbstractAsyncContextManager[RunOptions]:
    if (address := chosen_cluster()) is None:
        return contextlib.nullcontext(options)
    from ramify.cluster.spreading import on_a_cluster

    return on_a_cluster(address, options)


def _options(
    model: "str | Model | None",
    budget: Budget | None,
    deps: object,
    on_event: Listener | None,
    on_text: "TextListener | None",
    on_question: Answerer | None,
    answer: str | Mapping[str, str] | None = None,
) -> RunOptions:
    settings: dict[str, str] = {}
    resources: dict[str, object] = {}
    if model is not None:
        from ramify.models.selection import RUN_MODEL, as_model

        chosen = resources[RUN_MODEL] = as_model(model)
        settings[RUN_MODEL] = chosen.name
    if on_text is not None:
        from ramify.models.streaming import TEXT_LISTENER

        if inspect.iscoroutinefunction(on_text):
            raise UsageError("on_text must be a plain function. To await text, use ramify.stream.")
        resources[TEXT_LISTENER] = on_text
    return RunOptions(
        budget=budget,
        deps=deps,
        on_event=on_event,
        person=on_question,
        answer=answer,
        settings=settings,
        resources=resources,
    )


def _checked(finished: Run[R], check: bool) -> Run[R]:
    if check and finished.error is not None:
        finished.error.add_note(f"This ended run {finished.id}. ramify.resume({finished.id!r}) tries again.")
        raise finished.error
    return finished
