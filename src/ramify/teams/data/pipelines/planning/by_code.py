"""The plan for a small model. Code makes it from the goal's own clauses, which that model would reword."""

import re
from dataclasses import dataclass, field

from ramify.teams.data.pipelines.planning.clauses import LEAD_IN, clauses_of, is_an_order, sentences_of
from ramify.teams.data.pipelines.planning.kinds import RESHAPES, Kind, kind_of
from ramify.teams.data.pipelines.planning.naming import columns_named, table_named
from ramify.teams.data.pipelines.planning.order import Order, Plan

_A_TABLE = re.compile(rf"{LEAD_IN}(build|create|make|produce) (me )?(an?|one) (\w+ )?table\b", re.I)
_ANOTHER_TABLE = re.compile(r"\b(second|third|another|separate) (\w+ )?(table|file|output)\b", re.I)
_SEVERAL_TABLES = re.compile(r"\b(two|three|four|\d) (\w+ )?(tables|outputs|files|marts|models)\b", re.I)
_WORDS_OF_AN_OPENING = 6
"""An opening such as "I want two tables" says nothing about them unless it is longer."""
_COMES_AFTER = re.compile(r"\b(then|finally|afterwards|(that|this) table|the results?)\b", re.I)
_POINTS_BACK = re.compile(r"\b(it|this|that|them|these|those|the (table|results?|totals))\b", re.I)
_VAGUE_CLEANING = re.compile(rf"{LEAD_IN}(clean|tidy)( up)?( [\w.'-]+){{1,4}}[.,:;]?", re.I)
_SAYS_HOW_TO_CLEAN = re.compile(r"trim|strip|case\b|capital|convert|cast|pars|normali|standardi", re.I)


@dataclass
class _Group:
    kind: Kind
    parts: list[str] = field(default_factory=list)
    name: str | None = None
    output: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.parts)


def plan_by_code(goal: str) -> Plan:
    clauses = [clause for sentence in sentences_of(goal) for clause in clauses_of(sentence)]
    grouping = _Grouping()
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=False):
        if not (following and _is_a_heading(clause, following)):
            grouping.take(clause)
    groups = grouping.groups or [_Group("build", grouping.remarks)]
    groups[-1].output = True
    orders = [_order(group, grouping.shared) for group in groups]
    listed = re.search(r"\btable (with|of) .*", goal, re.S)
    if listed and not orders[-1].columns and all(order.phase == "prepare" for order in orders):
        orders[-1].columns, orders[-1].listing = columns_named("", listed[0])
    return Plan(orders=orders, chart=grouping.chart)


class _Grouping:
    """A query takes in every clause after its first, up to the next table or the next operator."""

    def __init__(self) -> None:
        self.groups: list[_Group] = []
        self.remarks: list[str] = []
        """Those before the first order."""
        self.shared = ""
        """What holds for each of several tables."""
        self.chart: str | None = None

    def take(self, clause: str) -> None:
        kind, name = kind_of(clause), table_named(clause)
        if kind == "chart":
            self.chart = clause
            if self._shows_the_last_table(clause):
                return
        if kind == "remark" and not self.groups:
            self.remarks.append(clause)
            return
        group = self._group_for(clause, kind, name)
        group.parts += [*self.remarks, clause]
        group.name, self.remarks = group.name or name, []

    def _shows_the_last_table(self, clause: str) -> bool:
        made = [one for one in self.groups if one.kind == "build" or RESHAPES.search(one.text)]
        by = re.search(r"\b(?:by|per|each) (\w+)", clause, re.I)
        return bool(made) and (bool(_POINTS_BACK.search(clause)) or by is None or by[1] in made[-1].text)

    def _group_for(self, clause: str, kind: Kind, name: str | None) -> _Group:
        new = _Group(kind if kind in ("prepare", "operator") else "build")
        last = self.groups[-1] if self.groups else None
        if last and self._starts_another_table(last, clause, kind, name):
            last.output = True
        elif last and last.kind == "build":
            if name and _SEVERAL_TABLES.search(last.text) and not self.shared:
                self.shared, last.parts = _SEVERAL_TABLES.sub("this table", last.text), []
            if kind != "operator":
                return last
            if not RESHAPES.search(clause) and not _COMES_AFTER.search(clause):
                self.groups.insert(-1, new)  # rows are cleaned before they are summed
                return new
        elif last and kind == "remark":
            return last
        self.groups.append(new)
        return new

    def _starts_another_table(self, last: _Group, clause: str, kind: Kind, name: str | None) -> bool:
        if name and last.name:
            return name != last.name
        is_second = _A_TABLE.match(clause) and any(map(_A_TABLE.match, last.parts))
        return bool(is_second or _ANOTHER_TABLE.search(clause) or (kind == "chart" and last.kind == "build"))


def _is_a_heading(clause: str, following: str) -> bool:
    """As "Clean the orders" is, when the goal goes on to say how."""
    return bool(
        _VAGUE_CLEANING.fullmatch(clause) and (clause.endswith(":") or _SAYS_HOW_TO_CLEAN.search(following))
    )


def _order(group: _Group, shared: str) -> Order:
    text = re.sub(r"^((and|then|also|next|finally|now),? )+", "", group.text, flags=re.I).rstrip(",;:")
    text = text[:1].upper() + text[1:] if is_an_order(text) else text or group.text
    is_built = group.kind == "build"
    lists_them = is_built or re.search(r"\b(keep|select|output|return)\b", text, re.I)
    is_last = group.output or group.name
    columns, listing = columns_named("\n".join(group.parts), text) if is_last and lists_them else ({}, "")
    return Order(
        text=f"{shared} {text}" if group.name and len(shared.split()) > _WORDS_OF_AN_OPENING else text,
        phase="build" if is_built else "prepare",
        needs_operator=group.kind == "operator",
        name=group.name,
        output=group.output,
        is_an_order=any(map(is_an_order, group.parts)),
        columns=columns,
        listing=listing,
    )
