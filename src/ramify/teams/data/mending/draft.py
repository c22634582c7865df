"""A query being mended, and what its names refer to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel
from sqlglot import exp

from ramify.files import Database
from ramify.teams.data.catalogue import Catalogue, ColumnFacts, Link, TableFacts
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.grounding.schema import spelt
from ramify.words import stems

T = TypeVar("T", bound=exp.Expr)


class Mend(BaseModel):
    text: str
    guess: bool
    """Whether the model may have meant something else."""


@dataclass(frozen=True)
class Place:
    """A real column, as one SELECT reaches it."""

    alias: str
    table: TableFacts
    column: ColumnFacts


@dataclass
class Draft:
    tree: exp.Query
    database: Database
    catalogue: Catalogue
    brief: Brief
    mends: list[Mend] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Guesses that the user must see, whatever the query's weight."""

    @property
    def said(self) -> set[str]:
        return stems(self.brief.context)

    def record(self, text: str, *, guess: bool = False) -> None:
        if all(mend.text != text for mend in self.mends):
            self.mends.append(Mend(text=text, guess=guess))

    def selects(self) -> list[exp.Select]:
        return list(self.tree.find_all(exp.Select))

    def sources(self, select: exp.Select) -> dict[str, TableFacts | None]:
        """By lower-case alias. A subquery or a CTE has no facts."""
        made = {cte.alias.lower() for cte in self.tree.find_all(exp.CTE)}
        return {
            node.alias_or_name.lower(): (
                self.catalogue.table(node.name)
                if isinstance(node, exp.Table) and node.name.lower() not in made
                else None
            )
            for node in source_nodes(select)
        }

    def tables(self, select: exp.Select) -> dict[str, TableFacts]:
        return {alias: table for alias, table in self.sources(select).items() if table is not None}

    def place(self, node: exp.Expr | None) -> Place | None:
        """The real column that a node is, if it is one."""
        if isinstance(node, exp.Column):
            for select in enclosing(node):
                for alias, table in self.tables(select).items():
                    if node.table.lower() in ("", alias) and (column := table.column(node.name)):
                        return Place(alias, table, column)
                if None in self.sources(select).values() and not node.table:
                    break
        return None

    def reach(self, select: exp.Select, table: TableFacts) -> str | None:
        """The alias of a table in a SELECT, joining it by the shortest path if it is not there yet."""
        aliases = {facts.name: alias for alias, facts in reversed(self.tables(select).items())}
        path = self.catalogue.path(aliases, table.name)
        if path is None or len(path) > 3:
            return None
        if path:
            for node in own(select, exp.Column):  # or the new table might make them ambiguous
                if not node.table and not is_output_name(select, node) and (place := self.place(node)):
                    node.set("table", identifier(place.alias))
        for step in path:
            aliases[step.target] = step.target.lower()
            joined = exp.Table(this=identifier(step.target))
            select.append("joins", exp.Join(this=joined, on=joining(step, aliases[step.table], step.target)))
        return aliases[table.name]


def identifier(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=spelt(name).startswith('"') or not name.isidentifier())


def column_node(alias: str, name: str) -> exp.Column:
    return exp.Column(this=identifier(name), table=identifier(alias) if alias else None)


def joining(link: Link, alias: str, target_alias: str) -> exp.Expr:
    pairs = zip(link.columns, link.references, strict=True)
    return exp.and_(
        *(column_node(alias, ours).eq(column_node(target_alias, theirs)) for ours, theirs in pairs)
    )


def source_nodes(select: exp.Select) -> list[exp.Expr]:
    clauses = [select.args.get("from_"), *(select.args.get("joins") or [])]
    return [clause.this for clause in clauses if clause is not None]


def enclosing(node: exp.Expr) -> Iterator[exp.Select]:
    """The SELECTs whose tables a node can see, nearest first."""
    while (select := node.find_ancestor(exp.Select)) is not None:
        yield select
        node = select


def own(select: exp.Select, kind: type[T], within: exp.Expr | None = None) -> list[T]:
    """The nodes of a SELECT, or of one part of it, that are not its subqueries'."""
    nodes = (select if within is None else within).find_all(kind)
    return [node for node in nodes if node.find_ancestor(exp.Select, exp.SetOperation) is select]


def aggregates(select: exp.Select, within: exp.Expr | None = None) -> list[exp.AggFunc]:
    return [node for node in own(select, exp.AggFunc, within) if not isinstance(node.parent, exp.Window)]


def is_output_name(select: exp.Select, node: exp.Column) -> bool:
    """Whether it names one of the SELECT's own `AS` results."""
    inside = node.find_ancestor(exp.Alias)
    names = {item.alias.lower() for item in select.expressions if item.alias and item is not inside}
    return not node.table and node.name.lower() in names


def conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
