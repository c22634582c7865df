"""The server's side of its runner processes: it starts them, hands them orders, and carries runs on."""

import asyncio
import contextlib
import itertools
import logging
import sys
from pathlib import Path

from ramify.answer import WebAccess
from ramify.errors import RamifyError, UsageError
from ramify.journal.store import RunRecord, Store
from ramify.journal.summary import summarise
from ramify.journal.tree import Usage
from ramify.server import marks
from ramify.server.errors import Conflict
from ramify.server.orders import Receipt, Rerun, Resume, Start, Ticket

_SECONDS_FOR_THE_LAST_SERVER_TO_GO = 10
_LONGEST_RECEIPT = 1 << 24


class _Runner:
    def __init__(self, folder: Path, mishaps: dict[str, str], *, is_for_one_run: bool) -> None:
        self._mishaps, self._is_for_one_run = mishaps, is_for_one_run
        self._numbers = itertools.count()
        self._begun: dict[int, asyncio.Future[Receipt]] = {}
        self._runs: set[str] = set()
        pipe = asyncio.subprocess.PIPE
        self._process = asyncio.ensure_future(
            asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "ramify.server.runner"),
                cwd=folder,
                stdin=pipe,
                stdout=pipe,
                limit=_LONGEST_RECEIPT,
                start_new_session=True,  # Ctrl-C is for the server, which then closes stdin
            )
        )
        self.life = asyncio.create_task(self._read_receipts())

    async def begin(self, ticket: Ticket) -> str:
        ticket.number = next(self._numbers)
        try:
            line = ticket.model_dump_json().encode() + b"\n"
        except ValueError:
            raise UsageError("the request holds text that is not valid Unicode. Retype it.") from None
        begun = self._begun[ticket.number] = asyncio.Future[Receipt]()
        (await self._stdin()).write(line)
        receipt = await asyncio.shield(begun)
        if not receipt.run:
            raise (Conflict if receipt.is_in_use else UsageError)(receipt.error)
        return receipt.run

    async def close(self) -> None:
        (await self._stdin()).close()
        await self.life

    async def _stdin(self) -> asyncio.StreamWriter:
        stdin = (await self._process).stdin
        assert stdin is not None
        return stdin

    async def _read_receipts(self) -> None:
        process = await self._process
        assert process.stdout is not None
        async for line in process.stdout:
            receipt = Receipt.model_validate_json(line)
            if (begun := self._begun.pop(receipt.number, None)) is not None:
                begun.set_result(receipt)
            (self._runs.discard if receipt.has_ended else self._runs.add)(receipt.run)
            if receipt.run:
                self._mishaps[receipt.run] = receipt.error
            if receipt.has_ended and self._is_for_one_run:
                (await self._stdin()).close()
        died = (
            f"the process that does the work ended with status {await process.wait()}. It may have run out "
        )
        died += "of memory. Try again."
        self._mishaps |= dict.fromkeys(self._runs, died)
        for begun in self._begun.values():
            begun.set_exception(RamifyError(died))


class Runners:
    """Runs share one process, and so one copy of the embedded model. A script's run gets its own."""

    def __init__(self, store: Store, web: WebAccess | None = None) -> None:
        self._store, self._folder, self.web = store, Path.cwd(), web
        self._shared: _Runner | None = None
        self._all: list[_Runner] = []
        self.mishaps: dict[str, str] = {}
        """What went wrong with a run that its journal cannot say."""
        self.awaited = marks.marked_runs()
        """Runs that are about to be carried on."""

    async def start(self, order: Start, labels: dict[str, str] | None = None) -> str:
        """It returns the run's id as soon as the run has begun."""
        return await self._runner().begin(Ticket(start=order, labels=labels or {}, web=self.web))

    async def rerun(self, recipe: str, order: Rerun) -> str:
        return await self._runner().begin(Ticket(rerun=order, subject=recipe))

    async def resume(self, record: RunRecord, order: Resume) -> str:
        folder = Path(record.folder) if Path(record.folder).is_dir() else self._folder
        is_ours = folder == self._folder and (
            "team" in record.labels or record.entry.module.startswith("ramify.")
        )
        return await self._runner(None if is_ours else folder).begin(Ticket(resume=order, subject=record.id))

    async def carry_on(self) -> None:
        """Resume what the last server had going."""
        await asyncio.gather(*(self._carry_on(run, attended) for run, attended in self.awaited.items()))

    async def close(self) -> None:
        await asyncio.gather(*(runner.close() for runner in self._all))

    def _runner(self, own_folder: Path | None = None) -> _Runner:
        self._all = [runner for runner in self._all if not runner.life.done()]
        if own_folder is None and self._shared in self._all:
            return self._shared
        runner = _Runner(own_folder or self._folder, self.mishaps, is_for_one_run=own_folder is not None)
        self._all.append(runner)
        self._shared = self._shared if own_folder else runner
        return runner

    async def _carry_on(self, run: str, attended: bool) -> None:
        try:
            with contextlib.suppress(TimeoutError):  # another server has it
                async with asyncio.timeout(_SECONDS_FOR_THE_LAST_SERVER_TO_GO):
                    while self._store.is_claimed(run):
                        await asyncio.sleep(0.1)
                records = self._store.records(run)
                if records and summarise(self._store, records[0], Usage()).status == "interrupted":
                    await self.resume(records[0], Resume(attended=attended))
                else:
                    marks.unmark(run)
        except RamifyError as error:
            self.mishaps[run] = str(error)
            logging.getLogger("ramify").warning("Run %s could not be carried on: %s", run, error)
        finally:
            del self.awaited[run]
