"""A small model's slips in which rows and columns a table has, set right from the order's own words."""

import re
from collections.abc import Callable

from sqlglot import exp

from ramify.periods import NUMBER_WORDS
from ramify.teams.data.mending.draft import Draft, aggregates, column_node, conjuncts, identifier, own
from ramify.teams.data.mending.grouping import mend_grouping, resolve
from ramify.teams.data.mending.repeats import aliases_in
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways.first_few import EXTREME, RANKS, keep_the_first_few
from ramify.words import A_COUNT, count_of, mention, squash, stems

_MAY_RANK = re.compile(rf"rank|position|place|top|bottom|number|first|last|order|{EXTREME}", re.I)
_A_RANK = re.compile("rank|position|place", re.I)
_GROUPS = re.compile(
    r"\b(?:by|per|each|every)(?: combination of| pair of)? (\w+(?:, \w+)*,? and \w+)\b", re.I
)
_SORTS = re.compile(r"\b(sort|order|rank)\w*( \w+)? $", re.I)
_FIRST = re.compile(
    r"\b(?:(newest|latest|biggest|largest|highest|most)|oldest|earliest|"
    r"smallest|lowest|fewest)( \w+){0,2} first\b",
    re.I,
)
_SORTED_BY = re.compile(
    r"\b(?:most|fewest|least|\w{3,}est) (?P<before>(?:\w+ ){1,2})(?:first|(?:at|on) (?:the )?top)\b|"
    r"\b(?:sort(?:ed)?(?: it| them)? by|order(?:ed)? by|order of) (?P<after>\w+(?: \w+)?)[^.;]{0,25}",
    re.I,
)
_FALLING = re.compile(r"\b(most|(high|larg|bigg|long|lat|new|heavi|tall)est|desc\w*)\b(?<!to highest)", re.I)
_A_THRESHOLD = re.compile(
    rf"\b({A_COUNT}|over|under|above|below|than)\b|\d|only|least|exceed|several|multiple|repeat|twice", re.I
)
_ABOVE_TEN = "|".join(word for word, number in NUMBER_WORDS.items() if number > 10)
_A_LARGER_NUMBER = re.compile(rf"\b({_ABOVE_TEN}|forteen|fourty|dozen|hundred|thousand)\b", re.I)
_MAY_TEST = re.compile(
    r"\b(0|zero|positive|negative|any|some|never|no|only|least|current\w*|active|still|today|now|"
    r"(who|that|which) (ha\w+|had|were|was|\w+ed)|with an?)\b",
    re.I,
)


def mend_rows(draft: Draft, order: Order) -> None:
    if isinstance(select := draft.tree, exp.Select):
        _drop_a_self_join(draft, select)
        _drop_unasked_ranks(draft, select, order)
        _drop_unasked_threshold(draft, select, order)
        _drop_unasked_tests(draft, select, order)
        _drop_tests_of_gaps(draft, select, order)
        _drop_unasked_limit(draft, select, order)
        _take_the_namesake(draft, select, order)
        _group_as_asked(draft, select, order)
        _add_forgotten_columns(draft, select, order)
        _keep_the_other_columns(draft, select, order)
        keep_the_first_few(draft, select, order)
        _seek_the_unmatched(draft, select)
        _add_the_count(draft, select, order)
        _add_the_sorting(draft, select, order)
        _sort_as_asked(draft, select, order)


