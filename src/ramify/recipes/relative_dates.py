"""Turns the dates in a query that came from a relative period into parameters."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from ramify.periods import Period, whole
from ramify.recipes.parameters import TODAY, part_of
from ramify.recipes.recipe import PeriodPart, Take

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)([ T][\d:.]+|%)?")
_MONTH_OR_YEAR = re.compile(r"\d{4}(-\d\d)?(-?%)?")
_NOW = (exp.CurrentDate, exp.CurrentTimestamp, exp.Localtimestamp)
_NOW_FUNCTIONS = ("now", "today", "get_current_timestamp", "transaction_timestamp", "current_localtimestamp")
_UNITS: dict[str, Take] = {
    "year": "year",
    "%Y": "year",
    "quarter": "quarter",
    "month": "month",
    "%m": "month",
}

Reading = tuple[Period, PeriodPart]


def make_relative(
    tree: exp.Expr, periods: Sequence[Period], goal: str, date_columns: set[str]
) -> dict[str, PeriodPart]:
    """Changes `tree`, and returns the parameters that it now needs."""
    readings = {
        id(literal): (literal, found)
        for literal in tree.find_all(exp.Literal, bfs=False)
        if not (len(literal.name) >= 4 and literal.name in goal)
        and (
            found := [(period, part) for period in periods for part in _parts(literal, period, date_columns)]
        )
    }
    chosen = []
    for literal, found in readings.values():
        neighbours = [readings[id(o)][1] for o in _clause(literal).find_all(exp.Literal) if id(o) in readings]
        scores = [
            (
                len({other.take for each in neighbours for owner, other in each if owner is period}),
                part.take in _UNITS and whole(part.take, period.first) == (period.first, period.last),
                part.take == _expected_take(literal),
            )
            for period, part in found
        ]
        chosen.append((literal, found[scores.index(max(scores))]))
    parameters: dict[str, PeriodPart] = {}
    for literal, (period, part) in chosen:
        name = f"{period.name}_{part.take}"
        while parameters.setdefault(name, part) != part:
            name += "_text" if part.format else "_value"
        is_typed = part.format is None and _is_cast_to_date(literal)
        (literal.parent if is_typed and literal.parent else literal).replace(exp.Placeholder(this=name))
    for node in list(tree.find_all(*_NOW, exp.Anonymous)):
        if reads_the_clock(node):
            node.replace(exp.Placeholder(this=TODAY))
    return parameters


def reads_the_clock(node: exp.Expr) -> bool:
    return isinstance(node, _NOW) or (isinstance(node, exp.Anonymous) and node.name.lower() in _NOW_FUNCTIONS)


def _parts(literal: exp.Literal, period: Period, date_columns: set[str]) -> Iterator[PeriodPart]:
    """The parts of `period` that would be spelled as this literal is."""
    text = literal.name
    options: list[tuple[Take, str | None]] = []
    if literal.is_string and (day := _DAY.fullmatch(text)):
        subject = _subject(literal)
        is_date = _is_cast_to_date(literal) or (
            isinstance(subject, exp.Column) and subject.name.lower() in date_columns
        )
        pattern = None if is_date and not day[2] else "%Y-%m-%d" + (day[2] or "").replace("%", "%%")
        options = [("first", pattern), ("last", pattern), ("after", pattern), ("before", pattern)]
    elif unit := _unit(literal):
        pattern = ("%02d" if len(text) == 2 else "%d") if literal.is_string else None
        if whole(unit, period.first)[1] >= period.last:
            options = [(unit, pattern)]
        elif unit == "month" and whole("quarter", period.first) == (period.first, period.last):
            options = [("month", pattern), ("second_month", pattern), ("final_month", pattern)]
    elif literal.is_string and (short := _MONTH_OR_YEAR.fullmatch(text)) and (short[1] or short[2]):
        pattern = ("%Y-%m" if short[1] else "%Y") + (short[2] or "").replace("%", "%%")
        options = [("first", pattern), ("last", pattern), ("after", pattern)]
    for take, pattern in options:
        part = PeriodPart.model_construct(period=period.phrase, take=take, format=pattern)
        if str(part_of(period, part)) == text:
            yield part


def _is_cast_to_date(literal: exp.Expr) -> bool:
    return isinstance(literal.parent, exp.Cast) and literal.parent.to.is_type("date")


def _subject(literal: exp.Expr) -> exp.Expr | None:
    """What the literal is compared with."""
    test = literal.parent
    if not isinstance(test, exp.Predicate):
        return None
    subject: exp.Expr | None = test.args.get("expression") if test.this is literal else test.this
    return subject


def _unit(literal: exp.Literal) -> Take | None:
    """Whether the literal is compared with the year, the quarter or the month of something."""
    subject = _subject(literal)
    while isinstance(subject, exp.Cast | exp.Paren):
        subject = subject.this
    if subject is None or not literal.name.isdecimal():
        return None
    if isinstance(subject, exp.TimeToStr):
        return _UNITS.get(subject.args["format"].name)
    if isinstance(subject, exp.Extract):
        return _UNITS.get(subject.name.lower())
    if isinstance(subject, exp.Anonymous) and subject.name.lower() in ("date_part", "datepart"):
        return _UNITS.get(subject.expressions[0].name.lower())
    if isinstance(subject, exp.Column):
        return _UNITS.get(re.split(r"[_ ]", subject.name.lower())[-1])
    if isinstance(subject, exp.Substring | exp.Left) and len(literal.name) == 4:
        return "year"
    return _UNITS.get(subject.key)


def _clause(literal: exp.Expr) -> exp.Expr:
    """The tests that hold together with the literal's own, which show what period it belongs to."""
    node = literal.find_ancestor(exp.Predicate) or literal
    while isinstance(node.parent, exp.And | exp.Paren):
        node = node.parent
    return node


def _expected_take(literal: exp.Expr) -> Take:
    node = literal.parent if isinstance(literal.parent, exp.Cast) else literal
    if isinstance(node.parent, exp.LT):
        return "after"
    return "last" if isinstance(node.parent, exp.LTE) or node.arg_key == "high" else "first"
