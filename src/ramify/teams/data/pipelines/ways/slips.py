"""A small model's slips that the name of a column, or the shape of its value, gives away."""

import sqlglot
from sqlglot import exp

from ramify.teams.data.catalogue import Catalogue, TableFacts
from ramify.teams.data.mending.draft import aggregates, column_node
from ramify.words import split, squash, stem

_STATISTICS: dict[str, type[exp.AggFunc]] = {
    **dict.fromkeys(["avg", "mean", "average"], exp.Avg),
    "median": exp.Median,
    "max": exp.Max,
    "min": exp.Min,
}
_PARTS_OF_A_TIME = ("year", "quarter", "month", "hour")


def mend_slips(sql: str, catalogue: Catalogue) -> str:
    try:
        select = sqlglot.parse_one(sql, "duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return sql
    if not isinstance(select, exp.Select):
        return sql
    before = select.copy()
    tables = [table for node in select.find_all(exp.Table) if (table := catalogue.table(node.name))]
    _take_parts_of_a_time(select, catalogue, tables)
    _find_the_time(select, catalogue, tables)
    _sum_the_spread_columns(select)
    _sum_up_what_is_named(select, tables)
    for item in select.expressions:
        _follow_the_name(item)
        _count_what_is_named(item, catalogue)
    return sql if select == before else select.sql("duckdb")


def _take_parts_of_a_time(select: exp.Select, catalogue: Catalogue, tables: list[TableFacts]) -> None:
    """It reads `month` as if the table had such a column."""
    times = [one for table in tables for one in table.columns if one.kind in ("date", "timestamp")]
    known = {squash(name) for name in catalogue.names()}
    known |= {
        one.alias.lower() for one in select.find_all(exp.Alias) if one.this.name.lower() != one.alias.lower()
    }
    for node in list(select.find_all(exp.Column)) if len(times) == 1 else ():
        if (part := node.name.lower()) in _PARTS_OF_A_TIME and part not in known:
            value = exp.Anonymous(this=part, expressions=[column_node("", times[0].name)])
            node.replace(value.as_(node.name) if node.parent is select else value)


def _find_the_time(select: exp.Select, catalogue: Catalogue, tables: list[TableFacts]) -> None:
    """It takes the year of a year, or the hour of a column that only its examples have."""
    times = [one for table in tables for one in table.columns if one.kind in ("date", "timestamp")]
    aliases = {one.alias.lower() for one in select.find_all(exp.Alias)}
    for call in list(select.find_all(exp.Year, exp.Quarter, exp.Month, exp.Hour)):
        if not isinstance(node := call.this, exp.Column):
            continue
        found = [column for table in catalogue.tables if (column := table.column(node.name))]
        if found and call.key in split(node.name) and all(one.kind == "number" for one in found):
            call.replace(node)
        elif not found and len(times) == 1 and node.name.lower() not in aliases:
            node.replace(column_node("", times[0].name))


def _sum_the_spread_columns(select: exp.Select) -> None:
    """Two or more like `CASE WHEN kind = 'a' THEN amount ELSE 0 END` are a pivot that lacks its sums."""
    cases = [
        case
        for item in select.expressions
        if isinstance(case := item.unalias(), exp.Case) and len(case.args["ifs"]) == 1
        if not case.find(exp.AggFunc) and case.args["ifs"][0].args["true"].find(exp.Column)
        if not case.args.get("default") or case.args["default"].name == "0"
    ]
    if len(cases) > 1 and (select.args.get("group") or aggregates(select)):
        for case in cases:
            case.replace(exp.Sum(this=case.copy()))


def _sum_up_what_is_named(select: exp.Select, tables: list[TableFacts]) -> None:
    """In a summary, `loans` is no loan's id, and `mean_fee` is no single fee."""
    if not (group := select.args.get("group")) or select.find(exp.Window):
        return
    for item in [one for one in select.expressions if one.alias and not one.find(exp.AggFunc, exp.Select)]:
        value = item.this.this if isinstance(item.this, exp.Round) else item.this
        owner = next(
            (one for one in tables if isinstance(value, exp.Column) and one.column(value.name)), None
        )
        if owner is None or owner.column(item.alias) or not (column := owner.column(value.name)):
            continue
        named = [_STATISTICS[word] for word in split(item.alias) if word in _STATISTICS]
        is_counted = column.unique and squash(item.alias) == squash(owner.name) != stem(squash(owner.name))
        if is_counted or (named and not set(split(column.name)) & _STATISTICS.keys()):
            value.replace((exp.Count if is_counted else named[0])(this=value.copy()))
            for clause in filter(None, [group, select.args.get("order")]):
                kept = [
                    key for key in clause.expressions if (key.this if clause is not group else key) != value
                ]
                clause.set("expressions", kept) if kept else clause.pop()


def _follow_the_name(item: exp.Expr) -> None:
    """`median_fee` is no mean."""
    named = {_STATISTICS[word] for word in split(item.alias) if word in _STATISTICS}
    calls = list(item.find_all(exp.AggFunc))
    if (
        len(named) == len(calls) == 1
        and isinstance(calls[0], exp.Avg | exp.Median)
        and not item.find(exp.Window)
    ):
        is_in_the_data = any(set(split(node.name)) & _STATISTICS.keys() for node in item.find_all(exp.Column))
        if not is_in_the_data:
            calls[0].replace(named.pop()(this=calls[0].this))


def _count_what_is_named(item: exp.Expr, catalogue: Catalogue) -> None:
    """`loans` is a count of loans, and not of the different books that they point at."""
    count = item.unalias()
    words = [stem(word) for word in split(item.alias) if word not in ("n", "num", "number", "of", "count")]
    table = next((one for one in catalogue.tables if [stem(word) for word in split(one.name)] == words), None)
    node = count.find(exp.Column) if isinstance(count, exp.Count) and not count.find(exp.Case) else None
    key = next((one for one in table.columns if one.unique and not one.has_nulls), None) if table else None
    if table and node and key and node.table and isinstance(count.this, exp.Distinct):
        is_of_it = node.table.lower() in (table.name.lower(), table.name[0].lower())
        if is_of_it and (column := table.column(node.name)) and not column.unique:
            node.replace(column_node(node.table, key.name))
