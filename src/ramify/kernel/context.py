"""What code inside a task can ask of its run. All of it works in plain `def` tasks too."""

import math
import threading
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Any, ParamSpec, TypeVar

from ramify.errors import UsageError
from ramify.journal.events import Noted
from ramify.kernel.grants import Authority
from ramify.kernel.scope import current_place, digest

P = ParamSpec("P")
T = TypeVar("T")


def now() -> datetime:
    """The local time, with its zone. A replay gets the time that the first run got."""
    scope, lane = current_place("ramify.now()")
    scope.refuse_if_abandoned(lane)
    key = scope.next_key(lane, "now")
    moment = scope.run.history.observations.get(key)
    if moment is None:
        moment = datetime.now().astimezone().isoformat()
        scope.observe(key, moment)
    return datetime.fromisoformat(moment)


def seconds_left() -> float:
    """Until the nearest time limit on this task or its run, or `math.inf`. It replays, as `now()` does.

    A plain `def` task has no steps to replay, so it always gets the present, however often it asks.
    """
    scope, lane = current_place("ramify.seconds_left()")
    scope.refuse_if_abandoned(lane)
    run = scope.run
    limits = [one for step in (scope.step.lineage() if scope.step else ()) for one in step.deadlines]
    limits += run.deadlines if "seconds" in run.pool.limits else []
    left = max(min((limit.seconds_left for limit in limits), default=math.inf), 0.0)
    if threading.get_ident() != run.thread:
        return left
    key = scope.next_key(lane, "seconds left")
    if (recorded := run.history.observations.get(key)) is not None:
        return float(recorded)
    scope.observe(key, repr(left))
    return left


def random() -> float:
    """A number from 0 up to 1. It differs by call and by run, but not in a replay or a fork."""
    scope, lane = current_place("ramify.random()")
    return int(digest(scope.run.record.origin, scope.next_key(lane, "random"))[:13], 16) / 16**13


def feedback() -> str | None:
    """Why this task's last attempt was rejected, or None if none has been."""
    return current_place("ramify.feedback()")[0].feedback


def after_checks(listener: Callable[[Any, str | None], Awaitable[None]]) -> None:
    """Within this attempt, `listener` is given its result, and the reason if a check rejects that."""
    current_place("after_checks")[0].on_verdict += (listener,)


def deps() -> Any:
    """The `deps=` given to `run` or `resume`: clients, secrets and whatever else is not to be journalled."""
    given = current_place("ramify.deps()")[0].run.deps
    if given is None:
        raise UsageError(
            "this run was given no deps. They are not journalled, so pass deps=... both to ramify.run "
            "and to ramify.resume."
        )
    return given


def grants() -> Authority:
    """What the current step may use. A tool that works out a path or a host for itself should ask it."""
    step = current_place("ramify.grants()")[0].step
    return (step and step.authority) or Authority()


def idempotency_key() -> str:
    """The same text for every repeat of this tool call in this run, to give to a service that takes one."""
    scope, _ = current_place("ramify.idempotency_key()")
    if scope.step is None or scope.step.effect_key is None:
        raise UsageError("ramify.idempotency_key() works only in a @ramify.tool(effect='idempotent').")
    return digest(scope.run.record.origin, scope.step.effect_key)


def checking() -> bool:
    """False in a run whose checks are off, which is made only to measure what they are worth."""
    return current_place("checking()")[0].run.checking


def run_id() -> str:
    return current_place("ramify.run_id()")[0].run.record.id


def first_run_id() -> str:
    """In a fork, that of the run which its line began with. So a step that is given it keeps its key."""
    return current_place("first_run_id()")[0].run.record.origin


def note(text: str) -> None:
    """Give the current task a short status line, for the live tree and `ramify show`."""
    scope, lane = current_place("ramify.note()")
    scope.refuse_if_abandoned(lane)
    if scope.step is not None:
        scope.run.add_event(Noted(time.time(), scope.step.key, " ".join(str(text).split())[:300]))


async def off_the_loop(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Blocking work that is no step. It goes on one of the run's threads, which do not hold up an exit."""
    scope, _ = current_place("off_the_loop()")
    return await scope.run.executor.run(partial(function, *args, **kwargs))
