"""Where a query's rows come from: its FROM, followed through CTEs and subqueries."""

from sqlglot import exp

from ramify.recipes.query import parse, visible_ctes

_DEEPEST = 50


def trace_rows(sql: str) -> tuple[list[exp.Select], str | None]:
    """The SELECTs on the way, and the table at its end if there is just one."""
    node, selects = parse(sql), []
    for _ in range(_DEEPEST):
        if isinstance(node, exp.Select):
            selects.append(node)
            node = clause.this if (clause := node.args.get("from_")) else None
        elif isinstance(node, exp.Subquery):
            node = node.this
        elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            name = node.name.lower()
            ctes = [cte for _, visible in visible_ctes(node) for cte in visible if cte.alias.lower() == name]
            if not ctes:
                return selects, name
            node = ctes[0].this
    return selects, None


def reshapes(select: exp.Select) -> bool:
    """Whether its rows are, by design, not those that it reads."""
    calls = (call for item in select.selects for call in item.find_all(exp.AggFunc))
    sums_up = any(call.parent_select is select and not call.find_ancestor(exp.Window) for call in calls)
    is_pivoted = any(pivot.parent_select is select for pivot in select.find_all(exp.Pivot))
    return (
        sums_up
        or is_pivoted
        or any(select.args.get(part) for part in ("group", "distinct", "limit", "qualify", "sample"))
    )
