"""Listening on loopback until the process is told to stop."""

import asyncio
import errno
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from types import FrameType

import uvicorn

from ramify.answer import WebAccess
from ramify.dispatch.jobs import refuse_bad_web
from ramify.errors import UsageError
from ramify.journal.opening import open_store
from ramify.kernel.collector import relaxed_collector
from ramify.server.a2a.offer import Offer
from ramify.server.app import create_app
from ramify.server.guard import Guard, load_token
from ramify.server.services import Services

DEFAULT_PORT = 7264
_PORTS_TO_TRY = 20


class _Server(uvicorn.Server):
    def __init__(self, guard: Guard, services: Services) -> None:
        super().__init__(
            uvicorn.Config(
                guard, ws="none", log_level="warning", proxy_headers=False, timeout_graceful_shutdown=2
            )
        )
        self._services = services

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._services.is_closing = True  # or it would wait for the event streams
        super().handle_exit(sig, frame)


def serve(
    port: int | None,
    *,
    opens_browser: bool,
    announce: Callable[[str, str], None],
    team: str | None = None,
    web: WebAccess | None = None,
) -> None:
    """`announce` gets the address and the token, once connections are taken. `team` is the A2A agent."""
    if web is not None:
        if (web.search or "").partition(":")[0] == "mcp":
            raise UsageError("the server has no MCP servers to search with. Give --search a SearXNG address.")
        refuse_bad_web(web, None)
    offer = None if team is None else Offer.of_team(team)
    with _listen(port) as listener, open_store() as store, relaxed_collector():
        try:
            token, services = load_token(), Services(store, web)
        except OSError as error:
            raise UsageError(
                f"cannot use {error.filename}: {error.strerror}. Set RAMIFY_HOME elsewhere."
            ) from None
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        guard = Guard(create_app(services, offer), token)
        announce(address, token)
        if opens_browser:
            threading.Thread(
                target=_open_browser, args=[f"{address}/?ticket={guard.ticket}"], daemon=True
            ).start()
        asyncio.run(_Server(guard, services).serve([listener]))


def _open_browser(address: str) -> None:
    """Not one that would take over the terminal."""
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(address)


def _listen(port: int | None) -> socket.socket:
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY) if port is None else [port]:
        try:
            listener = socket.create_server(("127.0.0.1", candidate), backlog=1024)
        except OSError as error:
            reason = (
                "another program has it" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
            )
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise UsageError(f"cannot listen on port {candidate}: {reason}. Give another with --port, or 0 for any.")
