"""The OTLP exporter, with one warning in place of its log of every failed try."""

import importlib
import logging
import re
import threading
import time
from collections.abc import Sequence

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from ramify.errors import UsageError
from ramify.telemetry.settings import Settings

_PACKAGE = "opentelemetry.exporter.otlp.proto"
_LOGGERS = (f"{_PACKAGE}.http.trace_exporter", f"{_PACKAGE}.grpc.exporter")
_SECONDS_TO_ANSWER = 3.0
_SECONDS_ONCE_DOWN = 0.5

_down: set[str] = set()
"""The collectors that this process has warned of, and that have taken nothing since."""
_sending = threading.local()


class Collector:
    def __init__(self, settings: Settings) -> None:
        self._host = settings.collector
        self._exporter = _exporter(settings.grpc)
        self._unanswered_since: float | None = None
        self._warned = False
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_is_not_ours)

    def send(self, spans: Sequence[ReadableSpan]) -> bool:
        self._unanswered_since = self._unanswered_since or time.monotonic()
        _sending.log = log = list[str]()
        try:
            taken = self._exporter.export(spans) is SpanExportResult.SUCCESS
        finally:
            _sending.log = None
        if taken:
            self._unanswered_since = None
            _down.discard(self._host)
        else:
            self.warn(re.findall(r"\bcode: (\d{3})\b", " ".join(log)))
        return taken

    def is_silent(self, since: float) -> bool:
        """Whether it has been offered spans, and has taken none for longer than is worth waiting."""
        offered = self._unanswered_since
        patience = _SECONDS_ONCE_DOWN if self._host in _down else _SECONDS_TO_ANSWER
        return offered is not None and time.monotonic() - max(offered, since) > patience

    def warn(self, statuses: Sequence[str] = ()) -> None:
        if not self._warned and self._host not in _down:
            logging.getLogger("ramify").warning(
                "Spans may be missing: the collector at %s %s. Check it and the OTEL_EXPORTER_OTLP_* "
                "variables, or set OTEL_TRACES_EXPORTER=none.",
                self._host,
                f"answered HTTP {statuses[-1]}" if statuses else "did not take them",
            )
        self._warned = True
        _down.add(self._host)

    def close(self) -> None:
        self._exporter.shutdown()


def _exporter(grpc: bool) -> SpanExporter:
    transport = "grpc" if grpc else "http"
    try:
        module = importlib.import_module(f"{_PACKAGE}.{transport}.trace_exporter")
    except ImportError:
        other = ", or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf" if grpc else ""
        raise UsageError(
            f"the {transport} exporter is not installed. "
            f"Run `pip install opentelemetry-exporter-otlp-proto-{transport}`{other}."
        ) from None
    exporter: SpanExporter = module.OTLPSpanExporter()
    return exporter


def _is_not_ours(record: logging.LogRecord) -> bool:
    """An application's own exporter shares the logger, and its records pass."""
    log = getattr(_sending, "log", None)
    if log is not None:
        log.append(record.getMessage())
    return log is None
