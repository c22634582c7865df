import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1 import trace_pb2

from ramify.telemetry import collector as exporting
from ramify.telemetry.settings import warn_once


def plain(attributes):
    def value(one):
        kind = one.WhichOneof("value")
        return [*map(value, one.array_value.values)] if kind == "array_value" else getattr(one, kind)

    return {pair.key: value(pair.value) for pair in attributes}


@dataclass
class Span:
    raw: trace_pb2.Span
    told: dict
    resource: dict

    @property
    def failed(self):
        return self.raw.status.code == trace_pb2.Status.STATUS_CODE_ERROR

    @property
    def events(self):
        return [(event.name, plain(event.attributes)) for event in self.raw.events]


class Receiver(ThreadingHTTPServer):
    """An OTLP/HTTP collector. It keeps a request waiting while `answering` is clear."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        self.requests, self.bodies, self.spans = [], [], []
        self.asked, self.answering = threading.Event(), threading.Event()
        self.answering.set()

    def named(self, name):
        return [span for span in self.spans if span.raw.name == name]

    def one(self, name):
        (span,) = self.named(name)
        return span

    def tree(self, parent=b""):
        children = [span.raw for span in self.spans if span.raw.parent_span_id == parent]
        children.sort(key=lambda span: span.start_time_unix_nano)
        return [(span.name, self.tree(span.span_id)) for span in children]

    def tokens(self):
        names = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")
        return tuple(sum(span.told.get(name, 0) for span in self.spans) for name in names)

    def handle_error(self, request, client_address):
        """A client that gave up has gone."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        receiver.asked.set()
        receiver.answering.wait()
        receiver.requests.append((self.path, self.headers))
        receiver.bodies.append(body)
        if receiver.status == 200:
            for group in ExportTraceServiceRequest.FromString(body).resource_spans:
                resource = plain(group.resource.attributes)
                for scope in group.scope_spans:
                    receiver.spans.extend(Span(one, plain(one.attributes), resource) for one in scope.spans)
        self.send_response(receiver.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def collector(monkeypatch):
    """Every test points at its own receiver, so that no exporter falls back to the default address."""
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    warn_once.cache_clear()
    exporting._down.clear()
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
        yield receiver
        receiver.answering.set()
        for thread in threading.enumerate():
            if thread.name == "ramify-telemetry":
                thread.join()
        receiver.shutdown()
