"""The best few rows of each group. A small model takes the best few of all, so code makes the cut."""

import re

from sqlglot import exp

from ramify.teams.data.mending.draft import Draft, aggregates, column_node, own
from ramify.teams.data.mending.grouping import resolve
from ramify.teams.data.pipelines.planning.clauses import sentences_of
from ramify.teams.data.pipelines.planning.naming import said_of
from ramify.teams.data.pipelines.planning.order import Order
from ramify.words import A_COUNT, count_of, is_within, mention, stems

EXTREME = r"(most|least|fewest|best|worst|\w{3,}est)"
RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)
_FIRST_FEW = re.compile(
    rf"\b(?:top|bottom)[- ]{A_COUNT}\b|\b(?:the|its|their|\w+'s) {A_COUNT} (?:[\w-]+ ){{0,4}}{EXTREME}\b",
    re.I,
)
_KEEPS_ALL = re.compile(r"\b(flag|mark|rank (all|every))\b", re.I)
_EACH = re.compile(r"\b(?:per|each|every) (\w+)(?: (\w+))?", re.I)
_LOWEST = re.compile(r"\b(bottom|least|fewest|(low|small|cheap|short|light|earli|slow)est)\b", re.I)
_HIGHEST = re.compile(r"\b(most|(high|larg|bigg|long|heavi|tall|lat|dear|prici|great|busi)est)\b", re.I)
_A_TIE = re.compile(r"\b(ties?|tied|tie-?break\w*|equal|the same|level)\b", re.I)
_WINS_A_TIE = re.compile(
    r"\b(?:(low|small|earli)(?:er|est)|fewer|(?:high|larg|bigg|lat)(?:er|est)|more) (\w+)", re.I
)


def keep_the_first_few(draft: Draft, select: exp.Select, order: Order) -> None:
    sentence = next(filter(_FIRST_FEW.search, sentences_of(order.text)), "")
    if not (asked := _FIRST_FEW.search(sentence)) or _KEEPS_ALL.search(order.text):
        return
    count, group = count_of(asked[1] or asked[2]), _group_in(draft, select, sentence)
    ranks = [one for one in own(select, exp.Window) if isinstance(one.this, RANKS)]
    if group is not None:
        _keep_windows_within(select, order, group, ranks)
    for one in ranks:
        _break_ties(draft, select, order, one)
    is_per_group = any(one.args.get("partition_by") for one in ranks)
    is_cut = select.args.get("qualify") or (select.args.get("limit") and group is None and not is_per_group)
    rank = ranks[0].copy() if ranks else _rank(draft, select, sentence[asked.start() :], group)
    if rank is None or is_cut or len(ranks) > 1:
        return
    if not aggregates(select) and not select.args.get("having"):
        select.set("group", None)
    _break_ties(draft, select, order, rank)
    select.set("limit", None)
    select.qualify(rank <= count, copy=False)
    draft.record(f"kept only the first {count}", guess=True)


def _group_in(draft: Draft, select: exp.Select, sentence: str) -> exp.Column | None:
    """The column, or the table, of "in each region"."""
    columns = [(alias, table, one) for alias, table in draft.tables(select).items() for one in table.columns]
    grouping = select.args.get("group") if aggregates(select) else None
    keys = [draft.place(resolve(select, key)) for key in grouping.expressions] if grouping else []
    for found in _EACH.finditer(sentence):
        for said in (stems(found[0]), stems(found[1])):
            for alias, table, column in columns:
                is_its_key = column.unique and stems(table.name) == said
                is_named = not column.unique and stems(column.name) - {"id", "nam"} == said
                is_at_hand = not grouping or any(key and key.column == column for key in keys)
                if said and is_at_hand and (is_named or (is_its_key and len(draft.tables(select)) > 1)):
                    return column_node(alias, column.name)
    return None


def _keep_windows_within(
    select: exp.Select, order: Order, group: exp.Column, ranks: list[exp.Window]
) -> None:
    """A rank is within the group, and so is a mean or a total that is said to be the group's."""
    subject = " ".join(stems(group.name) - {"id", "nam"})
    for item in select.expressions:
        said = (
            f"{item.alias} {' '.join(said_of(item.alias, order.text, order.columns))}" if item.alias else ""
        )
        for window in own(select, exp.Window, item):
            if not window.args.get("partition_by") and (
                window in ranks or mention(subject, stems(said)) == 1
            ):
                window.set("partition_by", [group.copy()])


def _rank(draft: Draft, select: exp.Select, said: str, group: exp.Column | None) -> exp.Window | None:
    if group is None or not (measure := _measure(draft, select, said, group)):
        return None
    if _LOWEST.search(said) or _HIGHEST.search(said):
        measure.set("desc", not _LOWEST.search(said.partition(",")[0]))
    return exp.Window(
        this=exp.RowNumber(), partition_by=[group.copy()], order=exp.Order(expressions=[measure])
    )


def _break_ties(draft: Draft, select: exp.Select, order: Order, rank: exp.Window) -> None:
    found = _WINS_A_TIE.search(next(filter(_A_TIE.search, sentences_of(order.text)), ""))
    keys = rank.args.get("order")
    for alias, table in draft.tables(select).items():
        if found and keys and len(keys.expressions) == 1 and (column := table.column(found[2])):
            is_falling = not (found[1] or found[0].lower().startswith("fewer"))
            keys.append("expressions", exp.Ordered(this=column_node(alias, column.name), desc=is_falling))
            rank.set("this", exp.RowNumber())


def _measure(draft: Draft, select: exp.Select, said: str, group: exp.Column) -> exp.Ordered | None:
    """The figure that the words after the count name, or else the one that the model sorted by."""
    words = stems(re.split(r"[,:;(]| and ", said)[0]) - stems(group.name)
    figures = [
        item
        for item in select.expressions
        if not item.find(exp.Window) and not is_within("id", item.alias_or_name)
        if (place := draft.place(item.unalias())) is None or place.column.kind == "number"
    ]
    named = max(figures, key=lambda item: mention(item.alias_or_name, words), default=None)
    if named is not None and mention(named.alias_or_name, words):
        return exp.Ordered(this=named.unalias().copy(), desc=True)
    for key in select.args["order"].expressions if select.args.get("order") else ():
        value = resolve(select, key.this)
        if not value.find(exp.Window) and (
            (place := draft.place(value)) is None or place.column.kind != "text"
        ):
            return exp.Ordered(this=value.copy(), desc=key.args.get("desc"))
    return None
