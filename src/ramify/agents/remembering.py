"""An agent's memory: what it is shown before it works, and what it keeps once its answer is accepted."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from ramify.agents.chores import Chore
from ramify.agents.role import Assignment, Role
from ramify.agents.shelf import as_text
from ramify.errors import UsageError
from ramify.kernel.context import after_checks, note, now, off_the_loop
from ramify.models.protocol import is_small_model
from ramify.recall.memory.recollection import within
from ramify.recall.memory.scope import Memory, add_all
from ramify.recall.memory.transcript import LONGEST_TURN, said
from ramify.recall.memory.turns import Said

_FOUND = 20
_CHARACTERS = 1500
"""For a small model. A large one is shown four times as much."""
_recall, _remember = Chore("recall"), Chore("remember")


async def with_memories(
    role: Role, assignment: Assignment, given: Memory | Callable[[], Memory]
) -> Assignment:
    memory = given() if callable(given) else given
    if not isinstance(memory, Memory):
        raise UsageError(f"the memory of {role.name} must be a ramify.Memory, or return one, not {memory!r}.")
    room = _CHARACTERS * (1 if is_small_model(role.selected_model()) else 4)

    async def recall() -> dict[str, Any]:
        text, shown = within(await off_the_loop(memory.search, assignment.goal, _FOUND), room)
        note(f"memories: {len(shown)}")
        return {"text": text, "sources": [id for one in shown for id in one._behind]}

    recalled = await _recall(recall, scope=memory.scope, query=assignment.goal)

    async def remember(answer: object, rejection: str | None) -> None:
        if rejection is None:
            turns = _exchange(role, assignment.goal, answer, recalled["sources"])
            await _remember(
                lambda: off_the_loop(add_all, memory, turns),
                scope=memory.scope,
                turns=[turn.id for turn in turns],
            )

    after_checks(remember)
    return replace(assignment, memories=recalled["text"])


def _exchange(role: Role, goal: str, answer: object, shown: list[str]) -> list[Said]:
    """The answer may repeat any memory that was shown, so it is forgotten with any of them."""
    time, reply = now(), as_text(to_jsonable_python(answer, fallback=str, bytes_mode="base64"))
    asked = said(goal[:LONGEST_TURN], None, "user", time)
    if not reply.strip():
        return [asked]
    answered = said(reply[:LONGEST_TURN], None, role.name, time)
    return [asked, replace(answered, drawn_from=(asked.id, *shown))]
