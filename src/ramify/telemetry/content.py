"""What is said of a step only when content is asked for: prompts, replies, arguments and results."""

import json
from typing import Any

from ramify.journal.events import StepStarted
from ramify.telemetry.attributes import Attributes, Read, finish_reason

_LONGEST_TEXT = 100_000


def of_step(step: StepStarted, output: str | None, read: Read) -> Attributes:
    inputs = {name: json.loads(read(stored)) for name, stored in step.inputs.items()}
    if step.kind == "model":
        return _of_call(inputs, None if output is None else json.loads(read(output)))
    is_tool = step.kind == "tool"
    told: Attributes = {"gen_ai.tool.call.arguments" if is_tool else "ramify.inputs": cut(_json(inputs))}
    if output is not None:
        told["gen_ai.tool.call.result" if is_tool else "ramify.output"] = cut(read(output))
    return told


def cut(text: str) -> str:
    return _encodable(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")


def _of_call(inputs: dict[str, Any], outcome: dict[str, Any] | None) -> Attributes:
    messages = [_message(one) for name, one in inputs.items() if name.startswith("message ")]
    told: Attributes = {"gen_ai.input.messages": _json(messages)}
    if "tools" in inputs:
        told["gen_ai.tool.definitions"] = _json([{"type": "function", **tool} for tool in inputs["tools"]])
    if stop := inputs.get("settings", {}).get("stop"):
        told["gen_ai.request.stop_sequences"] = stop
    if outcome is None:
        return told
    reply = outcome.get("message")
    if reply is None:
        odds = dict(zip(inputs["options"], outcome["probabilities"], strict=False))
        reply = {"role": "assistant", "content": _json(odds)}
    told["gen_ai.output.messages"] = _json([{**_message(reply), "finish_reason": finish_reason(outcome)}])
    return told


def _message(message: dict[str, Any]) -> dict[str, Any]:
    text = cut(message["content"])
    parts: list[dict[str, Any]] = []
    if message["role"] == "tool":
        parts.append({"type": "tool_call_response", "id": message.get("tool_call_id"), "response": text})
    elif text:
        parts.append({"type": "text", "content": text})
    parts += [
        {"type": "file", "modality": "image", "file_id": image["digest"]}
        for image in message.get("images", ())
    ]
    parts += [
        {"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": _parsed(call["arguments"])}
        for call in message.get("tool_calls", ())
    ]
    return {"role": message["role"], "parts": parts}


def _parsed(arguments: str) -> object:
    text = cut(arguments)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _json(value: object) -> str:
    return _encodable(json.dumps(value, ensure_ascii=False))


def _encodable(text: str) -> str:
    """Protobuf refuses lone surrogates, as in a file name that is not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
