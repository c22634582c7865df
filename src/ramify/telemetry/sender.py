"""The thread that turns one run's events into spans and sends them, so that the run waits for neither.

The SDK's batch processor is not used: it drops spans when its queue is full, as it is in a wide run.
"""

import asyncio
import threading
import time
from collections import deque
from contextlib import closing
from importlib.metadata import version

from opentelemetry import context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider

from ramify.journal.events import Event
from ramify.kernel.failures import describe
from ramify.telemetry.collector import Collector
from ramify.telemetry.settings import Settings, warn_once
from ramify.telemetry.spans import RunSpans

_SECONDS_BETWEEN_ROUNDS = 1.0
_SPANS_IN_A_BATCH = 512
_CHARACTERS_IN_A_BATCH = 1_000_000  # a collector takes 4 MiB over gRPC, unless it is told otherwise


class Sender:
    def __init__(self, settings: Settings, resumed: bool) -> None:
        self._collector = Collector(settings)
        self._batch = _Batch(self._collector)
        provider = TracerProvider(resource=_resource(), shutdown_on_exit=False)
        provider.add_span_processor(self._batch)
        tracer = provider.get_tracer("ramify", version("ramify"))
        self._spans = RunSpans(tracer, context.get_current(), settings.content, resumed)
        self._events: deque[Event] = deque()
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._work, name="ramify-telemetry", daemon=True)
        self._thread.start()

    def add(self, event: Event) -> None:
        if not self._over.is_set():
            self._events.append(event)

    async def finish(self) -> None:
        """Wait for as long as the collector keeps taking spans. After that the thread goes on alone."""
        self._over.set()
        since = time.monotonic()
        try:
            await self._wait(since)
        except asyncio.CancelledError:  # the process may be about to exit
            await self._wait(since)
            raise

    async def _wait(self, since: float) -> None:
        while self._thread.is_alive():
            if self._collector.is_silent(since):
                return self._collector.warn()
            await asyncio.sleep(0.005)

    def _work(self) -> None:
        try:
            with closing(self._collector):
                with closing(self._spans):
                    while not self._over.wait(_SECONDS_BETWEEN_ROUNDS):
                        self._read_waiting()
                        self._batch.end_round()
                    self._read_waiting()
                self._batch.end_round()
        except Exception as error:
            self._over.set()
            self._events.clear()
            warn_once(f"The run's spans are incomplete: {describe(error)}")

    def _read_waiting(self) -> None:
        for _ in range(len(self._events)):
            self._spans.read(self._events.popleft())


class _Batch(SpanProcessor):
    """After a failure it drops the rest of the round, so that a dead collector builds up no backlog."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._spans: list[ReadableSpan] = []
        self._characters = 0
        self._failed = False

    def on_end(self, span: ReadableSpan) -> None:
        self._spans.append(span)
        for attributes in (span.attributes, *(event.attributes for event in span.events)):
            self._characters += sum(len(one) for one in (attributes or {}).values() if isinstance(one, str))
        if len(self._spans) >= _SPANS_IN_A_BATCH or self._characters >= _CHARACTERS_IN_A_BATCH:
            self._send()

    def end_round(self) -> None:
        self._send()
        self._failed = False

    def _send(self) -> None:
        spans, self._spans, self._characters = self._spans, [], 0
        if spans and not self._failed:
            self._failed = not self._collector.send(spans)


def _resource() -> Resource:
    named = OTELResourceDetector().detect().attributes.get("service.name")
    return Resource.create({} if named else {"service.name": "ramify"})