def _seek_the_unmatched(draft: Draft, select: exp.Select) -> None:
    """To find those with no paid order, "paid" belongs to the join. After it, no row can pass both tests."""
    joins, where = select.args.get("joins") or [], select.args.get("where")
    if not where or not joins or joins[-1].side != "LEFT" or not joins[-1].args.get("on"):
        return
    alias = joins[-1].this.alias_or_name.lower()
    theirs = [test for test in conjuncts(where.this) if aliases_in(draft, test) == {alias}]
    lacking = [test for test in theirs if isinstance(test, exp.Is) and isinstance(test.right, exp.Null)]
    moved = [test for test in theirs if test not in lacking]
    moved += [test.this for test in lacking if isinstance(test.this.unnest(), exp.Predicate)]
    key = next(
        (one for one in joins[-1].args["on"].find_all(exp.Column) if aliases_in(draft, one) == {alias}), None
    )
    is_sought = any(
        test.this == key or test.this in moved or _is_never_empty(draft, test.this) for test in lacking
    )
    if is_sought and moved and key:
        ours = [test for test in conjuncts(where.this) if test not in theirs]
        select.where(*ours, key.is_(exp.Null()), append=False, copy=False)
        joins[-1].on(*(test.copy() for test in moved), copy=False)
        draft.record("moved a test on the missing rows into the join")


def _is_never_empty(draft: Draft, node: exp.Expr) -> bool:
    return (place := draft.place(node)) is not None and not place.column.has_nulls


def _sort_as_asked(draft: Draft, select: exp.Select, order: Order) -> None:
    ways = {bool(found[1]) for found in _FIRST.finditer(order.text)}
    keys = select.args["order"].expressions if select.args.get("order") else []
    is_by_rank = any(resolve(select, key.this).find(*RANKS) or _A_RANK.search(key.sql()) for key in keys)
    if len(ways) != 1 or not keys or is_by_rank or select.args.get("limit"):
        return
    is_falling = ways.pop()
    is_of_time = all(key.find(exp.Extract, exp.Year, exp.Month, exp.TimeToStr) for key in keys)
    says_age = re.search(r"\b(old|young)est", order.text, re.I) and not is_of_time
    for key in keys if (len(keys) == 1 or is_of_time) and not says_age else ():
        if bool(key.args.get("desc")) != is_falling:
            key.set("desc", is_falling)
            draft.record("sorted the other way, as asked")


def _drop_a_self_join(draft: Draft, select: exp.Select) -> None:
    """If it only supplies the column that it is joined on, it can only multiply the rows."""
    for join in list(select.args.get("joins") or []):
        test, alias = join.args.get("on"), join.this.alias_or_name.lower()
        sides = [draft.place(side) for side in test.iter_expressions()] if isinstance(test, exp.EQ) else []
        places = sorted(filter(None, sides), key=lambda place: place.alias == alias)
        if len(places) != 2 or (places[0].table, places[0].column) != (places[1].table, places[1].column):
            continue
        uses = [node for node in select.find_all(exp.Column) if node.table.lower() == alias]
        if places[0].alias != alias and all(node.name == places[0].column.name for node in uses):
            join.pop()
            for node in uses:
                node.set("table", identifier(places[0].alias))
            draft.record(f"dropped a needless join of {places[0].table.name} with itself")


def _drop_unasked_threshold(draft: Draft, select: exp.Select, order: Order) -> None:
    said = re.sub(r"\([^()]*\)|\w+ (decimal|dp\b)|\bone row", "", order.text, flags=re.I)
    having = select.args.get("having")
    numbers = [float(one.name) for one in having.find_all(exp.Literal) if one.is_number] if having else []
    if having and any(numbers) and not having.find(exp.Case) and not _A_THRESHOLD.search(said):
        having.pop()
        draft.record("dropped a threshold that was not asked for", guess=True)


