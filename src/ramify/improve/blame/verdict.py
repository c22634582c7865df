"""Weighing the signs, to find the first step that went wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ramify.errors import UsageError
from ramify.improve.blame.comparing import result_of, signs_of_loss, signs_of_parting
from ramify.improve.blame.failures import signs_of_failure
from ramify.improve.blame.grounding import missing_from, numbers_in, signs_in_replies
from ramify.improve.blame.labels import Step, labelled
from ramify.improve.blame.review import review
from ramify.improve.blame.signs import Result, Sign, Weight, quoted
from ramify.improve.blame.tracing import in_context, traced
from ramify.improve.blame.turns import History, Turn
from ramify.journal.store import Store, find_run
from ramify.models.protocol import Model
from ramify.words import split

_SURE = 0.9
_SURE_WITH_CAUSE = 0.5
"""What a model's doubt must reach if the result is known to be wrong, or code has a doubt too."""


@dataclass(frozen=True)
class Blame:
    run: str
    result: Result
    why: str
    """How the result is known to be right or wrong."""
    first: Step | None
    """The first harm that was not mended. Failing that, the first that was, unless the result is wrong."""
    steps: list[Step]
    reviewed: int
    """How many replies a model was asked about."""


def blame(
    store: Store,
    run: str,
    *,
    expected: str | None = None,
    against: str | None = None,
    model: Model | None = None,
) -> Blame:
    history = History(store, find_run(store, run))
    good = None if against is None else _good_run(store, against, history)
    if expected is not None and not split(expected):
        raise UsageError("--expected has no word or number in it. Give the right answer, or leave it out.")
    result, why = _result(history, expected, good)
    signs = [*signs_of_failure(history), *signs_in_replies(history)]
    if result != "right":
        signs += signs_of_loss(history, expected) if expected and history.summary.status == "done" else ()
        signs += signs_of_parting(history, good) if good else ()
    signs = traced(history, in_context(history, signs, result))
    odds: dict[Turn, float] = {}
    if model is not None and result != "right" and not _harms(signs, mended=False):
        odds = review(history, _open_turns(history, signs), model)
        signs += _signs_of_review(odds, signs, result)
    if result == "wrong" and not _harms(signs, mended=False):
        signs += _by_elimination(history, signs)
    harms = _harms(signs, mended=False) or (_harms(signs, mended=True) if result != "wrong" else [])
    first = harms[0].step if harms else None
    steps = labelled(history, signs, result, None if not harms or harms[0].mended else first)
    named = steps[first] if first else None
    return Blame(history.summary.record.id, result, why, named, [*steps.values()], len(odds))


def _good_run(store: Store, run: str, history: History) -> History:
    good = History(store, find_run(store, run))
    if good.summary.record.id == history.summary.record.id:
        raise UsageError("--against names the same run. Name a good run of the same goal.")
    if good.failure:
        raise UsageError(f"--against needs a good run, and in {run} {good.failure}. Name another.")
    if _goal(good) != _goal(history):
        raise UsageError(
            f"run {run} had another goal, so it shows nothing here. Name a run of the same goal."
        )
    return good


def _goal(history: History) -> object:
    inputs = history.inputs(history.root) if history.root else {}
    job = inputs.get("job")
    return (job if isinstance(job, dict) else inputs).get("goal", inputs)


def _result(history: History, expected: str | None, good: History | None) -> tuple[Result, str]:
    summary, ours = history.summary, result_of(history)
    if summary.status not in ("done", "failed"):
        return "unknown", f"{history.failure}, so it has no result yet"
    if history.failure:
        return "wrong", f"{history.failure}: {quoted(summary.error or ours)}"
    if expected is not None:
        if lacking := missing_from(ours, expected):
            return "wrong", f"the answer lacks {quoted(', '.join(lacking))}, of what was expected"
        return "right", "the answer holds what was expected"
    if good is not None:
        if ours == result_of(good):
            return "right", "the answer is the good run's"
        if " " in ours and set(numbers_in(ours)) == set(numbers_in(result_of(good))) != set():
            return "unknown", "the answer has the good run's figures, in other words"
        return "wrong", "the answer is not the good run's"
    return "unknown", "the run ended with an answer, and nothing says whether that is right"


def _harms(signs: Iterable[Sign], *, mended: bool) -> list[Sign]:
    found = (sign for sign in signs if sign.weight >= Weight.LIKELY and sign.mended == mended)
    return sorted(found, key=lambda sign: sign.step.started)


def _open_turns(history: History, signs: Sequence[Sign]) -> list[Turn]:
    """Those whose work was kept, the doubted first."""
    redone = {sign.step for sign in signs if sign.mended}
    doubted = {sign.step for sign in signs if sign.weight == Weight.DOUBT}
    kept = [turn for turn in history.turns if turn.node not in redone]
    return sorted(kept, key=lambda turn: turn.node not in doubted)


def _signs_of_review(odds: dict[Turn, float], signs: Sequence[Sign], result: Result) -> Iterator[Sign]:
    doubts = {sign.step: sign.reason for sign in reversed(signs) if sign.weight == Weight.DOUBT}
    for turn, wrong in odds.items():
        if wrong >= (_SURE_WITH_CAUSE if result == "wrong" or turn.node in doubts else _SURE):
            reasons = [*filter(None, [doubts.get(turn.node)]), f"a model finds it wrong, at {wrong:.0%}"]
            yield Sign(turn.node, Weight.LIKELY, "; ".join(reasons))


def _by_elimination(history: History, signs: Sequence[Sign]) -> Iterator[Sign]:
    """Something spoiled the result, so what would be no more than a doubt is enough."""
    doubts = [sign for sign in signs if sign.weight == Weight.DOUBT and not sign.mended]
    if doubts:
        yield replace(min(doubts, key=lambda sign: sign.step.started), weight=Weight.LIKELY)
    elif len(kept := _open_turns(history, signs)) == 1:
        yield Sign(kept[0].node, Weight.LIKELY, "it is the only reply of a model that the result rests on")
