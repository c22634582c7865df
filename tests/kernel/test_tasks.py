import asyncio
import threading
from datetime import date
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr

import ramify
from ramify.kernel.live import Live


class Point(BaseModel):
    x: int
    day: date


@ramify.task
async def double(n: int) -> int:
    return 2 * n


def test_calling_a_task_inside_a_task_makes_a_child_node():
    @ramify.task(name="top")
    async def parent(numbers: list[int]) -> list[int]:
        ramify.note("two\nlines")
        return await ramify.map(double, numbers)

    run = ramify.run(parent, numbers=[1, 2])
    assert (run.status, run.output) == ("done", [2, 4])
    assert [node.name for node in run.tree.walk()] == ["top", "double", "double"]
    assert run.tree.note == "two lines"


async def test_arun_uses_the_callers_loop_and_run_works_inside_it():
    assert (await ramify.arun(double, 2)).output == 4
    run = ramify.run(double, 3)  # as in a notebook
    assert ramify.resume(run.id, double).output == 6


def test_plain_functions_run_side_by_side_off_the_loop():
    meeting = threading.Barrier(2, timeout=10)

    @ramify.tool
    def meet(n: int) -> str:
        meeting.wait()
        ramify.note("met")
        return f"{ramify.deps()} {ramify.run_id()}"

    @ramify.task
    async def both() -> list[str]:
        return await ramify.map(meet, [1, 2])

    run = ramify.run(both, deps="client")
    assert run.output == [f"client {run.id}"] * 2
    assert [(node.kind, node.note) for node in run.tree.children] == [("tool", "met")] * 2


def test_a_result_comes_back_as_its_declared_type_first_time_and_on_replay():
    @ramify.task
    def make() -> tuple[Point, set[int], bytes, float]:
        return Point(x=1, day=date(2025, 1, 2)), {1}, b"\xff\x00", float("inf")

    run = ramify.run(make)
    assert run.output == ramify.resume(run.id, make).output == make.function()


def test_a_runs_arguments_are_converted_to_their_declared_types():
    @ramify.task
    async def kinds(path: Path, *points: Point, **days: date) -> list[bool]:
        return [isinstance(path, Path), isinstance(points[0], Point), isinstance(days["d"], date)]

    assert all(ramify.run(kinds, "a.csv", {"x": 1, "day": "2025-01-01"}, d="2025-01-01").output)


def test_a_result_of_another_type_fails_loudly():
    @ramify.task
    async def wrong() -> int:
        return "three"

    @ramify.task
    async def undeclared():
        return Point(x=1, day=date(2025, 1, 2))

    with pytest.raises(ramify.UsageError, match="result of wrong is declared as int"):
        ramify.run(wrong)
    with pytest.raises(ramify.UsageError, match="Declare its full type"):
        ramify.run(undeclared)


@pytest.mark.parametrize("argument", [threading.Lock(), iter([1]), {"deep": [object()]}])
def test_an_argument_that_is_not_a_value_is_refused_at_the_call(argument):
    @ramify.task
    async def parent() -> int:
        return await double(ramify.deps())

    with pytest.raises(ramify.UsageError, match=r"argument 'n' of double cannot be journalled.*deps"):
        ramify.run(parent, deps=argument)


def test_a_failure_is_raised_with_the_runs_id_or_returned_on_request():
    @ramify.task
    async def broken() -> int:
        raise KeyError("gone")

    with pytest.raises(KeyError) as raised:
        ramify.run(broken)
    assert "ramify.resume(" in raised.value.__notes__[0]
    run = ramify.run(broken, check=False)
    assert (run.status, run.tree.error) == ("failed", "KeyError: 'gone'")
    with pytest.raises(KeyError):
        _ = run.output


def test_events_arrive_in_order_and_a_broken_listener_does_not_end_the_run(caplog):
    events = []
    ramify.run(double, 1, on_event=events.append)
    assert [type(event).__name__ for event in events] == [
        "RunStarted",
        "StepStarted",
        "StepFinished",
        "RunEnded",
    ]
    assert ramify.run(double, 1, on_event=lambda event: 1 / 0).output == 2
    assert "on_event raised" in caplog.text


@ramify.task
def plain_caller() -> int:
    return double(1)


