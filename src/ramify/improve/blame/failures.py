"""Errors and rejections, each laid on the step that it came from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ramify.improve.blame.grounding import missing_from
from ramify.improve.blame.signs import Sign, Weight, quoted
from ramify.improve.blame.turns import History, Turn, gist, is_agent
from ramify.journal.tree import Node
from ramify.recall.chains.values import text_of

_NOT_THE_CALLERS = re.compile(
    r"(?!(?:[\w.]+\.)?(?:Key|Value|Index|Lookup|ZeroDivision|Overflow|FileNotFound|Validation|JSONDecode)Error\b)"
    r"[\w.]*(?:Error|Exception|Timeout)\b|.* took longer than its timeout|the budget of "
)
"""An outage or a bug, which no other argument would have avoided."""
_ILL_FORMED = ("there is no tool", "the arguments ")


def signs_of_failure(history: History) -> Iterator[Sign]:
    by_attempt: dict[tuple[Node, int], list[Turn]] = defaultdict(list)
    for turn in history.turns:
        by_attempt[turn.caller, turn.node.attempt].append(turn)
    for turns in by_attempt.values():
        yield from _in_a_conversation(history, turns)
    asked_for = {node for turn in history.turns if turn.errors for node in turn.effects}
    last_turns = {node: turn for turn in history.turns for node in history.lineage(turn.node)}
    for node in history.nodes:
        failures = dict(node.failed_attempts)
        if node.error:
            failures[max((child.attempt for child in node.children), default=1)] = node.error
        for attempt, error in failures.items():
            steps = [child for child in node.children if child.attempt == attempt and not child.superseded]
            if any(child.error and child.error in error for child in steps):
                continue
            mended = _is_mended(history, node)
            spoke = [last_turns[step] for step in steps if step in last_turns]
            if spoke and not _NOT_THE_CALLERS.match(error):
                last = max(spoke, key=lambda turn: turn.node.started)
                yield Sign(last.node, Weight.SHOWN, f"{node.name} rejected it: {quoted(error)}", mended)
            elif node not in asked_for or _NOT_THE_CALLERS.match(error):
                weight = Weight.HARMLESS if mended else Weight.SHOWN
                yield Sign(node, weight, f"it failed: {quoted(error)}", mended)


def _in_a_conversation(history: History, turns: Sequence[Turn]) -> Iterator[Sign]:
    calls_made = set()
    for place, turn in enumerate(turns):
        later = turns[place + 1 :]
        mended = _is_mended(history, turn.caller) and turn.node.attempt not in turn.caller.failed_attempts
        if turn.errors and is_agent(turn.caller):
            retried = any(one.effects and not one.errors for one in later) or _is_amended(turn)
            yield from _of_a_failed_call(history, turn, retried and mended)
        elif turn.refusal:
            yield Sign(turn.node, Weight.SHOWN, f"it was refused: {quoted(turn.refusal)}", mended)
        if turn.reply.message.tool_calls:
            made = (
                gist(turn.reply.message)[2],
                *(history.read(one.stored_output or "") for one in turn.effects),
            )
            if made in calls_made:
                yield Sign(turn.node, Weight.SHOWN, "it repeated a call, and learnt nothing new", mended)
            calls_made.add(made)


def _of_a_failed_call(history: History, turn: Turn, retried: bool) -> Iterator[Sign]:
    error = turn.errors[0]
    failed = [node for node in turn.effects if node.error]
    reason = f"its call{f' of {failed[0].name}' if failed else ''} failed: {quoted(error)}"
    recovered = retried or _succeeds_in_a_later_attempt(history, turn)
    if error.startswith(_ILL_FORMED):
        yield Sign(turn.node, Weight.SHOWN, reason, recovered)
    elif any(node.kind == "model" for one in failed for node in one.walk()):
        yield Sign(turn.node, Weight.HARMLESS, reason, recovered)  # the member's own steps show why
    elif _NOT_THE_CALLERS.match(error) and failed:
        yield Sign(turn.node, Weight.HARMLESS, reason, recovered)
        if not recovered:
            yield Sign(
                failed[0], Weight.SHOWN, f"it failed, and was not tried again with success: {quoted(error)}"
            )
    elif retried:
        yield Sign(turn.node, Weight.HARMLESS, f"{reason}. It then found another way", mended=True)
    elif _is_a_finding(history, turn, failed):
        yield Sign(turn.node, Weight.DOUBT, f"{reason}, and the agent answered without it", recovered)
    else:
        yield Sign(turn.node, Weight.SHOWN, reason, recovered)


def _is_a_finding(history: History, turn: Turn, failed: Sequence[Node]) -> bool:
    """It looked up just what the person named, and could say in words that there is no such thing."""
    if not (failed and history.root and isinstance(history.output(turn.caller), str)):
        return False
    return not missing_from(text_of(history.inputs(history.root)), text_of(history.inputs(failed[0])))


def _is_amended(turn: Turn) -> bool:
    """In a plan, each failed call was followed by one that worked."""
    worked = [node.started for node in turn.effects if node.status == "done" and node.kind != "question"]
    is_planned = not turn.reply.message.tool_calls and turn.caller.status == "done"
    return is_planned and all(node.started < max(worked, default=0) for node in turn.effects if node.error)


def _succeeds_in_a_later_attempt(history: History, turn: Turn) -> bool:
    return turn.node.attempt in turn.caller.failed_attempts and _is_mended(history, turn.caller)


def _is_mended(history: History, node: Node) -> bool:
    """An agent answers for itself. What other code caught and carried on from shows in the run's result."""
    if node.status == "done" and (is_agent(node) or node.failed_attempts):
        return True
    for step in history.lineage(node):
        above = history.parents.get(step)
        if above is not None and above.status == "done" and step.status == "failed":
            others = (one for one in above.children if one.status == "done" and one.started > step.started)
            if is_agent(above):
                return any(one.kind != "model" for one in others)
            if step.attempt in above.failed_attempts or any(one.name == step.name for one in others):
                return True
    return history.failure is None
