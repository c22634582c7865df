"""Signs that a query does not do what its order says."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ramify.recipes.checks.conditions import check_conditions
from ramify.recipes.checks.literals import check_literals
from ramify.recipes.query import Query
from ramify.teams.data.mending.draft import Draft
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.words import split, squash

_ASKED: dict[str, tuple[type[exp.Expr], ...]] = {
    r"median": (exp.Median, exp.Quantile, exp.PercentileCont),
    r"average|mean(?!s)": (exp.Avg, exp.Div),
    r"running|cumulative|rolling|moving": (exp.Window, exp.Subquery),
    r"(?:row|day|week|month|year|one) before|previous": (exp.Window, exp.Subquery, exp.Join),
    r"standard deviations?": (exp.Stddev, exp.StddevPop, exp.StddevSamp),
    r"sorted|sort|ordered by|\w+est first": (exp.Order,),
    r"different|distinct": (exp.Distinct, exp.Subquery),
    r"fill|impute|carry": (exp.Coalesce, exp.Case, exp.IgnoreNulls),
    r"duplicates?|deduplicate|only once": (exp.Distinct, exp.Window, exp.Group, exp.Union),
    r"percentage": (exp.Div, exp.Avg),
}


def misfits(draft: Draft, order: Order, made: list[str]) -> Iterator[str]:
    """`made` are the columns of its result."""
    sql, names = (
        draft.tree.sql("duckdb", comments=False),
        {squash(name) for name in [*made, order.name or ""]},
    )
    conditions = [
        one
        for one in draft.brief.conditions
        if squash(one.phrase) not in names and not _is_aside(one.phrase, order)
    ]
    checks = [check_conditions(sql, conditions), check_literals(Query(draft.database, sql))]
    yield from (check.detail for check in checks if not check.passed)
    used = {
        word for node in draft.tree.find_all(exp.Column) for word in split(node.name) if draft.place(node)
    }
    for words, operations in _ASKED.items():
        said = re.search(rf"(?<![\w.])({words})\b(?!_)", order.text, re.I)
        if said and not draft.tree.find(*operations) and said[0].lower() not in used:
            yield f"The request says {said[0]!r}, and the query does not work that out."
    tested = (node.name for test in draft.tree.find_all(exp.Where) for node in test.find_all(exp.Literal))
    for year in {text[:4] for text in tested if re.match(r"\d{4}-\d\d", text)}:
        near = [str(int(year) + step) for step in (-1, 0, 1)]
        if not draft.brief.periods and not any(one in draft.brief.context for one in near):
            yield f"The request says nothing of {year}."


def _is_aside(phrase: str, order: Order) -> bool:
    """What is in brackets, or ends a range, may be implied by the rest."""
    return not re.search(rf"(?<!to )(?<!and ){re.escape(phrase)}", re.sub(r"\([^()]*\)", "", order.text))
