"""The plan for a small model. Code makes it from the goal's own clauses, so that none is lost or reworded."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ramify.teams.data.pipelines.planning.clauses import (
    BUILD,
    CHART,
    LEAD_IN,
    PREPARE,
    clauses_of,
    is_an_order,
    sentences_of,
)
from ramify.teams.data.pipelines.planning.naming import columns_named, table_named
from ramify.teams.data.pipelines.planning.order import Order, Plan

_Kind = Literal["prepare", "operator", "build", "chart", "remark"]

_RESHAPES = r"\b(un)?pivot|\bmelt\b|\breshape|\b(wide|long) (form|table)|\b(one|a) column (for each|per)\b"
_OPERATORS_WORK = re.compile(
    rf"{_RESHAPES}|duplicat|de-?dup|\boutlier|fuzz|misspel|\btypos?\b|closest|\bclassify|\bimpute|forward[- ]?fill",
    re.I,
)
_ONE_ROW_OF_SEVERAL = re.compile(
    r"\b(only|just|keep|use|take) (\w+ ){0,2}(latest|last|newest|most recent|earliest|first) "
    r"(row|record|entry|version|one|update|copy)|\bonly once\b",
    re.I,
)
_SUMS_UP = re.compile(r"\b(in)?to (an?|one) (\w+ ){0,2}(table|summary)\b|\bone row (per|for)\b", re.I)
_STACKS = re.compile(
    rf"{LEAD_IN}(stack|append|concatenate|union|combine(?!.*\b(on|by|with their)\b))\b", re.I
)
_SEVERAL_TABLES = re.compile(r"\b(two|three|four|\d) (\w+ )?(tables|outputs|files|marts|models)\b", re.I)
_WORDS_OF_AN_OPENING = 6
"""An opening such as "I want two tables" says nothing about them unless it is longer."""
_A_COLUMN = re.compile(
    rf"{LEAD_IN}(create|make|compute|calculate) (an?|one|two|three) (new )?[\w`]* ?columns?\b", re.I
)
_ASKS_FOR_A_CHART = re.compile(
    rf"^{LEAD_IN}(({CHART})\b|(make|create|show|give|add|produce|include|with)( \w+){{0,4}} "
    r"(chart|graph|plot|histogram|scatterplot)\b)",
    re.I,
)
_ANOTHER_TABLE = re.compile(r"\b(second|third|another|separate) (\w+ )?(table|file|output)\b", re.I)
_SAYS_HOW_TO_CLEAN = re.compile(r"trim|strip|case\b|capital|convert|cast|pars|normali|standardi", re.I)


@dataclass
class _Group:
    kind: _Kind
    parts: list[str] = field(default_factory=list)
    name: str | None = None
    output: bool = False


def plan_by_code(goal: str) -> Plan:
    groups: list[_Group] = []
    chart, remarks, shared = None, [], ""
    for clause in (clause for sentence in sentences_of(goal) for clause in clauses_of(sentence)):
        kind, name = _kind(clause), table_named(clause)
        last = groups[-1] if groups else None
        if kind == "chart":
            chart = clause
            if any(
                group.kind == "build" or re.search(_RESHAPES, " ".join(group.parts), re.I) for group in groups
            ):
                continue
            kind = "build"
        if _is_a_heading(clause, goal):
            continue
        if kind == "remark" and last is None and not name:
            remarks.append(clause)
            continue
        is_another = last and last.name and name != last.name if name else _ANOTHER_TABLE.search(clause)
        if last and is_another:
            last.output = True
            groups.append(last := _Group("build" if kind != "operator" else kind))
        elif last and kind == "operator" and last.kind == "build" and not re.search(_RESHAPES, clause, re.I):
            groups.insert(-1, _Group(kind, [clause]))  # rows are cleaned before they are summed
            continue
        elif (
            last
            and name
            and last.kind == "build"
            and _SEVERAL_TABLES.search(" ".join(last.parts))
            and not shared
        ):
            shared = _SEVERAL_TABLES.sub("this table", " ".join(last.parts))
            last.parts.clear()
        elif last is None or not (kind == "remark" or (last.kind == "build" and kind != "operator")):
            groups.append(last := _Group("build" if kind == "remark" else kind))
        last.parts += [*remarks, clause]
        last.name, remarks = last.name or name, []
    if not groups:
        groups = [_Group("build", remarks)]
    groups[-1].output = True
    orders = list(map(_order, groups))
    if not orders[-1].columns and (listed := re.search(r"\btable (with|of) .*", goal, re.S)) and not shared:
        orders[-1].columns, orders[-1].listing = (
            columns_named("", listed[0])
            if len(orders) > 1 and all(one.phase == "prepare" for one in orders)
            else ({}, "")
        )
    for order in orders if len(shared.split()) > _WORDS_OF_AN_OPENING else ():
        order.text = f"{shared} {order.text}" if order.name else order.text
    return Plan(orders=orders, chart=chart)


def asks_for_a_chart(clause: str) -> bool:
    return bool(_ASKS_FOR_A_CHART.search(clause))


def _kind(clause: str) -> _Kind:
    if asks_for_a_chart(clause):
        return "chart"
    if _STACKS.match(clause):
        return "operator"
    if not is_an_order(clause):
        if table_named(clause) or _SUMS_UP.search(clause):
            return "build"
        return "operator" if _ONE_ROW_OF_SEVERAL.search(clause) else "remark"
    builds = re.match(rf"{LEAD_IN}({BUILD})\b", clause, re.I) and not re.match(
        rf"{LEAD_IN}({PREPARE})\b", clause, re.I
    )
    if re.search(r"\bpivot|column (for each|per)", clause, re.I) and re.search(r":.*,.*,", clause):
        return "build"  # it lists the columns, whose names an operator would have to guess
    if re.search(_RESHAPES, clause, re.I) or (
        not builds and (_OPERATORS_WORK.search(clause) or _ONE_ROW_OF_SEVERAL.search(clause))
    ):
        return "operator"
    return "build" if (builds and not _A_COLUMN.match(clause)) or _SUMS_UP.search(clause) else "prepare"


def _is_a_heading(clause: str, goal: str) -> bool:
    """As "Clean the orders" is, when the goal goes on to say how."""
    is_vague = re.fullmatch(rf"{LEAD_IN}(clean|tidy)( up)?( [\w.'-]+){{1,4}}[.,:;]?", clause, re.I)
    return bool(is_vague and (clause.endswith(":") or _SAYS_HOW_TO_CLEAN.search(goal)))


def _order(group: _Group) -> Order:
    text = re.sub(r"^((and|then|also|next|finally|now),? )+", "", " ".join(group.parts), flags=re.I).rstrip(
        ",;:"
    )
    text = text or " ".join(group.parts)
    columns, listing = columns_named("\n".join(group.parts), text) if group.output or group.name else ({}, "")
    return Order(
        text=text[:1].upper() + text[1:] if is_an_order(text) else text,
        phase="build" if group.kind == "build" else "prepare",
        needs_operator=group.kind == "operator",
        name=group.name,
        output=group.output,
        is_an_order=any(map(is_an_order, group.parts)),
        columns=columns,
        listing=listing,
    )
