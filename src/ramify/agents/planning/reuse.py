"""A checked plan for a like goal: run again with the new values, or else shown as an example."""

import ast
import re
from collections.abc import Mapping

from ramify.agents.planning import graph
from ramify.agents.planning.graph import Plan
from ramify.agents.planning.reading import program_in, read_plan
from ramify.agents.planning.validation import validate
from ramify.agents.role import WrittenPlan
from ramify.kernel.errors import Rejected
from ramify.recall.experience.likeness import changes_between, with_changes
from ramify.tools.protocol import Tool, acts
from ramify.words import FUNCTION_WORDS


def reused(kept: WrittenPlan, goal: str, tools: Mapping[str, Tool], known: str) -> tuple[Plan, str] | None:
    """The plan and its text. One that changes anything is always the model's to write.

    `known` is what the agent is told whatever its goal.
    """
    if not kept.holds:
        return None
    try:
        program = program_in(kept.text)
        if not _put_in_values(program, kept.goal, goal, known):
            return None
        plan = read_plan(program, tools, (), kept.signs)
        validate(plan, tools, {})
    except (Rejected, KeyError):
        return None
    if any(acts(tools[name]) for node in plan.values() for name in graph.tools_of(node)):
        return None
    return plan, f"```python\n{ast.unparse(program)}\n```"


def _put_in_values(program: ast.Module, solved: str, goal: str, known: str) -> bool:
    nodes = [*ast.walk(program)]
    places = {id(node.slice) for node in nodes if isinstance(node, ast.Subscript)}
    constants = [
        node
        for node in nodes
        if isinstance(node, ast.Constant) and type(node.value) in (str, int, float) and id(node) not in places
    ]
    called = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    keys = [ast.unparse(node.slice) for node in nodes if isinstance(node, ast.Subscript)]
    rest = " ".join([*called, *keys, *(node.arg or "" for node in nodes if isinstance(node, ast.keyword))])
    changes = changes_between(solved, goal, [str(node.value) for node in constants], rest, known)
    if changes is None or not all(_is_a_name_or_figure(text) for pair in changes.items() for text in pair):
        return False
    for node in constants:
        if (text := with_changes(str(node.value), changes)) != str(node.value):
            try:
                node.value = (
                    text if isinstance(node.value, str) else float(text) if "." in text else int(text)
                )
            except ValueError:
                return False
    return True


def _is_a_name_or_figure(text: str) -> bool:
    """Any other word may be one that the shape of the plan rests on, as "cheapest" or "and" is."""
    words = re.findall(r"\w+", text)
    return (
        "," not in text
        and all(not word.islower() or not word.isalpha() for word in words)
        and not FUNCTION_WORDS.intersection(text.lower().split()[1:-1])
    )
