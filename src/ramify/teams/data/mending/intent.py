"""Queries that run, but miss what the question's wording plainly asks for."""

import re

from sqlglot import exp

from ramify.teams.data.mending.draft import Draft, aggregates, column_node, conjuncts
from ramify.words import mention, stems

_ASKS_FOR_A_COUNT = re.compile(
    r"how (many|often)|\bcounts?\b|frequency|^number|\btop\b"
    r"|\b(the|their|its|and|total|corresponding|with|show|list|by) numbers?\b",
    re.I,
)
_IN_ORDER = re.compile(r"\b((sort|order)(ed)?( \w+){0,2} by|in (\w+ ){0,3}order|sorted)\b", re.I)
_EVERYTHING = re.compile(r"\b(details|info\w*|everything|columns|fields)\b", re.I)
_IN_COMMON = re.compile(r"\b(both|shared? (by|between)|common to|in common)\b", re.I)
_A_GROUP = re.compile(r"\b(?:by|per|each) (\w+(?: \w+){0,2})", re.I)
_INSTEAD = re.compile(r"\b(instead|rather than)\b", re.I)
_COUNTED = re.compile(
    r"\b(?:how many|number of|(?:than|least|most|exactly) \w+) (?:the |different |distinct )?(\w+)", re.I
)


def things_counted(question: str) -> set[str]:
    return stems(" ".join(_COUNTED.findall(question)))


def drop_unasked_count(draft: Draft) -> None:
    """A count that only picks the rows is no part of the answer. A ranking still shows it, as evidence."""
    select = draft.tree
    if not isinstance(select, exp.Select) or _ASKS_FOR_A_COUNT.search(draft.brief.context):
        return
    counts = [item for item in select.expressions if isinstance(item.unalias(), exp.Count)]
    clauses = [select.args.get("having"), select.args.get("order") if select.args.get("limit") else None]
    if len(counts) != 1 or len(select.expressions) == 1 or not any(clauses):
        return
    keys = [*(select.args.get("group") or exp.Group()).expressions, *select.find_all(exp.Ordered)]
    if any(key.is_int or (isinstance(key, exp.Ordered) and key.this.is_int) for key in keys):
        return
    [count] = counts
    for clause in (select.args.get("having"), select.args.get("order")):
        for node in list(clause.find_all(exp.Column)) if clause else ():
            if not node.table and node.name.lower() == count.alias.lower():
                node.replace(count.unalias().copy())
    if any(count.unalias() in aggregates(select, clause) for clause in clauses if clause):
        count.pop()
        draft.record("dropped a count that was not asked for")


def drop_sort_keys(draft: Draft) -> None:
    """In "the names, sorted by age", the age is no part of the answer."""
    select, cut = draft.tree, _IN_ORDER.search(draft.brief.question)
    if not cut or not isinstance(select, exp.Select) or draft.brief.question not in draft.brief.context:
        return
    asked, rest = draft.brief.context.rpartition(cut[0])[::2]
    ordering = select.args.get("order")
    if not ordering or select.args.get("limit") or select.args.get("distinct") or _EVERYTHING.search(asked):
        return
    keys = [place for one in ordering.expressions if (place := draft.place(one.this))]
    if len(keys) < len(ordering.expressions):
        return
    for item in list(select.expressions):
        if (place := draft.place(item)) in keys and place and len(select.expressions) > 1:
            others = " ".join(one.alias_or_name for one in select.expressions if one is not item)
            own = " ".join(stems(place.column.name) - stems(f"{others} {place.table.name}"))
            if mention(own, stems(rest)) and not mention(own, stems(asked)):
                item.pop()
                draft.record(f"left out {place.column.name}, which only sorts the rows")


def count_each_once(draft: Draft) -> None:
    """The number of boats that sailed is not the number of trips."""
    select, counted = draft.tree, things_counted(draft.brief.question)
    if not isinstance(select, exp.Select) or select.args.get("group") or len(draft.sources(select)) != 1:
        return
    if not counted or [one.unalias().sql() for one in select.expressions] != ["COUNT(*)"]:
        return
    for alias, table in draft.tables(select).items():
        links = [one for one in draft.catalogue.links if one.table == table.name != one.target]
        meant = [one for one in links if stems(one.target) == counted and len(one.columns) == 1]
        if len(meant) == 1 and stems(table.name) != counted:
            once = exp.Distinct(expressions=[column_node(alias, meant[0].columns[0])])
            select.expressions[0].unalias().set("this", once)
            draft.record(f"counted each {meant[0].target} once")


