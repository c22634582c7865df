"""Following a plan, phase by phase. An order that fails is redone together with the rest of its phase."""

import ramify
from ramify.teams.data.pipelines.agent import Trial, carry_out
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.outlying import set_outliers_aside, wants_the_others
from ramify.teams.data.pipelines.planning.order import Order, Plan, merged

_SHORT_QUESTION = 160


async def follow(desk: Desk, plan: Plan) -> Trial:
    trial = Trial(desk=desk)
    for orders in phases_of(plan):
        if trial.desk is None:
            break
        trial = await build_phase(trial.desk, orders, plan.in_python)
    return trial


def phases_of(plan: Plan) -> list[list[Order]]:
    """Each ends with the order that makes a new table, or names one."""
    phases: list[list[Order]] = [[]]
    for order in plan.orders:
        phases[-1].append(order)
        phases += [[]] * (order.phase != "prepare" or order.output)
    return [phase for phase in phases if phase]


@ramify.task(name="phase")
async def build_phase(start: Desk, orders: list[Order], in_python: bool) -> Trial:
    desk, put_off, answers = start, list[Order](), dict[str, str]()

    async def step(desk: Desk, order: Order, ways: list[str]) -> Trial:
        trial = await carry_out(desk.model_copy(update={"answers": desk.answers | answers}), order, ways)
        answers.update(trial.answers)
        return trial

    for order in orders:
        if order.phase != "prepare":
            break
        put_off = [one for one in put_off if one.work is None or one.work != order.work or one.needs_operator]
        if order.needs_operator or not any(one.is_an_order for one in put_off):
            is_last = order is orders[-1] and not any(one.is_an_order for one in put_off)
            asked = order if is_last else order.model_copy(update={"name": None, "output": False})
            trial = await step(desk, asked, ["operator"])
            if trial.desk and not trial.misfits:
                if is_last:
                    return trial
                desk = trial.desk
                continue
        put_off.append(order)
    last = orders[-1]
    if last.phase == "prepare" and last not in put_off:
        last = last.model_copy(update={"text": "Keep every column."})
    order = merged([*(one for one in put_off if one is not last), last])
    whole = desk
    if desk.rope.led and desk.hints and wants_the_others(order):
        desk = await set_outliers_aside(desk)
    trial = await step(desk, order, ["python"] if in_python else _ways(desk, order))
    if trial.desk and desk is not whole:  # a later table may want the outliers
        trial.desk.current, trial.desk.hints = trial.desk.current | whole.current, whole.hints
    if trial.desk is None and desk.steps != start.steps:
        ramify.note("redoing the phase as one step")
        desk, order = start, merged(orders)
        trial = await step(desk, order, _ways(desk, order)[:-1] if desk.rope.steered else ["sql"])
    if trial.desk is None:
        return trial
    is_unsure = not trial.is_sure or any(one.needs_operator for one in put_off)
    if desk.rope.steered and order.phase == "build" and is_unsure and not trial.misfits:
        trial.misfits.append("A second writing did not confirm it. Check its step.")
    trial.desk.warnings += [
        f"{trial.desk.latest} may not be what you asked for. {one}" for one in trial.misfits
    ]
    if trial.desk.hints and order.name:  # beside the flag, a small model would join the rows that were picked
        trial.desk.current.pop(order.name, None)
    return trial


def _ways(desk: Desk, order: Order) -> list[str]:
    """A small model would use an operator even for a question that says more than the operator hears."""
    if order.phase == "build" and desk.rope.steered:
        return ["columns", "sql", "python"]
    if order.phase == "build":
        return ["sql", "python"] if desk.rope.led else ["operator", "sql", "python"]
    is_plain = not blanks_in(order.text) and (len(order.text) <= _SHORT_QUESTION or not desk.rope.led)
    return ["operator", "python"] if is_plain else ["python"]
