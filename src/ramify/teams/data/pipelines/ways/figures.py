"""A small model's slips in the figures of a table, set right from what the order says of each column."""

import re

from sqlglot import exp

from ramify.teams.data.catalogue import quoted
from ramify.teams.data.mending.draft import Draft, column_node
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.planning.naming import said_of
from ramify.teams.data.pipelines.planning.order import Order
from ramify.words import A_COUNT, count_of, is_within, mention, split, stems

_DECIMALS = re.compile(
    rf"\b{A_COUNT}[ -](?:decimal|dp\b|d\.p\.|places?\b)|\bround\w* (?:\w+ )?to (?:the nearest )?(?:(cent|"
    r"penn)|a? ?(whole|integer))",
    re.I,
)
_ROUNDS = re.compile(r"round|decimal|\bd\.?p\b|places?\b|nearest|whole|integer|\bcents?\b", re.I)
_A_PERCENTAGE = re.compile(r"percent|\bpct\b|%", re.I)
_IN_CENTS = re.compile(r"\b(in|from) (cents|pence)\b", re.I)
_IN_WHOLE_UNITS = re.compile(r"\b(in|to|into) (dollars|euros|pounds)\b", re.I)
_MINUS = re.compile(r"\b(\w+)(?: minus| less| -) (\w+)\b(?! (?:[-+*/]|as|over|divided|times) )", re.I)
_MOST_CATEGORIES = 60


def mend_figures(draft: Draft, order: Order, everything_asked: str) -> None:
    if not isinstance(select := draft.tree, exp.Select):
        return
    items = [item for item in select.expressions if isinstance(item, exp.Alias)]
    _tell_twins_apart(draft, select, items)
    for item in items:
        said = " ".join(said_of(item.alias, order.text, [*order.columns, *(one.alias for one in items)]))
        _count_instead(draft, item, order)
        _leave_empty(item, order)
        _zero_for_none(item, order)
        _follow_the_formula(draft, item, items, said)
        _name_the_month(draft, select, item, said)
        _share_its_own_total(draft, item, order)
        _make_a_percentage(draft, item, said)
        _round(draft, item, said, everything_asked)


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


def _count_instead(draft: Draft, item: exp.Alias, order: Order) -> None:
    """Asked how many, the model adds up some number column that nobody spoke of."""
    said, totals = order.columns.get(item.alias, ""), list(item.find_all(exp.AggFunc))
    place = draft.place(totals[0].this) if len(totals) == 1 and isinstance(totals[0], exp.Sum) else None
    is_of_its_rows = place and not said and stems(item.alias) == stems(place.table.name)
    has_a_twin = sum(one.unalias() == item.this for one in draft.tree.selects) > 1
    if not re.match(r"how many|(the )?(number|count) of", said, re.I) and not (is_of_its_rows and has_a_twin):
        return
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


def _tell_twins_apart(draft: Draft, select: exp.Select, items: list[exp.Alias]) -> None:
    """`sales_2018` and `sales_2019` are not the same sum: each is for the value in its name."""
    totals = [item for item in items if isinstance(item.this, exp.AggFunc)]
    twins = [item for item in totals if sum(item.this == other.this for other in totals) > 1]
    if not twins or not select.args.get("group"):
        return
    for alias, table in draft.tables(select).items():
        for column in (one for one in table.columns if not one.unique or one.kind != "text"):
            own = column_node(alias, column.name)
            key = exp.Year(this=own) if column.kind in ("date", "timestamp") else own
            sql = f"SELECT DISTINCT {key.sql('duckdb')} FROM {quoted(table.name)} AS {quoted(alias)}"
            found = draft.database.query(sql, max_rows=_MOST_CATEGORIES)
            values = [value for [value] in found.rows if isinstance(value, str | int)]
            named = {
                id(item): fitting[0]
                for item in twins
                if len(fitting := [one for one in values if is_within(str(one), item.alias)]) == 1
            }
            if found.row_count <= _MOST_CATEGORIES and len(set(named.values())) == len(named) > 1:
                for item in (one for one in twins if id(one) in named):
                    test = exp.Where(this=key.copy().eq(exp.convert(named[id(item)])))
                    item.set("this", exp.Filter(this=item.this, expression=test))
                return draft.record(f"took each column's {column.name} from its name", guess=True)


