"""A contract as queries that find what breaks it. The runner and every export use these same ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ramify.files.engine import identifier, literal
from ramify.recipes.pipelines.asking.tables import answered_sql, filter_reasons, unanswered_sql
from ramify.recipes.pipelines.pipeline import Contract, Step

_ROW_TESTS = {"same": "<>", "at most": ">", "at least": "<"}
_WINDOW = re.compile(r"\)\s*over\b", re.I)


@dataclass(frozen=True)
class Rule:
    kind: str
    fault: str
    """What is wrong if the query gives any row. Each row is one text, which names an offender."""
    sql: str
    column: str = ""
    where: str = ""
    """What an offending row meets, if that can be told from the row alone. Such rules share one scan."""
    proof: str = ""
    """A quicker query. It gives true only if the rule holds."""


def reasons(step: Step) -> dict[str, str]:
    """Why a row may be set aside, and when."""
    return (filter_reasons(step, step.ask) if step.ask and step.ask.kind == "filter" else {}) | step.reject


def queries(step: Step) -> dict[str, str]:
    """The tables that a step makes: its own, and that of its rejected rows if it can have any."""
    return _split(step, f"(\n{_judged(step)}\n) AS judged") if reasons(step) else {step.name: made_sql(step)}


def stages(step: Step) -> dict[str, str]:
    """The same tables, and those on the way to them, so that nothing is worked out twice."""
    if reasons(step):
        judged = f"{step.name}__judged"
        return {judged: _judged(step), **_split(step, identifier(judged))}
    return {} if step.python else queries(step)


def python_table(step: Step) -> str:
    """The name of what a Python step's `build` returns."""
    return f"{step.name}__made" if step.reject else step.name


def made_sql(step: Step) -> str:
    if step.ask:
        return answered_sql(step, step.ask)
    return f"SELECT * FROM {identifier(python_table(step))}" if step.python else step.sql


def verdict(step: Step) -> str:
    cases = "".join(
        f"\n    WHEN {test}\n    THEN {literal(reason)}" for reason, test in reasons(step).items()
    )
    return f"CASE{cases}\nEND AS rejected_because"


def has_a_window(step: Step) -> bool:
    return any(_WINDOW.search(test) for test in step.reject.values())


def numbered(sql: str) -> str:
    """The number comes first, so that it keeps its name beside a column that is called the same."""
    return f"(SELECT row_number() OVER () AS row_order, * FROM (\n{sql}\n) AS made) AS numbered"


def _judged(step: Step) -> str:
    made = made_sql(step)
    if has_a_window(step):  # it would reorder the rows
        return f"SELECT * EXCLUDE (row_order), {verdict(step)}\nFROM {numbered(made)}\nORDER BY row_order"
    return f"SELECT *, {verdict(step)}\nFROM (\n{made}\n) AS made"


def _split(step: Step, judged: str) -> dict[str, str]:
    where = f"FROM {judged}\nWHERE rejected_because IS"
    return {
        step.name: f"SELECT * EXCLUDE (rejected_because) {where} NULL",
        f"{step.name}_rejected": f"SELECT * {where} NOT NULL",
    }


