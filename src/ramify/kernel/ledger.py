"""A run's record of the calls that must happen only once."""

import asyncio
import json
import time
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Protocol

from ramify.journal.events import Observed

if TYPE_CHECKING:
    from ramify.kernel.live_run import LiveRun

PREFIX = "once "


@dataclass(frozen=True)
class Entry:
    tool: str
    call: str
    """The tool and its arguments, as a person is shown them."""
    attempts: dict[str, int]
    """Which attempt of each task above it last made or reused the call."""
    tries: int = 0
    result: str | None = None
    """JSON. None while nobody knows whether the call took effect."""
    refused: bool = False
    """The tool raised `Rejected`, which says that it did nothing."""


class Ledger(Protocol):
    async def settled(self, key: str) -> Entry | None:
        """The entry, once no equal call is in flight."""

    async def made_before_retry(self, tool: str, attempts: dict[str, int]) -> Entry | None:
        """A call from a failed attempt that this attempt has not repeated, so may now be rewording."""

    async def begin(self, key: str, seen: Entry | None, entry: Entry, caller: str) -> bool:
        """Write the intent, unless the entry is no longer `seen`. Follow it with `end`, whatever happens."""

    async def write(self, key: str, entry: Entry) -> None:
        """It returns when the entry would survive a power cut."""

    def end(self, key: str, caller: str) -> None: ...


class OwnLedger(Ledger):
    """It is kept by the process that owns the run."""

    def __init__(self, run: "LiveRun") -> None:
        self._run = run
        self._entries = {
            key: Entry(**json.loads(value))
            for key, value in run.history.observations.items()
            if key.startswith(PREFIX)
        }
        self._in_flight: dict[str, tuple[str, asyncio.Event]] = {}

    @classmethod
    def of(cls, run: "LiveRun") -> Ledger:
        if PREFIX not in run.resources:
            run.resources[PREFIX] = cls(run)
        ledger: Ledger = run.resources[PREFIX]
        return ledger

    async def settled(self, key: str) -> Entry | None:
        while key in self._in_flight:
            await self._in_flight[key][1].wait()
        return self._entries.get(key)

    async def made_before_retry(self, tool: str, attempts: dict[str, int]) -> Entry | None:
        for entry in self._entries.values():
            retried = any(attempts.get(task, 0) > attempt for task, attempt in entry.attempts.items())
            if retried and entry.tool == tool and not entry.refused:
                return entry
        return None

    async def begin(self, key: str, seen: Entry | None, entry: Entry, caller: str) -> bool:
        if self._entries.get(key) != seen:
            return False
        self._in_flight[key] = (caller, asyncio.Event())
        await self.write(key, entry)
        return True

    async def write(self, key: str, entry: Entry) -> None:
        self._entries[key] = entry
        await self._run.writer.commit(Observed(time.time(), key, json.dumps(asdict(entry))))
        await self._run.executor.run(self._run.store.sync)

    def end(self, key: str, caller: str) -> None:
        if key in self._in_flight and self._in_flight[key][0] == caller:
            self._in_flight.pop(key)[1].set()
