"""Following each sign through the run: whether it was mended, and whether it began in an earlier step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ramify.improve.blame.grounding import content_of, missing_from
from ramify.improve.blame.signs import Result, Sign, Weight
from ramify.improve.blame.turns import History, Turn, said
from ramify.recall.chains.values import text_of


def in_context(history: History, signs: Sequence[Sign], result: Result) -> Iterator[Sign]:
    """A sign is mended if its step's work was thrown away and done again, or the result is right."""
    mended = {sign.step for sign in signs if sign.mended}
    tries = {sign.step: sign.reason for sign in signs if sign.weight == Weight.HARMLESS}
    for sign in signs:
        redone = sign.step in mended or any(
            above.status == "done" for _, above in history.failed_attempts_around(sign.step)
        )
        weight = sign.weight
        if weight == Weight.DOUBT and sign.value and sign.value in tries.get(sign.step, ""):
            weight = Weight.LIKELY  # a try is no exploration if it failed on a made-up value
        if weight == Weight.LIKELY and result == "right" and not redone:
            weight = Weight.DOUBT
        yield replace(sign, weight=weight, mended=redone or result == "right")


def traced(history: History, found: Iterator[Sign]) -> list[Sign]:
    """A step that failed on what a doubtful one handed to it is not the one to blame."""
    signs, turns = sorted(found, key=lambda sign: sign.step.started), {one.node: one for one in history.turns}
    origins = [
        at
        for at, sign in enumerate(signs)
        if Weight.DOUBT <= sign.weight <= Weight.LIKELY and not sign.mended
    ]
    for place, failure in enumerate(signs):
        for at in origins if failure.weight == Weight.SHOWN else ():
            origin = signs[at]
            if origin.step.started >= failure.step.started or origin.step not in turns:
                continue
            if value := _handed_on(history, origin, turns[origin.step], failure, turns.get(failure.step)):
                reason = (
                    f"{origin.reason}. Step {failure.step.key[:8]} then failed on the {value} that it gave"
                )
                if origin.weight == Weight.DOUBT:
                    signs[at] = replace(origin, weight=Weight.LIKELY, reason=reason, mended=failure.mended)
                reason = f"{failure.reason}. It had {value} from step {origin.step.key[:8]}"
                signs[place] = replace(failure, weight=Weight.HARMLESS, reason=reason)
                break
    return signs


def _handed_on(history: History, origin: Sign, source: Turn, failure: Sign, turn: Turn | None) -> str | None:
    """The value that the failed step both was given and used: one made up, or else all that its call held."""
    if turn is None:
        given = used = text_of(history.inputs(failure.step))
    else:
        given, used = "\n".join(said(one) for one in turn.messages if not one.stable), content_of(turn)
    if turn is not None and turn.caller is source.caller:
        return None
    value = origin.value or (used if turn is not None and turn.reply.message.tool_calls else "")
    is_handed = not any(missing_from(text, value) for text in (content_of(source), given, used))
    return " ".join(value.split()) if is_handed else None
