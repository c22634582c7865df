"""What becomes of the rows that a join finds no match for. The goal decides, or else the person."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ramify.files import QueryError
from ramify.plurals import counted
from ramify.teams.data.mending.draft import Draft, aggregates, conjuncts, own, source_nodes
from ramify.teams.data.mending.grouping import resolve
from ramify.teams.data.mending.repeats import aliases_in
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.planning.clauses import sentences_of
from ramify.teams.data.pipelines.planning.order import Order

_SPEAKS_OF_THEM = re.compile(
    r"\b(with no|without(?! (the|its|their|duplicates|\w+ing)\b)|ha(s|ve) no(ne)?|no match\w*|"
    r"unmatched|unused|(ones|those) too|none counts?|if (none|nothing|there (is|are) no)|never|"
    r"not (in|found|listed)|(is|are|do|does)n't|unknown|orphan\w*|even (those|if|when)|(or|else) (0|zero)|"
    r"for (all|every)|keep (all|every)|includ\w+ (those|the ones|\w+ (who|that|with)))\b",
    re.I,
)
_LEAVES_THEM_OUT = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(drop\w*|leav\w+ out|exclud\w+|"
    r"ignor\w+|omit\w*|skip\w*|discard\w*|remov\w+)"
    r"( \w+){0,4} (with no|without|that|who|whose|which|not|unmatched|unknown|orphan\w*)\b|"
    r"\b(are|be|get) (left out|dropped|excluded|ignored|omitted)\b",
    re.I,
)
_REJECTED = r"(?<!not )(?<!than )(?<!instead of )"
_ZERO = re.compile(rf"{_REJECTED}(?<![\d.-])\b(0|zeros?)\b(?![.,-]?\d)", re.I)
_EMPTY = re.compile(rf"{_REJECTED}\b(null|empty|blank)s?\b", re.I)
_FILLS_WITH_ZERO = re.compile(r"\b(use|put|show|write|with|as|gets?) (a )?(0|zeros?)\b(?![.,-]?\d)", re.I)


def settle_unmatched(bench: Bench, draft: Draft, order: Order) -> None:
    select = draft.tree
    if not isinstance(select, exp.Select) or not (joins := select.args.get("joins")):
        return
    tables, where = draft.tables(select), select.args.get("where")
    is_special = any(
        join.kind not in ("", "INNER", "OUTER") or join.method or join.side == "FULL" for join in joins
    )
    seeks_them = is_special or (where is not None and where.find(exp.Is))
    if (
        seeks_them
        or len(tables) < len(source_nodes(select))
        or not all(join.args.get("on") for join in joins)
    ):
        return
    main = _main_table(draft, select)
    keeping, leaving = (
        _with_sides(draft, select, main, keep=True),
        _with_sides(draft, select, main, keep=False),
    )
    try:
        written, kept, left = (
            draft.database.query(one.sql("duckdb"), max_rows=1).row_count
            for one in (select, keeping, leaving)
        )
    except QueryError:
        return
    said = [sentence for sentence in sentences_of(order.text) if _SPEAKS_OF_THEM.search(sentence)]
    if kept > left:
        others = " or ".join(table.name for alias, table in tables.items() if alias != main)
        rows = f"{counted(kept - left, 'row')} of {tables[main].name} with no match in {others}"
        options = {"keep": f"The table keeps {rows}.", "drop": f"The table leaves out {rows}."}
        if said:
            choice = "drop" if all(map(_LEAVES_THEM_OUT.search, said)) else "keep"
        else:
            likeliest = options if written == kept else dict(reversed(options.items()))
            choice = bench.decide(f"Should the table keep or drop {rows}?", likeliest)
        if written != (kept if choice == "keep" else left) and (bench.desk.rope.led or not said):
            select = draft.tree = keeping if choice == "keep" else leaving
            draft.record(f"chose to {choice} the rows with no match", guess=bool(said))
    if kept > left and bench.desk.rope.led:
        said += filter(_FILLS_WITH_ZERO.search, sentences_of(order.text))
        _zero_or_empty(draft, select, main, order, " ".join(said))


def _main_table(draft: Draft, select: exp.Select) -> str:
    """The one that the result has a row for."""
    group = select.args.get("group")
    places = [draft.place(resolve(select, key)) for key in group.expressions] if group else []
    aliases = list(draft.tables(select))
    return next((place.alias for place in places if place and place.column.unique), aliases[0])


def _with_sides(draft: Draft, select: exp.Select, main: str, *, keep: bool) -> exp.Select:
    copy = select.copy()
    position = list(draft.tables(select)).index(main)
    for at, join in enumerate(copy.args["joins"], 1):
        join.set("kind", None)
        join.set("side", None if not keep or at < position else "RIGHT" if at == position else "LEFT")
    if keep and (where := copy.args.get("where")):  # a test on the other side would drop them again
        kept = []
        for test in conjuncts(where.this):
            about = aliases_in(draft, test)
            joins = [
                one
                for one in copy.args["joins"]
                if one.side == "LEFT" and about == {one.this.alias_or_name.lower()}
            ]
            if joins and select.args.get("group"):
                joins[0].on(test.copy(), copy=False)
            else:
                kept.append(test)
        copy.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
    return copy


def _zero_or_empty(draft: Draft, select: exp.Select, main: str, order: Order, said: str) -> None:
    for item in _totals_of_others(draft, select, main):
        words = order.columns.get(item.alias, "")
        if not (_ZERO.search(words) or _EMPTY.search(words)):
            words = "" if any(map(_ZERO.search, order.columns.values())) else said
        is_zero, is_empty, value = bool(_ZERO.search(words)), bool(_EMPTY.search(words)), item.this
        if is_zero and not is_empty and value.find(exp.Sum) and not value.find(exp.Coalesce):
            item.set("this", exp.Coalesce(this=value, expressions=[exp.Literal.number(0)]))
        elif is_empty and not is_zero:
            for filler in [node for node in value.find_all(exp.Coalesce) if node.expressions[-1].name == "0"]:
                filler.replace(filler.this)
            if isinstance(item.this, exp.Count):
                item.set("this", exp.Nullif(this=item.this, expression=exp.Literal.number(0)))
            elif (case := item.find(exp.Case)) and (theirs := case.find(exp.Column)):  # ELSE 0 would count
                item.set("this", exp.Case().when(exp.Count(this=theirs.copy()) > 0, item.this))


def _totals_of_others(draft: Draft, select: exp.Select, main: str) -> Iterator[exp.Alias]:
    for item in select.expressions:
        is_total = (
            isinstance(item, exp.Alias) and aggregates(select, item) and not own(select, exp.Window, item)
        )
        if is_total and main not in aliases_in(draft, item):
            yield item
