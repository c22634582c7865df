"""Tables of the outliers that a step has marked, and of the other rows. A small model mixes the two up."""

import re
from collections.abc import Collection

from sqlglot import exp

import ramify
from ramify.recipes.pipelines import Step
from ramify.teams.data.mending.draft import Draft, column_node
from ramify.teams.data.pipelines.bench import at_bench
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.order import Order

_THE_OTHERS = re.compile(
    r"\b(others?|rest|remain\w*|what(?:'s| is) left|everything else|"
    r"(without|exclud\w+|leav\w+ out|minus|non|not|n't)[- ](\w+ )?(outliers?|them|those))\b",
    re.I,
)


def wants_the_others(order: Order) -> bool:
    return order.phase == "build" and bool(_THE_OTHERS.search(order.text))


@ramify.tool(name="set the outliers aside", effect="pure")
def set_outliers_aside(desk: Desk) -> Desk:
    """The model then sees only the other rows."""
    with at_bench(desk) as bench:
        for table in bench.catalogue.tables:
            for flag in map(written, filter(table.column, desk.hints)):
                sql = f"SELECT * EXCLUDE ({flag})\nFROM {bench.desk.current[table.name]}\nWHERE NOT {flag}"
                name = bench.new_name(f"ordinary_{table.name}")
                bench.add(Step(name=name, about="Without the outliers", sql=sql, rows="at most"), table.name)
        bench.desk.hints = {}
        return bench.desk


def pick_outliers(draft: Draft, order: Order, flags: Collection[str]) -> None:
    select = draft.tree
    if not isinstance(select, exp.Select) or not re.search(r"outliers|\bthose\b|\bthem\b", order.text, re.I):
        return
    used = {node.name for node in select.find_all(exp.Column)}
    for alias, table in draft.tables(select).items():
        for flag in (one for one in flags if table.column(one) and one not in {*used, *order.columns}):
            if not select.is_star or order.columns:
                select.where(column_node(alias, flag), copy=False)
                draft.record("took only the outliers", guess=True)
