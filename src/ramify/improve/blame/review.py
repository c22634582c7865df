"""Asking a model about the replies that code cannot judge, one short question each."""

from collections.abc import Sequence

from pydantic import BaseModel

from ramify.agents.briefing import DATA_RANKS_LOWEST, as_data
from ramify.improve.blame.turns import History, Turn, said
from ramify.kernel.task import task
from ramify.models.calls import choose
from ramify.models.protocol import Model, is_small_model
from ramify.running import run

_MOST_QUESTIONS = 12
_LONGEST_FOR_A_SMALL_MODEL, _LONGEST = 1500, 20_000
"""In characters. A step is not cut to fit, as what was cut may be what makes it right."""
_METHOD = (
    "You check one step of an assistant's work. You see what it was told, and its reply. "
    "Say whether the reply does what was asked and agrees with what it was told. Answer yes or no."
)
_METHOD_FOR_TOOLS = (
    "You see what an assistant was told, and its tools. Name the tool that it should call next."
)


class _Question(BaseModel):
    system: str
    text: str
    options: list[str]
    approving: list[str]


def review(history: History, turns: Sequence[Turn], model: Model) -> dict[Turn, float]:
    """How likely each is to be wrong. Those that are too long, or too many, are left out."""
    longest = _LONGEST_FOR_A_SMALL_MODEL if is_small_model(model) else _LONGEST
    questions = ((turn, _question(history, turn)) for turn in turns)
    asked = [(turn, one) for turn, one in questions if len(one.text) <= longest and one.options][
        :_MOST_QUESTIONS
    ]
    if not asked:
        return {}
    labels = {"goal": f"Review the steps of run {history.summary.record.id}"}
    odds = run(_review_steps, [question for _, question in asked], model=model, _labels=labels).output
    return {turn: wrong for (turn, _), wrong in zip(asked, odds, strict=True)}


@task(name="review steps")
async def _review_steps(questions: list[_Question]) -> list[float]:
    answers = [(one, await choose(one.text, one.options, system=one.system)) for one in questions]
    return [sum(odds[option] for option in odds if option not in one.approving) for one, odds in answers]


def _question(history: History, turn: Turn) -> _Question:
    """A small model takes a call for an unfinished answer, so of a call it is asked which tool fits."""
    shown = [one for one in turn.messages if one.role == "system" or not one.stable]  # no worked examples
    told = "\n".join(f"{one.role}: {said(one).replace(DATA_RANKS_LOWEST, '').strip()}" for one in shown)
    if not (called := {call.name for call in turn.reply.message.tool_calls}):
        text = f"{as_data({'told': told, 'reply': turn.said})}\nIs the reply right?"
        return _Question(system=_METHOD, text=text, options=["yes", "no"], approving=["yes"])
    tools = {tool["name"]: tool["description"] for tool in history.tools(turn)}
    listing = "\n".join(f"{name}: {description:.200}" for name, description in tools.items())
    text = f"{as_data({'tools': listing, 'told': told})}\nWhich tool should it call next?"
    options = [*tools] if tools.keys() - called else []
    return _Question(system=_METHOD_FOR_TOOLS, text=text, options=options, approving=sorted(called))
