"""When the language model is asked, and for how long. The embedded one shares its cores with the search."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

import ramify
from ramify.models.local.model import LocalModel
from ramify.models.weights.store import list_weights

T = TypeVar("T")

_NONE = "none of these"
_MOST_OPTIONS = 25


def why_not_ask(seconds: float, embedded_needs: float) -> str | None:
    model = ramify.current_model()
    is_embedded = isinstance(model, LocalModel)
    if seconds < (embedded_needs if is_embedded else 20):
        return "the time limit is short"
    is_here = model.name.endswith(".gguf") and ":" not in model.name[2:]
    if (
        is_embedded
        and not is_here
        and not any(one.complete and str(one.name) == model.name for one in list_weights())
    ):
        return "it is not downloaded yet (`ramify models pull` fetches it)"
    return None


async def within(seconds: float, call: Coroutine[Any, Any, T]) -> T | None:
    """None if it takes longer."""
    return await ramify.race(call, asyncio.sleep(seconds))


@ramify.task(name="choose the target")
async def ask_for_target(goal: str, columns: list[str]) -> str | None:
    """None unless the model is fairly sure."""
    seconds, options = ramify.seconds_left(), [*dict.fromkeys([*columns, _NONE])]
    if not 2 <= len(columns) <= _MOST_OPTIONS or why_not_ask(seconds, embedded_needs=50):
        return None
    prompt = f"Goal: {goal[:400]}\nWhich column of the table holds the outcome to be predicted?"
    odds = await within(min(seconds / 2, 90), ramify.choose(prompt, options)) or {}
    return next((name for name, chance in odds.items() if chance >= 0.6 and name != _NONE), None)
