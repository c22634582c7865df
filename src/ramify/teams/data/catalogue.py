"""What code has learnt about the tables: their columns, values and links."""

from collections import deque
from collections.abc import Collection
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from ramify.words import squash

Kind = Literal["text", "number", "date", "timestamp", "other"]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class ColumnFacts(BaseModel):
    name: str
    type: str
    kind: Kind
    unique: bool
    has_nulls: bool
    values: list[str]
    """The commonest first. Only text columns keep more than a few."""
    complete: bool
    """Whether `values` has them all."""


class TableFacts(BaseModel):
    name: str
    row_count: int
    columns: list[ColumnFacts]
    key: list[str]
    title: str = ""

    def column(self, name: str) -> ColumnFacts | None:
        """By its name, or else by its name in another case or with other separators."""
        exact = next((column for column in self.columns if column.name.lower() == name.lower()), None)
        return exact or next((column for column in self.columns if squash(column.name) == squash(name)), None)


class Link(BaseModel, frozen=True):
    """`table.columns` point at `target.references`."""

    table: str
    columns: tuple[str, ...]
    target: str
    references: tuple[str, ...]

    def reverse(self) -> "Link":
        return Link(table=self.target, columns=self.references, target=self.table, references=self.columns)


class Catalogue(BaseModel):
    tables: list[TableFacts]
    links: list[Link]

    def table(self, name: str) -> TableFacts | None:
        exact = next((table for table in self.tables if table.name.lower() == name.lower()), None)
        return exact or next((table for table in self.tables if squash(table.name) == squash(name)), None)

    def of(self, names: Collection[str]) -> "Catalogue":
        links = [link for link in self.links if link.table in names and link.target in names]
        return Catalogue(tables=[table for table in self.tables if table.name in names], links=links)

    def names(self) -> list[str]:
        """Of every table and column."""
        return [name for table in self.tables for name in (table.name, *(c.name for c in table.columns))]

    def steps_from(self, table: str) -> list[Link]:
        """Every link that touches a table, turned to start there."""
        return self._steps.get(table, [])

    @cached_property
    def _steps(self) -> dict[str, list[Link]]:
        steps: dict[str, list[Link]] = {}
        for step in [*self.links, *(link.reverse() for link in self.links)]:
            steps.setdefault(step.table, []).append(step)
        return steps

    def path(self, starts: Collection[str], goal: str) -> list[Link] | None:
        """The fewest joins that lead from any of `starts` to `goal`."""
        paths: dict[str, list[Link]] = {start: [] for start in starts}
        waiting = deque(starts)
        while waiting and goal not in paths:
            here = waiting.popleft()
            for step in self.steps_from(here):
                if step.target not in paths:
                    paths[step.target] = [*paths[here], step]
                    waiting.append(step.target)
        return paths.get(goal)

    def key_columns(self, table: TableFacts) -> set[str]:
        return {*table.key, *(column for step in self.steps_from(table.name) for column in step.columns)}
