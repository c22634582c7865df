"""The steps of a call. Each goes to the network, and its outcome is journalled."""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ramify.agents.remote.address import Address
from ramify.agents.remote.errors import Unreachable
from ramify.agents.remote.standing import Standing
from ramify.errors import RamifyError
from ramify.kernel.context import grants, note
from ramify.kernel.live import Live
from ramify.kernel.mailbox import STOPPED
from ramify.kernel.scope import current_place, digest
from ramify.kernel.task import task

if TYPE_CHECKING:
    from ramify.agents.remote.connection import Connection

_SECONDS_TO_CANCEL = 5
_SECONDS_BETWEEN_LOOKS = (0.05, 2.0)
_SECONDS_BEFORE_EACH_RETRY = (0.5, 1, 2, 4, 8, 15)


class Link:
    """What the steps of one call share and the journal cannot hold."""

    def __init__(self, address: Address) -> None:
        self._address, self._authority = address, grants()
        self._run = current_place("A remote agent")[0].run
        self._sending: asyncio.Task[Standing] | None = None
        self.task = ""
        """The remote task, while it is open."""
        self.requests = 0
        """A step that leaves this as it was has been replayed."""

    @cached_property
    def _connection(self) -> "Connection":
        from ramify.agents.remote.connection import Connection

        return Connection(self._address, self._authority)

    async def send(self, text: str, asked: Standing | None = None) -> Standing:
        """A step that is repeated after a crash sends the same message id, by which a server can tell."""
        step = current_place("A remote agent")[0].step
        assert step is not None
        self.requests += 1
        message_id = digest(self._run.record.id, step.key)
        self._sending = asyncio.create_task(self._connection.send(text, message_id, asked))
        return await asyncio.shield(self._sending)  # only its reply says which task to cancel

    async def look(self) -> Standing:
        self.requests += 1
        for seconds in _SECONDS_BEFORE_EACH_RETRY:
            with suppress(Unreachable):
                return await self._connection.look(self.task)
            await asyncio.sleep(seconds)
        return await self._connection.look(self.task)

    async def give_up(self) -> None:
        """A run that has only paused or been interrupted will want the remote task when it is resumed."""
        if self._run.stopping.is_set() and STOPPED not in dict(self._run.pauses.values()):
            return
        with suppress(RamifyError, TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_CANCEL):
                if remote := self.task or (self._sending and (await self._sending).task):
                    await self._connection.cancel(remote)

    async def close(self) -> None:
        if self._sending is not None:
            self._sending.cancel()
            await asyncio.gather(self._sending, return_exceptions=True)
        if "_connection" in vars(self):
            await self._connection.close()


@task
async def send(url: str, goal: str, link: Live[Link]) -> Standing:
    return await link.send(goal)


@task
async def wait(url: str, task: str, link: Live[Link]) -> Standing:
    return await _settled(link, await link.look(), None)


@task
async def answer(url: str, asked: Standing, text: str, link: Live[Link]) -> Standing:
    standing = await link.look()
    if standing.asks_as(asked):  # after a crash it may have had the answer, and be at its next question
        standing = await link.send(text, asked)
    return await _settled(link, standing, asked)


async def _settled(link: Link, standing: Standing, answered: Standing | None) -> Standing:
    (seconds, longest), noted = _SECONDS_BETWEEN_LOOKS, ""
    while standing.state == "working" or (answered and standing.asks_as(answered)):
        if standing.state == "working" and standing.text != noted:
            note(noted := standing.text)
        await asyncio.sleep(seconds)
        standing, seconds = await link.look(), min(seconds * 1.5, longest)
    return standing
