"""Reasoning as a tree search: a state is the steps so far, and a judge says how sound they are."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from ramify.agents.agent import Agent, only_reading, options_of, with_options
from ramify.agents.briefing import as_data
from ramify.agents.tree_search import tree_search
from ramify.errors import UsageError
from ramify.kernel.context import note
from ramify.kernel.errors import Rejected
from ramify.models.calls import choose

R = TypeVar("R")
Steps = tuple[str, ...]

_DONE = "DONE"
_NEXT = (
    "Goal: {goal}\nWrite only the next step towards the goal, in a sentence or two, with its result. "
    f"If that step reaches the goal, end with the word {_DONE}."
)
_JUDGING = "You check reasoning. Say yes only if every step is right and brings the goal nearer."
_SURE = 0.9


async def deliberate(
    agent: Agent[R],
    goal: str,
    *,
    judge: Callable[[str, Steps], Awaitable[float]] | None = None,
    trials: int = 12,
    breadth: int = 3,
    depth: int = 6,
    concurrency: int = 1,
) -> R:
    """The agent proposes up to `breadth` next steps at a time, and answers from the best line that ends.

    Most lines are thrown away, so only the answering agent has the tools that may act.
    `judge(goal, steps)` gives 0 to 1. By default the agent's model says how likely they are to be sound.
    """
    if breadth < 1 or depth < 1:
        raise UsageError(f"breadth and depth must be 1 or more, not {breadth!r} and {depth!r}.")
    proposer: Agent[Any] = with_options(only_reading(agent), output=str, checks=(), attempts=1)

    def has_ended(steps: Steps) -> bool:
        return len(steps) >= depth or any(last.rstrip(" .!*").endswith(_DONE) for last in steps[-1:])

    async def expand(steps: Steps) -> list[Steps]:
        proposed: list[str] = []
        for _ in range(0 if has_ended(steps) else breadth):
            others = {"next steps that yours must differ from": "\n".join(proposed)} if proposed else {}
            proposed.append(await proposer(_NEXT.format(goal=goal), material=_so_far(steps) | others))
        return [(*steps, step) for step in dict.fromkeys(step.strip() for step in proposed)]

    async def score(steps: Steps) -> float:
        if not steps:
            return 0.0
        if judge is not None:
            soundness = await judge(goal, steps)
        else:
            asked = f"Goal: {goal}\n{as_data(_so_far(steps))}\nAre these steps sound?"
            odds = await choose(asked, ["yes", "no"], system=_JUDGING, model=options_of(agent)["model"])
            soundness = odds["yes"]
        return soundness if has_ended(steps) else min(soundness, _SURE - 0.01)

    start: Steps = ()
    made = await tree_search(start, expand, score, trials=trials + 1, enough=_SURE, concurrency=concurrency)
    lines = [one for one in made if one.state and one.score]
    if not lines:
        raise Rejected(
            f"{agent.name} found no sound step. {next((t.error for t in made if t.error), '')}".strip()
        )
    best = next((one for one in lines if has_ended(one.state)), None)
    best = best or max(lines, key=lambda one: (one.score, one.depth))
    note(f"the best of {len(made) - 1} lines has {best.depth} steps, and scored {best.score:.2f}")
    return await agent(goal, material=_so_far(best.state))


def _so_far(steps: Steps) -> dict[str, str]:
    return {"steps so far": "\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1))} if steps else {}
