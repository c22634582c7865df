"""The ground-level agent: one order in, and a desk with its steps built and checked out."""

from pydantic import BaseModel

import ramify
from ramify.kernel.questions import consult_if_attended
from ramify.recipes.pipelines import Unanswered, answer_rows
from ramify.recipes.pipelines.pipeline import Ask
from ramify.teams.data.forks import Fork, follow
from ramify.teams.data.pipelines import library
from ramify.teams.data.pipelines.bench import at_bench
from ramify.teams.data.pipelines.desk import Desk, Doubt, Fault
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways import WAYS
from ramify.teams.data.pipelines.ways.fitting import as_meant, finish_table
from ramify.teams.data.pipelines.ways.prompting import sent_back

_WRITINGS = {"prepare": 2, "build": 2, "analyse": 3}
"""For each way. An analysis has the fewest ways."""


class Trial(BaseModel):
    desk: Desk | None = None
    """None if the model passed, or there is a fault."""
    fault: str | None = None
    misfits: list[str] = []
    doubts: list[Doubt] = []
    chance: float = 1.0
    """The model's own probability for its reply, where it gives one. It is 0 if another way failed first."""
    unanswered: tuple[Ask, list[str]] | None = None


@ramify.task(name="step")
async def carry_out(desk: Desk, order: Order, ways: list[str]) -> Trial:
    """By the first way that works. A table that only seems not to fit is kept if none is better."""
    ramify.note(order.text)
    trials: list[Trial] = []
    has_failed = False
    for way in ways:
        has_a_table = any(trial.desk for trial in trials)
        trials += await _write(desk, order, way, 1 if has_a_table else _WRITINGS[order.phase])
        if any(trial.desk and not trial.misfits for trial in trials):
            break
        has_failed |= way == "sql"
    working = [trial for trial in trials if trial.desk]
    if has_failed and working:
        working[-1].chance = 0
    return min(working, key=lambda trial: len(trial.misfits)) if working else trials[-1]


async def _write(desk: Desk, order: Order, way: str, writings: int) -> list[Trial]:
    for kept in await library.recall(desk, order, way):
        trial = await _tried(desk, order, way, kept.reply)
        if trial.desk and not trial.misfits:
            trial.desk.reused.append(f"{order.text} (from run {kept.run})")
            return [trial]
    if (first := await brief_the_model(desk, order, way)) is None:
        return [Trial()]
    request, trials, replies = first, [], []
    for number in range(1, writings + 1):
        reply = await ramify.generate(request)
        text, complaint = reply.message.content, ""
        if reply.truncated:
            trials.append(Trial(fault="The model's reply was too long."))
        elif text not in replies:
            trials.append(await _tried(desk, order, way, text))
            if reply.tokens:
                trials[-1].chance, _ = follow(Fork(start=request.prefill), reply.tokens)
            if not (complaint := trials[-1].fault or " ".join(trials[-1].misfits)):
                break
        replies.append(text)
        if complaint and (number == 1 or not desk.rope.led):
            request = _corrected(request, text, complaint)
        else:  # a small model that has failed to mend its own code does better afresh
            request = first.model_copy(update={"temperature": 0.7, "seed": number})
    return trials


def _corrected(request: ramify.Request, reply: str, complaint: str) -> ramify.Request:
    return request.model_copy(update={"messages": [*request.messages, *sent_back(reply, complaint)]})


async def _tried(desk: Desk, order: Order, way: str, reply: str) -> Trial:
    """With the person's answers to its doubts, and a model's about its rows."""
    assumed: dict[str, str] = {}
    while True:
        trial = await try_reply(desk, order, way, reply)
        if trial.unanswered:
            await answer_rows(*trial.unanswered)
            continue
        doubts = [doubt for doubt in trial.doubts if doubt.question not in assumed]
        if trial.desk is None or trial.misfits or not doubts:
            break
        answers, assumptions = await settle(doubts)
        assumed |= assumptions
        if not answers:
            break
        desk = desk.model_copy(update={"answers": desk.answers | answers})
    if trial.desk:
        trial.desk.assumptions += [next(iter(doubt.options.values())) for doubt in trial.doubts]
    return trial


async def settle(doubts: list[Doubt]) -> tuple[dict[str, str], dict[str, str]]:
    """By question: what the person answered, and what is assumed where nobody did."""
    answers, assumed = {}, {}
    for doubt in doubts:
        if answer := await consult_if_attended(doubt.question, list(doubt.options)):
            answers[doubt.question] = answer
        else:
            assumed[doubt.question] = next(iter(doubt.options.values()))
    return answers, assumed


@ramify.tool(name="gather the facts")
def brief_the_model(desk: Desk, order: Order, way: str) -> ramify.Request | None:
    with at_bench(desk) as bench:
        return WAYS[way].request(bench, as_meant(bench, order))


@ramify.tool(name="mend, run and check")
def try_reply(desk: Desk, order: Order, way: str, reply: str) -> Trial:
    with at_bench(desk) as bench:
        order = as_meant(bench, order)
        entry = library.entry_for(bench, order, reply)
        try:
            if not WAYS[way].carry_out(bench, order, reply):
                ramify.note("no operator fits")
                return Trial()
            if order.output or order.name:
                finish_table(bench, order, desk.current)
        except Fault as fault:
            ramify.note(str(fault))
            return Trial(fault=str(fault))
        except Unanswered as waiting:
            return Trial(unanswered=(waiting.ask, waiting.values))
        misfits = list(dict.fromkeys(bench.misfits))
        bench.desk.learnt += [(way, entry)] if entry and not misfits else []
        ramify.note("; ".join(dict.fromkeys([*misfits, *bench.remarks])) or "passed")
        return Trial(desk=bench.desk, misfits=misfits, doubts=bench.doubts)
