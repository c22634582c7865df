"""A small model's slips in a query that runs: each is set right from the order's own words."""

import calendar
import re

from sqlglot import exp

from ramify.teams.data.mending.draft import Draft, column_node, own
from ramify.teams.data.mending.grouping import mend_grouping, resolve
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.words import mention, squash, stems

_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_EXTREME = r"(most|least|fewest|best|worst|\w{3,}est)"
_FIRST_FEW = re.compile(
    rf"\b(?:top|bottom)[- ]{_COUNT}\b|\b(?:the|its|their|"
    rf"\w+'s) {_COUNT} (?:[\w-]+ ){{0,4}}{_EXTREME}\b",
    re.I,
)
_DECIMALS = re.compile(rf"\b{_COUNT} (?:decimal|dp\b)|\b(cents)\b", re.I)
_IN_CENTS = re.compile(r"\b(in|from) (cents|pence)\b", re.I)
_IN_WHOLE_UNITS = re.compile(r"\b(in|to|into) (dollars|euros|pounds)\b", re.I)
_DAY = re.compile(r"(\d{4})-(\d\d)-\d\d")
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)


def mend_habits(draft: Draft, order: Order) -> None:
    for select in draft.selects():
        _widen_windows(draft, select)
        _take_every_case(draft, select, order)
        _unfix_the_year(draft, select, order)
    if isinstance(draft.tree, exp.Select):
        _add_forgotten_columns(draft, draft.tree, order)
        _keep_the_first_few(draft, draft.tree, order)
        for item in draft.tree.expressions:
            if isinstance(item, exp.Alias):
                _count_instead(draft, item, order)
                _leave_empty(item, order)
                _number_the_period(item)
                _round(item, order)


def convert_cents(draft: Draft, order: Order, desk: Desk) -> None:
    """Told that the files have cents and the table dollars, the model divides only now and then."""
    select, is_due = draft.tree, _IN_WHOLE_UNITS.search(order.text) and _IN_CENTS.search(desk.asked)
    if not is_due or not isinstance(select, exp.Select):
        return
    sums = {
        item: places[0]
        for item in select.expressions
        if isinstance(item, exp.Alias) and (total := item.find(exp.Sum))
        if (
            places := [
                one
                for node in total.find_all(exp.Column)
                if (one := draft.place(node)) and one.column.kind == "number"
            ]
        )
    }
    if len({(place.table.name, place.column.name) for place in sums.values()}) != 1:
        return
    for item, place in sums.items():
        is_divided = any(
            node.is_number and float(node.name) in (100, 0.01) for node in item.find_all(exp.Literal)
        )
        if not is_divided and place.table.name not in desk.reserved:
            item.set(
                "this",
                exp.Div(
                    this=exp.paren(item.this) if item.find(exp.Add, exp.Sub) else item.this,
                    expression=exp.Literal.number(100),
                ),
            )
            draft.record(f"divided {place.column.name} by 100, as it is in cents", guess=True)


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


def _add_forgotten_columns(draft: Draft, select: exp.Select, order: Order) -> None:
    made = {squash(item.alias_or_name) for item in select.expressions}
    if select.is_star or len(select.expressions) >= len(order.columns) or select.args.get("group"):
        return
    for name, said in order.columns.items():
        holders = [
            (alias, column) for alias, table in draft.tables(select).items() if (column := table.column(name))
        ]
        if holders and not said and squash(name) not in made:
            select.append("expressions", column_node(holders[0][0], holders[0][1].name))
            draft.record(f"added the column {name}")
            mend_grouping(draft)


def _keep_the_first_few(draft: Draft, select: exp.Select, order: Order) -> None:
    ranks = [
        item
        for item in select.expressions
        if isinstance(item, exp.Alias) and isinstance(item.this, exp.Window)
    ]
    ranks = [item for item in ranks if isinstance(item.this.this, _RANKS)]
    is_cut = select.args.get("qualify") or (
        select.args.get("limit") and not any(one.this.args.get("partition_by") for one in ranks)
    )
    keeps_all = re.search(r"\b(flag|mark|rank (all|every))\b", order.text, re.I)
    if (asked := _FIRST_FEW.search(order.text)) and len(ranks) == 1 and not is_cut and not keeps_all:
        count = _as_number(asked[1] or asked[2])
        select.set("limit", None)
        select.qualify(ranks[0].this.copy() <= count, copy=False)
        draft.record(f"kept only the first {count}", guess=True)


def _count_instead(draft: Draft, item: exp.Alias, order: Order) -> None:
    """Asked how many, the model adds up some number column that nobody spoke of."""
    said, totals = order.columns.get(item.alias, ""), list(item.find_all(exp.AggFunc))
    if not re.match(r"how many|(the )?(number|count) of", said, re.I) or len(totals) != 1:
        return
    place = draft.place(totals[0].this) if isinstance(totals[0], exp.Sum) else None
    if place and mention(place.column.name, stems(f"{said} {item.alias} count number quantity qty")) < 0.5:
        filled = next((column for column in place.table.columns if not column.has_nulls), place.column)
        totals[0].replace(exp.Count(this=column_node(place.alias, filled.name)))
        draft.record(f"counted rows of {place.table.name} for {item.alias}", guess=True)


def _leave_empty(item: exp.Alias, order: Order) -> None:
    asks_for_gaps = re.search(r"\b(empty|null|blank)\b", order.text, re.I) and not re.search(
        r"\b(0|zero)\b", order.text
    )
    for filler in list(item.find_all(exp.Coalesce)) if asks_for_gaps else ():
        if filler.expressions and filler.expressions[-1].name == "0" and filler.find(exp.Lag, exp.Lead):
            filler.replace(exp.paren(filler.this))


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


def _round(item: exp.Alias, order: Order) -> None:
    said = order.columns.get(item.alias) or ""
    if (places := _DECIMALS.search(said)) and not item.find(exp.Round) and (places[1] or "round" in said):
        item.set("this", exp.Round(this=item.this, decimals=exp.Literal.number(_as_number(places[1] or "2"))))


def _as_number(word: str) -> int:
    return int(word) if word.isdigit() else _COUNTS.index(word.lower()) + 1
