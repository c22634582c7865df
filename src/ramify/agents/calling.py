"""Making the calls that a model asks for, and telling it of failures that it can do something about."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import TypeVar

from pydantic import JsonValue
from pydantic_core import from_json

from ramify.agents.role import Notebook
from ramify.agents.shelf import Shelf
from ramify.errors import UsageError, is_an_outage
from ramify.kernel.artifact import Artifact
from ramify.kernel.concurrency import map as map_concurrently
from ramify.kernel.errors import Rejected
from ramify.kernel.failures import describe
from ramify.models.protocol import Message, ToolCall
from ramify.tools.protocol import Tool

R = TypeVar("R")


def is_fatal(error: Exception) -> bool:
    """Whether it is for the person to mend: a mistake in the program, or a model that cannot be reached."""
    return isinstance(error, UsageError) or is_an_outage(error)


async def outcome_of(call: Awaitable[R]) -> R | Exception:
    """Its result, or a failure that an agent can work round."""
    try:
        return await call
    except Exception as error:
        if is_fatal(error):
            raise
        return error


def read_arguments(call: ToolCall) -> dict[str, JsonValue]:
    try:
        arguments = from_json(call.arguments or "{}")
    except (ValueError, TypeError) as error:
        raise Rejected(f"the arguments are not valid JSON ({error}). Send one JSON object.") from None
    if not isinstance(arguments, dict):
        raise Rejected("the arguments must be one JSON object, with a field for each.")
    return arguments


async def make_calls(
    calls: Sequence[ToolCall], tools: Mapping[str, Tool], shelf: Shelf, notebook: Notebook | None = None
) -> list[Message]:
    """They are made at the same time, unless one is made for its effect."""

    async def make(call: ToolCall) -> JsonValue:
        if call.name not in tools:
            raise Rejected(f"there is no tool {call.name!r}. The tools are: {', '.join(tools) or 'none'}.")
        return await tools[call.name].call(read_arguments(call))

    if len(calls) == 1 or any(call.name in tools and tools[call.name].ordered for call in calls):
        outcomes = [await outcome_of(make(call)) for call in calls]
    else:
        outcomes = await map_concurrently(lambda call: outcome_of(make(call)), calls)
    messages = []
    for call, outcome in zip(calls, outcomes, strict=True):  # in order, so that a replay shelves them alike
        if notebook is not None:
            notebook.note_call(
                call.name, call.arguments, describe(outcome) if isinstance(outcome, Exception) else None
            )
        if isinstance(outcome, Exception):
            text, images = shelf.shorten(f"Error: {describe(outcome)}"), list[Artifact]()
        else:
            text, images = shelf.show(tools[call.name], outcome)
        messages.append(Message(role="tool", content=text, images=images, tool_call_id=call.id))
    return messages
