"""Queries on a table as it was printed: by the place of a row, or by a number inside a text."""

import re

from sqlglot import exp

from ramify.teams.data.grounding.lists import PLACE, holds_figures, step_aside, the_list
from ramify.teams.data.mending.draft import Draft, aggregates, column_node, conjuncts, own
from ramify.words import stems

_HOW_MANY = re.compile(r"\b(?:how many|number of) (?:total )?(\w+(?: \w+)?)", re.I)
_LABELS = stems("year season week day month round game episode stage rank place position number no id")
"""What a column numbers, and does not measure."""
_WHO = re.compile(r"\b(who|which|what|where)\b.*\b(only|is|was)\b", re.I)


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


def mend_list_habits(draft: Draft) -> None:
    select = draft.tree
    if draft.brief.is_a_list and isinstance(select, exp.Select) and len(draft.tables(select)) == 1:
        _step_aside(draft, select)
        _first_of_those(select)
        _sum_instead_of_counting(draft, select)
        _say_it_once(draft, select)


def _step_aside(draft: Draft, select: exp.Select) -> None:
    """Asked for the row after one, the model gives that row itself, or all that follow."""
    where = select.args.get("where")
    if where is None or aggregates(select) or where.find(exp.Add, exp.Sub, exp.Or):
        return
    tests = [one for one in where.find_all(exp.EQ, exp.ILike) if isinstance(one.expression, exp.Literal)]
    steps = {
        step_aside(
            draft.brief.question, [value, *(m.phrase for m in draft.brief.matches if m.value == value)]
        )
        for value in (one.expression.name for one in tests)
    }
    if steps in ({1}, {-1}):
        rows = exp.select(f"MIN({PLACE})").from_(select.args["from_"].this.copy())
        row, is_after = rows.where(*dict.fromkeys(tests)).subquery(), steps == {1}
        select.where(exp.column(PLACE).eq(row + 1 if is_after else row - 1), append=False, copy=False)
        draft.record(f"took the row {'after' if is_after else 'before'} the one that is named")


def _first_of_those(select: exp.Select) -> None:
    """The first row that meets a condition need not be the table's first."""
    tests = conjuncts(select.args["where"].this) if select.args.get("where") else []
    for test in tests if len(tests) > 1 and not aggregates(select) else ():
        inner = test.expression.this if isinstance(test.expression, exp.Subquery) else None
        end = inner.expressions[0] if isinstance(inner, exp.Select) and not inner.args.get("where") else None
        if isinstance(test, exp.EQ) and test.this.name == PLACE and isinstance(end, exp.Min | exp.Max):
            select.where(*(one for one in tests if one is not test), append=False, copy=False)
            select.order_by(PLACE + " DESC" * isinstance(end, exp.Max), append=False, copy=False).limit(
                1, copy=False
            )
            return


def _sum_instead_of_counting(draft: Draft, select: exp.Select) -> None:
    """Where a column holds the goals, "how many goals" is no count of rows."""
    asked, counts = _HOW_MANY.search(draft.brief.question), aggregates(select)
    if not asked or len(counts) != 1 or not isinstance(counts[0], exp.Count) or select.args.get("group"):
        return
    [(alias, table)], where = draft.tables(select).items(), select.args.get("where")
    tested = {
        place.column.name
        for node in (where.find_all(exp.Column) if where else ())
        if (place := draft.place(node))
    }
    said = stems(asked[1])
    named = [one for one in table.columns if stems(one.name) and stems(one.name) <= said]
    is_a_measure = len(named) == 1 and named[0].kind == "number" and not _LABELS & stems(named[0].name)
    if is_a_measure and named[0].name not in tested and not counts[0].find(exp.Distinct):
        counts[0].replace(exp.Sum(this=column_node(alias, named[0].name)))
        draft.record(f"added up {named[0].name}, and did not count rows", guess=True)


def _say_it_once(draft: Draft, select: exp.Select) -> None:
    """The answer to "who" is a name, however many rows have it."""
    is_plain = len(select.expressions) == 1 and isinstance(select.expressions[0], exp.Column)
    if (
        is_plain
        and _WHO.search(draft.brief.question)
        and not any(map(select.args.get, ("order", "group", "limit")))
    ):
        select.set("distinct", exp.Distinct())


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
        is_measured |= isinstance(parent, exp.Max | exp.Min) and not draft.brief.is_a_list
        other = parent.expression if isinstance(parent, exp.EQ) else None
        is_measured |= bool(
            place and other and other.name.isdigit() and other.name not in place.column.values
        )
        is_ranked = (
            isinstance(parent, exp.Ordered)
            and parent.parent is not None
            and bool(parent.parent.parent and parent.parent.parent.args.get("limit"))
        )
        if place and (is_measured or is_ranked) and holds_figures(place.column):
            if other is not None:
                other.replace(exp.Literal.number(other.name))
            digits = exp.func(
                "regexp_extract",
                exp.func("replace", node.copy(), "','", "''"),
                r"'-?\d*\.?\d+'",
                dialect="duckdb",
            )
            whole.replace(exp.TryCast(this=digits, to=exp.DataType.build("DOUBLE")))
            draft.record(f"took the number in each cell of {place.column.name}", guess=True)