def rules(name: str, contract: Contract) -> Iterator[Rule]:
    table = identifier(name)

    def offenders(value: str, where: str, having: str = "true") -> str:
        shown = f"coalesce(CAST({value} AS VARCHAR), 'no value') || ' (' || count(*) || ')'"
        return f"SELECT {shown} AS offender FROM {table} WHERE {where} GROUP BY {value} HAVING {having}"

    def of_each_row(kind: str, column: str, fault: str, where: str) -> Rule:
        return Rule(kind, f"{name}.{column} {fault}", offenders(identifier(column), where), column, where)

    if contract.key:
        columns = ", ".join(map(identifier, contract.key))
        key = columns if len(contract.key) == 1 else f"row({columns})"
        fault = f"{name} repeats its key, {', '.join(contract.key)}"
        yield Rule("key", fault, offenders(key, "true", "count(*) > 1"))
    for column in dict.fromkeys([*contract.key, *contract.not_null]):
        yield of_each_row("not_null", column, "has empty cells", f"{identifier(column)} IS NULL")
    for column, values in contract.allowed.items():
        other = f"{identifier(column)} NOT IN ({', '.join(map(_constant, values))})"
        yield of_each_row("allowed", column, "has values that are not allowed", other)
    for column, (low, high) in contract.ranges.items():
        own = identifier(column)
        measured = own if isinstance(low, int | float) else f"CAST({own} AS DATE)"
        outside = f"{measured} NOT BETWEEN {_constant(low)} AND {_constant(high)}"
        yield of_each_row("range", column, f"has values outside {low} to {high}", outside)
    for column, pattern in contract.patterns.items():
        unlike = f"NOT regexp_full_match(CAST({identifier(column)} AS VARCHAR), {literal(pattern)})"
        yield of_each_row("pattern", column, f"has values that do not match {pattern}", unlike)
    for column, target in contract.references.items():
        fault = f"{name}.{column} has values that are not in {target}"
        sql = offenders(identifier(column), is_an_orphan(column, target))
        yield Rule("reference", fault, sql, column, proof=_all_are_found(name, column, target))
    if isinstance(contract, Step):
        yield from _against_its_inputs(contract)


def is_an_orphan(column: str, target: str) -> str:
    own, (other, theirs) = identifier(column), _table_and_column(target)
    known = f"SELECT other.{theirs} FROM {other} AS other WHERE other.{theirs} IS NOT NULL"
    return f"{own} IS NOT NULL AND {own} NOT IN ({known})"


def _all_are_found(name: str, column: str, target: str) -> str:
    """Of joins, only an inner one looks whole numbers up in an array. It casts more freely than IN does."""
    table, own, (other, theirs) = identifier(name), identifier(column), _table_and_column(target)
    known = f"(SELECT DISTINCT other.{theirs} AS value FROM {other} AS other) AS known"
    same = f"own.{own} = known.value AND typeof(own.{own}) = typeof(known.value)"
    return f"SELECT count(*) = (SELECT count({own}) FROM {table}) FROM {table} AS own JOIN {known} ON {same}"


def _against_its_inputs(step: Step) -> Iterator[Rule]:
    def differing(ours: str, theirs: str, test: str) -> str:
        both = f"SELECT coalesce({ours}, 0) AS ours, coalesce(({theirs}\n), 0) AS theirs"
        shown = "round(ours, 6) || ' against ' || round(theirs, 6)"
        return f"SELECT {shown} AS offender FROM ({both}) AS compared WHERE {test}"

    if step.ask:
        fault = f"{step.ask.table}.{step.ask.column} has values that {step.name} has no answer for"
        yield Rule("answered", fault, unanswered_sql(step, step.ask))
    if step.rows_of and step.rows in _ROW_TESTS:
        made = " + ".join(f"(SELECT count(*) FROM {identifier(name)})" for name in queries(step))
        sql = differing(
            made, f"SELECT count(*) FROM {identifier(step.rows_of)}", f"ours {_ROW_TESTS[step.rows]} theirs"
        )
        relation = "as many rows as" if step.rows == "same" else f"{step.rows} as many rows as"
        yield Rule("rows", f"{step.name} should have {relation} {step.rows_of}", sql)
    for column, total in step.totals.items():
        is_query = total.lstrip().lower().startswith(("select ", "select\n", "with "))
        theirs = total if is_query else "SELECT sum({1}) FROM {0}".format(*_table_and_column(total))
        ours = f"(SELECT sum({identifier(column)}) FROM {identifier(step.name)})"
        sql = differing(ours, theirs, "abs(ours - theirs) > 1e-6 + 1e-10 * abs(theirs)")
        yield Rule("total", f"the sum of {step.name}.{column} is not that of {total}", sql)


def _table_and_column(column_of_table: str) -> tuple[str, str]:
    table, _, column = column_of_table.partition(".")
    return identifier(table), identifier(column or table)


def _constant(value: object) -> str:
    if isinstance(value, float):
        return f"CAST({literal(repr(value))} AS DOUBLE)"
    return str(value) if isinstance(value, int) else literal(str(value))
