"""A run, as the journal has it, in the form of an A2A task."""

import asyncio
from dataclasses import replace

from a2a import types
from a2a.utils.errors import TaskNotFoundError

from ramify.dispatch.results import result_of
from ramify.journal.events import Noted, StepStarted
from ramify.journal.store import RunRecord, Store
from ramify.journal.summary import RunSummary, summarise
from ramify.journal.tree import Usage
from ramify.kernel.forks import FORKED_FROM
from ramify.kernel.mailbox import STOPPED
from ramify.kernel.questions import QUESTION_PREFIX
from ramify.kernel.scope import digest
from ramify.server.a2a.artifacts import artifacts_of, text_part
from ramify.server.services import Services

CONTEXT_LABEL = "a2a context"
WORKING = types.TaskState.TASK_STATE_WORKING
INPUT_REQUIRED = types.TaskState.TASK_STATE_INPUT_REQUIRED
COMPLETED = types.TaskState.TASK_STATE_COMPLETED
CANCELED = types.TaskState.TASK_STATE_CANCELED
FAILED = types.TaskState.TASK_STATE_FAILED
_EVENTS_SEARCHED_FOR_PROGRESS = 50


def find_record(store: Store, task: str) -> RunRecord:
    for record in store.records(task) if task.isalnum() else ():
        if record.id == task:
            return record
    raise TaskNotFoundError(f"there is no task {task[:100]!r}. `ramify runs` lists them.")


def context_of(record: RunRecord) -> str:
    """A run that no message began, such as a fork, is a context of its own."""
    return record.id if FORKED_FROM in record.labels else record.labels.get(CONTEXT_LABEL, record.id)


def summary_of(services: Services, record: RunRecord) -> RunSummary:
    """A run that is about to be carried on counts as running."""
    is_going = services.is_going(record.id)
    summary = summarise(services.store, record, Usage())
    return replace(summary, status="running") if is_going and summary.status == "interrupted" else summary


def state_of(summary: RunSummary) -> types.TaskState:
    if summary.status == "running":
        return WORKING
    if STOPPED in summary.pauses:
        return CANCELED
    if any(pause.startswith(QUESTION_PREFIX) for pause in summary.pauses):
        return INPUT_REQUIRED
    return COMPLETED if summary.status == "done" and result_of(summary).status == "done" else FAILED


def changed_at(store: Store, record: RunRecord) -> float:
    last = store.last_event(record.id)
    return record.created if last is None else last.at


async def read_task(services: Services, run: str, *, with_artifacts: bool = True) -> types.Task:
    record = find_record(services.store, run)
    summary = summary_of(services, record)
    task = types.Task(id=run, context_id=context_of(record), status=types.TaskStatus(state=state_of(summary)))
    task.status.timestamp.FromMicroseconds(int(changed_at(services.store, record) * 1e6))
    if task.status.state == INPUT_REQUIRED:
        await _put_question(services, task, summary)
    elif task.status.state == WORKING:
        _say(task, _progress(services.store, run))
    elif task.status.state != COMPLETED:
        _say(task, _why_not(services, summary))
    if with_artifacts and summary.status == "done":
        task.artifacts.extend(await asyncio.to_thread(artifacts_of, summary))
    return task


def _say(task: types.Task, text: str, occasion: str = "") -> None:
    message = types.Message(
        message_id=digest(task.id, occasion, text),
        task_id=task.id,
        context_id=task.context_id,
        role=types.Role.ROLE_AGENT,
        parts=[text_part(text)],
    )
    task.status.message.CopyFrom(message)


async def _put_question(services: Services, task: types.Task, summary: RunSummary) -> None:
    """Several are put one at a time."""
    sight = await services.reader.study(task.id)
    asked = next((one for one in sight.questions() if one.id in summary.pauses), None)
    if asked is None:  # it has just been answered
        task.status.state = WORKING
        return
    _say(task, asked.text + (f" [{'/'.join(asked.options)}]" if asked.options else ""), asked.id)
    is_for_a_person = bool(sight.node(asked.node).inputs.get("person"))
    task.status.message.metadata.update({"ramify": {"options": asked.options, "person": is_for_a_person}})


def _progress(store: Store, run: str) -> str:
    after = max(store.count_events(run) - _EVENTS_SEARCHED_FOR_PROGRESS, 0)
    for event in reversed(list(store.events(run, after, _EVENTS_SEARCHED_FOR_PROGRESS))):
        if isinstance(event, Noted) and event.text:
            return event.text
        if isinstance(event, StepStarted) and event.kind in ("task", "tool"):
            return event.name
    return "working"


def _why_not(services: Services, summary: RunSummary) -> str:
    run = summary.record.id
    if summary.status in ("done", "failed"):
        return result_of(summary).answer
    reason = services.runners.mishaps.get(run) or "; ".join(summary.pauses.values()) or "it was interrupted"
    return f"{summary.pauses.get(STOPPED, reason).removesuffix('.')}. `ramify resume {run}` carries it on."
