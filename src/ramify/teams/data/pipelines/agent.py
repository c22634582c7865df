"""The ground-level agent: one order in, and a desk with its steps built and checked out."""

from functools import partial

from pydantic import BaseModel

import ramify
from ramify.extras import has_extra, require_extra
from ramify.kernel.questions import consult_if_attended
from ramify.recipes.pipelines import Unanswered, answer_rows
from ramify.recipes.pipelines.pipeline import Ask
from ramify.teams.data.pipelines import library
from ramify.teams.data.pipelines.bench import at_bench
from ramify.teams.data.pipelines.desk import Desk, Doubt, Fault
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways import WAYS
from ramify.teams.data.pipelines.ways.blanks import Blanks, fill_in
from ramify.teams.data.pipelines.ways.fitting import NO_ROWS, as_meant, finish_table
from ramify.teams.data.pipelines.ways.prompting import sent_back
from ramify.teams.data.solved import judge

_WRITINGS = {"prepare": 2, "build": 2, "analyse": 3}
"""For each way. An analysis has the fewest ways."""
_SECOND_SEED = 9
"""For a second writing, where only one way gave a table."""


class Settled(BaseModel):
    """The options taken, by question, so that nobody is asked twice and all writings take the same."""

    answered: dict[str, str] = {}
    assumed: dict[str, str] = {}


class Trial(BaseModel):
    desk: Desk | None = None
    """None if the model passed, or there is a fault."""
    fault: str | None = None
    misfits: list[str] = []
    oddities: int = 0
    doubts: list[Doubt] = []
    contents: str = ""
    """A digest of the table's rows."""
    is_sure: bool = False
    """Two writings gave that table, or code wrote most of it."""
    unanswered: tuple[Ask, list[str]] | None = None
    answers: dict[str, str] = {}
    """What the person said during a step, even one that failed."""


@ramify.task(name="step")
async def carry_out(desk: Desk, order: Order, ways: list[str]) -> Trial:
    """By the first way that works. A table that only seems not to fit is kept if none is better."""
    ramify.note(order.text)
    trials: list[Trial] = []
    settled = Settled()
    write = partial(_write, desk, order, settled)
    wants_two = "columns" in ways
    for way in ways:
        tables = [trial for trial in trials if trial.desk]
        if way == "python":
            if tables and (wants_two or not has_extra("analysis")):
                break
            require_extra("analysis", "A step that SQL cannot do" if "sql" in ways else "This analysis")
        trials += await write(way, 1 if tables or way == "columns" else _WRITINGS[order.phase])
        if any(trial.is_sure or (trial.desk and not trial.misfits and not wants_two) for trial in trials):
            break
    working = [trial for trial in trials if trial.desk]
    if wants_two and len(working) == 1 and not working[0].is_sure:
        working += [trial for trial in await write("sql", 2, seed=_SECOND_SEED) if trial.desk]
    best = min(working, key=_how_bad, default=trials[-1])
    best.answers = settled.answered
    best.is_sure |= sum(trial.contents == best.contents for trial in working) > 1
    return best


def _how_bad(trial: Trial) -> tuple[bool, int, int]:
    return NO_ROWS in trial.misfits, len(trial.misfits), trial.oddities


async def _write(
    desk: Desk, order: Order, settled: Settled, way: str, writings: int, seed: int | None = None
) -> list[Trial]:
    """With a `seed`, even the first writing is sampled."""
    for kept in await library.recall(desk, order, way):
        trial = await _tried(desk, order, settled, way, kept.reply)
        await judge(kept.lesson, helped=trial.desk is not None and not trial.misfits)
        if trial.desk and not trial.misfits:
            trial.is_sure = True
            trial.desk.reused.append(f"{order.text} (from run {kept.run}, lesson {kept.lesson})")
            return [trial]
    if (first := await brief_the_model(desk, order, way)) is None:
        return [Trial()]
    if isinstance(first, Blanks):
        trial = await _tried(desk, order, settled, way, text := await fill_in(first))
        keeps_every_row = "\nWHERE" not in text and "\nLIMIT" not in text
        trial.is_sure = first.is_mostly_given and keeps_every_row and bool(trial.desk) and not trial.misfits
        return [trial]
    request = first if seed is None else _sampled(first, seed)
    trials, replies = [], []
    for number in range(1, writings + 1):
        reply = await ramify.generate(request)
        text, complaint = reply.message.content, ""
        if reply.truncated:
            trials.append(Trial(fault="The model's reply was too long."))
        elif text not in replies:
            trials.append(await _tried(desk, order, settled, way, text))
            if not (complaint := trials[-1].fault or " ".join(trials[-1].misfits)):
                break
        replies.append(text)
        if complaint and (not desk.rope.led or (number == 1 and not (way == "sql" and desk.rope.steered))):
            request = _corrected(request, text, complaint)
        else:  # a small model that has failed to mend its own code does better afresh
            request = _sampled(first, number)
    return trials


def _sampled(request: ramify.Request, seed: int) -> ramify.Request:
    return request.model_copy(update={"temperature": 0.7, "seed": seed})


def _corrected(request: ramify.Request, reply: str, complaint: str) -> ramify.Request:
    return request.model_copy(update={"messages": [*request.messages, *sent_back(reply, complaint)]})


async def _tried(desk: Desk, order: Order, settled: Settled, way: str, reply: str) -> Trial:
    """With the person's answers to its doubts, and a model's about its rows."""
    while True:
        desk = desk.model_copy(update={"answers": desk.answers | settled.answered})
        try:
            trial = await try_reply(desk, order, way, reply, settled.assumed)
        except Fault as fault:
            return Trial(fault=str(fault))
        if trial.unanswered:
            await answer_rows(*trial.unanswered)
            continue
        doubts = [doubt for doubt in trial.doubts if doubt.question not in settled.assumed]
        if trial.desk is None or trial.misfits or not doubts:
            break
        answers, assumptions = await settle(doubts)
        settled.answered |= answers
        settled.assumed |= {
            one.question: next(iter(one.options)) for one in doubts if one.question in assumptions
        }
        if not answers:
            break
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


@ramify.tool(name="gather the facts", effect="pure")
def brief_the_model(desk: Desk, order: Order, way: str) -> Blanks | ramify.Request | None:
    with at_bench(desk) as bench:
        return WAYS[way].request(bench, as_meant(bench, order))


@ramify.tool(name="mend, run and check", effect="pure")
def try_reply(desk: Desk, order: Order, way: str, reply: str, assumed: dict[str, str]) -> Trial:
    with at_bench(desk) as bench:
        bench.assumed = assumed
        order = as_meant(bench, order)
        entry = library.entry_for(bench, order, reply)
        try:
            if not WAYS[way].carry_out(bench, order, reply):
                ramify.note("no operator fits")
                return Trial()
            if order.output or order.name:
                finish_table(bench, order, desk.current)
        except Unanswered as waiting:
            return Trial(unanswered=(waiting.ask, waiting.values))
        misfits = list(dict.fromkeys(bench.misfits))
        bench.desk.learnt += [(way, entry)] if entry and not misfits else []
        ramify.note("; ".join(dict.fromkeys([*misfits, *bench.remarks])) or "passed")
        contents = bench.contents() if desk.rope.steered and order.phase == "build" else ""
        return Trial(
            desk=bench.desk, misfits=misfits, oddities=bench.oddities, doubts=bench.doubts, contents=contents
        )
