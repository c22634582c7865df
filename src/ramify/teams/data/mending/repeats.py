"""Sums and counts that a join would multiply."""

from sqlglot import exp

from ramify.teams.data.mending.draft import Draft, aggregates, column_node, conjuncts, own, source_nodes
from ramify.teams.data.mending.grouping import resolve
from ramify.words import mention, stems

_Edges = dict[str, dict[str, bool]]
"""For each table of a SELECT, those that it is joined to, and whether a row may meet several of theirs."""


def sum_before_joining(draft: Draft) -> None:
    """Each such total is worked out over only the tables that it needs, and then joined on."""
    select = draft.tree
    if not isinstance(select, exp.Select) or not (edges := _edges(draft, select)):
        return
    group = select.args.get("group")
    keys = [resolve(select, key) for key in group.expressions] if group else []
    fixed = aliases_in(draft, *keys, select.args.get("where"))
    apart: dict[frozenset[str], list[exp.Expr]] = {}
    for call in aggregates(select):
        if isinstance(call, exp.Count) and isinstance(call.this, exp.Star):
            _count_what_is_named(draft, select, call, keys)
        whole = call.parent if isinstance(call.parent, exp.Filter) else call
        if not isinstance(call, exp.Sum | exp.Avg | exp.Count) or not (homes := aliases_in(draft, whole)):
            continue
        needed = _connecting(edges, {*homes, *fixed, next(iter(edges))})
        if not any(many for near in needed for far, many in _beyond(edges, near, needed)):
            continue
        place = draft.place(call.this) if isinstance(call, exp.Count) else None
        if place and not _is_a_count_of(draft, select, call, place.alias, keys):
            continue
        if place and place.column.unique:
            call.set("this", exp.Distinct(expressions=[call.this]))
            draft.record(f"counted each row of {place.table.name} once", guess=True)
        elif not isinstance(call.this, exp.Distinct):
            apart.setdefault(frozenset(needed), []).append(whole)
    joins = list(select.args["joins"])
    for number, (needed_tables, calls) in enumerate(apart.items(), 1):
        _work_out_apart(select, f"totals_{number}", keys, calls, joins, needed_tables)
        draft.record("summed before joining, so that no row counts twice")


def aliases_in(draft: Draft, *nodes: exp.Expr | None) -> set[str]:
    columns = (column for node in nodes if node is not None for column in node.find_all(exp.Column))
    return {place.alias for column in columns if (place := draft.place(column))}


def _is_a_count_of(
    draft: Draft, select: exp.Select, call: exp.Expr, alias: str, keys: list[exp.Expr]
) -> bool:
    """`COUNT(customers.id) AS orders` counts the joined rows, as any count does that could only be 1."""
    is_the_group = any((key := draft.place(one)) and key.alias == alias and key.column.unique for one in keys)
    return not is_the_group and _named_by(draft, select, call) in ([], [alias])


def _named_by(draft: Draft, select: exp.Select, call: exp.Expr) -> list[str]:
    said = stems(call.parent.alias) if isinstance(call.parent, exp.Alias) else set()
    return [alias for alias, table in draft.tables(select).items() if mention(table.name, said) >= 0.5]


def _edges(draft: Draft, select: exp.Select) -> _Edges:
    """Empty unless each join ties a real table to one earlier one."""
    tables = draft.tables(select)
    edges: _Edges = {alias: {} for alias in tables}
    if len(tables) < 2 or len(tables) < len(source_nodes(select)):
        return {}
    for join in select.args["joins"]:
        tests = (
            [test for test in conjuncts(join.args["on"]) if isinstance(test, exp.EQ)]
            if join.args.get("on")
            else []
        )
        pairs = [
            (one, two)
            for test in tests
            if (one := draft.place(test.left)) and (two := draft.place(test.right))
        ]
        if len({frozenset((one.alias, two.alias)) for one, two in pairs}) != 1:
            return {}
        for near, far in (pairs[0], pairs[0][::-1]):
            theirs = [side for pair in pairs for side in pair if side.alias == far.alias]
            edges[near.alias][far.alias] = not any(side.column.unique for side in theirs)
    return edges


def _connecting(edges: _Edges, wanted: set[str]) -> set[str]:
    kept = set(edges)
    while leaves := {alias for alias in kept - wanted if len(kept.intersection(edges[alias])) < 2}:
        kept -= leaves
    return kept


def _beyond(edges: _Edges, near: str, seen: set[str]) -> list[tuple[str, bool]]:
    steps = [(far, many) for far, many in edges[near].items() if far not in seen]
    return steps + [step for far, _ in steps for step in _beyond(edges, far, seen | {far})]


def _count_what_is_named(draft: Draft, select: exp.Select, count: exp.Count, keys: list[exp.Expr]) -> None:
    """`COUNT(*) AS order_count` means orders, and a row that a LEFT JOIN cannot match counts as none."""
    named = [
        alias
        for alias in _named_by(draft, select, count)
        if _is_a_count_of(draft, select, count, alias, keys)
    ]
    last = select.args["joins"][-1]
    if len(named) == 1 and (
        key := next((c for c in draft.tables(select)[named[0]].columns if c.unique), None)
    ):
        count.set("this", column_node(named[0], key.name))
    elif last.side == "LEFT" and not named:
        alias = last.this.alias_or_name.lower()
        theirs = [(node, place) for node in own(select, exp.Column, last) if (place := draft.place(node))]
        for node, place in theirs[:2]:
            if place.alias == alias and not place.column.unique:
                count.set("this", node.copy())


def _work_out_apart(
    select: exp.Select,
    name: str,
    keys: list[exp.Expr],
    calls: list[exp.Expr],
    joins: list[exp.Join],
    needed: frozenset[str],
) -> None:
    values = list(dict.fromkeys(call.copy() for call in calls))
    totals = exp.select(
        *(key.copy().as_(f"key_{at}") for at, key in enumerate(keys, 1)),
        *(value.copy().as_(f"total_{at}") for at, value in enumerate(values, 1)),
    )
    totals.set("joins", [join.copy() for join in joins if join.this.alias_or_name.lower() in needed])
    for clause in ("from_", "where"):
        totals.set(clause, select.args[clause].copy() if select.args.get(clause) else None)
    if filters := [join for join in joins if join.this.alias_or_name.lower() not in needed and not join.side]:
        others = exp.select("1").from_(filters[0].this.copy())  # an inner join also chooses the rows
        others.set("joins", [exp.Join(this=join.this.copy()) for join in filters[1:]])
        totals.where(exp.Exists(this=others.where(*(join.args["on"].copy() for join in filters))), copy=False)
    if keys:
        totals.group_by(*(key.copy() for key in keys), copy=False)
    for call in calls:
        call.replace(exp.Max(this=exp.column(f"total_{values.index(call) + 1}", name)))
    matches = [
        exp.NullSafeEQ(
            this=exp.column(f"key_{at}", name),
            expression=exp.paren(key) if key.find(exp.Binary) else key.copy(),
        )
        for at, key in enumerate(keys, 1)
    ]
    select.with_(name, as_=totals, copy=False)
    select.join(name, on=exp.and_(*matches) if matches else exp.true(), join_type="left", copy=False)
