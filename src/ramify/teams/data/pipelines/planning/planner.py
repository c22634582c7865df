"""Who makes the plan, and what is tried when it fails."""

import re
from itertools import pairwise

import ramify
from ramify.teams.data.pipelines.agent import settle
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.phases import phases_of
from ramify.teams.data.pipelines.planning.by_code import clauses_in, plan_by_code
from ramify.teams.data.pipelines.planning.by_model import plan_by_model
from ramify.teams.data.pipelines.planning.clauses import sentences_of
from ramify.teams.data.pipelines.planning.hearing import hear
from ramify.teams.data.pipelines.planning.listing import list_columns
from ramify.teams.data.pipelines.planning.naming import columns_named
from ramify.teams.data.pipelines.planning.order import Order, Plan, merged
from ramify.teams.data.pipelines.planning.survey import survey_of
from ramify.teams.data.pipelines.profiling import schema_of

_BUILD_THEM = re.compile(
    r"(please )?\b(build|create|make|produce|generate)\b[\w ./-]{0,60}?\b(models?|"
    r"marts?|tables?|schema|ya?ml)\b"
    r"([\w ]{0,30}? [\w/-]+\.ya?ml( describes)?)?( from [\w ]+)?",
    re.I,
)


@ramify.task(name="plan")
async def first_plan(desk: Desk, targets: list[Order]) -> tuple[Desk, Plan]:
    if targets:
        plan = _with_targets(desk.goal, targets)
    elif not desk.is_tabular:
        plan = Plan(orders=[Order(text=desk.goal, phase="analyse", output=True)])
    elif desk.rope.led:
        heard = await hear(clauses_in(desk.goal), await survey_of(desk)) if desk.rope.steered else {}
        plan = plan_by_code(desk.goal, heard)
        for order in plan.orders if desk.rope.steered else ():
            if order.phase == "build" and (order.output or order.name):
                order.columns, order.listing = await list_columns(order)
                _add_definitions(order, plan.orders)
        for order, following in pairwise(plan.orders):
            if order.work == "unpivot" and following.columns and not columns_named("", order.text)[0]:
                order.text += f" Columns: {', '.join(following.columns)}."
    else:
        schema = await schema_of(desk)
        plan = await plan_by_model(desk.goal, schema, [])
        answers, assumed = await settle(plan.doubts)
        desk = desk.model_copy(update={"answers": answers, "assumptions": list(assumed.values())})
        if any(answers.get(doubt.question) not in (None, next(iter(doubt.options))) for doubt in plan.doubts):
            plan = await plan_by_model(desk.goal, schema, _settled(desk))
    ramify.note("; ".join(order.text for order in plan.orders))
    return desk, plan


@ramify.task(name="plan again")
async def next_plan(desk: Desk, failed: Plan, faults: list[str]) -> Plan | None:
    """A small model writes each phase whole, in Python. None when there is nothing else to try."""
    if desk.rope.led or not desk.is_tabular or failed.is_given:
        whole = [merged(orders) for orders in phases_of(failed)]
        is_new = len(whole) < len(failed.orders)
        return Plan(orders=whole, chart=failed.chart, in_python=True) if is_new else None
    history = [*_settled(desk), *(f"An earlier plan failed: {fault}" for fault in faults)]
    return await plan_by_model(desk.goal, await schema_of(desk), history)


def _add_definitions(order: Order, orders: list[Order]) -> None:
    """Of columns that were explained in passing, in a clause that has gone to an operator."""
    others = " ".join(one.text for one in orders if one.needs_operator)
    for name in [name for name, said in order.columns.items() if not said]:
        if found := re.search(rf"\b{re.escape(name)} \(([^()]+)\)", others):
            order.columns[name] = found[1]
            order.text += f" {name} is {found[1]}."


def _settled(desk: Desk) -> list[str]:
    return [
        *(f"Settled: {one} {answer}" for one, answer in desk.answers.items()),
        *(f"Settled: {one}" for one in desk.assumptions),
    ]


def _with_targets(goal: str, targets: list[Order]) -> Plan:
    """The goal may add orders to prepare the inputs, and details that hold for every table."""
    plan = plan_by_code(goal)
    first = [one for one in plan.orders if one.phase == "prepare" and one.is_an_order]
    said = _BUILD_THEM.sub("", " ".join(one.text for one in plan.orders if one not in first))
    details = " ".join(one for one in sentences_of(said) if not re.search(r"\bya?ml\b", one)).strip(" ,.")
    orders = [
        *(one.model_copy(update={"output": False, "name": None}) for one in first),
        *(one.model_copy(update={"text": f"{details}\n{one.text}".strip()}) for one in targets),
    ]
    return Plan(orders=orders, chart=plan.chart, is_given=True)
