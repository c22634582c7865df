"""Telling the client what a run is doing, and that it is alive while nothing happens."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ramify.journal import events as ev
from ramify.plurals import counted

_SECONDS_BETWEEN_LOOKS = 0.5
_LOOKS_BETWEEN_BEATS = 4


class Progress:
    """Events come on the runs' thread, and reports go from the protocol's."""

    def __init__(self) -> None:
        self.run: str | None = None
        self._began = time.monotonic()
        self._reports = 0
        self._steps = 0
        self._running: dict[str, str] = {}
        self._doing = "starting"

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.RunStarted():
                self.run = event.run
            case ev.StepStarted():
                self._running[event.step] = event.name
                if event.kind == "model":
                    self._running[event.step] = f"{self._running.get(event.parent or '', '')}: at the model"
            case ev.Noted() if event.step in self._running:
                name = self._running.pop(event.step).partition(": ")[0]
                self._running[event.step] = f"{name}: {event.text}"
            case ev.StepFinished() | ev.StepFailed() | ev.StepCancelled():
                self._running.pop(event.step, None)
                self._steps += 1
        if self._running:
            latest = next(reversed(self._running.values()))
            self._doing = f"run {self.run}, {counted(self._steps, 'step')} done; {latest[:200]}"

    async def keep_reporting(self, report: Callable[[float, None, str], Awaitable[None]]) -> None:
        """The number counts reports, since nobody knows how many steps are to come."""
        said, looks = "", 0
        while True:
            looks += 1
            if self._doing != said or looks >= _LOOKS_BETWEEN_BEATS:
                said, looks = self._doing, 0
                self._reports += 1
                await report(self._reports, None, f"{said} ({time.monotonic() - self._began:.0f} s)")
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
