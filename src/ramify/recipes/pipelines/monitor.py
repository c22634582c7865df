"""Signs of harm that a step's contract does not speak of. They only warn."""

from collections.abc import Iterator

from ramify.files import Database, Table
from ramify.files.engine import identifier
from ramify.recipes.pipelines import python_code
from ramify.recipes.pipelines.lineage import reshapes, trace_rows
from ramify.recipes.pipelines.pipeline import Step
from ramify.recipes.pipelines.sparing import passed_on

_LOSS = 0.3
_MORE_EMPTY = 0.2


def warnings_about(database: Database, step: Step, made: Table, rejected: int, given: Table) -> Iterator[str]:
    """`given` is the table that the step's rows come from."""
    follows, joins = _how_rows_pass(step, made, given)
    if not follows:
        if given.row_count and not made.row_count and step.rows is None:
            yield f"{step.name} has no rows."
        return
    rows = made.row_count + rejected
    change = f"{step.name} has {rows:,} rows, from the {given.row_count:,} of {step.rows_of}."
    if step.rows is None and rows < (1 - _LOSS) * given.row_count:
        yield f'{change} If that is meant, give it rows = "at most".'
    if step.rows is None and rows > given.row_count and joins:
        yield f'{change} A join repeats some. If that is meant, give it rows = "at least".'
    if rejected > _LOSS * rows and step.rows != "at most":
        yield f"{step.name} rejected {rejected:,} of its {rows:,} rows."

    shared = sorted({one.name for one in made.columns} & {one.name for one in given.columns})
    if shared and made.row_count and given.row_count and passed_on(step.sql) != step.rows_of:
        after, before = (_empty_cells(database, table, shared) for table in (made, given))
        for column, now, then in zip(shared, after, before, strict=True):
            # Without a join, only the step's own expressions can have emptied a cell.
            if now / made.row_count - then / given.row_count > _MORE_EMPTY * joins and now > then:
                yield f"{step.name}.{column} has {now:,} empty cells, where {step.rows_of} had {then:,}."


def _how_rows_pass(step: Step, made: Table, given: Table) -> tuple[bool, bool]:
    """Whether its rows are those of `given`, and whether it joins."""
    if step.python:
        keeps_columns = {one.name for one in given.columns} <= {one.name for one in made.columns}
        follows = keeps_columns and not python_code.reshapes(step.python)
        return follows, len(python_code.parameters(step.python)) > 1
    selects, table = trace_rows(step.sql)
    follows = table == step.rows_of and not any(map(reshapes, selects))
    return follows, any(select.args.get("joins") for select in selects)


def _empty_cells(database: Database, table: Table, columns: list[str]) -> list[int]:
    counts = ", ".join(f"count(*) - count({identifier(column)})" for column in columns)
    [row] = database.query(f"SELECT {counts} FROM {identifier(table.name)}", seconds=600).rows
    return [int(str(count)) for count in row]
