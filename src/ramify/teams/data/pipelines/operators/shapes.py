"""Operators that give a table another grain."""

import re

from sqlglot import exp

from ramify.recipes.query import parse
from ramify.teams.data.catalogue import literal
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, unquoted
from ramify.teams.data.pipelines.operators.columns import pairs
from ramify.teams.data.pipelines.operators.subject import Subject, listed, written
from ramify.words import squash

_MOST_COLUMNS = 300
_NO_EMPTY_CELLS = re.compile(
    r"(drop|skip|leave out|omit|remov|ignor|exclud|no rows?|without)[^.]*(empty|blank|missing|null|no value)|"
    r"(empty|blank|missing|nothing in)[^.]*(can go|dropped|skipped|left out|no row)",
    re.I,
)


def aggregate(on: Subject, by: str, *measures: str) -> None:
    """One row for each group `by = [columns]`. Each measure is like `total = sum(amount)`."""
    groups = on.columns(by)
    values = {name: on.expression(text, summary=True) for name, text in pairs(measures)}
    totals = {
        name: f"{on.source}.{unquoted(summed[1])}"
        for name, value in values.items()
        if (summed := re.fullmatch(r'SUM\((\w+|"[^"]+")\)', value))
    }
    selected = [
        *(written(one.name) for one in groups),
        *(f"{v} AS {written(name)}" for name, v in values.items()),
    ]
    grouping = f"\nGROUP BY {listed(groups)}\nORDER BY {listed(groups)}" * bool(groups)
    sql = "SELECT\n  {}\nFROM {}{}".format(",\n  ".join(selected), on.source, grouping)
    on.add(
        "summed",
        sql=sql,
        totals=totals,
        key=[] if any(one.has_nulls for one in groups) else [one.name for one in groups],
    )


def pivot(on: Subject, rows: str, columns: str, value: str = "count(*)", fill: str = "") -> None:
    """One row for each of `rows`, and a column for each value of `columns`, holding such a `value` as
    `sum(amount)`. `fill` goes where there is none."""
    groups, spread = on.columns(rows), on.expression(columns.strip("[]"))
    if on.facts.column(unquoted(value)):
        value = f"{'sum' if on.column(value).kind == 'number' else 'min'}({value})"
    measure = parse(f"SELECT {on.expression(value, summary=True)}")
    found = on.ask(
        f"SELECT DISTINCT {spread} AS v FROM {on.source} WHERE v IS NOT NULL ORDER BY 1", _MOST_COLUMNS + 1
    )
    if measure is None or len(found) > _MOST_COLUMNS:
        raise Fault(f"{spread} has over {_MOST_COLUMNS} values, which is too many for a column each.")
    cells = []
    for [one] in found:
        shown = str(int(one) if isinstance(one, float) and one.is_integer() else one)
        constant = literal(one) if isinstance(one, str) else shown
        cell = _only_where(measure.expressions[0], f"{spread} = {constant}")
        cells.append(
            f"{f'coalesce({cell}, {on.expression(fill)})' if fill else cell} "
            f"AS {written(_as_asked(on, shown))}"
        )
    sql = "SELECT\n  {}\nFROM {}\nGROUP BY {}\nORDER BY {}".format(
        ",\n  ".join([listed(groups), *cells]), on.source, listed(groups), listed(groups)
    )
    column = on.facts.column(unquoted(spread))
    if column and column.kind == "text" and found:  # a new value would have no column, and vanish
        known = {column.name: [one for [one] in found]}
        on.add("checked", sql=f"SELECT *\nFROM {(given := on.source)}", rows="same", allowed=known)
        sql = sql.replace(f"\nFROM {given}\n", f"\nFROM {on.source}\n")
    on.add("pivoted", sql=sql)


def _only_where(measure: exp.Expr, test: str) -> str:
    def filtered(node: exp.Expr) -> exp.Expr:
        is_call = isinstance(node, exp.AggFunc)
        where = exp.Where(this=exp.condition(test, dialect="duckdb"))
        return exp.Filter(this=node.copy(), expression=where) if is_call else node

    return measure.transform(filtered).sql("duckdb")


def _as_asked(on: Subject, value: str) -> str:
    """The goal's own name for a value's column, such as `sales_2024` for 2024, if it has one."""
    names = set(re.findall(r"\b[A-Za-z]\w*_\w+\b", on.bench.desk.goal)) - {
        one.name for one in on.facts.columns
    }
    fitting = [name for name in names if squash(value) in (squash(name), *map(squash, _ends(name)))]
    return fitting[0] if len(fitting) == 1 else value


def _ends(name: str) -> list[str]:
    words = name.split("_")
    return ["_".join(part) for at in range(1, len(words)) for part in (words[:at], words[at:])]


def unpivot(on: Subject, keep: str, name: str, value: str, columns: str = "") -> None:
    """Turns `columns` (by default all but `keep`) into rows, with their names in `name`."""
    new = {squash(name), squash(value)}  # a model lists those too
    keep, columns = (
        ", ".join(one for one in items(given) if squash(one) not in new) for given in (keep, columns)
    )
    kept, name, value = on.columns(keep), written(unquoted(name)), written(unquoted(value))
    turned = on.columns(columns) if columns else [one for one in on.facts.columns if one not in kept]
    if not turned:
        raise Fault("No column is left to turn into rows. Keep only those that identify a row.")
    if not columns and any(one.kind == "number" for one in turned):
        kept += [one for one in turned if one.kind != "number"]
        turned = [one for one in turned if one.kind == "number"]
    stem = turned[0].name.rstrip("0123456789")
    label = name
    if all(one.name.removeprefix(stem).isdecimal() for one in turned):
        digits = f"replace({name}, {literal(stem)}, '')" if stem else name
        label = f"CAST({digits} AS BIGINT) AS {name}"
    empties = "EXCLUDE" if _NO_EMPTY_CELLS.search(f"{on.instruction} {on.bench.desk.goal}") else "INCLUDE"
    sql = (
        f"SELECT {', '.join(filter(None, [listed(kept), label, value]))}\nFROM {on.source}\n"
        f"UNPIVOT {empties} NULLS ({value} FOR {name} IN ({listed(turned)}))"
    )
    on.add("unpivoted", sql=sql, rows="any")
