"""What is always said of a step, in the GenAI conventions. None of it comes from the user's data."""

import json
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from opentelemetry.trace import SpanKind

from ramify.journal.events import StepStarted
from ramify.models.hosted.endpoint import PROVIDERS
from ramify.models.protocol import Request

Attributes = dict[str, str | bool | int | float | list[str]]
Read = Callable[[str], str]
"""Turns a stored value into its JSON text."""

_PROVIDER_NAMES = {"google": "gcp.gemini"}
_TOKENS = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
}


def opening(step: StepStarted) -> tuple[str, SpanKind, Attributes]:
    """The span's name and kind, and what a sampler may go by."""
    if step.kind == "model":
        # A call's fingerprint is its model's name, then the digest of any schema.
        kind, told = _model(
            step.fingerprint.rpartition(" ")[0] if "schema" in step.inputs else step.fingerprint
        )
        name = f"chat {told.get('gen_ai.request.model', '')}".strip()
        return name, kind, {"gen_ai.operation.name": "chat", "ramify.call": step.name, **told}
    if step.kind == "task":
        told = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": step.name}
        return f"invoke_agent {step.name}", SpanKind.INTERNAL, told
    if step.kind == "tool":
        told = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": step.name}
        return f"execute_tool {step.name}", SpanKind.INTERNAL, {**told, "gen_ai.tool.type": "function"}
    return step.name, SpanKind.INTERNAL, {}


def of_call(step: StepStarted, output: str | None, usage: Mapping[str, float], read: Read) -> Attributes:
    told: Attributes = {name: int(usage[counter]) for counter, name in _TOKENS.items() if counter in usage}
    if "cost" in usage:
        told["ramify.cost"] = float(usage["cost"])
    if "settings" in step.inputs:
        request = Request(messages=[], **json.loads(read(step.inputs["settings"])))
        told["gen_ai.request.max_tokens"] = request.max_tokens
        told["gen_ai.request.temperature"] = request.temperature
        told["gen_ai.output.type"] = "json" if "schema" in step.inputs else "text"
        if request.seed is not None:
            told["gen_ai.request.seed"] = request.seed
    if output is not None:
        told["gen_ai.response.finish_reasons"] = [finish_reason(json.loads(read(output)))]
    return told


def finish_reason(reply: Mapping[str, Any]) -> str:
    if reply.get("truncated"):
        return "length"
    return "tool_call" if reply.get("message", {}).get("tool_calls") else "stop"


def _model(name: str) -> tuple[SpanKind, Attributes]:
    prefix, _, model = name.partition(":")
    if prefix in PROVIDERS:
        provider = _PROVIDER_NAMES.get(prefix, prefix)
        return SpanKind.CLIENT, {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
    before, slashes, rest = name.partition("://")
    model, _, scheme = before.rpartition("@")
    if slashes and scheme in ("http", "https"):
        address = urlsplit(f"//{rest}")
        told: Attributes = {
            "gen_ai.provider.name": "openai",
            "server.address": address.hostname or "",
            "server.port": address.port or (443 if scheme == "https" else 80),
        }
        return SpanKind.CLIENT, {**told, "gen_ai.request.model": model} if model else told
    is_file = PurePath(name).is_absolute()
    provider = "llama.cpp" if is_file or name == "local" or "/" in prefix else "custom"
    model = PurePath(name).name if is_file else name
    return SpanKind.INTERNAL, {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
