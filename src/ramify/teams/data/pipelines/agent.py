"""The ground-level agent: one order in, and a desk with its steps built and checked out."""

from pydantic import BaseModel

import ramify
from ramify.kernel.questions import consult_if_attended
from ramify.recipes.pipelines import Unanswered, answer_rows
from ramify.recipes.pipelines.pipeline import Ask
from ramify.teams.data.pipelines import library
from ramify.teams.data.pipelines.bench import at_bench
from ramify.teams.data.pipelines.desk import Desk, Doubt, Fault
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways import WAYS
from ramify.teams.data.pipelines.ways.fitting import finish_table

_WRITINGS = {"operator": 2, "sql": 2, "python": 3}


class Trial(BaseModel):
    desk: Desk | None = None
    """None if the model passed, or there is a fault."""
    fault: str | None = None
    misfits: list[str] = []
    doubts: list[Doubt] = []
    unanswered: tuple[Ask, list[str]] | None = None


@ramify.task(name="step")
async def carry_out(desk: Desk, order: Order, ways: list[str]) -> Trial:
    """The first way that works. A table that only seems not to fit is kept, with a warning, if none is better."""
    ramify.note(order.text)
    trials: list[Trial] = []
    for way in ways:
        trials += await _write(desk, order, way)
        if any(trial.desk for trial in trials):
            break
    working = [trial for trial in trials if trial.desk]
    return min(working, key=lambda trial: len(trial.misfits)) if working else trials[-1]


async def _write(desk: Desk, order: Order, way: str) -> list[Trial]:
    for kept in await library.recall(desk, order, way):
        trial = await _tried(desk, order, way, kept.reply)
        if trial.desk and not trial.misfits:
            trial.desk.reused.append(f"{order.text} (from run {kept.run})")
            return [trial]
    request, trials, replies = await brief_the_model(desk, order, way), [], []
    for _ in range(_WRITINGS[way]):
        reply = await ramify.generate(request)
        if (text := reply.message.content) in replies:
            break
        replies.append(text)
        trial = Trial(fault="That was too long.") if reply.truncated else await _tried(desk, order, way, text)
        trials.append(trial)
        if not (complaint := trial.fault or " ".join(trial.misfits)):
            break
        correction = [
            ramify.Message(role="assistant", content=text),
            ramify.Message(
                role="user", content=f"That is wrong: {complaint[:500]}\nWrite it again, corrected."
            ),
        ]
        request = request.model_copy(update={"messages": [*request.messages, *correction]})
    return trials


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
def brief_the_model(desk: Desk, order: Order, way: str) -> ramify.Request:
    with at_bench(desk) as bench:
        return WAYS[way].request(bench, order)


@ramify.tool(name="mend, run and check")
def try_reply(desk: Desk, order: Order, way: str, reply: str) -> Trial:
    with at_bench(desk) as bench:
        entry = library.entry_for(bench, order, reply)
        try:
            if not WAYS[way].carry_out(bench, order, reply):
                ramify.note("no operator fits")
                return Trial()
            if order.output or order.name:
                finish_table(bench, order)
        except Fault as fault:
            ramify.note(str(fault))
            return Trial(fault=str(fault))
        except Unanswered as waiting:
            return Trial(unanswered=(waiting.ask, waiting.values))
        misfits = list(dict.fromkeys(bench.misfits))
        bench.desk.learnt += [(way, entry)] if entry and not misfits else []
        ramify.note("; ".join(dict.fromkeys([*misfits, *bench.remarks])) or "passed")
        return Trial(desk=bench.desk, misfits=misfits, doubts=bench.doubts)
