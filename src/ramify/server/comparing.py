"""Two runs' trees, node beside node."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import islice

from ramify.journal.tree import Node
from ramify.server import views
from ramify.server.sight import Sight

_MOST_PAIRS = 2000

Two = tuple[Node | None, Node | None]


def compare(left: Sight, right: Sight) -> views.Comparison:
    @cache
    def are_same(one: Node | None, other: Node | None) -> bool:
        if one is None or other is None or _facts(one) != _facts(other):
            return False
        return all(are_same(*two) for two in _children(one, other))

    def row(sight: Sight, node: Node | None) -> views.Row | None:
        return sight.row(sight.place(node.key)) if node else None

    def pairs() -> Iterator[views.Pair]:
        stack = [(0, left.outline.tree.root, right.outline.tree.root)]
        while stack:
            depth, one, other = stack.pop()
            is_same = are_same(one, other)
            yield views.Pair(depth=depth, left=row(left, one), right=row(right, other), is_same=is_same)
            stack += [] if is_same else [(depth + 1, *two) for two in reversed(_children(one, other))]

    found = list(islice(pairs(), _MOST_PAIRS + 1))
    return views.Comparison(pairs=found[:_MOST_PAIRS], is_cut=len(found) > _MOST_PAIRS)


def _facts(node: Node) -> tuple[object, ...]:
    return node.name, node.status, node.error, node.stored_inputs, node.stored_output


def _children(one: Node | None, other: Node | None) -> list[Two]:
    """Paired by key, and failing that in order by name."""
    lefts, rights = ([c for c in node.children if not c.superseded] if node else [] for node in (one, other))
    unpaired, keys = {node.key: node for node in rights}, {node.key for node in lefts}
    by_name: dict[str, deque[str]] = defaultdict(deque)
    for node in rights:
        if node.key not in keys:
            by_name[node.name].append(node.key)
    twos: list[Two] = []
    for node in lefts:
        key = node.key if node.key in unpaired or not by_name[node.name] else by_name[node.name].popleft()
        twos.append((node, unpaired.pop(key, None)))
    return [*twos, *((None, node) for node in unpaired.values())]
