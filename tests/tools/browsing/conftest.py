"""A pretend internet. Names and connections are stubbed, so only servers started here can be reached."""

import contextlib
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.request import getproxies_environment

import anyio
import pytest

import ramify
from ramify.tools.browsing import pacing, routes
from ramify.tools.browsing.pages import Web


class Site(ThreadingHTTPServer):
    """A page is bytes, (status, headers, body), a function of the request, or a list of those in turn."""

    request_queue_size = 64

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = pages, []
        self.ended = threading.Event()

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def handle_error(self, request, client_address):
        pass  # some tests hang up


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        page = page.pop(0) if isinstance(page, list) else page
        page = page(self) if callable(page) else page
        status, headers, body = (200, {}, page) if isinstance(page, bytes) else page
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [body] if isinstance(body, bytes) else body:
            self.wfile.write(piece)

    do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class Internet:
    def __init__(self):
        self.names, self.sites = {}, {}
        self.lookups, self.connections = [], []

    def site(self, name, pages, address=None, tls=None):
        address = address or f"11.0.0.{len(self.sites) + 1}"
        site = self.sites[address] = Site(pages)
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        self.names[name] = [address]
        threading.Thread(target=site.serve_forever, args=[0.005], daemon=True).start()
        return site

    def look_up(self, host, *_, **__):
        self.lookups.append(host)
        found = self.names.get(host)
        with contextlib.suppress(ValueError):
            found = found or [str(ip_address(host))]
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(0, socket.SOCK_STREAM, 6, "", (one, 0)) for one in (found() if callable(found) else found)]


@pytest.fixture(autouse=True)
def internet(monkeypatch):
    internet, really_connect = Internet(), anyio.connect_tcp

    async def connect(remote_host, remote_port, **_):
        internet.connections.append((remote_host, remote_port))
        if remote_host not in internet.sites:
            raise ConnectionRefusedError("nothing is there")
        return await really_connect("127.0.0.1", internet.sites[remote_host].server_port)

    monkeypatch.setattr(socket, "getaddrinfo", internet.look_up)
    monkeypatch.setattr(anyio, "connect_tcp", connect)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(routes, "getproxies", getproxies_environment)
    yield internet
    for site in internet.sites.values():
        site.ended.set()
        site.shutdown()
        site.server_close()


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were made, on a clock that only they move."""
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(pacing, "sleep", sleep)
    monkeypatch.setattr(pacing, "monotonic", lambda: sum(waits))
    return waits


@pytest.fixture
def in_run():
    """What an async function returns inside a run, or the expected error that it raises."""

    def in_run(body, **grants):
        outcomes = []

        @ramify.task(grants=ramify.Grants(**grants) if grants else None)
        async def caller() -> None:
            outcomes.append(await outcome_of(body()))

        ramify.run(caller)
        return outcomes[0]

    return in_run


async def outcome_of(call):
    try:
        return await call
    except ramify.RamifyError as error:
        return error


@pytest.fixture
def fetch(in_run):
    def fetch(*urls, timeout=30, private=(), **grants):
        async def body():
            return [await outcome_of(Web(timeout=timeout, private_hosts=private).fetch(url)) for url in urls]

        outcomes = in_run(body, **grants)
        return outcomes if len(urls) > 1 else outcomes[0]

    return fetch


@pytest.fixture
def replayed():
    """What an async function returns in a run that then fails, and again when that is resumed."""

    def replayed(body):
        outcomes = []

        @ramify.task
        async def caller() -> None:
            outcomes.append(await body())
            if len(outcomes) == 1:
                raise RuntimeError("cut short")

        ramify.resume(ramify.run(caller, check=False).id, caller)
        return outcomes

    return replayed
