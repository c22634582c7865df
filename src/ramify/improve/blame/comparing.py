"""What the right answer, or a good run of the same goal, shows."""

from collections import defaultdict
from collections.abc import Iterator

from ramify.improve.blame.grounding import content_of, missing_from, numbers_in
from ramify.improve.blame.signs import Sign, Weight, quoted
from ramify.improve.blame.turns import History, Turn, gist, said
from ramify.recall.chains.values import text_of

_A_RESULT = 2000
"""A longer text may hold the answer by chance."""


def result_of(history: History) -> str:
    answer = history.answer
    if answer is None:
        return ""
    cells = [str(cell) for row in answer.table.rows for cell in row] if answer.table else []
    return " ".join([answer.text, *cells])


def signs_of_loss(history: History, expected: str) -> Iterator[Sign]:
    """A step had a part of the right answer, and a later one dropped it on the way up."""
    for part in missing_from(result_of(history), expected):
        handed = [
            (turn.node, content_of(turn)) for turn in history.turns if not turn.reply.message.tool_calls
        ]
        handed += [
            (node, text_of(history.output(node)))
            for turn in history.turns
            for node in turn.effects
            if node.kind == "tool"
        ]
        holders = [node for node, text in handed if len(text) <= _A_RESULT and not missing_from(text, part)]
        if not holders:
            continue
        holder = max(holders, key=lambda node: node.started)
        readers = (
            turn.node
            for turn in history.turns
            if turn.node.started > holder.started
            and not turn.reply.message.tool_calls
            and not missing_from("\n".join(said(one) for one in turn.messages if not one.stable), part)
        )
        above = (
            node for node in history.lineage(holder) if missing_from(text_of(history.output(node)), part)
        )
        if loser := next(readers, None) or next(above, None):
            reason = f"{part}, of the right answer, came from step {holder.key[:8]} and was lost here"
            yield Sign(loser, Weight.LIKELY, reason)


def signs_of_parting(history: History, good: History) -> Iterator[Sign]:
    """Steps are matched by the names above them and their order, so the team may have been edited."""
    theirs = _by_place(good)
    tools = {node.key: node for node in good.nodes if node.kind == "tool" and node.status == "done"}
    for place, turns in _by_place(history).items():
        for turn, other in zip(turns, theirs.get(place, ()), strict=False):
            if gist(turn.reply.message) != gist(other.reply.message):
                reason = (
                    f"it says {quoted(turn.said, 100)!r}, where the good run has {quoted(other.said, 100)!r}"
                )
                yield Sign(turn.node, Weight.DOUBT if _is_reworded(turn, other) else Weight.LIKELY, reason)
    for node in history.nodes:
        if node.key in tools and node.status == "done":
            ours, right = (
                quoted(text_of(run.output(one))) for run, one in ((history, node), (good, tools[node.key]))
            )
            if ours != right:
                yield Sign(node, Weight.LIKELY, f"it gave {ours!r}, where in the good run it gave {right!r}")


def _by_place(history: History) -> dict[tuple[str, ...], list[Turn]]:
    places: dict[tuple[str, ...], list[Turn]] = defaultdict(list)
    order = {node: place for place, node in enumerate(history.root.walk())} if history.root else {}
    for turn in sorted(history.turns, key=lambda turn: order[turn.node]):
        places[tuple(node.name for node in history.lineage(turn.caller))].append(turn)
    return places


def _is_reworded(turn: Turn, other: Turn) -> bool:
    """Prose with the same figures."""
    is_prose = all(
        not one.effects and content_of(one) == one.said and " " in one.said for one in (turn, other)
    )
    return is_prose and set(numbers_in(turn.said)) == set(numbers_in(other.said))
