"""Calls in both directions between two processes. Whatever is waiting travels together, in order."""

import asyncio
import itertools
import pickle
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from ramify.errors import RamifyError
from ramify.kernel.failures import describe

P = ParamSpec("P")
T = TypeVar("T")

_SECONDS_TO_UNWIND = 15


class PeerLost(Exception):
    """The other process is dead, or cut off."""


class KillsWorkers(RamifyError):
    """Each worker that was given this work has died."""


class Peer:
    """A function that is sent must be importable. Its first argument is the peer at that end."""

    def __init__(self, patience: float | None = _SECONDS_TO_UNWIND) -> None:
        """With no `patience`, it never gives the other up."""
        self._patience = patience or 1e9
        self.kept: dict[str, Any] = {}
        """What those functions keep from call to call."""
        self.lost = asyncio.Event()
        self._numbers = itertools.count()
        self._outbox: list[bytes] = []
        self._has_mail = asyncio.Event()
        self._replies: dict[int, asyncio.Future[tuple[Any, BaseException | None]]] = {}
        self._serving: dict[int, asyncio.Task[Any]] = {}

    async def call(
        self, function: Callable[Concatenate["Peer", P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """If it is cancelled, it waits until the call has been unwound there, or gives the peer up."""
        if self.lost.is_set():
            raise PeerLost
        self.tell(_serve, number := next(self._numbers), function, args, kwargs)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            result, error = await asyncio.shield(reply)
        except asyncio.CancelledError:
            self.tell(_cancel, number)
            impatience = asyncio.get_running_loop().call_later(self._patience, self.close)
            while not reply.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.shield(reply)
            impatience.cancel()
            raise
        if error is not None:
            raise error
        value: T = result
        return value

    def tell(self, function: Callable[..., object], *args: object) -> None:
        if not self.lost.is_set():
            self._outbox.append(pickle.dumps((function, args)))
            self._has_mail.set()

    async def outgoing(self) -> list[bytes]:
        await self._has_mail.wait()
        self._has_mail.clear()
        messages, self._outbox = self._outbox, []
        return messages

    def receive(self, messages: list[bytes]) -> None:
        for message in () if self.lost.is_set() else messages:
            function, args = pickle.loads(message)
            function(self, *args)

    def close(self) -> None:
        self.lost.set()
        for task in self._serving.values():
            task.cancel()
        while self._replies:
            self._replies.popitem()[1].set_result((None, PeerLost()))


def portable(error: BaseException) -> BaseException:
    """The error, or its words if it would not reach another process whole."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = None
    is_whole = type(copy) is type(error) and str(copy) == str(error) and "__" not in type(error).__module__
    return error if is_whole else RamifyError(describe(error))


def _serve(peer: Peer, number: int, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
    def reply(task: asyncio.Task[Any]) -> None:
        del peer._serving[number]
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        peer.tell(_reply, number, *((None, portable(error)) if error else (task.result(), None)))

    peer._serving[number] = asyncio.create_task(function(peer, *args, **kwargs))
    peer._serving[number].add_done_callback(reply)


def _cancel(peer: Peer, number: int) -> None:
    if task := peer._serving.get(number):
        task.cancel()


def _reply(peer: Peer, number: int, result: object, error: BaseException | None) -> None:
    peer._replies.pop(number).set_result((result, error))
