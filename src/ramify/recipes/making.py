"""From a query that answered a question to a recipe that will answer it again."""

from collections.abc import Sequence
from pathlib import Path

from ramify.files import Database, QueryError, Rows
from ramify.periods import Period
from ramify.recipes.contract import record_contract
from ramify.recipes.query import DIALECT, Query, kind_of
from ramify.recipes.recipe import Condition, PeriodPart, Recipe
from ramify.recipes.relative_dates import make_relative
from ramify.recipes.template import is_led, make_template


def make_recipe(
    database: Database,
    *,
    goal: str,
    sql: str,
    rows: Rows,
    conditions: Sequence[Condition],
    periods: Sequence[Period],
    paths: Sequence[Path],
    reading: dict[str, str],
) -> Recipe:
    """`rows` is the result of `sql`, which has no parameters. Blocks."""
    query = Query(database, sql)
    parameters: dict[str, PeriodPart] = {}
    if query.tree is not None and _survives_rewriting(query, rows):
        columns = [column for table in query.tables for column in table.columns]
        dates = {column.name.lower() for column in columns if kind_of(column.type) == "date"}
        dates -= {column.name.lower() for column in columns if kind_of(column.type) != "date"}
        tree = query.tree.copy()
        parameters = make_relative(tree, periods, goal, dates)
        sql = tree.sql(DIALECT, pretty=True)
    return Recipe(
        goal=goal,
        sql=sql.strip(),
        inputs=[str(Path(path).absolute()) for path in paths],
        periods=[period.phrase for period in periods],
        reading=reading,
        parameters=dict(parameters),
        answer=make_template(rows.columns, led=is_led(rows)),
        conditions=[_following(condition, periods) for condition in conditions if condition.any_of],
        contract=record_contract(query, rows.columns),
    )


def _survives_rewriting(query: Query, rows: Rows) -> bool:
    """sqlglot respells some functions as it prints them. That must not change the result."""
    rewritten = query.tree.sql(DIALECT) if query.tree else ""
    if rewritten.lower().split() == query.sql.lower().rstrip("; \n").split():
        return True
    try:
        again = query.database.query(rewritten, max_rows=len(rows.rows), seconds=120)
    except QueryError:
        return False
    if (again.types, again.row_count) != (rows.types, rows.row_count):
        return False
    return len(rows.rows) < rows.row_count or _rounded(again) == _rounded(rows)


def _rounded(rows: Rows) -> list[list[str]]:
    """On several threads, neither the order of rows nor the last digits of a sum are the same each time."""
    return sorted(
        [f"{cell:.8g}" if isinstance(cell, float) else repr(cell) for cell in row] for row in rows.rows
    )


def _following(condition: Condition, periods: Sequence[Period]) -> Condition:
    """A condition that came from a period keeps only the phrase, since its dates will change."""
    for period in periods:
        if period.phrase.lower() == condition.phrase.lower():
            return Condition(phrase=period.phrase)
    for period in periods:
        if period.phrase.lower() in condition.phrase.lower():
            return Condition(phrase=period.phrase)
    return condition
