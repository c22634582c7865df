"""Columns that code can write, because their names explain them."""

import re

from ramify.teams.data.catalogue import Catalogue, ColumnFacts, TableFacts, literal
from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.pipelines.planning.order import Order
from ramify.words import is_within, split, squash, stem, stems

_WIDE_WITH_A_GRAIN = 4
_GRAIN = re.compile(
    (
        r"\bone row (?:per|for each|for every) (\w+)\b(?! and\b|"
        r", \w+ and\b| (?!with|who|that|in|whatever))"
    ),
    re.I,
)
_NARROWS = re.compile(r"\b(only|that|which|where|over|under|above|below|since|before|after|[1-9]\d*)\b", re.I)
_ANY_ROW = stems("placed made")
_WORKED_OUT = re.compile(
    (
        r"\b(case|round|trim|average|mean|max|min|high|low|"
        r"earl|late|first|last|count|many)"
    ),
    re.I,
)


def grain_of(order: Order, catalogue: Catalogue) -> TableFacts | None:
    """The table for each of whose rows the order wants one."""
    found = _GRAIN.search(order.text)
    if found is None or len(order.columns) < _WIDE_WITH_A_GRAIN:
        return None
    named = (table for table in catalogue.tables if stem(split(table.name)[-1]) == stem(found[1].lower()))
    return next((table for table in named if any(column.unique for column in table.columns)), None)


def values_named(order: Order, catalogue: Catalogue) -> dict[str, str]:
    """Where two or more new columns are named for the values of one, the test for each one's rows."""
    known = set(map(squash, catalogue.names()))
    for table in catalogue.tables:
        for column in (one for one in table.columns if one.kind == "text" and not one.unique):
            named = {
                name: fitting[0]
                for name in order.columns
                if squash(name) not in known
                if len(fitting := [one for one in column.values if len(one) > 2 and is_within(one, name)])
                == 1
            }
            if len(set(named.values())) > 1:
                own = f"{spelt(table.name)}.{spelt(column.name)}"
                return {name: f"{own} = {literal(value)}" for name, value in named.items()}
    return {}


def explained(name: str, said: str, grain: TableFacts, catalogue: Catalogue) -> str | None:
    """A column of the grain, a key such as `order_id`, or a total of a table that points at it."""
    own = spelt(grain.name)
    if (column := grain.column(name)) and not _WORKED_OUT.search(
        said.lower().replace((" ").join(split(name)), "")
    ):
        return f"{own}.{spelt(column.name)}"
    if span := _days_between(said, grain):
        return span
    *thing, last = [stem(word) for word in split(name)]
    if thing and stem(split(grain.name)[-1]) == thing[-1] and (column := grain.column(split(name)[-1])):
        return f"{own}.{spelt(column.name)}"
    for link in catalogue.links:
        if link.table == grain.name and last == "id" and thing and thing[-1] in stems(link.target):
            return f"{own}.{spelt(link.columns[0])}"
        below = catalogue.table(link.table) if link.target == grain.name else None
        if below and (summary := _count_or_date(f"{' '.join(split(name))}. {said}", below)):
            return summary
        if below and not _WORKED_OUT.search(said) and (total := _total(name, below, catalogue)):
            return total
    return _whole_sum(said, grain, catalogue)


def _whole_sum(said: str, grain: TableFacts, catalogue: Catalogue) -> str | None:
    """For "the sum of all their payments", where those have one amount."""
    found = re.match(r"\W*the (?:sum|total) of all (?:the |their |its )?(\w+)", said, re.I)
    if found is None or _NARROWS.search(said):
        return None
    for table in (one for one in catalogue.tables if one is not grain):
        measures = _measures(table, catalogue)
        if stem(split(table.name)[-1]) == stem(found[1].lower()) and len(measures) == 1:
            return f"SUM({spelt(table.name)}.{spelt(measures[0].name)})"
    return None


def _measures(table: TableFacts, catalogue: Catalogue) -> list[ColumnFacts]:
    keys = {*catalogue.key_columns(table), "id"}
    return [one for one in table.columns if one.kind == "number" and one.name not in keys]


def _days_between(said: str, table: TableFacts) -> str | None:
    found = re.fullmatch(
        r"(?:the )?(?:number of )?(?:days|nights) (?:from|between) (.+) (?:to|and|until) (.+)", said, re.I
    )
    dates = [one for one in table.columns if one.kind in ("date", "timestamp")]
    ends = (
        [[one for one in dates if squash(one.name) in squash(words)] for words in found.groups()]
        if found
        else []
    )
    if not ends or not len(ends[0]) == len(ends[1]) == 1:
        return None
    first, last = (f"{spelt(table.name)}.{spelt(one.name)}" for [one] in ends)
    return f"date_diff('day', {first}, {last})"


def _count_or_date(said: str, table: TableFacts) -> str | None:
    """For "number of orders" or "latest order", where no more is said of which orders."""
    thing, own = rf"{re.escape(stem(split(table.name)[-1]))}\w*", spelt(table.name)
    dates = [one for one in table.columns if one.kind in ("date", "timestamp")]
    key = next((one for one in table.columns if not one.has_nulls and one.unique), None)
    if _NARROWS.search(said) or any(
        stems(value) & stems(said) - _ANY_ROW
        for one in table.columns
        if one.complete and not one.unique and one.kind == "text"
        for value in one.values
    ):
        return None
    if key and re.search(rf"\b(number of|how many|n|num) {thing}|\b{thing} count\b", said, re.I):
        return f"COUNT(DISTINCT {own}.{spelt(key.name)})"
    found = re.search(rf"\b(first|earliest|last|latest|most recent) {thing}( date)?(\.|$)", said, re.I)
    if found and len(dates) == 1:
        return (
            f"{'MIN' if found[1].lower() in ('first', 'earliest') else 'MAX'}({own}.{spelt(dates[0].name)})"
        )
    return None


def _total(name: str, table: TableFacts, catalogue: Catalogue) -> str | None:
    own = spelt(table.name)
    for measure in _measures(table, catalogue):
        amount = f"{own}.{spelt(measure.name)}"
        if squash(name) == squash(measure.name):
            return f"SUM({amount})"
        for label in (one for one in table.columns if one.kind == "text" and one.complete):
            for value in label.values:
                if squash(name) in (squash(f"{value} {measure.name}"), squash(f"{measure.name} {value}")):
                    return (
                        f"SUM(CASE WHEN {own}.{spelt(label.name)} = "
                        f"{literal(value)} THEN {amount} ELSE 0 END)"
                    )
    return None
