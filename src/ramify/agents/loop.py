"""The agent loop: ask the model, make the calls that it asks for, and go on until it answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ramify.agents.briefing import DATA_RANKS_LOWEST, opening, unwrapped
from ramify.agents.calling import make_calls
from ramify.agents.history import History
from ramify.agents.repetition import Repetition
from ramify.agents.role import Assignment, Role
from ramify.agents.shelf import Shelf
from ramify.errors import PromptTooLong, ReplyTruncated
from ramify.kernel.errors import Rejected
from ramify.models.calls import generate
from ramify.models.outputs import OutputFormat, output_format
from ramify.models.protocol import Message, Reply
from ramify.tools.protocol import Tool

_MOST_CORRECTIONS = 2


async def converse(role: Role, assignment: Assignment, tools: Mapping[str, Tool]) -> Any:
    """Work on the goal, in the current task, until the model gives a `role.output`."""
    expected, model = output_format(role.output), role.selected_model()
    shelf, repetition, corrections = Shelf(model), Repetition(role.name), 0
    if assignment.material:
        assignment = replace(assignment, material=shelf.shorten_all(assignment.material))
    has_data = tools or assignment.material or assignment.memories or assignment.lessons
    first = opening(role, assignment, DATA_RANKS_LOWEST if has_data else "")
    history = History(role, first, assignment.goal, model.context_tokens)
    for _ in range(role.max_turns):
        offered = {shelf.spec.name: shelf, **tools} if shelf.kept else {**tools}  # a search changes them
        reply = await _next_reply(role, history, offered, expected)
        if reply.message.tool_calls and not reply.truncated:
            results = await make_calls(reply.message.tool_calls, offered, shelf, assignment.notebook)
            repetition.watch(reply.message.tool_calls, results)
            history.add_reply(reply)
            history.messages += results
            continue
        try:
            return _answer(role, reply, expected)
        except (Rejected, ReplyTruncated) as error:
            if (corrections := corrections + 1) > _MOST_CORRECTIONS:
                raise
            advice = (
                "Reply again, more briefly." if reply.truncated else f"That will not do: {error}. Try again."
            )
            said = Message(role="assistant", content=reply.message.content.strip() or "(nothing)")
            history.messages += [said, Message(role="user", content=advice)]
    raise Rejected(
        f"{role.name} had no answer after {role.max_turns} turns. Narrow its goal, or raise max_turns."
    )


async def _next_reply(
    role: Role, history: History, tools: Mapping[str, Tool], expected: OutputFormat
) -> Reply:
    if history.is_nearly_full():
        await history.condense()
    specs = [tool.spec for tool in tools.values()]
    try:
        return await generate(
            role.request(history.messages, specs, output_schema=expected.schema), model=role.model
        )
    except PromptTooLong:  # sizes are only estimated
        if not await history.condense():
            raise
    return await generate(
        role.request(history.messages, specs, output_schema=expected.schema), model=role.model
    )


def _answer(role: Role, reply: Reply, expected: OutputFormat) -> Any:
    if reply.truncated:
        raise ReplyTruncated(
            f"{role.name}'s reply was cut off at {role.max_tokens:,} tokens. Raise max_tokens."
        )
    if not reply.message.content.strip():
        raise Rejected("the reply was empty")
    return expected.parse(unwrapped(reply.message.content))
