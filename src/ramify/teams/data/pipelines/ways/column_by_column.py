"""Leading a small model through a wide table, of which it would otherwise forget or invent columns.

It writes one line under each column's name. Where the table has a row for each row of another, code fills in
the columns that their names explain, and the joins and the grouping.
"""

import json
import re

from sqlglot import exp

from ramify.teams.data.catalogue import Catalogue, TableFacts, literal
from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.mending.draft import Draft
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.words import split, squash, stem, stems

WIDE = 6
_WIDE_WITH_A_GRAIN = 4
_GRAIN = re.compile(
    (
        r"\bone row (?:per|for each|for every) (\w+)\b(?! and\b|"
        r", \w+ and\b| (?!with|who|that|in|whatever))"
    ),
    re.I,
)
_LINE = re.compile(r"^  -- (.+)\n  (.+?)(?: AS [\w\"]+( FROM .*)?)?,?$", re.M)
_NARROWS = re.compile(r"\b(only|that|which|where|over|under|above|below|since|before|after|[1-9]\d*)\b", re.I)
_OVER_THE_GRAIN = re.compile(r" OVER \(PARTITION BY (?:\w+\.)?(\w+)\)")
_ANY_ROW = stems("placed made")
_TOTAL = re.compile(r"\b(SUM|COUNT|MIN|MAX|AVG|MEDIAN)\(", re.I)
_WORKED_OUT = re.compile(
    (
        r"\b(case|round|trim|average|mean|max|min|high|low|"
        r"earl|late|first|last|count|many)"
    ),
    re.I,
)


def grain_of(order: Order, catalogue: Catalogue) -> TableFacts | None:
    """The table for each of whose rows the order wants one."""
    found = _GRAIN.search(order.text)
    if found is None or len(order.columns) < _WIDE_WITH_A_GRAIN:
        return None
    named = (table for table in catalogue.tables if stem(split(table.name)[-1]) == stem(found[1].lower()))
    return next((table for table in named if any(column.unique for column in table.columns)), None)


def grammar_for_columns(order: Order, catalogue: Catalogue) -> str | None:
    """For what follows `SELECT`."""
    grain = grain_of(order, catalogue)
    if grain is None and len(order.columns) < WIDE:
        return None
    lines = []
    for name, said in order.columns.items():
        known = _explained(name, said, grain, catalogue) if grain else None
        head = f"\n  -- {name}\n  " + (f"{known} AS {spelt(name)}," if known else "")
        lines.append(json.dumps(head, ensure_ascii=False) + ' line ","' * (not known))
    rest = '"\\nFROM " [^;]+'
    if grain:
        start = json.dumps(f"\nFROM {spelt(grain.name)}", ensure_ascii=False)
        clauses = {"WHERE": r"\bonly\b|exclud|leav\w+ out|ignor", "ORDER BY": r"sort|order(ed)? by|est first"}
        rest = start + "".join(
            (f' ("\\n{clause} " line)?')
            for clause, cue in clauses.items()
            if re.search(cue, order.text, re.I)
        )
    return f'root ::= {" ".join(lines)} {rest} ";"\nline ::= [^ \\n-] [^\\n]*'


def _explained(name: str, said: str, grain: TableFacts, catalogue: Catalogue) -> str | None:
    """A column of the grain, a key such as `order_id`, or a total of a table that points at it."""
    own = spelt(grain.name)
    if (column := grain.column(name)) and not _WORKED_OUT.search(
        said.lower().replace((" ").join(split(name)), "")
    ):
        return f"{own}.{spelt(column.name)}"
    if span := _days_between(said, grain):
        return span
    *thing, last = [stem(word) for word in split(name)]
    if thing and stem(split(grain.name)[-1]) == thing[-1] and (column := grain.column(split(name)[-1])):
        return f"{own}.{spelt(column.name)}"
    for link in catalogue.links:
        if link.table == grain.name and last == "id" and thing and thing[-1] in stems(link.target):
            return f"{own}.{spelt(link.columns[0])}"
        below = catalogue.table(link.table) if link.target == grain.name else None
        if below and (summary := _count_or_date(f"{' '.join(split(name))}. {said}", below)):
            return summary
        if below and not _WORKED_OUT.search(said) and (total := _total(name, below, catalogue)):
            return total
    return None


