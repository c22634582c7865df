"""What the standard OTEL variables ask for. The SDK reads the rest of them itself."""

import logging
import os
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from ramify.errors import UsageError

_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@dataclass(frozen=True)
class Settings:
    grpc: bool
    collector: str
    """Its host and port, for messages. The rest of its address may hold a key."""
    content: bool


def read_settings() -> Settings | None:
    """None if no spans are wanted."""
    endpoint, variable = _for_traces("ENDPOINT")
    exporters = _read("OTEL_TRACES_EXPORTER").lower() or ("otlp" if endpoint else "none")
    if "otlp" not in map(str.strip, exporters.split(",")) or _read("OTEL_SDK_DISABLED").lower() == "true":
        return None
    grpc = _wants_grpc()
    default = "localhost:4317" if grpc else "localhost:4318"
    return Settings(grpc, _host(endpoint, variable, grpc) if endpoint else default, _wants_content())


@cache
def warn_once(message: str) -> None:
    logging.getLogger("ramify").warning("%s", message)


def _read(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _for_traces(option: str) -> tuple[str, str]:
    """The option's value, and the variable that gave it."""
    own, shared = f"OTEL_EXPORTER_OTLP_TRACES_{option}", f"OTEL_EXPORTER_OTLP_{option}"
    return (_read(own), own) if _read(own) else (_read(shared), shared)


def _wants_grpc() -> bool:
    protocol, variable = _for_traces("PROTOCOL")
    if protocol.lower() not in ("", "http/protobuf", "grpc"):
        raise UsageError(f"{variable} is {protocol!r}. Set it to http/protobuf or grpc.")
    return protocol.lower() == "grpc"


def _host(endpoint: str, variable: str, grpc: bool) -> str:
    try:
        parts = urlsplit(f"http://{endpoint}" if grpc and "://" not in endpoint else endpoint)
        valid = grpc or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{variable} is not a valid address. Write it like http://localhost:4318.")
    return parts.netloc.rpartition("@")[2]


def _wants_content() -> bool:
    mode = _read(_CONTENT).lower()
    if mode in ("true", "span_only", "span_and_event"):
        return True
    if mode not in ("", "false", "no_content"):
        warn_once(
            f"Prompts are left out of the spans: {_CONTENT} is {_read(_CONTENT)!r}. "
            "To include them, set it to true or SPAN_ONLY."
        )
    return False
