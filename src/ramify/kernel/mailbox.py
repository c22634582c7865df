"""What a person sends to a run from another process: an answer, or word to cancel a branch or to stop."""

import asyncio
import time
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ramify.journal.store import JournalError, Letter
from ramify.kernel.scope import cancel_and_wait

if TYPE_CHECKING:
    from ramify.kernel.live_run import LiveRun
    from ramify.kernel.step import Step

STOPPED = "stopped"
"""The id of the pause of a run that the person stopped."""
_SECONDS_BETWEEN_LOOKS = 0.2


class Mailbox:
    def __init__(self, run: "LiveRun") -> None:
        self._run = run
        self._read_up_to = time.time()  # what was sent to an earlier process is void
        self._answers: dict[str, asyncio.Future[str]] = {}
        self._timer = run.loop.call_later(_SECONDS_BETWEEN_LOOKS, self._collect)

    def close(self) -> None:
        self._timer.cancel()

    async def answer_or(self, step: "Step", waiting: Coroutine[Any, Any, str | None]) -> str | None:
        """The answer that is sent for this question, unless `waiting` ends first."""
        sent, waiter, ended = self._answer_to(step.key), asyncio.create_task(waiting), asyncio.Event()
        waiter.add_done_callback(lambda _: ended.set())
        both: list[asyncio.Future[Any]] = [sent, waiter]
        try:
            await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._answers[step.key]
            await cancel_and_wait([waiter], ended)
        return sent.result() if sent.done() and waiter.cancelled() else waiter.result()

    def _answer_to(self, key: str) -> asyncio.Future[str]:
        return self._answers.setdefault(key, self._run.loop.create_future())

    def _collect(self) -> None:
        self._timer = self._run.loop.call_later(_SECONDS_BETWEEN_LOOKS, self._collect)
        with suppress(JournalError):  # the writer is the one to report it
            for letter in self._run.store.letters(self._run.record.id, self._read_up_to):
                self._read_up_to = letter.at
                if not self.heed(letter, self._run.top.live) and self._run.placer is not None:
                    self._run.placer.forward(letter)

    def heed(self, letter: Letter, roots: Iterable["Step"]) -> bool:
        step = _live_step([*roots], letter.step)
        if step is None or self._run.stopping.is_set():
            return False
        if letter.answer is not None:
            if not (sent := self._answer_to(step.key)).done():
                sent.set_result(letter.answer)
        elif step.parent is None:
            self._run.pauses[self] = (STOPPED, "the person stopped it")
            self._run.stopping.set()
        else:
            step.cancel()
        return True


def _live_step(steps: list["Step"], key: str | None) -> "Step | None":
    """With no key, the first task."""
    while steps:
        step = steps.pop()
        if key in (None, step.key):
            return step
        steps.extend(step.inner.live if step.inner else ())
    return None