def _days_between(said: str, table: TableFacts) -> str | None:
    found = re.fullmatch(
        r"(?:the )?(?:number of )?(?:days|nights) (?:from|between) (.+) (?:to|and|until) (.+)", said, re.I
    )
    dates = [one for one in table.columns if one.kind in ("date", "timestamp")]
    ends = (
        [[one for one in dates if squash(one.name) in squash(words)] for words in found.groups()]
        if found
        else []
    )
    if not ends or not len(ends[0]) == len(ends[1]) == 1:
        return None
    first, last = (f"{spelt(table.name)}.{spelt(one.name)}" for [one] in ends)
    return f"date_diff('day', {first}, {last})"


def _count_or_date(said: str, table: TableFacts) -> str | None:
    """For "number of orders" or "latest order", where no more is said of which orders."""
    thing, own = rf"{re.escape(stem(split(table.name)[-1]))}\w*", spelt(table.name)
    dates = [one for one in table.columns if one.kind in ("date", "timestamp")]
    key = next((one for one in table.columns if not one.has_nulls and one.unique), None)
    if _NARROWS.search(said) or any(
        stems(value) & stems(said) - _ANY_ROW
        for one in table.columns
        if one.complete and not one.unique and one.kind == "text"
        for value in one.values
    ):
        return None
    if key and re.search(rf"\b(number of|how many|n|num) {thing}|\b{thing} count\b", said, re.I):
        return f"COUNT(DISTINCT {own}.{spelt(key.name)})"
    found = re.search(rf"\b(first|earliest|last|latest|most recent) {thing}( date)?(\.|$)", said, re.I)
    if found and len(dates) == 1:
        return (
            f"{'MIN' if found[1].lower() in ('first', 'earliest') else 'MAX'}({own}.{spelt(dates[0].name)})"
        )
    return None


def _total(name: str, table: TableFacts, catalogue: Catalogue) -> str | None:
    keys, own = catalogue.key_columns(table), spelt(table.name)
    for measure in (one for one in table.columns if one.kind == "number" and one.name not in {*keys, "id"}):
        amount = f"{own}.{spelt(measure.name)}"
        if squash(name) == squash(measure.name):
            return f"SUM({amount})"
        for label in (one for one in table.columns if one.kind == "text" and one.complete):
            for value in label.values:
                if squash(name) in (squash(f"{value} {measure.name}"), squash(f"{measure.name} {value}")):
                    return (
                        f"SUM(CASE WHEN {own}.{spelt(label.name)} = "
                        f"{literal(value)} THEN {amount} ELSE 0 END)"
                    )
    return None


def as_one_query(reply: str, order: Order, catalogue: Catalogue) -> str | None:
    """Each line gets the name that it was written under. None if the reply was not written so."""
    lines = list(_LINE.finditer(reply))
    if not lines or [line[1] for line in lines] != list(order.columns):
        return None
    values, rest = [line[2] for line in lines], reply[lines[-1].end() :]
    grain = grain_of(order, catalogue)
    if not rest.strip():  # it ended the query on its last column's line
        rest = f"\nFROM {spelt(grain.name)}" if grain else lines[-1][3] or ""
    if grain:
        initials = {split(table.name)[-1][0]: spelt(table.name) for table in reversed(catalogue.tables)}
        values = [
            re.sub(r"\b([a-z])\.(?=\w)", lambda alias: f"{initials.get(alias[1], alias[1])}.", one)
            for one in values
        ]
        values = [_OVER_THE_GRAIN.sub("", one) if _is_by_key(one, grain) else one for one in values]
        totals = [one for one in values if _TOTAL.search(re.sub(r"\(SELECT .*\)", "", one))]
        plain = [one for one in values if one not in totals and "OVER" not in one and "(SELECT " not in one]
        before, order_by, after = rest.partition("\nORDER BY")
        rest = before + f"\nGROUP BY {', '.join(plain)}" * bool(totals) + order_by + after
    selected = ", ".join(
        (f"{value} AS {written(name)}") for value, name in zip(values, order.columns, strict=True)
    )
    return f"SELECT {selected}{rest}"


def _is_by_key(value: str, grain: TableFacts) -> bool:
    """A window over the rows of one key is that row's total."""
    found = _OVER_THE_GRAIN.search(value)
    key = grain.column(found[1]) if found else None
    return key is not None and key.unique


def keep_every_row(draft: Draft) -> None:
    """Of the grain, through the joins that mending has added."""
    for join in draft.tree.find_all(exp.Join):
        join.set("side", join.side or "LEFT")
    draft.mends = [
        mend for mend in draft.mends if not re.fullmatch(r"read (\w+\.)?(\w+) as \w+\.\2", mend.text)
    ]
