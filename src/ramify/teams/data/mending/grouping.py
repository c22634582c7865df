"""Aggregates in the wrong place or over the wrong rows, and subqueries that misfire."""

from sqlglot import exp

from ramify.teams.data.mending.draft import (
    Draft,
    Place,
    aggregates,
    column_node,
    conjuncts,
    is_output_name,
    own,
)


def mend_grouping(draft: Draft) -> None:
    for select in draft.selects():
        _move_aggregates_out_of_where(draft, select)
        _rank_instead_of_extreme(draft, select)
        _ungroup_totals(select)
        _move_row_tests_out_of_having(draft, select)
        _count_only_the_cases(draft, select)
        _complete_group_by(draft, select)
        _order_distinct_by_extreme(select)


def _move_aggregates_out_of_where(draft: Draft, select: exp.Select) -> None:
    where = select.args.get("where")
    if where is None or not aggregates(select, where):
        return
    kept = []
    for test in conjuncts(where.this):
        found = aggregates(select, test)
        if found and not _bare_columns(select, test):
            select.having(test.copy(), copy=False)
            continue
        for aggregate in found:  # price > AVG(price)
            whole = exp.select(aggregate.copy())
            whole.set("from_", select.args["from_"].copy())
            whole.set("joins", [join.copy() for join in select.args.get("joins") or []])
            aggregate.replace(whole.subquery())
        kept.append(test)
    select.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
    draft.record("moved an aggregate out of WHERE")


def _rank_instead_of_extreme(draft: Draft, select: exp.Select) -> None:
    """`SELECT name, MAX(age)` means the row with the greatest age."""
    found = aggregates(select)
    if select.args.get("group") or len(found) != 1 or not isinstance(found[0], exp.Max | exp.Min):
        return
    if any(_bare_columns(select, item) for item in select.expressions):
        measure, descending = found[0].this.copy(), isinstance(found[0], exp.Max)
        if isinstance(found[0].parent, exp.Ordered):
            descending = bool(found[0].parent.args.get("desc"))
        elif isinstance(found[0].parent, exp.Select | exp.Alias):
            select.limit(1, copy=False)
        else:
            return
        found[0].replace(measure.copy())
        select.order_by(
            exp.Ordered(this=measure, desc=descending, nulls_first=False), append=False, copy=False
        )
        draft.record("took the row with the extreme value")


def _move_row_tests_out_of_having(draft: Draft, select: exp.Select) -> None:
    """Left there, a test of a column that is not grouped by would split the groups."""
    having, group = select.args.get("having"), select.args.get("group")
    keys = [draft.place(resolve(select, key)) for key in group.expressions] if group else []
    tests = conjuncts(having.this) if having and keys else []
    of_rows = [
        test
        for test in tests
        if not test.find(exp.AggFunc, exp.Select) and (nodes := list(test.find_all(exp.Column)))
        if all(not is_output_name(select, one) and draft.place(one) not in [None, *keys] for one in nodes)
    ]
    if of_rows:
        kept = [test for test in tests if test not in of_rows]
        select.where(*(test.copy() for test in of_rows), copy=False)
        select.set("having", exp.Having(this=exp.and_(*kept)) if kept else None)
        draft.record("moved a test of single rows out of HAVING")


def _ungroup_totals(select: exp.Select) -> None:
    """No query can group by a total or a window."""
    keys = group.expressions if (group := select.args.get("group")) else []
    plain = [key for key in keys if not resolve(select, key).find(exp.AggFunc, exp.Window)]
    if len(plain) < len(keys) and not any(resolve(select, key).find(exp.Select) for key in keys):
        select.set("group", exp.Group(expressions=plain) if plain else None)


def _count_only_the_cases(draft: Draft, select: exp.Select) -> None:
    """`COUNT(CASE … ELSE 0 END)` counts the zeros too."""
    for count in own(select, exp.Count):
        if isinstance(case := count.this, exp.Case) and (case.args.get("default") or exp.null()).name == "0":
            case.set("default", None)
            draft.record("counted only the rows that meet the test")


