"""Setting rows aside from a large table without copying the rest. A view then shows the rows that stay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import exp

from ramify.files import Table
from ramify.files.engine import identifier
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
    found = f"SELECT * FROM (SELECT row_order, {verdict(step)} FROM {numbered(made)})"
    return (
        f"SELECT found.rejected_because FROM {numbered(made)}\n"
        f"LEFT JOIN ({found} WHERE rejected_because IS NOT NULL) AS found USING (row_order)\n"
        "ORDER BY row_order"
    )


def _reads_only_its_row(value: str) -> bool:
    tree = parse(f"SELECT {value}")
    return tree is not None and not any(node is not tree for node in tree.find_all(exp.Query, exp.Window))
