"""Joins on the wrong columns, and joins that nothing needs."""

from sqlglot import exp

from ramify.teams.data.catalogue import Link, TableFacts
from ramify.teams.data.grounding.links import overlap
from ramify.teams.data.mending.draft import Draft, Place, conjuncts, identifier, joining, own, source_nodes
from ramify.teams.data.mending.intent import things_counted
from ramify.words import mention, squash, stems


def mend_join_conditions(draft: Draft, *, strict: bool) -> None:
    """`strict` also replaces a condition that works, but is on columns that are not known to be linked."""
    for select in draft.selects():
        for join in list(select.args.get("joins") or []):
            tables = draft.tables(select)
            alias, condition = join.this.alias_or_name.lower(), join.args.get("on")
            if alias not in tables or condition is None or len(tables) < len(source_nodes(select)):
                continue
            first = conjuncts(condition)[0]
            if not isinstance(first, exp.EQ) or not all(
                isinstance(s, exp.Column) for s in (first.left, first.right)
            ):
                continue
            left, right = draft.place(first.left), draft.place(first.right)
            if left and right and (not strict or _linked(draft, left, right)):
                continue
            before = dict(list(tables.items())[: list(tables).index(alias)])
            _relink(draft, select, join, first, before, guess=bool(left and right))


def _linked(draft: Draft, left: Place, right: Place) -> bool:
    def targets(place: Place) -> set[tuple[str, str]]:
        pointed_at = {
            (link.target, key)
            for link in draft.catalogue.links
            for column, key in zip(link.columns, link.references, strict=True)
            if (link.table, column) == (place.table.name, place.column.name)
        }
        return pointed_at | {(place.table.name, place.column.name)}

    if left.alias == right.alias:
        return False
    if targets(left) & targets(right):
        return True
    if (
        squash(left.column.name) == squash(right.column.name) != "id"
        or left.column.kind == right.column.kind != "number"
    ):
        link = Link(
            table=left.table.name,
            columns=(left.column.name,),
            target=right.table.name,
            references=(right.column.name,),
        )
        return overlap(draft.database, link) > 0
    return False


def _relink(
    draft: Draft,
    select: exp.Select,
    join: exp.Join,
    broken: exp.Expr,
    before: dict[str, TableFacts],
    *,
    guess: bool,
) -> None:
    alias = join.this.alias_or_name.lower()
    table = draft.tables(select)[alias]
    aliases = {facts.name: name for name, facts in before.items()}
    path = draft.catalogue.path(aliases, table.name)
    if not path or len(path) > 3:
        return
    joins = list(select.args["joins"])
    for step in path[:-1]:
        later = next((j for j in joins if isinstance(j.this, exp.Table) and j.this.name == step.target), None)
        bridge = exp.Table(this=identifier(step.target)) if later is None else later.this
        aliases[step.target] = bridge.alias_or_name
        extra = conjuncts(later.args["on"])[1:] if later is not None and later.args.get("on") else []
        condition = exp.and_(joining(step, aliases[step.table], bridge.alias_or_name), *extra)
        joins = [j for j in joins if j is not later]
        place = next(place for place, j in enumerate(joins) if j is join)
        joins.insert(place, exp.Join(this=bridge, on=condition, side=join.args.get("side")))
    broken.replace(joining(path[-1], aliases[path[-1].table], alias))
    select.set("joins", joins)
    draft.record(f"joined {table.name} by its known link", guess=guess)


def drop_needless_joins(draft: Draft) -> None:
    """A table that supplies nothing, and that the question never names, can only lose or repeat rows."""
    for select in draft.selects():
        while _drop_one(draft, select):
            pass


def _drop_one(draft: Draft, select: exp.Select) -> bool:
    joins, tables = select.args.get("joins") or [], draft.tables(select)
    if not joins or len(tables) <= len(joins) or select.is_star or not all(j.args.get("on") for j in joins):
        return False
    counts_rows = any(isinstance(count.this, exp.Star) for count in own(select, exp.Count))
    for position, (alias, table) in reversed(list(enumerate(tables.items()))):
        join = joins[max(position - 1, 0)]
        sides = [draft.place(side) for side in join.args["on"].iter_expressions()]
        ours = [side for side in sides if side and side.alias == alias]
        if (
            not isinstance(join.args["on"], exp.EQ)
            or not all(sides)
            or len(ours) != 1
            or (join.side and not position)
        ):
            continue
        uses = [
            node
            for node in select.find_all(exp.Column)
            if node.parent is not join.args["on"]
            and (node.table.lower() == alias or ((place := draft.place(node)) and place.alias == alias))
        ]
        others = " ".join(other.name for other in tables.values() if other is not table)
        if uses or (counts_rows and not ours[0].column.unique and not _counts_another(draft, select, others)):
            continue
        shown = " ".join(node.name for node in own(select, exp.Column) if not node.find_ancestor(exp.Join))
        if _is_named(draft, table, f"{others} {shown}"):
            continue
        if position == 0:
            select.args["from_"].set("this", join.this)
        join.pop()
        draft.record(f"dropped a needless join with {table.name}")
        return True
    return False


def _is_named(draft: Draft, table: TableFacts, others: str) -> bool:
    """By a word of its own: "party" does not name `party_host` when `party` is in the query too."""
    distinct = " ".join(stems(table.name) - stems(others))
    return mention(distinct or table.name, draft.said) > 0


def _counts_another(draft: Draft, select: exp.Select, others: str) -> bool:
    """Whether the question asks for the number of rows of one of the other tables."""
    counted = things_counted(draft.brief.question)
    group = select.args.get("group")
    by_row = group and any((place := draft.place(key)) and place.column.unique for key in group.expressions)
    return bool(counted) and counted <= stems(others) and not by_row
