"""Reading a run's journal as episodes."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from ramify.journal import events as ev
from ramify.journal.store import Store, read_stored
from ramify.journal.tree import Node, Tree
from ramify.kernel.registry import TASK_PREFIX, find_task
from ramify.kernel.task import Task
from ramify.recall.chains.episodes import Call, Episode
from ramify.recall.chains.schemas import properties_of, schema_digest
from ramify.recall.chains.values import Knowledge, pattern_of, same, text_of
from ramify.tools.functions import as_tool
from ramify.tools.protocol import safe_name

_OF_AN_AGENT = {"goal", "images", "material", "after"}
_OF_A_REMOTE_AGENT = {"goal", "material"}
_OF_THE_SANDBOX = {"code", "state", "inputs"}
_COMPOSITES = "ramify.recall.chains."
_TEAMS = ("ramify.dispatch.", "ramify.teams.", "ramify.recipes.")
_RECENT = 50
_ReadOnly = dict[tuple[str, str], bool]
"""By MCP server and tool."""


def is_refusal(output: object) -> bool:
    """Whether it is a team's answer that says why there is none."""
    return isinstance(output, dict) and output.get("answered") is False and "checks" in output


class RecordedRun:
    def __init__(self, store: Store, run: str) -> None:
        self._store, self._run = store, run
        self._tree = Tree()
        self._began: dict[str, int] = {}
        self._ended: dict[str, int] = {}
        self._fingerprints: dict[str, str] = {}
        self._identities: dict[tuple[str, str], str] = {}
        self._schemas: dict[str, dict[str, Any]] = {}
        self._once: set[str] = set()
        for place, event in enumerate(store.events(run)):
            self._tree.add(event)
            if isinstance(event, ev.StepStarted):
                self._began[event.step], self._fingerprints[event.step] = place, event.fingerprint
            elif isinstance(event, ev.Observed) and event.key.startswith("once "):
                self._once.add(json.loads(event.value)["tool"])
            elif isinstance(event, ev.StepFinished | ev.StepFailed):
                self._ended[event.step] = place
                for identity, fingerprint in event.relied_on.items():
                    if identity.startswith(TASK_PREFIX):
                        name = identity.split(":", 3)[3:] or identity.replace(":", ".").rsplit(".", 1)[1:]
                        self._identities[name[0], fingerprint] = identity.removeprefix(TASK_PREFIX)

    def agents(self, *, nested: bool = True) -> Iterator[Node]:
        """Each that reached its goal, in attempts that were accepted all the way up."""
        pending = [self._tree.root] if self._tree.root else []
        while pending:
            node = pending.pop()
            if node.status == "done":
                if is_agent := node.stored_inputs.keys() >= _OF_AN_AGENT:
                    yield node
                if nested or not is_agent:
                    pending += reversed(_accepted(node))

    def scope_of(self, agent: Node) -> str | None:
        """That of its experience. An agent with a memory leaves nothing there."""
        chores = {node.name: node for node in _accepted(agent) if node.stored_inputs.keys() == {"about"}}
        if "recall lessons" not in chores or "recall" in chores:
            return None
        return str(self._inputs(chores["recall lessons"])["about"]["scope"])

    def episode(self, agent: Node, root_module: str) -> Episode:
        inputs = self._inputs(agent)
        module = root_module if agent is self._tree.root else self._identity(agent).partition(":")[0]
        given = Knowledge(text_of([inputs["goal"], inputs["material"], inputs["after"]]))
        episode = Episode(self._run, agent.name, str(inputs["goal"]), given, [])
        episode.calls = self._calls_under(agent, episode, (module, agent.name))
        return episode

    def _calls_under(self, agent: Node, episode: Episode, holder: tuple[str, str]) -> list[Call]:
        accepted = sorted(_accepted(agent), key=lambda node: self._began.get(node.key, 0))
        episode.left_out += sum(node.kind == "tool" for node in {*agent.children} - {*accepted})
        calls: list[Call] = []
        turn: Node | None = None
        read_only: _ReadOnly = {}
        for node in accepted:
            identity = self._identity(node)
            if node.kind == "model":
                turn = node if node.name == "generate" and node.status == "done" else turn
            elif identity == "ramify.tools.mcp.toolset:list_tools" and node.status == "done":
                server = json.loads(self._inputs(node)["server"])[0][0]
                read_only |= {(server, one["name"]): one["read_only"] for one in self._output(node)}
            elif identity == "ramify.tools.sandbox.toolset:describe_files":
                links, write = self._inputs(node).values()
                episode.sandbox = [path for path in links.values() if path not in write], write
            elif turn is not None and (said := self._asked_for(turn)) is not None:
                for part in _accepted(node) if identity.startswith(_COMPOSITES) else [node]:
                    if call := self._call(part, turn, episode, holder, read_only):
                        is_planned = "tools" not in turn.stored_inputs
                        call.unspoken = frozenset(_unspoken(call, said, calls, is_planned))
                        call.in_composite = part is not node
                        calls.append(call)
        kept = [
            call
            for place, call in enumerate(calls)
            if call.obstacle != "failed" or not any(later.tool == call.tool for later in calls[place + 1 :])
        ]
        episode.left_out += len(calls) - len(kept)
        return kept

    def _call(
        self, node: Node, turn: Node, episode: Episode, holder: tuple[str, str], read_only: _ReadOnly
    ) -> Call | None:
        """None for one of Ramify's own chores."""
        began, identity = self._began.get(node.key, 0), self._identity(node)
        ended = self._ended.get(node.key, began)
        call = Call(tool=safe_name(node.name), began=began, ended=ended, turn=self._ended[turn.key])
        kinds, is_ours = {below.kind for below in node.walk()}, identity.startswith("ramify.")
        is_chore = is_ours and node.kind == "task" and not identity.startswith(_TEAMS)
        if is_chore and "tool" not in kinds and node.name != "specialist":
            return None
        if node.status != "done":
            call.obstacle = "failed"
            return call
        call.arguments, call.result = self._inputs(node), self._output(node)
        call.holder = holder
        call.is_protected = node.name in self._once or (node.kind == "tool" and "question" in kinds)
        if node.kind == "question":
            call.obstacle = "asked"
        elif is_chore or call.arguments.keys() >= _OF_AN_AGENT:
            member = holder if is_chore else (identity.partition(":")[0], node.name)
            call.obstacle, call.inner = "delegated", self._calls_under(node, episode, member)
        elif (node.kind == "task" and call.arguments.keys() == _OF_A_REMOTE_AGENT) or (
            "model" in kinds or identity.startswith(_TEAMS)
        ):
            call.obstacle = "used a model"
        elif is_ours:
            _unwrap(call, read_only)
        else:
            call.defined_at = ":".join(identity.split(":")[:2]) or None
            call.effect = "some" if call.result is None or node.name in self._once else "unknown"
            _look_up_effect(call, identity)
        if call.obstacle is None and (schema := self._offered(turn).get(call.tool)) is not None:
            call.schema_digest = schema_digest(schema)
            if not is_ours:
                call.arguments = {n: v for n, v in call.arguments.items() if n in properties_of(schema)}
        return call

    def _asked_for(self, turn: Node) -> str | None:
        """The reply's words. None if it was the answer, so that any later call is a check's."""
        message = self._output(turn)["message"]
        calls = [call["arguments"] for call in message.get("tool_calls", ())]
        if "tools" in turn.stored_inputs and not calls:
            return None
        return "\n".join([message["content"], *calls]).casefold()

    def _offered(self, turn: Node) -> dict[str, Any]:
        stored = turn.stored_inputs.get("tools", "[]")
        if stored not in self._schemas:
            self._schemas[stored] = {spec["name"]: spec["parameters"] for spec in self._read(stored)}
        return self._schemas[stored]

    def _identity(self, node: Node) -> str:
        fingerprint = self._fingerprints.get(node.key, "").removesuffix(" denied")
        return self._identities.get((node.name, fingerprint), "")

    def _inputs(self, node: Node) -> dict[str, Any]:
        return {name: self._read(stored) for name, stored in node.stored_inputs.items()}

    def _output(self, node: Node) -> Any:
        return self._read(node.stored_output or "null")

    def _read(self, stored: str) -> Any:
        return json.loads(read_stored(self._store, stored))


