"""The process in which a server's runs go on, so that they and the server cannot slow or crash each other.

It takes tickets on stdin and gives receipts on stdout. When stdin closes, as it does if the server is killed,
its runs are interrupted.
"""

import asyncio
import contextlib
import os
import secrets
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from ramify.dispatch.answers import as_answer
from ramify.dispatch.launches import Files, Launch, Research, launch_recipe, launch_team
from ramify.dispatch.places import Places
from ramify.dispatch.teams import team_of_run
from ramify.errors import RamifyError, UsageError
from ramify.folders import home_folder
from ramify.journal.events import Event, RunStarted
from ramify.journal.opening import open_store
from ramify.journal.store import RunInUse, find_run
from ramify.kernel.failures import describe
from ramify.kernel.outcome import Run
from ramify.kernel.questions import Question
from ramify.running import aresume, arun
from ramify.server import marks, uploads
from ramify.server.orders import OnFiles, Receipt, Resume, Ticket

_SECONDS_TO_UNWIND = 5

Begin = Callable[..., Awaitable[Run[Any]]]

_latest_tickets: dict[str, int] = {}
"""By run. One that has paused may be resumed before its first ticket is closed."""


def main() -> None:
    tickets, receipts = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a team prints is not a receipt
    asyncio.new_event_loop().run_until_complete(_serve(tickets, receipts))
    sys.stdout.flush()
    os._exit(0)  # a cancelled step may be stuck in a thread, and Python would wait for it


async def _serve(tickets: BinaryIO, receipts: BinaryIO) -> None:
    loop, lines, going = asyncio.get_running_loop(), asyncio.Queue[bytes](), set[asyncio.Task[None]]()

    def read() -> None:
        for line in tickets:
            loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")
        threading.Timer(_SECONDS_TO_UNWIND, os._exit, [1]).start()

    def give(receipt: Receipt) -> None:
        with contextlib.suppress(OSError):  # the server has gone
            receipts.write(receipt.model_dump_json().encode() + b"\n")

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()).endswith(b"\n"):
        going.add(task := asyncio.create_task(_carry_out(Ticket.model_validate_json(line), give)))
        task.add_done_callback(going.discard)
    for task in going:
        task.cancel()
    await asyncio.gather(*going, return_exceptions=True)


async def _carry_out(ticket: Ticket, give: Callable[[Receipt], None]) -> None:
    order = ticket.start or ticket.rerun or ticket.resume
    assert order is not None
    receipt = Receipt(number=ticket.number)

    def on_event(event: Event) -> None:
        if isinstance(event, RunStarted):
            receipt.run = event.run
            _latest_tickets[event.run] = ticket.number
            marks.mark_going(event.run, order.attended)
            give(receipt)

    try:
        with Places(partial(print, file=sys.stderr)) as places:
            begin = await asyncio.to_thread(_prepare, ticket, places)
            person = _wait_for_a_letter if order.attended else None
            run = await begin(budget=order.limits(), on_event=on_event, on_question=person, check=False)
            if run.status == "done":
                await asyncio.to_thread(places.deliver, as_answer(run.output))
            elif run.status == "interrupted" and run.error:
                raise run.error
    except (Exception, SystemExit) as error:
        receipt.error = describe(error).encode(errors="backslashreplace").decode()
        receipt.is_in_use = isinstance(error, RunInUse)
        if not isinstance(error, RamifyError):
            traceback.print_exc()
    if _latest_tickets.get(receipt.run) == ticket.number:
        del _latest_tickets[receipt.run]
        marks.unmark(receipt.run)
    give(receipt.model_copy(update={"has_ended": True}))


async def _wait_for_a_letter(question: Question) -> None:
    """The kernel's mailbox brings the answer, and cancels this."""
    await asyncio.Event().wait()


def _prepare(ticket: Ticket, places: Places) -> Begin:
    if ticket.resume:
        return _resumption(ticket.subject, ticket.resume, places)
    if start := ticket.start:
        inherited = None if start.upload or start.paths else _upload_of(start.after)
        files, upload = _files(start, bool(start.upload or inherited)), start.upload or inherited
        research = Research(depth=start.depth, breadth=start.breadth, web=ticket.web, is_served=True)
        launch = launch_team(
            start.goal,
            files,
            places,
            team=start.team,
            model=start.model,
            after=start.after,
            research=research,
        )
        return _beginning(replace(launch, labels=launch.labels | ticket.labels), upload)
    rerun = ticket.rerun
    assert rerun is not None
    files = _files(rerun, bool(rerun.upload))
    launch = launch_recipe(ticket.subject, files, places, repair=rerun.repair, model=rerun.model)
    return _beginning(launch, rerun.upload)


def _files(order: OnFiles, is_uploaded: bool) -> Files:
    uploaded = uploads.paths_in(order.upload) if order.upload else []
    if order.upload and not uploaded:
        raise UsageError("the upload has no files. Add some, or leave it out.")
    out = str(home_folder() / "results" / secrets.token_hex(5)) if is_uploaded else None
    return Files(
        paths=[*uploaded, *order.paths], out=order.out or out, as_of=order.as_of, reading=order.reading
    )


def _upload_of(run: str | None) -> str | None:
    with open_store() as store:
        return find_run(store, run).labels.get(uploads.LABEL) if run else None


def _beginning(launch: Launch, upload: str | None) -> Begin:
    labels = launch.labels | ({uploads.LABEL: upload} if upload else {})
    return partial(arun, launch.task, *launch.args, model=launch.model, _labels=labels)


def _resumption(run: str, order: Resume, places: Places) -> Begin:
    with open_store() as store:
        record = find_run(store, run)
    places.hold_sink(record.labels, None)
    places.hold_sources(record.labels)
    return partial(aresume, record.id, team_of_run(record), answer=order.answers or None)


if __name__ == "__main__":
    main()
