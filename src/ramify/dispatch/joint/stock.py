"""What the tables hold, in brief."""

from datetime import date
from pathlib import Path

from pydantic import BaseModel

from ramify.files import Database, Table, open_tables
from ramify.files.engine import identifier
from ramify.files.names import names_a_key
from ramify.kernel.task import task

_LISTED = 600
_NUMERIC = ("DOUBLE", "FLOAT", "DECIMAL", "BIGINT", "INTEGER", "SMALLINT", "HUGEINT")


class Measure(BaseModel):
    """A column that can be summed over time."""

    table: str
    column: str
    dated_by: str
    first: date
    last: date


class Stock(BaseModel):
    listing: str
    measures: list[Measure]


@task(name="list the columns")
def stock_of(paths: list[Path], reading: dict[str, str]) -> Stock:
    with open_tables(paths, reading) as database:
        tables = [f"{one.name}({', '.join(c.name for c in one.columns[:20])})" for one in database.tables]
        measures = [measure for table in database.tables[:50] for measure in _measures(database, table)]
    return Stock(listing=", ".join(tables)[:_LISTED], measures=measures)


def _measures(database: Database, table: Table) -> list[Measure]:
    dated_by = next((one.name for one in table.columns if one.type.startswith(("DATE", "TIMESTAMP"))), None)
    if dated_by is None:
        return []
    day = f"CAST({identifier(dated_by)} AS DATE)"
    [[first, last]] = database.query(f"SELECT min({day}), max({day}) FROM {identifier(table.name)}").rows
    return [
        Measure.model_validate(
            {"table": table.name, "column": one.name, "dated_by": dated_by, "first": first, "last": last}
        )
        for one in table.columns
        if first and one.type.startswith(_NUMERIC) and not names_a_key(one.name)
    ]
