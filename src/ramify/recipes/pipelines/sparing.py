"""Setting rows aside from a large table without copying the rest. A view then shows the rows that stay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import exp

from ramify.files import Table
from ramify.files.engine import identifier, literal
from ramify.recipes.pipelines.pipeline import Step
from ramify.recipes.pipelines.rules import has_a_window, made_sql, numbered, reasons, stages, verdict
from ramify.recipes.query import DIALECT, parse, tables_named

_LARGE_FROM_ROWS = 1_000_000
_ONE_ORDER = (".parquet", ".csv", ".tsv")
"""Files whose rows come in the same order at every reading. Those of a database's view need not."""


@dataclass(frozen=True)
class Stage:
    name: str
    sql: str
    is_light: bool = False
    """It costs less to work out at each reading than to store."""


def stages_among(step: Step, tables: Mapping[str, Table]) -> Iterator[Stage]:
    """The last is always stored. For small tables all are."""
    made = made_sql(step)
    largest = max((tables[name].row_count for name in tables_named(made) if name in tables), default=0)
    if largest < _LARGE_FROM_ROWS or not reasons(step):
        yield from (Stage(name, sql) for name, sql in stages(step).items())
        return
    (judged, judging), (kept, keeping), (rejected, rejecting) = stages(step).items()
    given = tables.get(passed_on(made) or "")
    is_in_a_file = given is not None and not given.parts and given.source.path.lower().endswith(_ONE_ORDER)
    if has_a_window(step):
        rows, verdicts = f"_{step.name}_rows", f"_{step.name}_verdicts"
        if not is_in_a_file:
            yield Stage(rows, made)
            made = f"SELECT * FROM {rows}"
        yield Stage(verdicts, _verdicts(step, made))
        yield Stage(judged, f"SELECT * FROM (\n{made}\n) POSITIONAL JOIN {verdicts}", is_light=True)
    else:
        yield Stage(judged, judging, is_light=is_in_a_file and _reads_only_its_row(verdict(step)))
    yield Stage(kept, keeping, is_light=not step.output)
    yield Stage(rejected, rejecting)


def passed_on(sql: str) -> str | None:
    """The table, if the query is no more than `SELECT * FROM` it."""
    tree = parse(sql)
    table = tree.find(exp.Table) if tree else None
    if tree is None or table is None:
        return None
    is_plain = tree.sql(DIALECT, comments=False, identify=True) == f"SELECT * FROM {identifier(table.name)}"
    return table.name.lower() if is_plain else None


def _verdicts(step: Step, made: str) -> str:
    """One for each row, in the rows' order. The sort waits for the window to end, so they share no memory."""
    if keys := _key_of_copies(step):
        # Few rows have a twin, and to find them by hash is far quicker than a window over all.
        twins = f"SELECT hash({keys}) FROM (\n{made}\n) GROUP BY 1 HAVING count(*) > 1"
        judged = f"SELECT row_order, {verdict(step)} FROM {numbered(made)} WHERE hash({keys}) IN ({twins})"
        copies = f"SELECT row_order FROM ({judged}) WHERE rejected_because IS NOT NULL"
        reason = f"CASE WHEN place IN ({copies}) THEN {literal(next(iter(step.reject)))} END"
        places = f"(SELECT row_number() OVER () AS place FROM (\n{made}\n))"
        return f"SELECT {reason} AS rejected_because FROM {places} ORDER BY place"
    found = f"SELECT * FROM (SELECT row_order, {verdict(step)} FROM {numbered(made)})"
    return (
        f"SELECT found.rejected_because FROM {numbered(made)}\n"
        f"LEFT JOIN ({found} WHERE rejected_because IS NOT NULL) AS found USING (row_order)\n"
        "ORDER BY row_order"
    )


def _key_of_copies(step: Step) -> str | None:
    """The columns, if the step's only rule is to reject all but one of the rows that are alike in them."""
    tests = list(reasons(step).values())
    tree = parse(f"SELECT {tests[0]}") if len(tests) == 1 else None
    test = tree.expressions[0] if tree else None
    if not isinstance(test, exp.GT) or test.expression.sql() != "1" or not isinstance(test.this, exp.Window):
        return None
    keys = test.this.args.get("partition_by") or []
    are_columns = all(isinstance(key, exp.Column) and key.name != "row_order" for key in keys)
    if not isinstance(test.this.this, exp.RowNumber) or not are_columns:
        return None
    return ", ".join(key.sql(DIALECT) for key in keys) or None


def _reads_only_its_row(value: str) -> bool:
    tree = parse(f"SELECT {value}")
    return tree is not None and not any(node is not tree for node in tree.find_all(exp.Query, exp.Window))