def _accepted(node: Node) -> list[Node]:
    return [one for one in node.children if not one.superseded and one.attempt not in node.failed_attempts]


def _unwrap(call: Call, read_only: _ReadOnly) -> None:
    """The steps of Ramify's own toolsets hold more than the model gave and got."""
    inputs: Any = call.arguments
    output: Any = call.result
    if inputs.keys() == _OF_THE_SANDBOX:
        call.arguments, call.result = {"code": inputs["code"]}, output["output"]
        call.sandboxed, call.effect = True, "some"
        call.obstacle = None if output["succeeded"] else "failed"
    elif isinstance(inputs.get("arguments"), dict):
        call.arguments = inputs["arguments"]
        if isinstance(output, dict) and "value" in output and not output.get("files"):
            call.result = output.get("file") or output["value"]
        if inputs.keys() >= {"server", "tool"}:
            call.server = inputs["server"]
            call.effect = "none" if read_only.get((inputs["server"], inputs["tool"])) else "some"
        elif "method" in inputs:
            call.effect = "none" if inputs["method"].upper() in ("GET", "HEAD") else "some"
    elif "skill" in inputs:  # it read instructions
        call.obstacle = "asked"


def _look_up_effect(call: Call, identity: str) -> None:
    """The journal does not hold what a tool declares. No code is imported to find out."""
    task = find_task(TASK_PREFIX + identity) if identity.partition(":")[0] in sys.modules else None
    if isinstance(task, Task):
        is_pure = task.conduct is not None and task.conduct.effect == "pure" and not task.conduct.approval
        call.effect = "some" if as_tool(task).ordered else "none" if is_pure else "undeclared"


def _unspoken(call: Call, said: str, earlier: Sequence[Call], is_planned: bool) -> Iterator[str]:
    """A plan may give a value by position, or by the name of a result."""
    for name, value in call.arguments.items() if call.defined_at else ():
        if not is_planned:
            is_spoken = f'"{name}"'.casefold() in said
        else:
            written = json.dumps(value, ensure_ascii=False).strip('"').casefold().removesuffix(".0")
            is_spoken = (
                isinstance(value, list | dict)
                or " " in written
                or any(re.search(pattern_of(word), said) for word in (name.casefold(), written))
                or any(same(value, part) for one in earlier[-_RECENT:] for _, part in one.parts)
            )
        if not is_spoken:
            yield name
