"""A table under examination, and what may be found in it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ramify.files import Database, Rows, Table
from ramify.files.engine import identifier

BEYOND_REPAIR = {"empty", "cut", "not_null", "filled"}
"""The kinds of drift in which data is lost."""
OFFENDERS_SHOWN = 3


class Drift(BaseModel):
    kind: str
    """That of a rule, or a field of `Usual`, or else table, adapter, missing, kind, unreadable, empty, cut or
    error."""
    table: str
    column: str = ""
    text: str
    stops: bool = True
    """If not, it is a warning."""


@dataclass(frozen=True)
class Probe:
    database: Database
    name: str
    table: Table
    rows: Callable[[str, int], Rows]
    """Runs a query that names the pipeline's tables."""

    def select(self, items: str, rest: str = "", max_rows: int = 1) -> list[list[Any]]:
        return self.rows(f"SELECT {items} FROM {identifier(self.name)} {rest}", max_rows).rows

    def counts(self, conditions: Sequence[str]) -> list[int]:
        """How many rows meet each, in one scan."""
        if not conditions:
            return []
        return [count or 0 for count in self.select(", ".join(f"count_if({one})" for one in conditions))[0]]

    def tally(self, value: str, where: str = "true", most: int = 1000) -> dict[Any, int]:
        """The commonest first, and without the empty cells."""
        rest = f"WHERE {value} IS NOT NULL AND {where} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {most}"
        return {row[0]: row[1] for row in self.select(f"{value}, count(*)", rest, most)}

    def drift(self, kind: str, column: str, text: str, *, stops: bool = True) -> Drift:
        """`text` follows the name of the column, or of the table."""
        subject = f"{self.name}.{column}" if column else self.name
        return Drift(kind=kind, table=self.name, column=column, text=f"{subject} {text}", stops=stops)


def some_of(values: Iterable[object]) -> str:
    listed = [repr(str(value)[:60]) for value in values]
    more = len(listed) - OFFENDERS_SHOWN
    return ", ".join(listed[:OFFENDERS_SHOWN]) + f" and {more:,} more" * (more > 0)
