"""A small model's slips in a query that runs: each is set right from the order's own words."""

import calendar
import re

from sqlglot import exp

from ramify.teams.data.mending.draft import Draft, identifier, own
from ramify.teams.data.mending.grouping import resolve
from ramify.teams.data.pipelines.planning.order import Order

_A_LABEL = re.compile(
    r"\b(?:put|use|write|show|say|as|them|it|gets?|reads?|be|to|under) "
    r"(?:['\"]([^'\"]{1,30})['\"]|([A-Z][a-z]+)\b(?![.]\w))"
)
_DAY = re.compile(r"(\d{4})-(\d\d)-\d\d")


def mend_habits(draft: Draft, order: Order) -> None:
    for select in draft.selects():
        _widen_windows(draft, select)
        _take_every_case(draft, select, order)
        _unfix_the_year(draft, select, order)
    if isinstance(draft.tree, exp.Select):
        _label_the_unmatched(draft, draft.tree, order)
        for item in draft.tree.expressions:
            if isinstance(item, exp.Alias):
                _number_the_period(item)


def _label_the_unmatched(draft: Draft, select: exp.Select, order: Order) -> None:
    """With the word in "where there is no match, put Unknown", if the query has left that out."""
    outer = {
        join.this.alias_or_name.lower() for join in select.args.get("joins") or [] if join.side == "LEFT"
    }
    names = [
        (item, place.column.name)
        for item in select.expressions
        if (place := draft.place(item.unalias())) and place.alias in outer and place.column.kind == "text"
    ]
    if len(names) != 1 or select.args.get("group"):
        return
    known = {
        one.lower() for table in draft.catalogue.tables for column in table.columns for one in column.values
    }
    known |= {one.lower() for one in [*draft.catalogue.names(), *order.columns, *calendar.month_name]}
    labels = {one[1] or one[2] for one in _A_LABEL.finditer(order.text)}
    labels = {one for one in labels if one.lower() not in known and one.lower() not in select.sql().lower()}
    if len(labels) == 1:
        (item, name), label = names[0], labels.pop()
        labelled = exp.Coalesce(this=item.unalias().copy(), expressions=[exp.Literal.string(label)])
        item.replace(labelled.as_(identifier(item.alias or name)))
        draft.record(f"wrote {label!r} where there is no match", guess=True)


def _widen_windows(draft: Draft, select: exp.Select) -> None:
    """Partitioned by all that is grouped by, a window sees one row, and every share is 100%."""
    group = select.args.get("group")
    keys = [resolve(select, key) for key in group.expressions] if group else []
    for window in own(select, exp.Window):
        parts = [resolve(select, part) for part in window.args.get("partition_by") or []]
        if keys and all(key in parts for key in keys):
            window.set("partition_by", [part for part in parts if part != keys[-1]])
            draft.record("took a window over more than its own row", guess=len(keys) > 1)


def _take_every_case(draft: Draft, select: exp.Select, order: Order) -> None:
    """A test for 'paid' would pass over 'PAID'."""
    for test in [*own(select, exp.EQ), *own(select, exp.NEQ), *own(select, exp.In)]:
        named = [node.name for node in test.iter_expressions() if node.is_string]
        place = draft.place(test.this)
        cells = (
            [cell for cell in place.column.values if cell.lower() in map(str.lower, named)] if place else []
        )
        if set(cells) - set(named) and "case" not in order.text.lower():
            is_any = exp.Lower(this=test.this).isin(*sorted({one.lower() for one in named}))
            test.replace(is_any.not_() if isinstance(test, exp.NEQ) else is_any)
            draft.record(f"took {named[0]!r} in any case", guess=True)


def _unfix_the_year(draft: Draft, select: exp.Select, order: Order) -> None:
    """Asked for some months, the model makes up a year for them."""
    for test in own(select, exp.Between):
        low, high = (_DAY.fullmatch(test.args[end].name) for end in ("low", "high"))
        if not (low and high) or low[1] != high[1] or low[1] in draft.brief.context or draft.brief.periods:
            continue
        if all(
            0 < int(day[2]) <= 12 and calendar.month_name[int(day[2])] in order.text for day in (low, high)
        ):
            test.replace(exp.Month(this=test.this).between(int(low[2]), int(high[2])))
            draft.record("took those months of every year")


def _number_the_period(item: exp.Alias) -> None:
    """As text, a month would be '06'."""
    parts = {"%Y": exp.Year, "%m": exp.Month}
    value, select = item.this, item.parent
    if not isinstance(value, exp.TimeToStr) or select is None:
        return
    day, form = (
        (value.this, value.args["format"])
        if value.args["format"].is_string
        else (value.args["format"], value.this)
    )
    if form.name in parts:
        wanted = value.copy()
        for clause in filter(None, [item, select.args.get("group"), select.args.get("order")]):
            for node in [node for node in clause.find_all(exp.TimeToStr) if node == wanted]:
                node.replace(parts[form.name](this=day.copy()))
