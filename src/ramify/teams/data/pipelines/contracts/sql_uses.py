"""Reading from a query what it does with its columns, and which of them it passes on."""

from dataclasses import replace

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from ramify.recipes.pipelines import Builder
from ramify.recipes.query import Query
from ramify.teams.data.pipelines.contracts.uses import Role, Trace, Uses

_PASSES_ON = (exp.Alias, exp.Paren, exp.Trim, exp.Coalesce, exp.Nullif, exp.AnyValue, exp.Min, exp.Max)
_COMPARES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_MEASURES = (exp.Sum, exp.Avg, exp.Median, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round, *_COMPARES)
_PARSES = (exp.StrToTime, exp.Substring, exp.SplitPart, exp.Left, exp.Right)


def read_sql(builder: Builder, uses: Uses, sql: str) -> dict[str, list[Trace]] | None:
    """Gives the traces of its result, or None if it cannot be analysed."""
    query = Query(builder.database, builder.physical(sql))
    if not query.scopes:
        return None
    reader = _Reader(uses, {table.name.lower(): name for name, table in builder.tables.items()})
    for scope in query.scopes:
        reader.read(scope)
    last = query.scopes[-1]
    names = last.expression.named_selects if isinstance(last.expression, exp.Query) else []
    return {name.lower(): reader.made(last, name) for name in names}


class _Reader:
    def __init__(self, uses: Uses, names: dict[str, str]) -> None:
        self._uses, self._names = uses, names

    def made(self, scope: Scope, name: str) -> list[Trace]:
        query = scope.expression
        names = [one.lower() for one in query.named_selects] if isinstance(query, exp.Query) else []
        if name.lower() not in names:
            return []
        at = names.index(name.lower())
        if isinstance(query, exp.Select):
            return self._traced(scope, query.selects[at])
        return [
            trace
            for part in scope.set_operation_scopes
            if isinstance(part.expression, exp.Query) and at < len(part.expression.selects)
            for trace in self.made(
                part, name if query.args.get("by_name") else part.expression.selects[at].alias_or_name
            )
        ]

    def read(self, scope: Scope) -> None:
        for node in scope.walk():
            if isinstance(node, exp.Column):
                for role in _roles(node):
                    self._uses.note(self._traced(scope, node), role)
            elif isinstance(node, exp.EQ | exp.NEQ | exp.NullSafeEQ | exp.NullSafeNEQ):
                self._seek(scope, node, node.left, [node.right])
                self._seek(scope, node, node.right, [node.left])
                if isinstance(node, exp.EQ):
                    ours, theirs = (self._traced(scope, side) for side in (node.left, node.right))
                    self._uses.join(ours, theirs, is_inner=_is_of_an_inner_join(node))
            elif isinstance(node, exp.In):
                self._seek(scope, node, node.this, node.expressions)
                self._join_with_a_subquery(scope, node)
            elif isinstance(node, exp.Case) and node.this and not _only_respells(node):
                self._seek(scope, node, node.this, [one.this for one in node.args["ifs"]])
            elif isinstance(node, exp.Case) and node.this:
                for trace in self._traced(scope, node.this):
                    self._uses.of[trace].is_respelled |= trace.folded
            elif isinstance(node, exp.Like | exp.ILike) and node.expression.is_string:
                for trace in self._traced(scope, node.this):
                    use = self._uses.of[trace]
                    use.patterns.append(node.expression.name)
                    use.minds_case |= isinstance(node, exp.Like) and not trace.folded

    def _seek(self, scope: Scope, test: exp.Expr, value: exp.Expr, others: list[exp.Expr]) -> None:
        texts = [one.unalias().name for one in others if one.unalias().is_string]
        place = test.find_ancestor(exp.Filter, exp.AggFunc, exp.Pivot, exp.Select)
        spread = not isinstance(place, exp.Select | None)
        self._uses.seek(self._traced(scope, value), texts, is_sure=True, spread=spread)

    def _join_with_a_subquery(self, scope: Scope, test: exp.In) -> None:
        inner = test.args["query"].unnest() if test.args.get("query") else None
        for other in scope.subquery_scopes:
            if other.expression is inner and isinstance(inner, exp.Select):
                theirs = self._traced(other, inner.selects[0])
                self._uses.join(self._traced(scope, test.this), theirs, is_inner=False)

    def _traced(self, scope: Scope, node: exp.Expr) -> list[Trace]:
        if isinstance(node, exp.Column):
            return self._of_column(scope, node)
        if isinstance(node, _PASSES_ON) or (isinstance(node, exp.Cast) and node.is_type("text", "varchar")):
            return self._traced(scope, node.this)
        if isinstance(node, exp.Case):
            default = node.args.get("default")
            kept = self._traced(scope, default) if default and node.this else []
            is_folded = bool(kept and node.this.find(exp.Lower, exp.Upper))
            return [replace(one, folded=one.folded or is_folded, recoded=True) for one in kept]
        if isinstance(node, exp.RegexpReplace):
            return _folded(self._traced(scope, node.this))
        if isinstance(node, exp.Lower | exp.Upper | exp.ArrayToString) and node.find(exp.Lower, exp.Upper):
            found = {trace for one in node.find_all(exp.Column) for trace in self._of_column(scope, one)}
            return _folded(list(found)) if len(found) == 1 else []
        return []

    def _of_column(self, scope: Scope, column: exp.Column) -> list[Trace]:
        owner: Scope | None = scope
        while owner is not None and column.table not in owner.sources:
            owner = owner.parent
        source = owner.sources[column.table] if owner else None
        if isinstance(source, Scope):
            ctes = source.expression.find_ancestor(exp.With)
            return [] if ctes and ctes.recursive else self.made(source, column.name)
        name = self._names.get(source.name.lower(), "") if isinstance(source, exp.Table) else ""
        return self._uses.traces.get(name, {}).get(column.name.lower(), [])


def _folded(traces: list[Trace]) -> list[Trace]:
    return [replace(trace, folded=True) for trace in traces]


def _roles(column: exp.Column) -> list[Role]:
    parent = column.parent.parent if isinstance(column.parent, exp.Alias) else column.parent
    if isinstance(parent, exp.Select):
        return ["deduplicated"] if parent.args.get("distinct") else []
    numbers_rows = isinstance(parent, exp.Window) and isinstance(parent.this, exp.RowNumber)
    if numbers_rows or (isinstance(parent, exp.Tuple) and isinstance(parent.parent, exp.Distinct)):
        return ["deduplicated"]
    roles: list[Role] = ["computed"]
    if isinstance(column.find_ancestor(*_MEASURES, exp.Predicate, exp.Select), _MEASURES):
        roles.append("measured")
    if any(map(_parses, _ancestors(column))):
        roles.append("parsed")
    return roles


def _ancestors(node: exp.Expr) -> list[exp.Expr]:
    """Within its own SELECT, and up to any comparison."""
    above = node.parent
    return (
        [] if above is None or isinstance(above, exp.Select | exp.Predicate) else [above, *_ancestors(above)]
    )


def _parses(node: exp.Expr) -> bool:
    if isinstance(node, exp.Cast):
        return not node.is_type("text", "varchar")
    return isinstance(node, _PARSES) or (isinstance(node, exp.Anonymous) and "strptime" in node.name.lower())


def _only_respells(case: exp.Case) -> bool:
    return all(one.this.name.lower() == one.args["true"].name.lower() for one in case.args["ifs"])


def _is_of_an_inner_join(test: exp.EQ) -> bool:
    join = test.find_ancestor(exp.Join, exp.Select)
    return isinstance(join, exp.Join) and not join.side and join.kind in ("", "INNER")
