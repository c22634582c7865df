"""The plan for a small model. Code makes it from the goal's own clauses, which that model would reword."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ramify.teams.data.pipelines.planning.clauses import LEAD_IN, clauses_of, is_an_order, sentences_of
from ramify.teams.data.pipelines.planning.kinds import BY_STATISTICS, Kind, kind_of
from ramify.teams.data.pipelines.planning.naming import code_names, columns_named, table_named
from ramify.teams.data.pipelines.planning.order import Order, Plan
from ramify.teams.data.pipelines.planning.work import DROP, GAP, OPERATORS, work_in

_A_TABLE = re.compile(rf"{LEAD_IN}(build|create|make|produce) (me )?(an?|one) (\w+ )?table\b", re.I)
_ANOTHER_TABLE = re.compile(r"\b(second|third|another|separate) (\w+ )?(table|file|output)\b", re.I)
_SEVERAL_TABLES = re.compile(r"\b(two|three|four|\d) (\w+ )?(tables|outputs|files|marts|models)\b", re.I)
_WORDS_OF_AN_OPENING = 6
"""An opening such as "I want two tables" says nothing about them unless it is longer."""
_COMES_AFTER = re.compile(r"\b(then|finally|afterwards|(that|this) table|the results?)\b", re.I)
_POINTS_BACK = re.compile(r"\b(it|this|that|them|these|those|the (table|results?|totals))\b", re.I)
_RESHAPES = ("pivot", "unpivot")
_A_VALUE = re.compile(r"\d|'|\"|\b(zero|with|as|to)\b", re.I)
_OF_RESULTS = re.compile(
    r"\b(groups?|combinations?|totals?|fewer|no|never|any|match\w*|unknown|without|those|them|ones)\b|n't",
    re.I,
)
_AN_OUTLIER_IF = re.compile(r"\b(whose|where|that|which|if)\b.*(IQR|quartile|deviation|z-?score).*", re.I)
_OVERLAPS = re.compile(r"\bin both\b|overlap|\bonce\b|\btwice\b|double[- ]count|duplicat|\brepeat", re.I)
_SAYS_WHICH_STAYS = re.compile(r"\b(keep|prefer|trust|take|use|wins?|newer|later|latest)\b", re.I)
_ADDS = re.compile(rf"{LEAD_IN}(add|append|include|work out|compute|calculate)\b", re.I)
_SKIPS_GAPS = re.compile(rf"\b({DROP})\b[\w ]{{0,30}}\b{GAP}", re.I)
_VAGUE_CLEANING = re.compile(rf"{LEAD_IN}(clean|tidy)( up)?( [\w.'-]+){{1,4}}[.,:;]?", re.I)
_SAYS_HOW_TO_CLEAN = re.compile(r"trim|strip|case\b|capital|convert|cast|pars|normali|standardi", re.I)


@dataclass
class _Group:
    kind: Kind
    parts: list[str] = field(default_factory=list)
    work: str | None = None
    name: str | None = None
    output: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.parts)


def clauses_in(goal: str) -> list[str]:
    return [clause for sentence in sentences_of(goal) for clause in clauses_of(sentence)]


def plan_by_code(goal: str, heard: Mapping[str, str] | None = None) -> Plan:
    """`heard` is what a model took some of the clauses to be for."""
    clauses, heard = clauses_in(goal), heard or {}
    works = _works(clauses, heard)
    grouping = _Grouping()
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=False):
        if not (following and _is_a_heading(clause, following)):
            grouping.take(clause, kind_of(clause, works[clause], heard.get(clause)), works[clause])
        if works[clause] == "stack" and heard.get(clause) and code_names(clause):  # it may ask for more
            grouping.take(clause, "build", None)
    groups = grouping.groups or [_Group("build", grouping.remarks)]
    groups[-1].output = True
    done = {group.work for group in groups} - {"fill"}
    groups = [part for group in groups for part in _with_its_operators(group, works, done)]
    orders = [_order(group, grouping.shared) for group in groups]
    if not orders[-1].columns and not any(one.output or one.phase == "build" for one in orders[:-1]):
        _inherit_columns(orders)
    return Plan(orders=orders, chart=grouping.chart)


def _works(clauses: list[str], heard: Mapping[str, str]) -> dict[str, str | None]:
    """The operator that each calls for. A remark that rows repeat calls for none, if an order does."""
    known = {clause: work_in(clause) for clause in clauses}
    if "unpivot" in {*known.values(), *heard.values()}:  # "a column per year" is then what the file has
        known = {
            one: None if work == "pivot" and not is_an_order(one) else work for one, work in known.items()
        }
    guessed = {one: heard[one] for one in clauses if not known[one] and heard.get(one) in OPERATORS}
    ordered = {*known.values(), *(work for clause, work in guessed.items() if is_an_order(clause))}
    return known | {one: work for one, work in guessed.items() if is_an_order(one) or work not in ordered}


def _inherit_columns(orders: list[Order]) -> None:
    """A list that came with an earlier order holds for a table that was only added to since."""
    if orders[-1].phase == "build" and not _ADDS.match(orders[-1].text):
        return
    for at, order in reversed(list(enumerate(orders))):
        lists_them = order.work in ("unpivot", "stack") or re.search(r"\btable (with|of) ", order.text)
        if lists_them and (found := columns_named("", order.text))[0]:
            later = " ".join(one.text for one in orders[at + 1 :])
            orders[-1].columns, orders[-1].listing = found[0], f"{found[1]} {later}"
            return


def _with_its_operators(
    group: _Group, works: Mapping[str, str | None], done: set[str | None]
) -> list[_Group]:
    """What a query's own clauses call for is done before it. Outliers are marked, for it to pick."""
    before = []
    if group.work == "stack" and _OVERLAPS.search(group.text) and "deduplicate" not in works.values():
        output, group.output = group.output, False
        parts = group.parts if _SAYS_WHICH_STAYS.search(group.text) else ["Drop duplicates."]
        return [group, _Group("operator", parts, "deduplicate", output=output)]
    for at, part in enumerate(group.parts if group.kind == "build" else ()):
        work = None if works.get(part) in done else works.get(part)
        if work == "outliers" and re.search(r"\d", part):
            before.append(_Group("operator", [f"Flag as outliers, in is_outlier: {part}"], work))
            is_all = not table_named(part) and not columns_named("", part)[0]
            if is_all and _POINTS_BACK.search(" ".join(group.parts[at + 1 :])):
                group.parts[at] = "Take the outliers."
            elif not is_all:
                group.parts[at] = _AN_OUTLIER_IF.sub("that are outliers.", part)
        elif work in ("deduplicate", "fuzzy_match") or (work == "fill" and BY_STATISTICS.search(part)):
            before.append(_Group("operator", [part], work))
    return [*before, group]


