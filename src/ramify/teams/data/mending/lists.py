"""Queries on a table as it was printed: by the place of a row, or by a number inside a text."""

import re

from sqlglot import exp

from ramify.teams.data.catalogue import ColumnFacts
from ramify.teams.data.grounding.lists import PLACE, the_list
from ramify.teams.data.mending.draft import Draft, own

_A_FIGURE = re.compile(r"[^\w]{0,2}\d[\d,]*(\.\d+)?(?![\d:/–-])\D*(\(.*\)|\[.*\])?\W*")
_FIGURES = 0.7


def number_the_rows(draft: Draft) -> None:
    """It must be the last pass, as no other knows the columns of a subquery."""
    has_its_own = any(alias.alias.lower() == PLACE for alias in draft.tree.find_all(exp.Alias))
    for select in draft.selects() if the_list(draft.catalogue) and not has_its_own else ():
        if any(node.name.lower() == PLACE for node in own(select, exp.Column)):
            for table in [one for one in own(select, exp.Table) if draft.catalogue.table(one.name)]:
                numbered = exp.select("*", f"row_number() OVER () AS {PLACE}").from_(
                    exp.Table(this=table.this.copy())
                )
                table.replace(numbered.subquery(table.alias or table.this.copy()))
            if select.is_star and len(select.expressions) == 1:
                select.expressions[0].set("except_", [exp.column(PLACE)])


def read_figures(draft: Draft) -> None:
    """As text, '9 km' is more than '12 km', and neither can be added up."""
    for node in list(draft.tree.find_all(exp.Column)):
        parent, place = node.parent, draft.place(node)
        if isinstance(parent, exp.Cast) and parent.to.is_type(*exp.DataType.NUMERIC_TYPES):
            parent = parent.parent if isinstance(parent.parent, exp.Ordered) else exp.Sum()
            whole: exp.Expr = node.parent or node
        else:
            whole = node
        is_measured = isinstance(parent, exp.Sum | exp.Avg | exp.Add | exp.Sub | exp.Mul | exp.Div)
        is_ranked = (
            isinstance(parent, exp.Ordered)
            and parent.parent is not None
            and bool(parent.parent.parent and parent.parent.parent.args.get("limit"))
        )
        if place and (is_measured or is_ranked) and _holds_figures(place.column):
            digits = exp.func(
                "regexp_extract",
                exp.func("replace", node.copy(), "','", "''"),
                r"'-?\d*\.?\d+'",
                dialect="duckdb",
            )
            whole.replace(exp.TryCast(this=digits, to=exp.DataType.build("DOUBLE")))
            draft.record(f"took the number in each cell of {place.column.name}", guess=True)


def _holds_figures(column: ColumnFacts) -> bool:
    """All in one unit, or 900 MB would be more than 2 GB."""
    figures = [value for value in column.values if _A_FIGURE.fullmatch(value)]
    units = {re.sub(r"[(\[].*|[\W\d]|(?<=\d)(st|nd|rd|th)\b|s\b", "", value).lower() for value in figures}
    return column.kind == "text" and len(figures) > _FIGURES * len(column.values) and len(units) == 1
