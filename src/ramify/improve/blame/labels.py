"""Each step as helpful, neutral or harmful, with the reason."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ramify.agents.shelf import as_text
from ramify.improve.blame.signs import Result, Sign, Weight, quoted
from ramify.improve.blame.turns import History
from ramify.journal.tree import Node

Label = Literal["helpful", "neutral", "harmful"]


@dataclass(frozen=True)
class Step:
    key: str
    task: str
    kind: str
    did: str
    label: Label
    reason: str
    certain: bool = False
    """The run itself refused it. Any other harm is inferred."""
    mended: bool = False


def labelled(
    history: History, signs: Sequence[Sign], result: Result, culprit: Node | None
) -> dict[Node, Step]:
    against: dict[Node, list[Sign]] = defaultdict(list)
    for one in signs:
        against[one.step].append(one)
    turns = {turn.node: turn for turn in history.turns}
    askers = {node: turn.node for turn in history.turns for node in turn.effects}
    steps: dict[Node, Step] = {}
    for node in history.nodes:
        if node.kind == "task" and node.children and node not in against:
            continue
        sign = max(against.get(node, ()), key=lambda sign: sign.weight, default=None)
        asker = steps.get(askers[node]) if node in askers else None
        label, reason = _judged(history, node, sign, asker, result, culprit)
        did = turns[node].said if node in turns else _what_it_did(history, node)
        harm = sign if label == "harmful" else None
        steps[node] = Step(
            node.key,
            history.parents.get(node, node).name,
            node.kind,
            quoted(did, 300),
            label,
            reason,
            certain=harm is not None and harm.weight == Weight.SHOWN,
            mended=harm is not None and harm.mended,
        )
    return steps


def _judged(
    history: History, node: Node, sign: Sign | None, asker: Step | None, result: Result, culprit: Node | None
) -> tuple[Label, str]:
    if sign is not None and sign.weight >= Weight.LIKELY:
        return "harmful", sign.reason
    if sign is not None and not (sign.weight == Weight.DOUBT and result == "right"):
        return "neutral", sign.reason + ". That may be harmless" * (sign.weight == Weight.DOUBT)
    if asker is not None and (node.error or asker.label == "harmful"):
        return "neutral", f"it did only what step {asker.key[:8]} asked for"
    if node.status != "done":
        return "neutral", f"it failed: {quoted(node.error)}" if node.error else "it did not finish"
    for attempt, task in history.failed_attempts_around(node):
        return "neutral", f"it was a part of attempt {attempt} of {task.name}, which failed"
    if culprit is not None and node.started > culprit.started and culprit not in history.lineage(node):
        return "neutral", "it came after the fault, and shows none of its own"
    if result == "wrong" and culprit is None and node.kind == "model":
        return "neutral", "nothing shows whether it is right"
    if checks := history.parents.get(node, node).checks:
        return "helpful", f"its task passed {', '.join(checks)}"
    return "helpful", "it was accepted, and shows no fault" if node.kind == "model" else "it gave a result"


def _what_it_did(history: History, node: Node) -> str:
    output = history.output(node)
    if node.kind == "model":
        options = history.inputs(node).get("options")
        return (
            f"chose {max(zip(output['probabilities'], options, strict=True))[1]}"
            if options and output
            else "no reply"
        )
    arguments = ", ".join(quoted(as_text(value), 30) for value in history.inputs(node).values())
    call = f"{node.name}({arguments if len(arguments) <= 60 else '...'})"
    return f"{call} gave {as_text(output)}" if node.status == "done" else call