def _drop_unasked_tests(draft: Draft, select: exp.Select, order: Order) -> None:
    """Such as `fee > 0`, or one on the dates of a row that nobody spoke of."""
    said = f"{order.text} {' '.join(draft.brief.definitions)}"
    if draft.brief.periods or _MAY_TEST.search(re.sub(r"\([^()]*\)|\b(as|or|gets?|a) 0\b", "", said)):
        return

    def is_made_up(test: exp.Expr) -> bool:
        figures = [one.name for one in test.find_all(exp.Literal)]
        if isinstance(test, exp.GT | exp.GTE) and figures == ["0" if isinstance(test, exp.GT) else "1"]:
            had = stems(" ".join(re.findall(r"\b(?:in|ha(?:ve|s|ving)) (\w+)", said)))
            had |= stems(" ".join(re.findall(r"(\w+) (?:of |is |= )?(?:0|zero)\b", said)))
            if any(mention(node.name, had) for node in test.find_all(exp.Column)):  # as with "in stock"
                return False
            return not (isinstance(test, exp.GTE) and re.search(r"\b(1|one)\b", said))
        places = [draft.place(node) for node in test.find_all(exp.Column)]
        is_unspoken = all(place and not mention(place.column.name, stems(said)) for place in places)
        is_of_time = all(place and place.column.kind in ("date", "timestamp") for place in places)
        return bool(places) and is_unspoken and is_of_time and not figures and not test.find(exp.Select)

    _drop_tests(draft, select, is_made_up)


def _drop_tests_of_gaps(draft: Draft, select: exp.Select, order: Order) -> None:
    """Told what to do where something is missing, the model keeps only those rows, or only the rest."""
    is_outer = any(join.side for join in select.args.get("joins") or [])
    has_a_default = not aggregates(select) and any(
        own(select, exp.Case, one) or own(select, exp.Coalesce, one) for one in select.expressions
    )

    def is_made_up(test: exp.Expr) -> bool:
        if isinstance(test, exp.Is) and isinstance(test.right, exp.Null):
            return not is_outer and _is_never_empty(draft, test.this)
        is_a_look_up = isinstance(test, exp.In) and test.args.get("query") and not test.find(exp.Where)
        return bool(is_a_look_up and has_a_default and re.search(r"\b(every|all|each)\b", order.text, re.I))

    _drop_tests(draft, select, is_made_up)


def _drop_tests(draft: Draft, select: exp.Select, is_made_up: Callable[[exp.Expr], bool]) -> None:
    for name in ("where", "having"):
        tests = conjuncts(clause.this) if (clause := select.args.get(name)) else []
        if clause and len(kept := [test for test in tests if not is_made_up(test)]) < len(tests):
            select.set(name, type(clause)(this=exp.and_(*kept)) if kept else None)
            draft.record("dropped a test that was not asked for")


def _add_the_count(draft: Draft, select: exp.Select, order: Order) -> None:
    is_asked = re.search(r"\bhow many\b", order.text, re.I) and not order.columns
    if is_asked and select.args.get("group") and not select.find(exp.Count, exp.Sum):
        select.select(exp.Count(this=exp.Star()).as_("count"), copy=False)
        draft.record("added the count that was asked for")


def _add_the_sorting(draft: Draft, select: exp.Select, order: Order) -> None:
    """By the one column that is named in "the most pages first", or in "sorted by pages"."""
    for found in _SORTED_BY.finditer(order.text) if not select.args.get("order") else ():
        said = stems(found["before"] or found["after"])
        named = [one for one in select.expressions if mention(one.alias_or_name, said) == 1]
        if len(named) == 1:
            is_falling = bool(_FALLING.search(found[0]))
            key = column_node("", named[0].alias) if named[0].alias else named[0].copy()
            select.order_by(exp.Ordered(this=key, desc=is_falling), copy=False)
            return draft.record(f"sorted by {named[0].alias_or_name}, as asked")


def _drop_unasked_limit(draft: Draft, select: exp.Select, order: Order) -> None:
    rows = limit.expression.name if (limit := select.args.get("limit")) else ""
    asked = map(count_of, re.findall(rf"\b{A_COUNT}\b", order.text, re.I))
    is_said = rows in order.text.replace(",", "") or _A_LARGER_NUMBER.search(order.text)
    if rows.isdecimal() and int(rows) not in {1, *asked} and not is_said:
        select.set("limit", None)
        draft.record("dropped a limit that was not asked for")