def label_groups(draft: Draft) -> None:
    """A figure for each group is no use without the group's name beside it."""
    select = draft.tree
    if not isinstance(select, exp.Select) or not select.args.get("group") or select.args.get("limit"):
        return
    keys = select.args["group"].expressions
    by_position = any(key.this.is_int for key in select.find_all(exp.Ordered))
    if not by_position and all(aggregates(select, item) for item in select.expressions):
        select.set("expressions", [*(key.copy() for key in keys), *select.expressions])
        draft.record("named each group")


def show_the_asked_group(draft: Draft) -> None:
    """Asked "and by town?", a model adds the town to its last query's GROUP BY, and changes nothing else."""
    select, question = draft.tree, draft.brief.question
    if not isinstance(select, exp.Select) or not select.args.get("group") or select.is_star:
        return
    keys, asked = select.args["group"].expressions, stems(" ".join(_A_GROUP.findall(question)))
    places, shown = [draft.place(key) for key in keys], [draft.place(one) for one in select.expressions]
    if len(keys) != 2 or any(key.this.is_int for key in select.find_all(exp.Ordered)):
        return
    for (new, old), (new_key, old_key) in ((places, keys), (places[::-1], keys[::-1])):
        if new and old and new not in shown and old in shown and mention(new.column.name, asked) == 1:
            at = shown.index(old)
            sorts = any(draft.place(key.this) == old for key in select.find_all(exp.Ordered))
            if _INSTEAD.search(question) and not sorts:
                select.expressions[at].replace(new_key.copy())
                old_key.pop()
                draft.record(f"grouped by {new.column.name} in place of {old.column.name}", guess=True)
            else:
                items = select.expressions
                select.set("expressions", [*items[: at + 1], new_key.copy(), *items[at + 1 :]])
                draft.record(f"showed {new.column.name}, which the rows are grouped by")


def list_either_once(draft: Draft) -> None:
    """A thing that is "either this or that" is listed once, even if it is both."""
    either = re.search(r"\b(either|or)\b", draft.brief.question, re.I)
    if not either or not isinstance(draft.tree, exp.Union) or draft.tree.args.get("distinct"):
        return
    if len(draft.tree.selects) == 1 and not any(item.find(exp.AggFunc) for item in draft.tree.selects):
        draft.tree.set("distinct", True)
        draft.record("listed each value once")


def intersect_both(draft: Draft) -> None:
    """No one row is both red and blue, so "has both" means a row of each."""
    select, question = draft.tree, draft.brief.question
    in_common = _IN_COMMON.search(question)
    if in_common and in_common[0].lower() != "both" and isinstance(select, exp.Union):
        draft.tree = exp.intersect(select.left, select.right)
        draft.record(f"took {in_common[0]!r} to mean a row of each kind")
    if not isinstance(select, exp.Select) or not select.args.get("where") or aggregates(select):
        return
    if any(select.args.get(clause) for clause in ("group", "order", "limit", "with_")):
        return
    tests = [test.unnest() for test in conjuncts(select.args["where"].this)]
    pairs = [([one, other], one, other) for at, one in enumerate(tests) for other in tests[at + 1 :]]
    if in_common:
        for test in tests:
            if isinstance(test, exp.Or):
                pairs.append(([test], test.left.unnest(), test.right.unnest()))
            elif isinstance(test, exp.In) and len(test.expressions) == 2:
                pairs.append(([test], test.this.eq(test.expressions[0]), test.this.eq(test.expressions[1])))
    for replaced, one, other in pairs:
        if _exclusive(one, other) and one.this not in [item.unalias() for item in select.expressions]:
            rest = [test for test in tests if test not in replaced]
            halves = [select.where(exp.and_(*rest, test), append=False) for test in (one, other)]
            draft.tree = exp.intersect(*halves)
            draft.record("took 'both' to mean a row of each kind")
            return


def _exclusive(one: exp.Expr, other: exp.Expr) -> bool:
    """Whether they test one column against constants, and no value could pass both."""
    if one.this != other.this or not all(isinstance(test.expression, exp.Literal) for test in (one, other)):
        return False
    if isinstance(one, exp.EQ) and isinstance(other, exp.EQ):
        return one.right != other.right
    for low, high in ((one, other), (other, one)):
        if (
            isinstance(low, exp.GT)
            and isinstance(high, exp.LT)
            and low.right.is_number
            and high.right.is_number
        ):
            return float(low.right.name) >= float(high.right.name)
    return False
