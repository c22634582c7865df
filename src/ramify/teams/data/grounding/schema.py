"""The schema as a model sees it: whole if it fits, or else the part that the question needs."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ramify.teams.data.catalogue import Catalogue, ColumnFacts, TableFacts, literal, quoted
from ramify.teams.data.grounding.values import Match
from ramify.words import mention, split, stems

_RESERVED = frozenset(
    """all and any array as asc at both by case cast check collate column constraint create
    default desc describe distinct do else end except false fetch for foreign from full group
    having in inner intersect into is join left like limit natural not null offset on only or
    order outer pivot primary qualify references returning right select show some table then to
    true union unique using when where window with""".split()  # noqa: SIM905
)
_MOST_TABLES = 12


def spelt(name: str) -> str:
    """Models write `order_date` more surely than `"Order Date"`. Mending puts the real name back."""
    plain = "_".join(split(name))
    simple = re.fullmatch(r"[a-z][a-z0-9_]*", plain) and re.fullmatch(r"[A-Za-z0-9_ .-]+", name)
    return plain if simple and plain not in _RESERVED else quoted(name)


def is_reserved(word: str) -> bool:
    return word in _RESERVED


def describe(
    catalogue: Catalogue, question: str, matches: Sequence[Match], room: int, examples: int
) -> tuple[str, bool]:
    """At most about `room` characters, and whether they are the same for every question."""
    everything = {table.name: table.columns for table in catalogue.tables}
    for shown in (examples, 0):
        if len(text := _render(catalogue, everything, shown)) <= room:
            return text, True
    return _render(catalogue, relevant_columns(catalogue, question, matches, room, examples), examples), False


def relevant_columns(
    catalogue: Catalogue, question: str, matches: Sequence[Match], room: int, examples: int
) -> dict[str, list[ColumnFacts]]:
    """Of the tables that the question points to, and those that join them."""
    relevance = _Relevance(catalogue, question, matches)
    chosen: dict[str, list[ColumnFacts]] = {}
    ranked = sorted(catalogue.tables, key=lambda table: -relevance.of_table(table))
    for table in ranked[:_MOST_TABLES]:
        if chosen and relevance.of_table(table) < relevance.of_table(ranked[0]) / 4:
            break
        path = catalogue.path(chosen, table.name) or []
        wanted = {table.name, *(step.target for step in path if len(path) <= 3)} - set(chosen)
        more = {
            t.name: relevance.columns(t, max(room // 150, 8)) for t in catalogue.tables if t.name in wanted
        }
        if not chosen or len(_render(catalogue, chosen | more, examples)) <= room * 0.7:
            chosen |= more
    return chosen


def by_relevance(catalogue: Catalogue, question: str, matches: Sequence[Match]) -> list[TableFacts]:
    """Among many tables with like names, a column that is named in full tells most."""
    relevance = _Relevance(catalogue, question, matches)
    return sorted(catalogue.tables, key=lambda one: -relevance.of_table(one) - 2 * relevance.of_columns(one))


class _Relevance:
    def __init__(self, catalogue: Catalogue, question: str, matches: Sequence[Match]) -> None:
        self._catalogue = catalogue
        self._said = stems(question)
        self._said |= {"year"} if len(set(re.findall(r"\b(?:19|20)\d\d\b", question))) > 1 else set()
        self._matched = {(match.table, match.column) for match in matches}
        self._words = {
            t.name: stems(" ".join([t.title, *(c.name for c in t.columns)])) for t in catalogue.tables
        }
        spread = Counter(word for t in catalogue.tables for word in self._words[t.name] | stems(t.name))
        self._rarity = {word: math.log(1 + len(catalogue.tables) / count) for word, count in spread.items()}

        self._rarest = math.log(1 + len(catalogue.tables))

    def of_table(self, table: TableFacts) -> float:
        named = sum(self._rarity[word] for word in stems(table.name) & self._said) * mention(
            table.name, self._said
        )
        held = sum(self._rarity[word] for word in self._words[table.name] & self._said)
        return 3 * named + held + 2 * self._rarest * any(name == table.name for name, _ in self._matched)

    def of_columns(self, table: TableFacts) -> float:
        named = {word for one in table.columns if stems(one.name) <= self._said for word in stems(one.name)}
        return sum(self._rarity[word] for word in named)

    def columns(self, table: TableFacts, most: int) -> list[ColumnFacts]:
        keys = self._catalogue.key_columns(table)

        def worth(place: int) -> float:
            column = table.columns[place]
            named = mention(column.name, self._said)
            matched = (table.name, column.name) in self._matched
            dated = column.kind in ("date", "timestamp")
            return 3 * named**2 + 3 * matched + 1.5 * (column.name in keys) + 0.8 * (place < 4) + 0.4 * dated

        best = sorted(range(len(table.columns)), key=lambda place: -worth(place))[:most]
        return [table.columns[place] for place in sorted(best)]


def _render(catalogue: Catalogue, chosen: Mapping[str, list[ColumnFacts]], examples: int) -> str:
    lines = []
    for table in catalogue.tables:
        if table.name not in chosen:
            continue
        targets = {
            column: f" REFERENCES {spelt(link.target)}({spelt(key)})"
            for link in catalogue.links
            if link.table == table.name and link.target in chosen
            for column, key in zip(link.columns, link.references, strict=True)
        }
        spellings = Counter(spelt(column.name) for column in table.columns)
        lines.append(f"CREATE TABLE {spelt(table.name)} (")
        for column in chosen[table.name]:
            name = spelt(column.name) if spellings[spelt(column.name)] == 1 else quoted(column.name)
            key = " PRIMARY KEY" if table.key == [column.name] else ""
            shown = "" if column.name in targets else _examples(column, examples)
            lines.append(f" {name} {_type(column)}{key}{targets.get(column.name, '')},{shown}")
        lines.append(");")
    return "\n".join(lines)


def _type(column: ColumnFacts) -> str:
    if column.kind == "number":
        return "INT" if "INT" in column.type else "REAL"
    return "TEXT" if column.kind == "text" else column.type[:80]


def _examples(column: ColumnFacts, most: int) -> str:
    """All the values of a column with few, or else one or two. They are quoted, short and on one line."""
    if column.kind != "text" or not most:
        return ""
    values = [value for value in column.values if len(value) <= 30 and value.isprintable()]
    few = len(column.values) <= most and not column.unique and len(values) == len(column.values)
    listed = ", ".join(map(literal, values if few else values[: max(most // 4, 1)]))
    return f" -- {'' if few else 'e.g. '}{listed}" if listed else ""
