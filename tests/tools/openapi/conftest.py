import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import ramify
from ramify.tools.openapi.toolset import OpenApi


class Mock(ThreadingHTTPServer):
    """It keeps each request, and sends its `replies` in turn: (status, headers, body), or a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.replies = [], []
        self.ended = threading.Event()

    def handle_error(self, request, client_address):
        pass  # some tests hang up


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = SimpleNamespace(method=self.command, target=self.path, headers=self.headers, body=body)
        self.server.requests.append(request)
        reply = self.server.replies.pop(0) if self.server.replies else (200, {}, {"ok": True})
        status, headers, body = reply(request) if callable(reply) else reply
        if not isinstance(body, bytes):
            headers, body = {"Content-Type": "application/json", **headers}, json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


def serve():
    with Mock() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.005], daemon=True).start()
        yield mock
        mock.ended.set()
        mock.shutdown()


server = pytest.fixture(serve, name="server")
elsewhere = pytest.fixture(serve, name="elsewhere")


@pytest.fixture
def shop(server):
    """A document with one operation, `act`, on the mock."""

    def document(method="get", path="/things", top=None, **operation):
        return {
            "openapi": "3.0.3",
            "info": {"title": "Shop"},
            "servers": [{"url": server.url}],
            "paths": {path: {method: {"operationId": "act", **operation}}},
            **(top or {}),
        }

    return document


@pytest.fixture
def call():
    """The first tool's outcome for each set of arguments, or function of the outcomes before."""

    def call(document, *calls, grants=None, **options):
        api, outcomes = OpenApi(document, **options), []

        @ramify.task(grants=grants)
        async def caller() -> None:
            async with api.open() as tools:
                for given in calls or [{}]:
                    try:
                        outcomes.append(await tools[0].call(given(outcomes) if callable(given) else given))
                    except ramify.RamifyError as error:
                        outcomes.append(error)

        ramify.run(caller)
        return outcomes if len(calls) > 1 else outcomes[0]

    return call
