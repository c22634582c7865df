"""A run read as its models' turns: what each was told, what it said, and what came of that."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ramify.dispatch.answers import recorded_answer
from ramify.journal.events import AttemptFailed
from ramify.journal.store import RunRecord, Store, read_stored
from ramify.journal.summary import summarise
from ramify.journal.tree import Node, Tree
from ramify.models.protocol import Message, Reply, ToolCall
from ramify.models.recorded import read_call
from ramify.recall.chains.reading import is_refusal
from ramify.recall.chains.values import parts_of

_CORRECTION = re.compile(
    r"That will not do: (.*)\. Try again\.|That plan cannot run: (.*)\. Write the whole plan again.*"
    r"|That is wrong: (.*)\nWrite a corrected.*|Reply again, more briefly\.",
    re.DOTALL,
)
"""How the agent loop, the planner and the data team send a reply back."""
_OF_AN_AGENT = {"goal", "images", "material", "after"}
_FAILED_CALL = "Error: "
_A_GLIMPSE = 8
"""Code that allows so few tokens wants only to see how a reply begins."""

Gist = tuple[str, str, tuple[tuple[str, str], ...]]


@dataclass(eq=False)
class Turn:
    node: Node
    caller: Node
    messages: list[Message]
    reply: Reply
    effects: list[Node] = field(default_factory=list)
    """The steps that the reply asked for, or that code made of it."""
    results: list[tuple[ToolCall, str]] = field(default_factory=list)
    """What it was told of each of its tool calls."""
    correction: str | None = None
    """Why the reply was sent back."""

    @cached_property
    def said(self) -> str:
        return said(self.reply.message)

    @property
    def errors(self) -> list[str]:
        told = [text.removeprefix(_FAILED_CALL) for _, text in self.results if text.startswith(_FAILED_CALL)]
        return told or [node.error for node in self.effects if node.error]

    @property
    def refusal(self) -> str | None:
        """What was wrong with the reply itself, whatever became of its task."""
        if self.reply.truncated and self.reply.usage.output_tokens > _A_GLIMPSE:
            return "it was cut off at its token limit"
        return self.correction or next(iter(self.errors), None)


class History:
    """Superseded steps are no part of it."""

    def __init__(self, store: Store, record: RunRecord) -> None:
        self._store, tree = store, Tree()
        self.rejected: set[tuple[str, int]] = set()
        """Each task's key, with an attempt that a check or a schema rejected."""
        for event in store.events(record.id):
            tree.add(event)
            if isinstance(event, AttemptFailed) and event.rejected:
                self.rejected.add((event.step, event.attempt))
        self.summary = summarise(store, record, tree.usage)
        self.answer = recorded_answer(self.summary)
        self.root, self.model = tree.root, tree.settings.get("model", "")
        self.parents = {child: node for node in tree.nodes.values() for child in node.children}
        self.nodes: list[Node] = []
        self.superseded: list[Node] = []
        for node in tree.nodes.values():
            is_old = any(one.superseded for one in self.lineage(node))
            (self.superseded if is_old else self.nodes).append(node)
        self.nodes.sort(key=lambda node: node.started)

    @property
    def failure(self) -> str | None:
        """Why the run has no checked result."""
        if self.answer is None:
            status = self.summary.status
            return "the run failed" if status == "failed" else f"the run is {status}"
        if not self.answer.answered:
            return "the run ended with no answer"
        return None if all(check.passed for check in self.answer.checks) else "its answer failed a check"

    @cached_property
    def turns(self) -> list[Turn]:
        """In the order in which they began."""
        turns: list[Turn] = []
        in_attempt: dict[tuple[Node, int], list[Turn]] = defaultdict(list)
        for node in self.nodes:
            if (caller := self.parents.get(node)) is None:
                continue
            earlier = in_attempt[caller, node.attempt]
            if node.kind != "model":
                if earlier and (asker := self._asker(node, earlier)):
                    asker.effects.append(node)
            elif (call := read_call(node, self.read)).reply is not None:
                earlier.append(Turn(node, caller, call.messages, call.reply))
                turns.append(earlier[-1])
        _note_what_came_back(turns)
        return turns

    @cached_property
    def unanswered(self) -> set[Node]:
        """The teams whose result says why there is no answer."""
        return {node for node in self.nodes if node.kind == "task" and is_refusal(self.output(node))}

    def lineage(self, node: Node) -> Iterator[Node]:
        """The node, and then each above it."""
        above: Node | None = node
        while above is not None:
            yield above
            above = self.parents.get(above)

    def failed_attempts_around(self, node: Node) -> Iterator[tuple[int, Node]]:
        """Each failed attempt that the node was a part of, with its task."""
        for one, above in itertools.pairwise(self.lineage(node)):
            if one.attempt in above.failed_attempts:
                yield one.attempt, above

    def read(self, stored: str) -> str:
        return read_stored(self._store, stored)

    def inputs(self, node: Node) -> dict[str, Any]:
        return {name: self._value(stored) for name, stored in node.stored_inputs.items()}

    def output(self, node: Node) -> Any:
        return self._value(node.stored_output or "null")

    def tools(self, turn: Turn) -> list[dict[str, Any]]:
        offered: list[dict[str, Any]] = self._value(turn.node.stored_inputs.get("tools", "[]"))
        return offered

    def _value(self, stored: str) -> Any:
        return json.loads(self.read(stored), parse_constant=str)

    def _asker(self, node: Node, earlier: Sequence[Turn]) -> Turn | None:
        """An agent does what its model last said. Other code is followed by the words that it passes on."""
        if is_agent(earlier[-1].caller):
            is_an_answer = (
                "tools" in earlier[-1].node.stored_inputs and not earlier[-1].reply.message.tool_calls
            )
            return None if is_an_answer else earlier[-1]
        given = [part for _, part in parts_of(self.inputs(node)) if isinstance(part, str) and len(part) > 3]
        for turn in reversed(earlier):
            if any(2 * len(text) >= min(len(turn.said), 40) and text in turn.said for text in given):
                return turn
        return None


def is_agent(node: Node) -> bool:
    return node.stored_inputs.keys() >= _OF_AN_AGENT or node.name == "specialist"


def is_correction(message: Message) -> bool:
    return message.role == "user" and _CORRECTION.fullmatch(message.content) is not None


def said(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return "\n".join([message.content, *calls]).strip()


def gist(message: Message) -> Gist:
    """What is equal in two messages that say the same, whatever the ids of their calls."""
    calls = tuple((call.name, "".join(call.arguments.split())) for call in message.tool_calls)
    return message.role, message.content.strip(), calls


def _note_what_came_back(turns: Sequence[Turn]) -> None:
    by_prompt: dict[tuple[Gist, ...], list[Turn]] = defaultdict(list)
    latest: dict[tuple[Node, int], Turn] = {}
    for turn in turns:
        messages, prompt = turn.messages, tuple(map(gist, turn.messages))
        if len(messages) > 2 and (found := _CORRECTION.fullmatch(messages[-1].content)):
            start = messages[-2].content.strip().rstrip(";.")[:150].replace("(nothing)", "")
            for earlier in by_prompt[prompt[:-2]]:
                if start in earlier.said:
                    earlier.correction = next(filter(None, found.groups()), "it was too long")
        if (last := latest.get((turn.caller, turn.node.attempt))) and last.reply.message.tool_calls:
            told = {message.tool_call_id: message.content for message in messages}
            last.results = [
                (call, told[call.id]) for call in last.reply.message.tool_calls if call.id in told
            ]
        by_prompt[prompt].append(turn)
        latest[turn.caller, turn.node.attempt] = turn
