"""Tables and columns that are misspelt, ambiguous, or taken from the wrong table."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from sqlglot import exp

from ramify.teams.data.catalogue import ColumnFacts, TableFacts
from ramify.teams.data.mending.draft import Draft, enclosing, identifier, is_output_name, own
from ramify.words import closeness, mention, split, squash, stems


def mend_tables(draft: Draft) -> None:
    made = {cte.alias.lower() for cte in draft.tree.find_all(exp.CTE)}
    for node in draft.tree.find_all(exp.Table):
        if not isinstance(node.this, exp.Identifier) or node.name.lower() in made or node.db:
            continue
        table = draft.catalogue.table(node.name)
        if table is None and (name := closest(node.name, (t.name for t in draft.catalogue.tables), set())):
            draft.record(f"read the table {node.name} as {name}", guess=stems(name) != stems(node.name))
            table = draft.catalogue.table(name)
        if table is not None:
            if not node.alias and node.name.lower() != table.name.lower():
                for column in draft.tree.find_all(exp.Column):
                    if column.table.lower() == node.name.lower():
                        column.set("table", identifier(table.name))
            node.set("this", identifier(table.name))


def mend_columns(draft: Draft) -> None:
    for select in draft.selects():
        for node in own(select, exp.Column):
            if isinstance(node.this, exp.Identifier):
                _mend_column(draft, select, node)
        for join in select.args.get("joins") or []:
            for name in join.args.get("using") or []:
                table = draft.tables(select).get(join.this.alias_or_name.lower())
                if table and (column := table.column(name.name)):
                    name.replace(identifier(column.name))


def _mend_column(draft: Draft, select: exp.Select, node: exp.Column) -> None:
    tables = draft.tables(select)
    place = draft.place(node)
    if is_output_name(select, node) and (
        place is None or node.find_ancestor(exp.Order, exp.Select) is not select
    ):
        return
    if place is not None:
        holders = [alias for alias, table in tables.items() if table.column(node.name)]
        node.set("this", identifier(place.column.name))
        using = any(join.args.get("using") or join.method for join in select.args.get("joins") or [])
        if not node.table and len(holders) > 1 and not using:
            alias = max(
                holders, key=lambda alias: closeness(draft.brief.question, tables[alias].name, node.name)
            )
            keys = all(place.column.name in draft.catalogue.key_columns(tables[holder]) for holder in holders)
            draft.record(f"took {node.name} from {tables[alias].name}", guess=not keys)
            node.set("table", identifier(alias))
        return
    for scope in enclosing(node):
        for alias, facts in draft.sources(scope).items():
            if facts is None and node.table.lower() in ("", alias):
                _spell_as_made(draft, node)
                return

    found = _find_elsewhere(draft, select, node)
    if found is not None:
        table, column = found
        if (reached := draft.reach(select, table)) is not None:
            exact = squash(column.name) == squash(node.name)
            draft.record(
                f"read {node.sql()} as {table.name}.{column.name}", guess=not exact or reached not in tables
            )
            node.set("this", identifier(column.name))
            node.set("table", identifier(reached))
    elif node.this.quoted and not node.table and isinstance(node.parent, exp.Predicate):
        node.replace(exp.Literal.string(node.name))  # SQLite lets text stand in double quotes


def _spell_as_made(draft: Draft, node: exp.Column) -> None:
    """A subquery's column has its real name by now, so a reference to it needs that too."""
    if any(alias.alias.lower() == node.name.lower() for alias in draft.tree.find_all(exp.Alias)):
        return
    for select in draft.selects():
        for table in draft.tables(select).values():
            if column := table.column(node.name):
                node.set("this", identifier(column.name))


def _find_elsewhere(
    draft: Draft, select: exp.Select, node: exp.Column
) -> tuple[TableFacts, ColumnFacts] | None:
    """The same name in this SELECT, a like name there, and then the same in the nearest other table."""
    tables = draft.tables(select)
    meant = tables.get(node.table.lower()) or draft.catalogue.table(node.table)
    here = list(tables.values())
    join = node.find_ancestor(exp.Join, exp.Select)
    if isinstance(join, exp.Join) and node.table.lower() in tables:
        return None  # a broken join condition is rebuilt from the links
    names = [table.name for table in here]
    distance = {
        t.name: len(path) for t in draft.catalogue.tables if (path := draft.catalogue.path(names, t.name))
    }
    others = sorted(
        (table for table in draft.catalogue.tables if table.name in distance),
        key=lambda table: (table is not meant, distance[table.name], -mention(table.name, draft.said)),
    )
    first = [meant] if meant else []
    for group, exact in (
        (first, True),
        (here, True),
        (first, False),
        (others, True),
        (here, False),
        (others, False),
    ):
        for table in group:
            columns = (column.name for column in table.columns)
            name = node.name if exact else closest(node.name, columns, stems(table.name))
            if name and (column := table.column(name)):
                return table, column
    return None


def closest(wrong: str, names: Iterable[str], implied: set[str]) -> str | None:
    """The one name that differs only by a slip, or by words that go without saying, as `singer_name` does."""
    wanted = stems(wrong) - implied
    names = list(names)
    for fits in (
        lambda name: wanted and stems(name) - implied == wanted,
        lambda name: (
            SequenceMatcher(None, squash(name), squash(wrong)).ratio() >= 0.88
            and _digits(name) == _digits(wrong)
        ),
        lambda name: wanted and wanted < stems(name) and len(stems(name) - implied - wanted) == 1,
        lambda name: wanted and wanted < stems(name) and stems(split(name)[-1]) <= wanted,
    ):
        fitting = [name for name in names if fits(name)]  # type: ignore[no-untyped-call]
        if len(fitting) == 1:
            return fitting[0]
    return None


def _digits(name: str) -> list[str]:
    return [character for character in name if character.isdigit()]
