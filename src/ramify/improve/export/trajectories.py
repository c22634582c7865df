"""A trajectory for each task that called a model."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from ramify.agents.shelf import as_text
from ramify.improve.blame.turns import History, is_agent
from ramify.improve.export.examples import Conversation
from ramify.improve.export.protocol import (
    ApiAction,
    CodeAction,
    Item,
    MessageAction,
    TextObservation,
    Trajectory,
)
from ramify.journal.tree import Node
from ramify.models.protocol import Message, ToolCall

_VERSION = "1"
_ENDS_IN_CODE = re.compile(r"((?:(?!```).)*)```(\w+)\n((?:(?!```).)*?)\n?```\s*", re.DOTALL)


def trajectories(
    history: History, talks: Sequence[Conversation], run_flaw: str | None
) -> Iterator[Trajectory]:
    by_attempt: dict[tuple[Node, int], list[Conversation]] = defaultdict(list)
    for talk in talks:
        by_attempt[talk.last.turn.caller, talk.last.turn.node.attempt].append(talk)
    run = history.summary.record.id
    for (node, attempt), own in by_attempt.items():
        content: list[Item] = []
        flawed: list[int] = []
        for talk in own:
            for item, is_flawed in _items(history, talk):
                flawed += [len(content)] * is_flawed
                content.append(item)
        parent = history.parents.get(node)
        details: dict[str, JsonValue] = {
            "source": "ramify",
            "version": _VERSION,
            "run": run,
            "node": node.key,
            "parent": parent.key if parent else "",
            "path": "/".join(one.name for one in [*history.lineage(node)][::-1]),
            "model": history.model,
            "tools": json.dumps([*{tool["name"]: tool for talk in own for tool in talk.last.tools}.values()]),
            "checks": ", ".join(node.checks) if attempt not in node.failed_attempts else "",
            "flaw": run_flaw or own[-1].last.flaw or "",
            "flawed_actions": ",".join(map(str, flawed)),
        }
        yield Trajectory(id=f"{run}-{node.key}-{attempt}", content=content, details=details)


def _items(history: History, talk: Conversation) -> Iterator[tuple[Item, bool]]:
    """Each with whether it is an action that should not be imitated."""
    messages = talk.messages
    for place, message in enumerate(messages):
        if message.role in ("system", "user"):
            yield TextObservation(content=message.content, source="user"), False
        if message.role != "assistant":
            continue
        made = talk.replies.get(place)
        is_flawed = bool(made and made.flaw)
        for number, call in enumerate(message.tool_calls):
            yield _call(call, None if number else message.content or None), is_flawed
            told = (one.content for one in messages[place:] if one.tool_call_id == call.id)
            if (result := next(told, None)) is not None:
                yield TextObservation(content=result, source="environment"), False
        if not message.tool_calls:
            yield _words(message), is_flawed
            for step in made.turn.effects if made and is_agent(made.turn.caller) else ():
                yield ApiAction(function=step.name, kwargs=history.inputs(step)), step.status != "done"
                result = f"Error: {step.error}" if step.error else as_text(history.output(step))
                yield TextObservation(content=result, source="environment"), False


def _call(call: ToolCall, description: str | None) -> Item:
    try:
        arguments = json.loads(call.arguments or "{}", parse_constant=str)
        return ApiAction(function=call.name, kwargs=arguments, description=description)
    except (ValueError, RecursionError):
        return MessageAction(content=f"{call.name}({call.arguments})", description=description)


def _words(message: Message) -> Item:
    if (code := _ENDS_IN_CODE.fullmatch(message.content)) and code[2] != "json":
        return CodeAction(language=code[2], content=code[3], description=code[1].strip() or None)
    return MessageAction(content=message.content)