class _Grouping:
    """A query takes in every clause after its first, up to the next table or the next operator."""

    def __init__(self) -> None:
        self.groups: list[_Group] = []
        self.remarks: list[str] = []
        """Those before the first order."""
        self.shared = ""
        """What holds for each of several tables."""
        self.chart: str | None = None

    def take(self, clause: str, kind: Kind, work: str | None) -> None:
        name = table_named(clause)
        if kind == "chart":
            self.chart = clause
            if self._shows_the_last_table(clause):
                return
        if kind == "remark" and not self.groups:
            self.remarks.append(clause)
            return
        group = self._group_for(clause, kind, name, work)
        group.parts += [*self.remarks, clause]
        group.kind = "operator" if (group.kind, kind) == ("prepare", "operator") else group.kind
        group.name, self.remarks = group.name or name, []

    def _shows_the_last_table(self, clause: str) -> bool:
        made = [one for one in self.groups if one.kind == "build" or one.work in _RESHAPES]
        by = re.search(r"\b(?:by|per|each) (\w+)", clause, re.I)
        return bool(made) and (bool(_POINTS_BACK.search(clause)) or by is None or by[1] in made[-1].text)

    def _group_for(self, clause: str, kind: Kind, name: str | None, work: str | None) -> _Group:
        new = _Group(kind, work=work) if kind in ("prepare", "operator") else _Group("build")
        last = self.groups[-1] if self.groups else None
        if last and self._starts_another_table(last, clause, kind, name):
            last.output = True
        elif last and last.kind == "build":
            if name and _SEVERAL_TABLES.search(last.text) and not self.shared:
                self.shared, last.parts = _SEVERAL_TABLES.sub("this table", last.text), []
            if kind != "operator" and not _drops_rows_first(clause, last):
                return last
            if work not in _RESHAPES and not _COMES_AFTER.search(clause):
                self.groups.insert(-1, new)  # rows are cleaned before they are summed
                return new
        elif last and _goes_on(last, clause, kind, work):
            return last
        self.groups.append(new)
        return new

    def _starts_another_table(self, last: _Group, clause: str, kind: Kind, name: str | None) -> bool:
        if name and last.name:
            return name != last.name
        is_second = _A_TABLE.match(clause) and any(map(_A_TABLE.match, last.parts))
        return bool(is_second or _ANOTHER_TABLE.search(clause) or (kind == "chart" and last.kind == "build"))


def _drops_rows_first(clause: str, table: _Group) -> bool:
    """Rather than rows of the result. An operator keeps the rows with an empty cell, and lists the rest."""
    is_of_results = _OF_RESULTS.search(clause) or set(code_names(clause)) & set(code_names(table.text))
    return bool(re.match(rf"{LEAD_IN}({DROP})\b", clause, re.I)) and not is_of_results and not table.name


def _goes_on(last: _Group, clause: str, kind: Kind, work: str | None) -> bool:
    """Whether it only says more about the last order."""
    if last.work in _RESHAPES and (work == "fill" or _SKIPS_GAPS.search(clause)):
        return True
    if work == last.work == "fill" and not (BY_STATISTICS.search(last.text) or _A_VALUE.search(last.text)):
        return kind != "build"
    return kind == "remark" or (kind != "build" and work not in (None, "fill") and work == last.work)


def _is_a_heading(clause: str, following: str) -> bool:
    """As "Clean the orders" is, when the goal goes on to say how."""
    return bool(
        _VAGUE_CLEANING.fullmatch(clause) and (clause.endswith(":") or _SAYS_HOW_TO_CLEAN.search(following))
    )


def _order(group: _Group, shared: str) -> Order:
    text = re.sub(r"^((and|then|also|next|finally|now),? )+", "", group.text, flags=re.I).rstrip(",;:")
    text = text[:1].upper() + text[1:] if is_an_order(text) else text or group.text
    is_built = group.kind == "build"
    lists_them = is_built or re.search(r"\b(keep|select|output|return|just|want|need|table of)\b", text, re.I)
    is_last = group.output or group.name
    columns, listing = columns_named("\n".join(group.parts), text) if is_last and lists_them else ({}, "")
    return Order(
        text=f"{shared} {text}" if group.name and len(shared.split()) > _WORDS_OF_AN_OPENING else text,
        phase="build" if is_built else "prepare",
        needs_operator=group.kind == "operator",
        work=group.work,
        name=group.name,
        output=group.output,
        is_an_order=any(map(is_an_order, group.parts)) or group.work is not None,
        columns=columns,
        listing=listing,
    )
