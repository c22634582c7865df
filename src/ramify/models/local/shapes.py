"""Typed replies and tool calls, as one JSON schema that decoding is held to."""

import contextlib
import hashlib
import json
import re
from typing import Any

from ramify.errors import RequestRefused
from ramify.models.local.bundle import Bundle
from ramify.models.local.relaxing import holdable
from ramify.models.protocol import Message, Request, ToolCall, ToolSpec

# Told less, or shown the answer's schema last, a small model answers at once with a promise or a guess.
_USAGE = (
    'You can look things up and act only through them. Reply with your next step: {"tool": name, '
    '"arguments": {...}}. You will then get its result. Never say what you will do, and never guess what a '
    'tool would return. Once the results you need are in, reply {"answer": ...}.'
)
# In a JSON string, a small model squeezes a whole program onto one line, which does not parse.
_CODE_USAGE = 'Reply {{"tool": {}}} and then a block of code.'
_CODE_TOOL, _CODE_START, CODE_END = "python", "\n```python\n", "\n```"
_PLAIN = ("string", "number", "integer", "boolean")
_ANSWER_BEGUN = re.compile(r'\s*\{\s*"answer"\s*:\s*("(?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4})*)')


def constrain(request: Request) -> tuple[list[Message], dict[str, Any] | None]:
    """The messages, with the reply's shape explained, and as much of it as decoding can be held to."""
    if request.tools:
        return _explained(request), holdable(_call_or_answer(request))
    return _explained(request), request.output_schema and holdable(request.output_schema)


def _explained(request: Request) -> list[Message]:
    messages = list(request.messages)
    shape = (
        request.output_schema
        and f"The answer is JSON that follows this schema: {_brief(request.output_schema)}"
    )
    if not request.tools:
        return [*messages, Message(role="user", content=shape)] if shape else messages

    listing = "\n".join(
        f"- {tool.name}: {tool.description} "
        + (_CODE_USAGE.format(json.dumps(tool.name)) if _takes_code(tool) else _brief(tool.parameters))
        for tool in request.tools
    )
    answer = _answer_schema(request)
    usage = (
        f"{_USAGE} The answer follows this schema: {_brief(answer)}"
        if answer.get("type") not in _PLAIN or "enum" in answer
        else _USAGE
    )
    # Inside the stable prefix, but as late as can be, so that agents with other tools share what is before.
    at = max((index for index, message in enumerate(messages) if message.stable), default=0)
    at = at if messages[at].role == "user" else 0
    instructions = messages[at]
    listed = f"You have these tools:\n{listing}\n{usage}"
    if at or instructions.role == "system":
        messages[at] = instructions.model_copy(update={"content": f"{instructions.content}\n\n{listed}"})
    else:
        messages.insert(0, Message(role="system", content=listed))
    return messages


def _call_or_answer(request: Request) -> dict[str, Any]:
    bundle = Bundle()
    answer = bundle.add(
        request.output_schema or {"type": "string"}, "value" if _is_wrapped(request) else None
    )
    forms: list[dict[str, Any]] = [
        {"tool": {"const": tool.name}}
        | ({} if _takes_code(tool) else {"arguments": bundle.add(tool.parameters)})
        for tool in request.tools
    ]
    return {
        "$defs": bundle.definitions,
        "anyOf": [
            {"type": "object", "properties": form, "required": list(form), "additionalProperties": False}
            for form in (*forms, {"answer": answer})
        ],
    }


def start_of_code(request: Request, text: str) -> str | None:
    """How the reply goes on, if it is complete and names a tool that takes code."""
    reply = _opening_object(text.strip())[0] if request.tools else {}
    return json.dumps(reply) + _CODE_START if reply.keys() == {"tool"} else None


def as_written(call: ToolCall) -> str:
    """An earlier call, in the form that the model would write it."""
    with contextlib.suppress(ValueError):
        match json.loads(call.arguments):
            case {"code": str(code), **others} if not others and call.name == _CODE_TOOL:
                return f"{json.dumps({'tool': call.name})}{_CODE_START}{code}{CODE_END}"
    return f'{{"tool": {json.dumps(call.name)}, "arguments": {call.arguments}}}'


def read_reply(request: Request, text: str) -> Message:
    """The message that a complete reply to `constrain(request)` stands for."""
    if not request.tools:
        return Message(role="assistant", content=text)
    reply, end = _opening_object(text := text.strip())
    if "tool" in reply:
        reply.setdefault("arguments", {"code": text[end:].removeprefix(_CODE_START).removesuffix(CODE_END)})
        identity = hashlib.sha256(f"{len(request.messages)} {text}".encode()).hexdigest()[:12]
        call = ToolCall(id=f"call_{identity}", name=reply["tool"], arguments=json.dumps(reply["arguments"]))
        return Message(role="assistant", content="", tool_calls=[call])
    answer: Any = {"value": reply["answer"]} if _is_wrapped(request) else reply["answer"]
    return Message(role="assistant", content=answer if request.output_schema is None else json.dumps(answer))


def text_so_far(request: Request, text: str) -> str:
    """What the message's text starts with, given the start of a reply to `constrain(request)`."""
    if not request.tools:
        return text
    begun = _ANSWER_BEGUN.match(text) if request.output_schema is None else None
    return re.sub("[\ud800-\udbff]$", "", json.loads(f'{begun[1]}"', strict=False)) if begun else ""


def _opening_object(text: str) -> tuple[dict[str, Any], int]:
    """The call or the answer, and where it ends."""
    with contextlib.suppress(ValueError):
        match json.JSONDecoder(strict=False).raw_decode(text):
            case ({"tool": str()} | {"answer": _}) as reply, end:
                return reply, end
    raise RequestRefused(
        "The embedded model could not be held to the schemas of its tools, and wrote neither a call nor an "
        "answer. Give it fewer or simpler tools, or use a hosted model."
    )


def _is_wrapped(request: Request) -> bool:
    schema: Any = request.output_schema or {}
    return list(schema.get("properties", ())) == ["value"]


def _answer_schema(request: Request) -> dict[str, Any]:
    """A number or a list is already in an object here, and a model will not write a second one round it."""
    schema: Any = request.output_schema or {"type": "string"}
    return dict(schema["properties"]["value"] if _is_wrapped(request) else schema)


def _takes_code(tool: ToolSpec) -> bool:
    return tool.name == _CODE_TOOL and tool.parameters.get("required") == ["code"]


def _brief(schema: Any) -> str:
    """A schema without the titles that Pydantic adds: every token of a prompt takes time."""

    def untitled(part: Any) -> Any:
        if isinstance(part, dict):
            return {k: untitled(v) for k, v in part.items() if not (k == "title" and isinstance(v, str))}
        return [untitled(item) for item in part] if isinstance(part, list) else part

    return json.dumps(untitled(schema), ensure_ascii=False, separators=(",", ":"))