@ramify.tool
async def calling_tool() -> int:
    return await double(1)


@ramify.task
async def forgetful() -> int:
    return double(1)


@ramify.task
async def nesting() -> int:
    return (await ramify.arun(double, 1)).output


@ramify.task
async def needs_deps() -> int:
    return ramify.deps()


@ramify.task
async def maps_a_plain_function() -> list[int]:
    return await ramify.map(abs, [1])


@pytest.mark.parametrize(
    ("misuse", "cure"),
    [
        (lambda: double(1), "only inside a run"),
        (lambda: ramify.now(), "only inside a run"),
        (lambda: ramify.run(asyncio.sleep, 0), "Put @ramify.task"),
        (lambda: ramify.run(double), "missing a required argument"),
        (lambda: ramify.run(double, "many"), "declared as int"),
        (lambda: ramify.run(double, 1, budget=5), "ramify.Budget"),
        (lambda: ramify.run(double, 1, model=5), "model must be"),
        (lambda: ramify.run(plain_caller), "async def"),
        (lambda: ramify.run(calling_tool), "is a tool"),
        (lambda: ramify.run(forgetful), "await the call"),
        (lambda: ramify.run(nesting), "inside another"),
        (lambda: ramify.run(needs_deps), "pass deps="),
        (lambda: ramify.run(maps_a_plain_function), "Put @ramify.task"),
        (lambda: ramify.resume("nothing"), "there is no run"),
        (lambda: ramify.task(attempts=0)(double.function), "1 or more"),
        (lambda: ramify.task(timeout=-1)(double.function), "above zero"),
        (
            lambda: ramify.task(checks=[lambda result, page: None])(double.function),
            "not an argument of double",
        ),
        (lambda: ramify.tool(attempts=2), "a tool takes no 'attempts'"),
        (lambda: ramify.Budget(tokens=float("nan")), "zero or more"),
    ],
)
def test_misuse_is_explained(misuse, cure):
    with pytest.raises(ramify.UsageError, match=cure):
        misuse()


def test_the_collectors_pace_is_put_back_and_a_programs_own_is_kept():
    import gc

    @ramify.task
    async def pace() -> int:
        return gc.get_threshold()[0]

    usual = gc.get_threshold()
    assert ramify.run(pace).output > usual[0]
    assert gc.get_threshold() == usual
    gc.set_threshold(123)
    try:
        assert ramify.run(pace).output == 123
    finally:
        gc.set_threshold(*usual)


def test_a_live_argument_reaches_the_body_and_neither_the_journal_nor_the_key():
    @ramify.task
    async def read(name: str, opened: Live[object]) -> str:
        return type(opened).__name__

    @ramify.task
    async def outer() -> str:
        return await read("a", threading.Lock() if ramify.deps() == 1 else None) + await ramify.consult(
            "More?"
        )

    first = ramify.run(outer, deps=1, on_question=None)
    assert list(first.tree.children[0].stored_inputs) == ["name"]
    assert ramify.resume(first.id, outer, deps=2, answer="!").output == "lock!"


def test_a_secret_is_refused_and_not_turned_into_asterisks():
    @ramify.task
    async def sign_in(password: SecretStr) -> str:
        return password.get_secret_value()

    @ramify.task
    async def outer() -> str:
        return await sign_in(SecretStr("hunter2"))

    @ramify.task
    async def issue() -> SecretStr:
        return SecretStr("hunter2")

    for start in ([sign_in, SecretStr("hunter2")], [outer], [issue]):
        with pytest.raises(ramify.UsageError, match=r"holds a secret.*deps"):
            ramify.run(*start)


def test_common_slips_name_their_cure():
    with pytest.raises(ramify.UsageError, match=r"no 'effect'. Use @ramify.tool"):
        ramify.task(effect="once")
    with pytest.raises(ramify.UsageError, match="no 'retries'"):
        ramify.task(retries=2)
    with pytest.raises(ramify.UsageError, match=r"as in run\.id"):
        ramify.resume(ramify.run(ramify.task(lambda: 1)))


def test_a_task_may_have_an_argument_called_labels():
    assert ramify.run(ramify.task(lambda labels: len(labels)), labels=["a", "b"]).output == 2
