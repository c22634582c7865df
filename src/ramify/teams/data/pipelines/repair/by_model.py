"""The last resort: a model writes one column's conversion, or one step. Code holds it to the contract."""

import re

from sqlglot import exp

from ramify.errors import UsageError
from ramify.files import QueryError
from ramify.files.engine import first_line, identifier
from ramify.recipes.pipelines import Step, completed, tables_read
from ramify.recipes.pipelines.drift.probe import Drift, some_of
from ramify.recipes.query import parse
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.changes import Change, Mend, replacing
from ramify.teams.data.pipelines.repair.patient import Patient
from ramify.teams.data.pipelines.ways.prompting import DATA_IS_DATA, code_in

SYSTEM = (
    "You mend a data pipeline whose input has changed its form. Change as little as you can. Lose no row "
    f"and no value, and hide no error. Reply with one block of code. {DATA_IS_DATA}"
)
_COLUMNS_SHOWN = 30
_HIDES_ERRORS = re.compile(
    r"\btry\w*|\b(except|coerce|ignore|dropna|fillna|coalesce|ifnull|nullif|where|qualify|having|limit|distinct)\b",
    re.I,
)


def expression_task(patient: Patient, drift: Drift) -> str:
    """Empty unless the values are all in one new form, which an expression could undo."""
    if drift.kind not in ("kind", "pattern") or not patient.column(drift.table, drift.column):
        return ""
    contract, probe = patient.pipeline.sources[drift.table], patient.probe(drift.table)
    values = list(probe.tally(f"CAST({identifier(drift.column)} AS VARCHAR)", most=5000))
    kind, pattern = contract.columns.get(drift.column, "text"), contract.patterns.get(drift.column)
    words = r"[^\W\d_]+" if kind == "date" else r"(?!)"
    shapes = {re.sub(words, "a", re.sub(r"[\d.,]+", "9", value)) for value in values}
    if len(shapes) != 1 or "9" not in shapes.pop():
        return ""
    wanted = f"text that matches {pattern}" if pattern else {"date": "a DATE"}.get(kind, f"a {kind}")
    shown = ", ".join(repr(one[:60]) for one in values[:: max(len(values) // 6, 1)][:6])
    return (
        f"The column {written(drift.column)} now has values such as {shown}.\n"
        f"Write one DuckDB expression of {written(drift.column)} that gives each as {wanted}."
    )


def tried_expression(patient: Patient, drift: Drift, reply: str) -> Change:
    """Raises `Fault`."""
    source, own = drift.table, identifier(drift.column)
    tree = parse(f"SELECT {re.sub(r'(?is)^ *select ', '', code_in(reply)).strip(' ;`')}")
    if not isinstance(tree, exp.Select) or len(tree.expressions) != 1:
        raise Fault("That is not one expression.")
    node = tree.expressions[0].unalias()
    value = node.sql("duckdb", comments=False)
    named = {one.name.lower() for one in node.find_all(exp.Column)}
    if named != {drift.column.lower()} or node.find(exp.Query, exp.Window) or _HIDES_ERRORS.search(value):
        raise Fault(f"It must read only {drift.column}, and fail on a value that it cannot convert.")
    try:
        [[lost, before, after, old, new]] = patient.probe(source).select(
            f"count({own}) - count({value}), count(DISTINCT {own}), count(DISTINCT {value}), "
            f"CAST(min({own}) AS VARCHAR), CAST(min_by({value}, {own}) AS VARCHAR)"
        )
    except QueryError as error:
        raise Fault(first_line(error)) from None
    if lost or after < before:
        raise Fault("It loses values, or gives the same result for different ones.")
    about = f"{source}.{drift.column} is written in a new way, in which {old[:60]!r} stands for {new[:60]!r}."
    mend = Mend(source, "converted", replacing(source, drift.column, value), about, True)
    if not patient.curing(drift, [mend]):
        raise Fault(f"It gives {new[:60]!r} for {old[:60]!r}, which is not of the form asked for.")
    return patient.change(mend)


def rewriting_task(patient: Patient, step: Step, fault: str) -> str:
    lines = []
    for name in tables_read(step):
        probe = patient.probe(name)
        columns = [one for one in probe.table.columns if one.name.lower() in (step.sql + step.python).lower()]
        lines.append(f"The table {name} has:")
        lines += [
            f"- {one.name} {one.type}: {some_of(probe.tally(identifier(one.name), most=3))}"
            for one in columns[:_COLUMNS_SHOWN]
        ]
    language = "python" if step.python else "sql"
    code = f"This step used to work:\n```{language}\n{step.python or step.sql}\n```"
    return "\n".join(
        [*lines, code, f"Now {fault[:600]}", "Write the whole step again, with its comments, mended."]
    )


def tried_step(patient: Patient, drift: Drift, reply: str) -> Change:
    """The steps before it must have been built. Raises `Fault`."""
    steps = patient.pipeline.steps
    old = next(step for step in steps if step.name == drift.table)
    code = code_in(reply)
    if len(_HIDES_ERRORS.findall(code)) > len(_HIDES_ERRORS.findall(old.python or old.sql)):
        raise Fault("It drops or empties what it cannot read. Convert the values instead.")
    new = old.model_copy(update={"python" if old.python else "sql": code})
    try:
        mended = completed(
            patient.pipeline.model_copy(update={"steps": [new if one is old else one for one in steps]})
        )
    except UsageError as error:
        raise Fault(str(error)) from None
    new = mended.steps[steps.index(old)]
    if set(tables_read(new)) != set(tables_read(old)):
        raise Fault(f"It must read {', '.join(tables_read(old))}, as before.")
    outcome = patient.builder.build(new)
    if not outcome.check.passed or outcome.warnings:
        raise Fault(outcome.check.detail if not outcome.check.passed else outcome.warnings[0])
    return Change(
        f"{old.name} does what it did before, as a model has rewritten it.", mended, is_a_guess=True
    )