def _complete_group_by(draft: Draft, select: exp.Select) -> None:
    """DuckDB wants every plain column in GROUP BY, even one that the grouped key settles."""
    group = select.args.get("group")
    if (group is None and not aggregates(select)) or (group is not None and group.args.get("all")):
        return
    if group is not None and group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        return
    keys = [resolve(select, key) for key in group.expressions] if group else []
    if group is None:
        keys = [
            item.unalias()
            for item in select.expressions
            if _bare_columns(select, item) and not aggregates(select, item)
        ]
        if not keys:
            return
        select.group_by(*(key.copy() for key in keys), copy=False)
        draft.record("added the missing GROUP BY", guess=True)
    if select.is_star:
        for alias, table in draft.tables(select).items():
            select.group_by(*(column_node(alias, column.name) for column in table.columns), copy=False)
        return
    places = [place for key in keys if (place := draft.place(key))]
    parts = [*select.expressions, select.args.get("having"), select.args.get("order")]
    for node in [node for part in parts if part is not None for node in _bare_columns(select, part)]:
        place = draft.place(node)
        if place in places or _within(node, keys):
            continue
        ordered = node.find_ancestor(exp.Ordered, exp.Select)
        settled = place is not None and any(_settles(draft, key, place) for key in places)
        if isinstance(ordered, exp.Ordered) and not settled:
            node.replace((exp.Max if ordered.args.get("desc") else exp.Min)(this=node.copy()))
        else:
            if place is not None and not settled:
                draft.record(f"also grouped by {place.column.name}", guess=True)
            select.group_by(node.copy(), copy=False)
            keys.append(node)
            places += [place] if place else []


def _settles(draft: Draft, key: Place, place: Place) -> bool:
    """Whether a grouped key leaves one value for a column: in its own row, or in a row that it points at."""
    if key.column.unique and key.alias == place.alias:
        return True
    return any(
        (link.table, link.target) == (key.table.name, place.table.name)
        and (key.column.unique or link.columns == (key.column.name,))
        for link in draft.catalogue.links
    )


def _order_distinct_by_extreme(select: exp.Select) -> None:
    """DISTINCT ordered by a column that it leaves out would take that column from any one row."""
    order, distinct = select.args.get("order"), select.args.get("distinct")
    if order is None or distinct is None or distinct.args.get("on") or aggregates(select) or select.is_star:
        return
    shown = [item.unalias() for item in select.expressions]
    hidden = [key for key in order.expressions if resolve(select, key.this) not in shown]
    if hidden and not select.args.get("group") and not select.find(exp.Window):
        select.set("distinct", None)
        select.group_by(*(item.copy() for item in shown), copy=False)
        for key in hidden:
            key.set("this", (exp.Max if key.args.get("desc") else exp.Min)(this=key.this))


def mend_subqueries(draft: Draft) -> None:
    for select in draft.selects():
        for test in own(select, exp.EQ):
            inner = test.right.this if isinstance(test.right, exp.Subquery) else None
            if (
                isinstance(inner, exp.Select)
                and not inner.args.get("limit")
                and (inner.args.get("group") or not aggregates(inner))
            ):
                test.replace(exp.In(this=test.left, query=test.right))
        for member in own(select, exp.In):
            inner = member.args["query"].this if member.args.get("query") else None
            if isinstance(member.parent, exp.Not) and isinstance(inner, exp.Select):
                place = draft.place(inner.expressions[0])
                if place is not None and place.column.has_nulls:  # one NULL makes NOT IN reject every row
                    inner.where(inner.expressions[0].is_(exp.Null()).not_(), copy=False)


def resolve(select: exp.Select, key: exp.Expr) -> exp.Expr:
    """What a position or an `AS` name stands for."""
    items: list[exp.Expr] = select.expressions
    if key.is_int and 0 < int(key.name) <= len(items):
        return items[int(key.name) - 1].unalias()
    if isinstance(key, exp.Column) and is_output_name(select, key):
        return next(item.unalias() for item in items if item.alias.lower() == key.name.lower())
    return key


def _bare_columns(select: exp.Select, part: exp.Expr) -> list[exp.Column]:
    return [
        node
        for node in own(select, exp.Column, part)
        if node.find_ancestor(exp.AggFunc, exp.Filter, exp.Select) is select
        and not is_output_name(select, node)
    ]


def _within(node: exp.Expr | None, keys: list[exp.Expr]) -> bool:
    return (
        node is not None and not isinstance(node, exp.Select) and (node in keys or _within(node.parent, keys))
    )
