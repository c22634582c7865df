"""Window functions where DuckDB does not allow them, and other engines' functions."""

from sqlglot import exp

from ramify.teams.data.mending.draft import Draft, conjuncts, is_output_name, own


def mend_windows(draft: Draft) -> None:
    """A test on a window goes in QUALIFY."""
    for select in draft.selects():
        _mend_frames(draft, select)
        windows = {item.alias.lower() for item in select.expressions if own(select, exp.Window, item)}
        for clause, kind in (("where", exp.Where), ("having", exp.Having)):
            tests = conjuncts(select.args[clause].this) if select.args.get(clause) else []
            moved = [
                test
                for test in tests
                if own(select, exp.Window, test) or _names(draft, select, test) & windows
            ]
            if moved:
                kept = [test for test in tests if test not in moved]
                select.set(clause, kind(this=exp.and_(*kept)) if kept else None)
                select.qualify(*moved, copy=False)
                draft.record("moved a test on a window into QUALIFY")


def _mend_frames(draft: Draft, select: exp.Select) -> None:
    for window in own(select, exp.Window):
        ordered = [key.this for key in window.args["order"].expressions] if window.args.get("order") else []
        parts = window.args.get("partition_by") or []
        if ordered and all(key in parts for key in ordered):  # then there is nothing to order
            window.set("partition_by", [part for part in parts if part != ordered[-1]])
            draft.record("ran a window over more than its own row")
    for call in [*own(select, exp.Lag), *own(select, exp.Lead)] if select.args.get("order") else ():
        if not isinstance(call.parent, exp.Window | exp.IgnoreNulls):
            if call.args.get("default") == call.this:
                call.set("default", None)
            call.replace(exp.Window(this=call.copy(), order=select.args["order"].copy(), over="OVER"))
            draft.record("took the row before in the order of the result", guess=True)


def _names(draft: Draft, select: exp.Select, test: exp.Expr) -> set[str]:
    columns = own(select, exp.Column, test)
    return {node.name.lower() for node in columns if is_output_name(select, node) and not draft.place(node)}


def mend_functions(draft: Draft) -> None:
    for call in list(draft.tree.find_all(exp.Anonymous)):
        if call.name.lower() == "julianday" and len(call.expressions) == 1:
            call.replace(exp.func("julian", exp.cast(call.expressions[0], "TIMESTAMP")))
        elif call.name.lower() == "date_format" and len(call.expressions) == 2:
            call.replace(exp.TimeToStr(this=call.expressions[0], format=call.expressions[1]))
    for part in list(draft.tree.find_all(exp.Extract)):
        span = part.expression.unnest()
        if part.name.lower() in ("day", "days") and isinstance(span, exp.Sub) and not span.find(exp.Interval):
            part.replace(exp.DateDiff(this=span.left, expression=span.right, unit=exp.var("DAY")))
    for ordered in list(draft.tree.find_all(exp.WithinGroup)):  # so that its column is seen as summed up
        call, keys = ordered.this, ordered.expression.expressions
        if isinstance(call, exp.PercentileCont | exp.PercentileDisc) and not keys[0].args.get("desc"):
            ordered.replace(type(call)(this=keys[0].this, expression=call.this))
    for count in list(draft.tree.find_all(exp.Count)):  # it would count the zeros too
        otherwise = count.this.args.get("default") if isinstance(count.this, exp.Case) else None
        if otherwise is not None and otherwise.is_int and otherwise.name == "0":
            otherwise.pop()
            draft.record("counted only the rows that meet the condition")
