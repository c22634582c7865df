"""Whether two tables hold the same, whatever the order and the names of their columns and rows."""

import math

from pydantic import BaseModel

from ramify.files import Database, Table
from ramify.files.engine import identifier
from ramify.recipes.query import kind_of

_ROUNDING = 1e-3
"""pandas and SQL round halves differently."""


class Gist(BaseModel):
    rows: int
    columns: dict[str, tuple[int, float]]
    """For each, its filled cells, and the sum of their sizes or hashes."""

    def difference(self, other: "Gist") -> str | None:
        if self.rows != other.rows:
            return f"it has {other.rows:,} rows, and not {self.rows:,}"
        differing = [
            name
            for name, (filled, total) in self.columns.items()
            if not any(
                filled == n and math.isclose(total, t, rel_tol=_ROUNDING) for n, t in other.columns.values()
            )
        ]
        return f"it differs in {', '.join(differing)}" if differing else None


def gist_of(database: Database, table: Table) -> Gist:
    def summed(name: str, type_name: str) -> str:
        if kind_of(type_name) in ("number", "boolean"):
            return f"count({name}), sum(abs({name}::DOUBLE)) FILTER (isfinite({name}::DOUBLE))"
        return f"count({name}), sum(hash({name}::VARCHAR) % 1000003) % 997"

    measures = ", ".join(summed(identifier(column.name), column.type) for column in table.columns)
    [row] = database.query(f"SELECT {measures} FROM {identifier(table.name)}", seconds=600).rows
    pairs = [
        (int(str(filled)), float(str(total or 0))) for filled, total in zip(row[::2], row[1::2], strict=True)
    ]
    return Gist(
        rows=table.row_count, columns=dict(zip((one.name for one in table.columns), pairs, strict=True))
    )
