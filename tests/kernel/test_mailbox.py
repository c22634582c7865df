import asyncio

import pytest

import ramify
from ramify.journal.events import RunStarted, StepStarted
from ramify.journal.sqlite import SqliteStore


def posting(name, answer=None, to_root=False):
    """A listener that sends a letter for each step of this name, as another process would."""
    runs = []

    def on_event(event):
        if isinstance(event, RunStarted):
            runs.append(event.run)
        elif isinstance(event, StepStarted) and event.name == name:
            with SqliteStore() as store:
                store.post(runs[0], None if to_root else event.step, answer)

    return on_event


@ramify.task
async def forever() -> str:
    await asyncio.Event().wait()


@ramify.task(attempts=3)
async def branch() -> str:
    return await forever()


@ramify.task
async def stubborn() -> str:
    try:
        await forever()
    except asyncio.CancelledError:
        return "half done"


@ramify.task
async def quick() -> str:
    return "quick"


@ramify.task
async def parent(is_stubborn: bool) -> list[str]:
    try:
        first = await (stubborn() if is_stubborn else branch())
    except ramify.Rejected as error:
        first = str(error)
    async with asyncio.timeout(60):  # which goes wrong if the task still counts as cancelled
        return [first, await quick(), str(asyncio.current_task().cancelling())]


@pytest.mark.parametrize("name", ["branch", "stubborn"])
def test_a_cancelled_branch_is_rejected_and_its_parent_goes_on(name):
    run = ramify.run(parent, name == "stubborn", on_event=posting(name))
    assert run.output == [f"the person cancelled {name}.", "quick", "0"]
    assert [(node.name, node.status) for node in run.tree.walk()] == [
        ("parent", "done"),
        (name, "failed"),
        ("forever", "cancelled"),
        ("quick", "done"),
    ]


def test_a_stopped_run_is_paused_and_its_letter_is_void_after_a_resume():
    opened = []

    @ramify.task
    async def work() -> str:
        return await (slow() if opened else forever())

    @ramify.task
    async def slow() -> str:
        await asyncio.sleep(0.5)  # past two looks in the mailbox
        return "done"

    run = ramify.run(work, on_event=posting("forever", to_root=True))
    assert (run.status, list(run.pauses)) == ("paused", ["stopped"])
    with pytest.raises(ramify.RunPaused, match=rf"ramify.resume\('{run.id}'\)"):
        _ = run.output
    opened.append(True)
    assert ramify.resume(run.id, work).output == "done"


@ramify.task
async def colour() -> str:
    return await ramify.consult("Which colour?", ["red", "green"])


def test_an_answer_that_is_sent_ends_the_wait_for_the_person():
    async def person(question):
        await asyncio.Event().wait()

    assert ramify.run(colour, on_question=person, on_event=posting("question", "G")).output == "green"


def test_a_paused_question_is_answered_in_place_while_another_branch_goes_on():
    @ramify.task
    async def both() -> str:
        return await ramify.race(colour(), forever())

    assert ramify.run(both, on_question=None, on_event=posting("question", "red")).output == "red"


def test_a_map_is_no_wider_after_a_paused_item_has_gone_on():
    answered, widths, going = asyncio.Event(), [], set()

    @ramify.task
    async def item(number: int) -> int:
        if number == 0:
            await colour()
            answered.set()
            return number
        await answered.wait()
        going.add(number)
        await quick()
        widths.append(len(going))
        going.remove(number)
        return number

    @ramify.task
    async def all_items() -> list[int]:
        return await ramify.map(item, range(8), concurrency=1)

    assert ramify.run(all_items, on_question=None, on_event=posting("question", "red")).output == [*range(8)]
    assert max(widths) == 1
