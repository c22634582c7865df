"""Values in the wrong spelling or the wrong column, and filters that a definition calls for."""

import re
from difflib import get_close_matches

from sqlglot import exp

from ramify.teams.data.catalogue import ColumnFacts, literal
from ramify.teams.data.grounding.lists import holding, the_list
from ramify.teams.data.grounding.values import cells_like
from ramify.teams.data.mending.draft import Draft, Place, column_node, own
from ramify.words import fold, mention, split


def mend_literals(draft: Draft) -> None:
    for select in draft.selects():
        for like in own(select, exp.Like):  # DuckDB's LIKE minds the case, and people do not
            like.replace(exp.ILike(**like.args))
        for test in own(select, exp.Predicate):
            place = draft.place(test.this)
            if place is None:
                continue
            values = [node for node in test.iter_expressions() if isinstance(node, exp.Literal)]
            if isinstance(test, exp.ILike) and place.column.kind != "text":
                test.set("this", exp.cast(test.this, "VARCHAR"))
            elif place.column.kind == "timestamp" and any(
                re.fullmatch(r"\d{4}-\d\d-\d\d", v.name) for v in values
            ):
                test.set(
                    "this", exp.cast(test.this, "DATE")
                )  # or the last day would end at its first instant
            elif (
                place.column.kind in ("date", "timestamp")
                and values
                and all(re.fullmatch(r"\d{4}", v.name) for v in values)
            ):
                test.set("this", exp.Year(this=test.this))
                for value in values:
                    value.replace(exp.Literal.number(value.name))
            elif isinstance(test, exp.EQ | exp.NEQ | exp.In):
                for value in values:
                    _mend_value(draft, select, test, value, place, movable=len(values) == 1)
            elif place.column.kind == "text" and values and all(value.is_number for value in values):
                test.set("this", exp.TryCast(this=test.this, to=exp.DataType.build("DOUBLE")))


def _mend_value(
    draft: Draft, select: exp.Select, test: exp.Expr, value: exp.Literal, place: Place, *, movable: bool
) -> None:
    text = value.name
    if place.column.kind == "text":
        cell = cells_like(draft.database, place.table, place.column, [text]).get(text)
        if cell is not None:
            if cell != text:
                draft.record(f"spelt {literal(text)} as the data does: {literal(cell)}")
            value.replace(exp.Literal.string(cell))
            return
    elif place.column.kind != "number" or re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", text, re.I):
        return
    if movable and value.is_string and _move(draft, select, test, value, place):
        return
    if place.column.kind != "text":
        return
    cell = _stands_for(draft, text, place)
    holders = holding(text, place.column) if cell is None else []
    if len(holders) > 1 and movable and isinstance(test, exp.EQ) and the_list(draft.catalogue):
        test.replace(exp.ILike(this=test.this, expression=exp.Literal.string(f"%{text}%")))
        return draft.record(f"looked for {literal(text)} inside the cells", guess=True)
    if len(holders) == 1 and place.column.complete:
        cell = holders[0]
        if fold(text) in fold(draft.brief.question) and not test.find_ancestor(exp.Case, exp.Filter):
            draft.warnings.append(f"The data has no {literal(text)}. This answer is about {literal(cell)}.")
    if (
        cell is None
        and (cell := _near_spelling(text, place.column))
        and fold(text) in fold(draft.brief.question)
    ):
        # The user's slip, or Austria for Australia?
        draft.warnings.append(f"The data has no {literal(text)}. This answer is about {literal(cell)}.")
    if cell is not None:
        draft.record(f"read {literal(text)} as {literal(cell)}", guess=True)
        value.replace(exp.Literal.string(cell))


def _move(draft: Draft, select: exp.Select, test: exp.Expr, value: exp.Literal, place: Place) -> bool:
    """Test the nearest column that has the value. One that the tested column points at is nearest of all."""
    here = [table.name for table in draft.tables(select).values()]
    steps = [
        step for step in draft.catalogue.steps_from(place.table.name) if step.columns == (place.column.name,)
    ]
    holders = []
    for table in draft.catalogue.tables:
        path = draft.catalogue.path(here, table.name)
        for column in table.columns if path is not None and len(path) <= 2 else ():
            if column.kind == "text" and (
                cell := cells_like(draft.database, table, column, [value.name]).get(value.name)
            ):
                pointed_at = any(step.target == table.name for step in steps)
                rank = (
                    table is not place.table,
                    not pointed_at,
                    len(path or ()),
                    -mention(column.name, draft.said),
                )
                holders.append((rank, table, column, cell))
    if not holders:
        return False
    _, table, column, cell = min(holders, key=lambda holder: holder[0])
    step = next((step for step in steps if step.target == table.name), None)
    if step is not None and table.name not in here and isinstance(test, exp.EQ):
        keys = exp.select(column_node("", step.references[0])).from_(exp.table_(table.name, quoted=True))
        test.replace(
            test.this.isin(query=keys.where(column_node("", column.name).eq(exp.Literal.string(cell))))
        )
    elif (alias := place.alias if table is place.table else draft.reach(select, table)) is not None:
        test.set("this", column_node(alias, column.name))
        value.replace(exp.Literal.string(cell))
    else:
        return False
    draft.record(
        f"looked for {literal(cell)} in {table.name}.{column.name}, which has it", guess=len(holders) > 1
    )
    return True


def _stands_for(draft: Draft, text: str, place: Place) -> str | None:
    """The cell that an invented value was meant to be: one that the question names, or a code."""
    used = {node.name for node in draft.tree.find_all(exp.Literal)}
    named = {
        m.value for m in draft.brief.matches if (m.table, m.column) == (place.table.name, place.column.name)
    }
    if len(named - used) == 1 and fold(text) not in fold(draft.brief.question):
        return (named - used).pop()
    return _code_for(text, place.column)


def _code_for(text: str, column: ColumnFacts) -> str | None:
    if not column.complete or len(column.values) > 8:
        return None
    for spellings in ({"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}):
        fitting = [value for value in column.values if value.lower() in spellings]
        if text.lower() in spellings and len(fitting) == 1 and len(column.values) <= 2:
            return fitting[0]
    fitting = [
        value for value in column.values if fold(value) == _initials(text) or fold(text) == _initials(value)
    ]
    return fitting[0] if len(fitting) == 1 else None


def _initials(text: str) -> str:
    return "".join(word[0] for word in split(text))


def _near_spelling(text: str, column: ColumnFacts) -> str | None:
    """Never across digits: order A-1042 is not a slip for A-1043."""
    cells = {
        fold(value): value for value in column.values if re.findall(r"\d", value) == re.findall(r"\d", text)
    }
    close = get_close_matches(fold(text), cells, n=2, cutoff=0.86)
    return cells[close[0]] if len(close) == 1 else None


def apply_exclusions(draft: Draft) -> None:
    """Leave out what the user's notes say to leave out, wherever the query reads that table and does not."""
    for match in draft.brief.exclusions:
        for select in draft.selects():
            present = any(node.name == match.value for node in own(select, exp.Literal))
            for alias, table in draft.tables(select).items():
                if table.name == match.table and not present:
                    kept = exp.NullSafeNEQ(
                        this=column_node(alias, match.column), expression=exp.Literal.string(match.value)
                    )
                    select.where(kept, copy=False)
                    draft.record(f"left out {literal(match.value)}, as the notes define")
