"""One life of a connection to a server, from its start to its end.

The SDK's client must be entered and left in one asyncio task, and cancels that task when the transport
breaks. So it gets a task of its own, and the steps that use it get plain errors.
"""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ramify.kernel.failures import describe
from ramify.kernel.scope import cancel_and_wait
from ramify.tools.mcp.config import Server
from ramify.tools.mcp.process import ServerProcess
from ramify.tools.web import client_for

T = TypeVar("T")

for _logger in ("mcp", "client"):  # otherwise each stray line from a server is printed as a traceback
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Disconnected(Exception):
    """The session ended before the server answered."""


class Session:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._process = ServerProcess(server) if server.transport == "stdio" else None
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._stop = anyio.CancelScope()
        self._ended = asyncio.Event()
        self._error: BaseException | None = None
        self.refusal: int | None = None
        """The status of the last HTTP response, if it was an error."""
        self._owner = asyncio.create_task(self._hold(), context=contextvars.Context())
        self._owner.add_done_callback(lambda _: self._ended.set())

    def is_alive(self) -> bool:
        exited = self._process is not None and self._process.has_exited()
        return not (exited or self._stop.cancel_called or self._owner.done())

    async def request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        """Raises `TimeoutError`, `Disconnected`, or whatever the SDK raises."""
        async with asyncio.timeout(self._server.timeout):
            client = await self._unless_ended(self._client)
            sending = asyncio.ensure_future(send(client))
            try:
                return await self._unless_ended(sending)
            finally:
                sending.cancel()

    async def started(self, seconds: float) -> None:
        async with asyncio.timeout(seconds):
            await self._unless_ended(self._client)

    async def close(self) -> None:
        """It returns only when the server has gone, even if it is cancelled meanwhile."""
        self._stop.cancel()
        await cancel_and_wait((), self._ended)

    async def post_mortem(self) -> str:
        """End the session, and give what there is to know about why it failed."""
        await self.close()
        if self._process is not None and (words := await self._process.last_words()):
            return f" Its last output was:\n{words}\n"
        if self.refusal is not None:
            return f" It answered with HTTP status {self.refusal}. "
        return f" ({self._server.secrets.hide(describe(self._error))}) " if self._error else " "

    async def _unless_ended(self, future: asyncio.Future[T]) -> T:
        either: list[asyncio.Future[Any]] = [future, self._owner]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not future.done():
            raise Disconnected
        return future.result()

    async def _hold(self) -> None:
        transport = self._process.transport() if self._process else self._http_transport()
        try:
            with self._stop:
                async with Client(transport, cache=None) as client:
                    self._client.set_result(client)
                    await anyio.sleep_forever()
        except Exception as error:
            self._error = error
            while isinstance(self._error, BaseExceptionGroup):
                self._error = self._error.exceptions[0]

    @asynccontextmanager
    async def _http_transport(self) -> AsyncIterator[Any]:
        async def remember_refusal(response: httpx2.Response) -> None:
            if response.request.method == "POST" or self._server.transport == "sse":
                self.refusal = response.status_code if response.is_error else None

        def new_client(*_: object, **__: object) -> httpx2.AsyncClient:
            hooks = {"response": [remember_refusal]}
            return client_for(httpx2.URL(url), headers=dict(self._server.headers), event_hooks=hooks)

        url = self._server.url
        if self._server.transport == "sse":
            async with sse_client(url, httpx_client_factory=new_client) as streams:
                yield streams
        else:
            async with (
                new_client() as http,
                streamable_http_client(url, http_client=http, max_sse_event_size=None) as streams,
            ):
                yield streams
