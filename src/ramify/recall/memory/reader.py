"""Running extraction: by one process at a time, in the foreground or behind the caller's back."""

import asyncio
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ramify.errors import RamifyError
from ramify.journal.opening import open_store
from ramify.kernel.live_run import Listener
from ramify.models.weights.progress import announce
from ramify.recall.index import Index
from ramify.recall.memory.turns import UNREAD

if TYPE_CHECKING:
    from ramify.models.protocol import Model

_LABEL = "memory"


async def read_unread(index: Index, model: "str | Model | None", on_event: Listener | None = None) -> int:
    """The run holds words that may have to be forgotten, so it is deleted at its end."""
    from ramify.recall.memory.extraction import extract
    from ramify.running import arun

    lock = FileLock(f"{index.path}.lock", thread_local=False)
    while not _acquired(lock):
        await asyncio.sleep(0.2)
    try:
        if index.first_labelled(UNREAD) is None:
            return 0
        index.set("was read", 1)
        labels = {_LABEL: str(index.path)}
        return (await arun(extract, model=model, deps=index, _labels=labels, on_event=on_event)).output
    finally:
        delete_runs(index)
        lock.release()


def delete_runs(index: Index) -> None:
    """One that was killed is still in the journal."""
    if index.setting("was read"):
        with open_store() as store:
            for record in store.records():
                if record.labels.get(_LABEL) == str(index.path) and not store.is_claimed(record.id):
                    store.delete(record.id)
            store.scrub()


def _acquired(lock: FileLock) -> bool:
    with suppress(Timeout):
        return bool(lock.acquire(blocking=False))
    return False


class BackgroundReader:
    """A thread that reads what is added. It stops with the program, and the next one takes up the rest."""

    def __init__(self, index: Index, model: "str | Model") -> None:
        self._index, self._model = index, model
        self._lock, self._is_wanted, self._is_running = threading.Lock(), False, False

    def wake(self) -> None:
        with self._lock:
            self._is_wanted = True
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=asyncio.run, args=(self._read(),), name="ramify memory").start()

    async def _read(self) -> None:
        while self._goes_on():
            reading = asyncio.create_task(read_unread(self._index, self._model))
            while not reading.done() and threading.main_thread().is_alive():
                await asyncio.wait([reading], timeout=0.2)
            reading.cancel()
            [outcome] = await asyncio.gather(reading, return_exceptions=True)
            if isinstance(outcome, Exception) and threading.main_thread().is_alive():
                reason = outcome if isinstance(outcome, RamifyError) else repr(outcome)
                announce(f"The memories are kept, but no facts were drawn from them: {reason}")

    def _goes_on(self) -> bool:
        with self._lock:
            self._is_running = self._is_wanted and threading.main_thread().is_alive()
            self._is_wanted = False
            return self._is_running
