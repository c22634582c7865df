"""Signs that a query does not do what its order says."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ramify.recipes.checks.conditions import check_conditions
from ramify.recipes.checks.literals import check_literals
from ramify.recipes.query import Query
from ramify.teams.data.catalogue import TableFacts
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.mending.draft import Draft
from ramify.teams.data.pipelines.planning.order import Order
from ramify.words import mention, split, squash

_ROWS_THAT_WOULD_VARY = 5
_ASKED: dict[str, tuple[type[exp.Expr], ...]] = {
    r"median": (exp.Median, exp.Quantile, exp.PercentileCont),
    r"average|mean(?!s)": (exp.Avg, exp.Div),
    r"running|cumulative|rolling|moving": (exp.Window, exp.Subquery),
    r"(?:row|day|week|month|year|one) before|previous": (exp.Window, exp.Subquery, exp.Join),
    r"standard deviations?": (exp.Stddev, exp.StddevPop, exp.StddevSamp),
    r"sorted|sort|ordered by|\w+est first|at the top": (exp.Order,),
    r"different|distinct": (exp.Distinct, exp.Subquery),
    r"fill|impute|carry": (exp.Coalesce, exp.Case, exp.IgnoreNulls),
    r"duplicates?|deduplicate|only once": (exp.Distinct, exp.Window, exp.Group, exp.Union),
    r"percentage": (exp.Div, exp.Avg),
    r"(?:share|percentage|proportion) of (?:all|the (?:overall|grand|total))": (exp.Window, exp.Subquery),
    r"rank": (exp.Window, exp.Subquery),
    r"never": (exp.Subquery, exp.Exists, exp.Is, exp.Except, exp.Having),
}


def misfits(draft: Draft, order: Order, made: list[str]) -> Iterator[str]:
    """`made` are the columns of its result."""
    sql = draft.tree.sql("duckdb", comments=False)
    yield from unmet_conditions(draft.brief, order, sql, made)
    if not (check := check_literals(Query(draft.database, sql))).passed:
        yield check.detail
    used = {
        word for node in draft.tree.find_all(exp.Column) for word in split(node.name) if draft.place(node)
    }
    for words, operations in _ASKED.items():
        said = re.search(rf"(?<![\w.])({words})\b(?!_)", order.text, re.I)
        if said and not draft.tree.find(*operations) and said[0].lower() not in used:
            yield f"The request says {said[0]!r}, and the query does not work that out."
    values = [item.unalias() for item in draft.tree.selects]
    if twins := [
        item.alias for item in draft.tree.selects if item.alias and values.count(item.unalias()) > 1
    ]:
        yield f"{' and '.join(twins)} are worked out in the same way."
    tested = (node.name for test in draft.tree.find_all(exp.Where) for node in test.find_all(exp.Literal))
    for year in {text[:4] for text in tested if re.match(r"\d{4}-\d\d", text)}:
        near = [str(int(year) + step) for step in (-1, 0, 1)]
        if not draft.brief.periods and not any(one in draft.brief.context for one in near):
            yield f"The request says nothing of {year}."


def oddities(draft: Draft) -> int:
    """The figures that it tests or sums though nobody spoke of them, and the groupings left to code."""
    places = [
        draft.place(node)
        for node in draft.tree.find_all(exp.Column)
        if node.find_ancestor(exp.Where, exp.Having, exp.Sum, exp.Avg)
    ]
    strangers = {
        place.column.name
        for place in places
        if place and place.column.kind == "number" and not mention(place.column.name, draft.said)
        if place.column.name not in draft.catalogue.key_columns(place.table)
    }
    return len(strangers) + sum(mend.text.startswith("also grouped") for mend in draft.mends)


def unvarying(draft: Draft, made: TableFacts) -> Iterator[str]:
    """A figure that is worked out for each row, and comes out the same in all."""
    for item in draft.tree.selects if made.row_count >= _ROWS_THAT_WOULD_VARY else ():
        column = made.column(item.alias_or_name)
        if column and len(column.values) == 1 and item.find(exp.Sub, exp.Div, exp.Case):
            yield f"{column.name} is {column.values[0]} in every row."


def unmet_conditions(brief: Brief, order: Order, code: str, made: list[str]) -> list[str]:
    names = {squash(name) for name in [*made, order.name or ""]}
    asked = [one for one in brief.conditions if squash(one.phrase) not in names]
    check = check_conditions(code, [one for one in asked if not _is_aside(one.phrase, order)])
    return [] if check.passed else [check.detail]


def _is_aside(phrase: str, order: Order) -> bool:
    """What is in brackets, ends a range or shows a format may be implied by the rest."""
    meant = re.sub(
        r"\([^()]*\)|(\be\.g\.|\b(writes|written|spelt|for example|1 for the)\b)[^.\n]*", "", order.text
    )
    return not re.search(rf"(?<!to )(?<!and ){re.escape(phrase)}", meant)
