"""A recorded run as JSON, and that same object as people read it."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from rich.console import Console
from rich.text import Text

from ramify.cli.layout import drawn, indented, one_line, status_mark, usage_line
from ramify.journal.store import Store, read_stored
from ramify.journal.tree import Node, Usage
from ramify.models.recorded import read_call

Shown = dict[str, Any]


def node_object(node: Node, store: Store | None) -> Shown:
    """With a store to read them from, it has the node's values too."""
    fields = (
        "key",
        "kind",
        "name",
        "status",
        "attempt",
        "superseded",
        "note",
        "error",
        "failed_attempts",
        "checks",
    )
    shown = {field: getattr(node, field) for field in fields} | {"usage": asdict(node.usage)}
    if store is not None:
        read = partial(read_stored, store)
        if node.kind == "model":
            shown["call"] = read_call(node, read).model_dump(mode="json")
        else:
            shown["inputs"] = {name: _value(read(stored)) for name, stored in node.stored_inputs.items()}
            shown["output"] = None if node.stored_output is None else _value(read(node.stored_output))
    return shown | {"children": [node_object(child, store) for child in node.children]}


def _value(text: str) -> Any:
    return json.loads(text, parse_constant=str)  # NaN is not JSON


def run_lines(console: Console, run: Shown) -> Iterator[Text]:
    yield Text(f"run {run['run']}: {run['status']}", "bold")
    facts = {name: run[name] for name in ("goal", "answer", "error", "started", "model")}
    facts |= {"paused": "; ".join(run["pauses"].values()), "usage": usage_line(Usage(**run["usage"]))}
    for name, fact in facts.items():
        if fact:
            yield Text.assemble((f"{name:9}", "dim"), one_line(fact, 2000))
    if run["tree"] is None:
        return
    yield Text()
    calls: list[tuple[str, Shown]] = []
    yield from _tree_lines(console, run["tree"], "", "", "", calls)
    first_seen: dict[str, int] = {}
    for number, (caller, node) in enumerate(calls, start=1):
        if "call" in node:
            yield Text()
            yield Text(f"Call {number}, by {one_line(caller, 80)}", "bold")
            yield from _call_lines(node, number, first_seen)


def _tree_lines(
    console: Console, node: Shown, parent: str, lead: str, indent: str, calls: list[tuple[str, Shown]]
) -> Iterator[Text]:
    name, usage = node["name"], Usage(**node["usage"])
    if node["kind"] == "model":
        calls.append((parent, node))
        name = f"call {len(calls)}: {name}"
    facts = [usage_line(usage).removeprefix("1 model call, " if node["kind"] == "model" else "")]
    facts += [f"attempt {node['attempt']}"] if node["attempt"] > 1 else []
    facts += [node["status"]] if node["status"] in ("running", "cancelled") else []
    facts += ["superseded"] if node["superseded"] else []
    facts += [f"key {node['key'][:8]}"]
    yield Text.assemble(
        (drawn(console, lead), "dim"),
        status_mark(console, node["status"]),
        f" {one_line(name, 80)}",
        (f"  {', '.join(facts)}", "dim"),
        f"  {one_line(node['note'], 300)}" if node["note"] else "",
    )
    remarks = [(f"attempt {n} failed: {reason}", "yellow") for n, reason in node["failed_attempts"].items()]
    remarks += [(f"passed {check}: {shown}".rstrip(": "), "green") for check, shown in node["checks"].items()]
    remarks += [(node["error"], "red")] if node["error"] else []
    rail = drawn(console, indent + ("│ " if node["children"] else "  "))
    for remark, style in remarks:
        yield Text.assemble((rail, "dim"), (one_line(remark, 500), style))
    for child in node["children"]:
        branch, below = ("└─ ", "   ") if child is node["children"][-1] else ("├─ ", "│  ")
        yield from _tree_lines(console, child, node["name"], indent + branch, indent + below, calls)


def _call_lines(node: Shown, number: int, first_seen: dict[str, int]) -> Iterator[Text]:
    call = node["call"]
    for message in call["messages"]:
        content = message["content"]
        if len(content) > 200 and first_seen.setdefault(content, number) != number:
            yield Text(f"  {message['role']}: as in call {first_seen[content]}", "dim")
        else:
            yield from _section(message["role"], _message_text(message))
    if call["probabilities"] is not None:
        odds = (f"{probability:.3f}  {option}" for option, probability in call["probabilities"].items())
        yield from _section("choice", "\n".join(odds))
    elif call["reply"] is not None:
        title = "reply, cut off at its token limit" if call["reply"]["truncated"] else "reply"
        yield from _section(title, _message_text(call["reply"]["message"]))
    else:
        yield from _section("no reply", node["error"] or node["status"])


def _message_text(message: Shown) -> str:
    tool_calls = (f"{call['name']}({call['arguments']})" for call in message["tool_calls"])
    return "\n".join([message["content"], *tool_calls])


def _section(title: str, text: str) -> list[Text]:
    return [Text(f"  {title}:", "cyan"), *indented(text, "    ")]
