"""Ways to put agents to work together. Await each inside a task, or start a run from a task that does."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from pydantic_core import to_jsonable_python

from ramify.agents.agent import Agent, turn_of
from ramify.agents.calling import outcome_of
from ramify.agents.deliberation import deliberate
from ramify.agents.folding import fold
from ramify.agents.shelf import as_text
from ramify.agents.tree_search import Trial, tree_search
from ramify.errors import UsageError
from ramify.kernel.concurrency import map as map_concurrently
from ramify.kernel.context import note
from ramify.kernel.failures import describe
from ramify.kernel.questions import consult
from ramify.models.protocol import Message

__all__ = [
    "Refined",
    "Ruling",
    "Trial",
    "arbitrate",
    "deliberate",
    "map_reduce",
    "one_conversation",
    "refine",
    "tree_search",
    "vote",
]

R = TypeVar("R")

_SHARED_SYSTEM = "You play each member of a team in turn. Be the member that was named last."


class Ruling(NamedTuple, Generic[R]):
    result: R
    backers: list[str]
    """Those who gave that result."""
    reason: str


class Refined(NamedTuple, Generic[R]):
    result: R
    objections: list[str]
    """Those that still stand. It is empty if every critic approved."""


async def arbitrate(
    results: Mapping[str, R], rule: Literal["majority", "priority", "person"] = "majority"
) -> Ruling[R]:
    """Settle siblings' results, given by name, highest rank first. The ruling is noted in the tree.

    `priority` takes the first. `majority` takes the commonest, and the first of those if they tie.
    `person` asks. Texts that differ only in case, spacing or a last full stop are one result.
    """
    if rule not in ("majority", "priority", "person") or not results:
        raise UsageError(
            "arbitrate takes at least one result, and 'majority', 'priority' or 'person' as its rule."
        )
    camps: dict[str, list[str]] = {}
    for name, result in results.items():
        camps.setdefault(_comparable(result), []).append(name)
    backers, reason = next(iter(camps.values())), "all agree"
    if len(camps) > 1 and rule == "priority":
        reason = f"{backers[0]} ranks highest"
    elif len(camps) > 1 and rule == "majority":
        backers = max(camps.values(), key=len)
        tied = sum(len(camp) == len(backers) for camp in camps.values()) > 1
        reason = f"{len(backers)} of {len(results)} agree" + (
            f", a tie that {backers[0]}'s rank settles" * tied
        )
    elif len(camps) > 1:
        by_first = {camp[0]: camp for camp in camps.values()}
        listed = "; ".join(f"{name} says {_text(results[name]):.500}" for name in by_first)
        backers, reason = (
            by_first[await consult(f"{listed}. Whose stands?", list(by_first), person=True)],
            "the person chose",
        )
    note(f"{backers[0]}'s result stands: {reason}")
    return Ruling(results[backers[0]], backers, reason)


async def vote(voters: Sequence[Callable[[str], Awaitable[R]]], goal: str) -> Ruling[R]:
    """Give each voter the goal, and take the commonest result. One that fails abstains.

    An agent may be listed several times, which is worth doing only if it has a temperature.
    """
    outcomes = await map_concurrently(lambda voter: outcome_of(voter(goal)), voters)
    names = [f"{getattr(voter, 'name', 'voter')} {number}" for number, voter in enumerate(voters, 1)]
    cast = {name: one for name, one in zip(names, outcomes, strict=True) if not isinstance(one, Exception)}
    if outcomes and not cast:
        raise next(one for one in outcomes if isinstance(one, Exception))
    return await arbitrate(cast)


async def refine(
    author: Agent[R], critics: Sequence[Agent[Any]], goal: str, *, rounds: int = 3
) -> Refined[R]:
    """Have the author revise, in up to `rounds` drafts, until no critic objects.

    Each critic judges one aspect, and has `output=list[str]`: its objections.
    """
    if rounds < 1:
        raise UsageError(f"rounds must be 1 or more, not {rounds!r}.")
    draft = await author(goal)
    for drafts in range(1, rounds + 1):
        shown = {"draft": _text(draft)}
        review = f"List what is wrong with the draft, or nothing if it is right. Its goal was: {goal}"
        verdicts = await map_concurrently(partial(_objections, review, shown), critics)
        objections = [objection for verdict in verdicts for objection in verdict]
        if not objections or drafts == rounds:
            break
        revision = f"{goal}\nRevise the draft to meet the objections."
        draft = await author(revision, material={**shown, "objections": "\n".join(objections)})
    return Refined(draft, objections)


async def map_reduce(
    worker: Callable[[str], Awaitable[Any]],
    manager: Agent[R],
    parts: Sequence[str],
    goal: str,
    *,
    span: int = 8,
) -> R:
    """Give each part to a worker. Managers merge `span` reports or failures each, level by level."""
    if span < 2 or not parts or isinstance(parts, str):
        raise UsageError("map_reduce takes a list of parts, and a span of 2 or more.")
    outcomes = await map_concurrently(lambda part: outcome_of(worker(part)), parts)
    if all(isinstance(outcome, Exception) for outcome in outcomes):
        raise outcomes[0]
    reports = [
        f"{part:.200}\n{f'FAILED: {describe(outcome)}' if isinstance(outcome, Exception) else _text(outcome)}"
        for part, outcome in zip(parts, outcomes, strict=True)
    ]

    async def merge(group: list[str]) -> R:
        return await manager(goal, material={f"report {n}": text for n, text in enumerate(group, 1)})

    async def merge_as_text(group: list[str]) -> str:
        return _text(await merge(group))

    return await merge(await fold(reports, merge_as_text, span))


async def one_conversation(team: Sequence[Agent[Any]], goal: str) -> Any:
    """Play the members as turns of one conversation, and return the last one's result.

    Each prompt begins with the one before it, so a model that caches reads only what is new.
    """
    if not team:
        raise UsageError("one_conversation takes at least one agent.")
    messages = [Message(role="system", content=_SHARED_SYSTEM, stable=True)]
    for place, member in enumerate(team):
        said = "Do your part, building on the turns above." if place else goal
        result = await member(said, after=messages)
        messages = [*turn_of(member, said, messages), Message(role="assistant", content=_text(result))]
    return result


async def _objections(review: str, shown: dict[str, str], critic: Agent[Any]) -> list[str]:
    verdict = await critic(review, material=shown)
    if not isinstance(verdict, list):
        raise UsageError(f"{critic.name} is a critic, so give it output=list[str].")
    return [f"{critic.name}: {objection}" for objection in verdict if str(objection).strip()]


def _text(result: object) -> str:
    return as_text(to_jsonable_python(result, bytes_mode="base64"))


def _comparable(result: object) -> str:
    if isinstance(result, str):
        return " ".join(result.casefold().split()).removesuffix(".")
    written = json.dumps(to_jsonable_python(result, bytes_mode="base64"))
    return json.dumps(
        json.loads(written, parse_float=lambda text: text.removesuffix(".0"), parse_int=str), sort_keys=True
    )
