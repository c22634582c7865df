"""The embedded model behind the model protocol: loaded on first use, one call at a time."""

import asyncio
import os
import queue
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ramify.errors import UsageError
from ramify.kernel.placement import services
from ramify.models.protocol import Bound, Choice, Message, Reply, Request
from ramify.models.streaming import text_sink

if TYPE_CHECKING:
    from ramify.models.local.engine import Engine

T = TypeVar("T")

_CONTEXT_TOKENS = 8192
_PREFIX = 400
"""Characters."""


class LocalModel:
    steerable = True
    priced = True

    def __init__(self, name: str, weights: Callable[[], Path]) -> None:
        self.name = name
        self.context_tokens = _context_tokens()
        self._weights = weights
        self._engine: Engine | None = None
        self._waiting: queue.SimpleQueue[tuple[Callable[[Engine], Any], Future[Any]]] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, name="ramify-model", daemon=True)
        self._starting = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        """Another process has its own instance of that name."""
        from ramify.models.registry import resolve_model

        return resolve_model, (self.name,)

    async def bound(self, request: Request, options: Sequence[str] = ()) -> Bound:
        return await self._wherever_loaded(request.messages, self._bound, request, options)

    async def generate(self, request: Request) -> Reply:
        return await self._wherever_loaded(request.messages, self._generate, request)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice:
        return await self._wherever_loaded(messages, self._choose, messages, options)

    async def _wherever_loaded(
        self, messages: Sequence[Message], call: Callable[..., Awaitable[T]], *args: object
    ) -> T:
        """On a cluster, prompts that start alike go to the node that has their prefix."""
        if (shared := services.get()) is None:
            return await call(*args)
        result: T = await shared.on_a_node(f"{self.name} {messages[0].content[:_PREFIX]}", call, *args)
        return result

    async def _bound(self, request: Request, options: Sequence[str]) -> Bound:
        return Bound(
            tokens=await self._in_turn(lambda engine: engine.most_tokens(request, options)), cost=0.0
        )

    async def _generate(self, request: Request) -> Reply:
        sink = text_sink.get()
        return await self._in_turn(lambda engine: engine.generate(request, sink))

    async def _choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice:
        return await self._in_turn(lambda engine: engine.choose(messages, options))

    async def _in_turn(self, call: Callable[["Engine"], T]) -> T:
        future: Future[T] = Future()
        self._waiting.put((call, future))
        with self._starting:
            if not self._worker.is_alive():
                self._worker.start()
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            if future.running() and self._engine is not None:
                self._engine.server.interrupt()
            raise

    def _work(self) -> None:
        from ramify.models.local.engine import Engine

        while True:
            call, future = self._waiting.get()
            if future.set_running_or_notify_cancel():
                try:
                    self._engine = self._engine or Engine(self._weights(), self.context_tokens)
                    future.set_result(call(self._engine))
                except Exception as error:
                    future.set_exception(error)


def _context_tokens() -> int:
    chosen = os.environ.get("RAMIFY_CONTEXT_TOKENS", str(_CONTEXT_TOKENS))
    if not chosen.isdecimal() or int(chosen) < 256:
        raise UsageError(f"RAMIFY_CONTEXT_TOKENS is {chosen!r}. Set it to a whole number, 256 or more.")
    return int(chosen)