def _take_the_namesake(draft: Draft, select: exp.Select, order: Order) -> None:
    """`height AS floors`, where the table has floors and nobody spoke of height."""
    for item in (one for one in select.expressions if isinstance(one, exp.Alias)):
        place = draft.place(item.this) if isinstance(item.this, exp.Column) else None
        meant = place and place.table.column(item.alias)
        if place and meant and meant != place.column and not mention(place.column.name, stems(order.text)):
            for node in [node for node in select.find_all(exp.Column) if draft.place(node) == place]:
                if not node.find_ancestor(exp.Join, exp.Where):
                    node.replace(column_node(place.alias, meant.name))
            draft.record(f"took {meant.name} itself, not {place.column.name}")


def _drop_unasked_ranks(draft: Draft, select: exp.Select, order: Order) -> None:
    if _MAY_RANK.search(order.text) or order.columns or select.args.get("qualify"):
        return
    for item in [one for one in select.expressions if one.alias and one.find(*RANKS)]:
        item.pop()
        if (ordered := select.args.get("order")) and item.alias in {
            one.name for one in ordered.find_all(exp.Column)
        }:
            ordered.pop()
        draft.record("dropped a rank that was not asked for")


def _group_as_asked(draft: Draft, select: exp.Select, order: Order) -> None:
    """Asked for totals by town and year, the model groups by only one."""
    found, group = _GROUPS.search(order.text), select.args.get("group")
    if not found or group is None or group.args.get("all") or _SORTS.search(order.text[: found.start()]):
        return
    places = [_named(draft, select, word) for word in re.split(r",? and |, ", found[1])]
    measured = {node.name for call in aggregates(select) for node in call.find_all(exp.Column)}
    keys = {node.name for key in group.expressions for node in resolve(select, key).find_all(exp.Column)}
    if all(places) and any(place and place[1] in keys for place in places):
        for at, (alias, name) in enumerate(filter(None, places)):
            if name not in keys | measured and not any(key.is_int for key in group.expressions):
                select.group_by(column_node(alias, name), copy=False)
                items = select.expressions
                select.set("expressions", [*items[:at], column_node(alias, name), *items[at:]])
                draft.record(f"also grouped by {name}")


def _named(draft: Draft, select: exp.Select, word: str) -> tuple[str, str] | None:
    """The alias and the name of the column that a word is."""
    columns = ((alias, one.name) for alias, table in draft.tables(select).items() for one in table.columns)
    return next(((alias, name) for alias, name in columns if stems(name) == stems(word) != set()), None)


def _add_forgotten_columns(draft: Draft, select: exp.Select, order: Order) -> None:
    made = {squash(item.alias_or_name) for item in select.expressions}
    if select.is_star or len(select.expressions) >= len(order.columns):
        return
    group = select.args.get("group")
    keys = group and {squash(node.name) for node in group.find_all(exp.Column)}
    for name, said in order.columns.items():
        holders = [
            (alias, column) for alias, table in draft.tables(select).items() if (column := table.column(name))
        ]
        if holders and not said and squash(name) not in made and (not keys or squash(name) in keys):
            select.append("expressions", column_node(holders[0][0], holders[0][1].name))
            draft.record(f"added the column {name}")
            mend_grouping(draft)


def _keep_the_other_columns(draft: Draft, select: exp.Select, order: Order) -> None:
    """To add a column is to lose none."""
    adds = re.match(r"add (?!up\b)", order.text, re.I) and not order.columns
    if not adds or select.is_star or aggregates(select) or len(tables := draft.tables(select)) != 1:
        return
    [table] = tables.values()
    new = [item for item in select.expressions if not table.column(item.alias_or_name)]
    if new and len(select.expressions) - len(new) < len(table.columns):
        select.set("expressions", [exp.Star(), *new])
        draft.record("kept the other columns")
