"""Forking a run at one of its nodes, with that node's inputs or output as a person has changed them."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from ramify.dispatch.kept_files import keep_files_in
from ramify.errors import UsageError
from ramify.journal.store import RunRecord, Store, read_stored
from ramify.journal.tree import Node, Tree
from ramify.kernel.forks import FORKED_FROM, create_fork
from ramify.models.edits import message_with, reply_with
from ramify.models.recorded import read_call

EDIT_NOT_REACHED = (
    "The edited node was never reached, because the code or the files above it have changed since the run. "
    "So the edit had no effect."
)


async def fork(
    store: Store, source: RunRecord, node: str, inputs: Mapping[str, str], output: str | None
) -> RunRecord:
    """A new run, ready to be resumed. Each value is as typed: plain where it replaces text, or else JSON.

    An input's name may go on into its fields, as in `job.goal`.
    """
    if bool(inputs) == (output is not None):
        raise UsageError("a fork changes either a node's inputs or its output. Give one or the other.")
    found = find_node(Tree(store.events(source.id)), node)
    edit = _edited_call if found.kind == "model" else _edited_task
    texts, result = edit(found, store, inputs, output)
    labels = {**source.labels, FORKED_FROM: source.id}
    if "goal" in labels and found.stored_inputs.keys() >= source.inputs.keys():
        labels["goal"] = _new_goal(labels["goal"], found, store, texts)
    if "out" in labels:
        keep_files_in(store, labels["out"])
    return await create_fork(store, source, found.key, texts, result, labels)


def find_node(tree: Tree, wanted: str) -> Node:
    """By its name, by the start of its key, or as `call N`, which is how `ramify show` numbers them."""
    nodes = list(tree.root.walk()) if tree.root else []
    calls = [node for node in nodes if node.kind == "model"]
    found = (
        [node for number, node in enumerate(calls, 1) if wanted == f"call {number}"]
        or [node for node in nodes if node.name == wanted and not node.superseded]
        or [node for node in nodes if wanted and node.key.startswith(wanted)]
    )
    if not found:
        raise UsageError(f"the run has no node {wanted!r}. `ramify show RUN --tree` gives each one's key.")
    if len(found) > 1:
        keys = ", ".join(node.key[:8] for node in found[:5])
        raise UsageError(f"{len(found)} nodes go by {wanted!r} ({keys}). Give the key of one.")
    if any(node.superseded and found[0] in node.walk() for node in nodes):
        raise UsageError(f"{found[0].name} is no longer called in that run, so an edit would change nothing.")
    return found[0]


def _edited_call(
    node: Node, store: Store, inputs: Mapping[str, str], output: str | None
) -> tuple[dict[str, str], str | None]:
    read = partial(read_stored, store)
    messages = [name for name in node.stored_inputs if name.startswith("message ")]
    _refuse_unknown(inputs, messages, node.name)
    texts = {name: message_with(read(node.stored_inputs[name]), typed) for name, typed in inputs.items()}
    return texts, None if output is None else reply_with(output, read_call(node, read).options)


def _edited_task(
    node: Node, store: Store, inputs: Mapping[str, str], output: str | None
) -> tuple[dict[str, str], str | None]:
    values = {name: json.loads(read_stored(store, stored)) for name, stored in node.stored_inputs.items()}
    for name, typed in inputs.items():
        holder, owner = values, node.name
        *path, last = name.split(".")
        for part in path:
            _refuse_unknown([part], holder, owner)
            holder, owner = holder[part] if isinstance(holder[part], dict) else {}, part
        _refuse_unknown([last], holder, owner)
        holder[last] = _as_typed(typed, holder[last], name)
    texts = {name: json.dumps(values[name]) for name in {name.partition(".")[0] for name in inputs}}
    before = None if node.stored_output is None else json.loads(read_stored(store, node.stored_output))
    before = "" if node.kind == "question" else before
    return texts, None if output is None else json.dumps(_as_typed(output, before, "the output"))


def _as_typed(typed: str, before: object, name: str) -> object:
    if isinstance(before, str):
        return typed
    try:
        return json.loads(typed)
    except (ValueError, RecursionError) as error:
        if before is None:
            return typed
        raise UsageError(
            f"{name} must be JSON, like {json.dumps(before):.60}, and it is not: {error}."
        ) from None


def _refuse_unknown(names: Iterable[str], known: Collection[str], owner: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"{owner} has no {unknown[0]!r} to edit. It has: {', '.join(known) or 'nothing'}.")


def _new_goal(goal: str, node: Node, store: Store, texts: Mapping[str, str]) -> str:
    for name, text in texts.items():
        before, after = (json.loads(one) for one in (read_stored(store, node.stored_inputs[name]), text))
        if isinstance(before, dict) and isinstance(after, dict):
            before, after = before.get("goal"), after.get("goal")
        if before == goal and isinstance(after, str):
            return after
    return goal
