"""Running a task with its progress shown, reporting how it ended, and returning the exit status."""

import shlex
import traceback
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.text import Text

from ramify.answer import Answer
from ramify.cli.answer_view import answer_lines
from ramify.cli.layout import print_lines, stdout_console, usage_line
from ramify.cli.output import print_json, print_notice, result_object, stdout_kept_clear
from ramify.cli.progress import show_progress
from ramify.dispatch.answers import as_answer
from ramify.errors import RamifyError, UsageError
from ramify.journal.events import Event, RunEnded, RunStarted
from ramify.journal.tree import Usage
from ramify.kernel.budget import Budget
from ramify.kernel.failures import describe
from ramify.kernel.outcome import Run
from ramify.kernel.questions import QUESTION_PREFIX
from ramify.kernel.task import Task
from ramify.running import resume, run

if TYPE_CHECKING:
    from ramify.dispatch.launches import Launch
    from ramify.dispatch.places import Places

_RAISED_BY_FLAG = {"tokens": "N", "cost": "DOLLARS", "seconds": "N", "calls": "N"}


def launch_and_report(
    launch: "Launch", places: "Places | None", *, as_json: bool, budget: Budget | None = None
) -> int:
    start = partial(run, launch.task, *launch.args, model=launch.model, budget=budget, _labels=launch.labels)
    return _report(start, as_json, places)


def resume_and_report(
    run_id: str,
    task: Task[..., Any] | None,
    *,
    as_json: bool,
    model: str | None,
    budget: Budget,
    answer: str | Mapping[str, str] | None,
    places: "Places | None" = None,
) -> int:
    return _report(partial(resume, run_id, task, model=model, budget=budget, answer=answer), as_json, places)


def _report(start: Callable[..., Run[Any]], as_json: bool, places: "Places | None") -> int:
    run_id, usage = None, Usage()
    try:
        with stdout_kept_clear(as_json), show_progress() as draw:

            def on_event(event: Event) -> None:
                nonlocal run_id, usage
                if isinstance(event, RunStarted):
                    run_id = event.run
                elif isinstance(event, RunEnded):
                    usage = Usage.from_counters(event.usage)
                draw(event)

            ended = start(on_event=on_event, check=False)
    except KeyboardInterrupt:
        if run_id is None:
            raise
        return _interrupted(run_id, usage, as_json)
    if ended.status == "paused":
        _print_stop(ended.id, "paused", _pause_message(ended), ended.usage, as_json)
        return 3
    if ended.error is not None:
        if not isinstance(ended.error, RamifyError):
            print_notice(_users_traceback(ended.error))
        _print_stop(ended.id, "failed", describe(ended.error), ended.usage, as_json)
        if ended.status == "failed" and not isinstance(ended.error, UsageError):
            print_notice(f"To try the failed step again: ramify resume {ended.id}")
        return 2 if isinstance(ended.error, UsageError) else 1
    answer = as_answer(ended.output)
    try:
        answer = places.deliver(answer) if places else answer
    except KeyboardInterrupt:
        return _interrupted(ended.id, ended.usage, as_json)
    except RamifyError as error:
        _print_stop(ended.id, "failed", str(error), ended.usage, as_json)
        print_notice(f"To send the results again: ramify resume {ended.id} [--out URL]")
        return 2 if isinstance(error, UsageError) else 1
    _print_answer(ended.id, answer, ended.usage, as_json)
    return 0 if answer.answered else 1


def _interrupted(run_id: str, usage: Usage, as_json: bool) -> int:
    _print_stop(run_id, "paused", f"interrupted. To carry on: ramify resume {run_id}", usage, as_json)
    return 130


def _print_answer(run_id: str, answer: Answer, usage: Usage, as_json: bool) -> None:
    if as_json:
        fields = answer.model_dump(mode="json", exclude={"text", "answered"})
        status = "done" if answer.answered else "failed"
        print_json(
            result_object(run=run_id, status=status, answer=answer.text, usage=asdict(usage), **fields)
        )
        return
    console = stdout_console()
    spent = usage_line(usage) if usage.model_calls else f"no model calls, {usage_line(usage)}"
    print_lines(console, [*answer_lines(console, answer), Text(f"run {run_id}: {spent}", "dim")])


def _print_stop(run_id: str, status: str, message: str, usage: Usage, as_json: bool) -> None:
    print_notice(f"ramify: {message}")
    if as_json:
        print_json(result_object(run=run_id, status=status, answer=message, usage=asdict(usage)))


def _pause_message(paused: Run[Any]) -> str:
    questions = {name: text for name, text in paused.pauses.items() if name.startswith(QUESTION_PREFIX)}
    limits = {name: text for name, text in paused.pauses.items() if name.startswith("budget-")}
    if not questions and not limits:
        return f"paused: {'; '.join(paused.pauses.values())}. To carry on: ramify resume {paused.id}"
    messages = [_question_message(paused.id, questions)] if questions else []
    return "\n".join([*messages, *([_budget_message(paused.id, limits)] if limits else [])])


def _question_message(run_id: str, questions: Mapping[str, str]) -> str:
    listed = "".join(f"\n  {name}  {text}" for name, text in questions.items())
    if len(questions) == 1:
        return f"paused for an answer:{listed}\nTo carry on: ramify resume {run_id} --answer TEXT"
    return (
        f"paused for {len(questions)} answers:{listed}\n"
        f"To carry on, with any or all of them: ramify resume {run_id} --answer {next(iter(questions))}=TEXT"
    )


def _budget_message(run_id: str, pauses: Mapping[str, str]) -> str:
    counters = [pause.removeprefix("budget-") for pause in pauses]
    if all(counter in _RAISED_BY_FLAG for counter in counters):
        flags = [word for counter in counters for word in (f"--max-{counter}", _RAISED_BY_FLAG[counter])]
        cure = shlex.join(["ramify", "resume", run_id, *flags])
    else:
        cure = f"ramify.resume({run_id!r}, budget=ramify.Budget({counters[0]}=...)) in Python"
    return f"paused: {'; '.join(pauses.values())}. To carry on with a higher limit: {cure}"


def _users_traceback(error: Exception) -> str:
    """The traceback without the kernel's own frames, which repeat for every level of the tree."""
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [
        frame for frame in shown.stack if "/ramify/kernel/" not in frame.filename.replace("\\", "/")
    ] or shown.stack
    return "".join(shown.format()).rstrip()