def _zero_for_none(item: exp.Alias, order: Order) -> None:
    """For a total in a subquery, or of some cases. One over a join is settled with the unmatched rows."""
    said = order.columns.get(item.alias, "")
    wants_zero = re.search(r"\b(0|zeros?)\b(?![.,]?\d)", order.text, re.I) and not re.search(
        "null|empty|blank", said, re.I
    )
    total = item.this.selects[0] if isinstance(item.this, exp.Subquery) else item.this
    is_of_cases = isinstance(total.this, exp.Case) and not total.this.args.get("default")
    if wants_zero and isinstance(total, exp.Sum) and (is_of_cases or total is not item.this):
        item.set("this", exp.Coalesce(this=item.this, expressions=[exp.Literal.number(0)]))


def _follow_the_formula(draft: Draft, item: exp.Alias, items: list[exp.Alias], said: str) -> None:
    """For "2019 minus 2018", where two other totals have those in their names."""
    found = _MINUS.search(said)
    totals = [one for one in items if one is not item and one.find(exp.AggFunc)]
    sides = (
        [[one for one in totals if is_within(word, one.alias)] for word in found.groups()] if found else []
    )
    if sides and len(sides[0]) == len(sides[1]) == 1 and sides[0] != sides[1]:
        item.set("this", sides[0][0].this.copy() - sides[1][0].this.copy())
        draft.record(f"took {item.alias} as {sides[0][0].alias} - {sides[1][0].alias}")


def _name_the_month(draft: Draft, select: exp.Select, item: exp.Alias, said: str) -> None:
    """With its year, where it is to look like 2019-05."""
    part = item.this.copy()
    is_extracted = isinstance(part, exp.Extract) and part.name.lower() == "month"
    if re.search(r"yyyy-mm\b(?!-)|\b\d{4}-\d\d\b(?!-)", said, re.I) and (
        is_extracted or isinstance(part, exp.Month)
    ):
        day = part.expression if is_extracted else part.this
        for node in [
            node for node in select.find_all(type(part)) if node == part and not node.find_ancestor(exp.Where)
        ]:
            node.replace(exp.TimeToStr(this=day.copy(), format=exp.Literal.string("%Y-%m")))
        draft.record("wrote each month with its year")


def _share_its_own_total(draft: Draft, item: exp.Alias, order: Order) -> None:
    """A row's share is of the total of the same figure, and not of one that nobody spoke of."""
    for share in item.find_all(exp.Div):
        total = share.right.this if isinstance(share.right, exp.Window) else None
        if not isinstance(total, exp.Sum) or share.left.find(exp.AggFunc):
            continue
        strangers = [one for one in total.find_all(exp.Column) if not mention(one.name, stems(order.text))]
        own_figure = exp.paren(share.left)
        for product in list(own_figure.find_all(exp.Mul)):
            if product.left.is_number and float(product.left.name) == 100:
                product.replace(product.right)
        if strangers and own_figure.find(exp.Column) and not own_figure.find(exp.Literal):
            total.set("this", own_figure.this)
            draft.record(f"took {item.alias} as a share of the same figure")


def _make_a_percentage(draft: Draft, item: exp.Alias, said: str) -> None:
    value = item.this.this if isinstance(item.this, exp.Round) else item.this
    is_asked = _A_PERCENTAGE.search(f"{' '.join(split(item.alias))} {said}") and "fraction" not in said
    is_scaled = any(node.is_number and float(node.name) == 100 for node in item.find_all(exp.Literal))
    is_of_totals = isinstance(value, exp.Div) and value.find(exp.AggFunc)
    if is_asked and is_of_totals and not is_scaled and not re.search(r"\b0 (to|and) 1\b|0-1\b", said):
        value.set("this", exp.Mul(this=exp.Literal.number("100.0"), expression=value.this))
        draft.record(f"made {item.alias} a percentage")


def _round(draft: Draft, item: exp.Alias, said: str, everything_asked: str) -> None:
    """To the places that were asked for, and not at all if none were."""
    rounded = item.this if isinstance(item.this, exp.Round) else None
    if asked := _DECIMALS.search(said):
        places = exp.Literal.number(count_of(asked[1]) if asked[1] else 2 if asked[2] else 0)
        if rounded:
            rounded.set("decimals", places)
        elif item.find(exp.Avg, exp.Div, exp.Mul, exp.Sum, exp.Sub, exp.Median) and not item.find(exp.Round):
            item.set("this", exp.Round(this=item.this, decimals=places))
    elif rounded and not _ROUNDS.search(f"{everything_asked} {draft.brief.context}"):
        item.set("this", rounded.this)
