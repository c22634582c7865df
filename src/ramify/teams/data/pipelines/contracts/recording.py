"""Each source's contract: what the steps rely on, as far as the data bears it out."""

import math
import re
from contextlib import suppress

from ramify.files import QueryError
from ramify.files.engine import identifier, literal
from ramify.files.names import names_a_key
from ramify.recipes.contract import record_contract
from ramify.recipes.pipelines import Contract, Step, tables_read
from ramify.recipes.pipelines.drift.broken_rules import is_plainly_unique
from ramify.recipes.pipelines.drift.departures import (
    COPIES_COUNTED_UP_TO,
    ENOUGH_ROWS,
    copies_in,
    departures,
    size_of,
)
from ramify.recipes.pipelines.drift.swapped_dates import dates_in, habit_of
from ramify.recipes.pipelines.pipeline import Usual
from ramify.recipes.pipelines.rules import is_an_orphan
from ramify.recipes.query import Query, kind_of
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.contracts.needs import needed_of
from ramify.teams.data.pipelines.contracts.python_uses import mentions
from ramify.teams.data.pipelines.contracts.shapes import pattern_of
from ramify.teams.data.pipelines.contracts.tracing import uses_of
from ramify.teams.data.pipelines.contracts.uses import Joint, Trace, Use, Uses
from ramify.words import split, stems

_MOST_WATCHED = 12
"""Columns of one table, for each kind of watching, so that the contract stays readable."""
_MOST_UNUSED = 60
_MOST_VALUES = 20
_LONGEST_VALUE = 60
_ROWS_FOR_A_HABIT = 20
_NO_MEASURE = {"year", "quarter", "month", "week", "day", "hour", "date", "time", "timestamp", "epoch"}
_NUMBERING = {"no", "nr", "number", "index", "unnamed", "rank"}


def source_contracts(bench: Bench, steps: list[Step]) -> dict[str, Contract]:
    read = {name for step in steps for name in tables_read(step)}
    names = [name for name in bench.desk.sources if name in read]
    uses = uses_of(bench, names, steps)
    recorders = {name: _Recorder(bench, name, steps, uses) for name in names}
    return {name: recorder.record(recorders) for name, recorder in recorders.items()}


class _Recorder:
    def __init__(self, bench: Bench, name: str, steps: list[Step], uses: Uses) -> None:
        self._bench, self._name, self._probe = bench, name, bench.builder.probe(name)
        self._table, self._facts = self._probe.table, bench.facts(name)
        self._kinds = {one.name: kind_of(one.type) for one in self._table.columns}
        self._needed = _columns_read(bench, name, steps) or set(self._kinds)
        self._uses = {column: uses.of.get(Trace(name, column), Use()) for column in self._kinds}
        self._joints = [one for one in uses.joints if one.ours.source == name]
        self._contract, self._usual = Contract(), Usual(rows=self._table.row_count)
        self._unique: dict[str, bool] = {}
        watched = [one for one, use in self._uses.items() if use.roles & {"computed", "shown"}]
        self._watched = sorted(watched, key=lambda one: "computed" not in self._uses[one].roles)

    def record(self, others: dict[str, "_Recorder"]) -> Contract:
        contract, usual = self._contract, self._usual
        for part in (self._key, self._filled, self._sizes, self._categories, self._dates):
            with suppress(QueryError):  # a column of an odd type goes unwatched
                part()
        for joint in self._joints:
            with suppress(QueryError):
                self._join(joint, others[joint.theirs.source])
        self._shapes()
        for drift in departures(self._probe, usual):  # nothing is recorded that today's data belies
            for field in ("values", "tested") if drift.kind == "values" else (drift.kind,):
                if isinstance(recorded := getattr(usual, field, None), dict):
                    recorded.pop(drift.column, None)
        needed = self._needed | {*contract.key, *self._watched, *(one.ours.column for one in self._joints)}
        contract.columns = {column: kind for column, kind in self._kinds.items() if column in needed}
        contract.unreadable = [one for one in contract.columns if f"{one}_unparsed" in self._kinds]
        unused = [one for one in self._kinds if one not in needed and not one.endswith("_unparsed")]
        usual.unused = unused if len(unused) <= _MOST_UNUSED else None
        contract.usual = usual
        return contract

    def is_unique(self, column: str) -> bool:
        if column not in self._unique:
            facts, own = self._facts.column(column), identifier(column)
            self._unique[column] = bool(facts and facts.unique) and (
                (is_plainly_unique(self._probe, [column]) and self._probe.counts([f"{own} IS NULL"]) == [0])
                or self._probe.select(f"count(DISTINCT {own})") == [[self._table.row_count]]
            )
        return self._unique[column]

    def is_own_id(self, column: str) -> bool:
        """`customer_id` may be unique in a few orders by chance, but `order_id` is so by design."""
        is_named_so = names_a_key(column) and stems(column) <= stems(f"{self._table.name} id key code")
        is_first_of_many = (
            column == self._table.columns[0].name and self._table.row_count >= _ROWS_FOR_A_HABIT
        )
        is_foreign = any(
            link.table == self._table.name and column in link.columns for link in self._bench.files.links
        )
        is_an_id = is_named_so or (is_first_of_many and _is_an_id(column) and not is_foreign)
        return (is_an_id or self._table.primary_key == [column]) and self.is_unique(column)

    def _key(self) -> None:
        """A pipeline that drops duplicates itself expects them."""
        ids = [one for one in self._kinds if self.is_own_id(one)]
        if any("deduplicated" in self._uses[one].roles for one in ids or self._kinds):
            return
        self._contract.key = ids[:1]
        if not ids and _ROWS_FOR_A_HABIT <= self._table.row_count <= COPIES_COUNTED_UP_TO:
            self._usual.distinct = not copies_in(self._probe)

    def _filled(self) -> None:
        columns = [one for one in self._watched if one not in self._contract.key][:_MOST_WATCHED]
        counts = self._probe.counts([f"{identifier(one)} IS NOT NULL" for one in columns])
        shares = {
            one: _share(count, self._table.row_count) for one, count in zip(columns, counts, strict=True)
        }
        self._usual.filled = {column: share for column, share in shares.items() if share}

    def _sizes(self) -> None:
        for column in [one for one in self._watched if self._is_a_measure(one)][:_MOST_WATCHED]:
            own = identifier(column)
            values, fractions = self._probe.counts([f"{own} <> 0", f"{own} <> round({own})"])
            if values >= ENOUGH_ROWS and (size := size_of(self._probe, column)):
                low, high = (float(f"{bound:.3g}") for bound in size)
                is_whole = not fractions and max(-low, high) < 2**53
                self._usual.sizes[column] = (int(low), int(high)) if is_whole else (low, high)

    def _is_a_measure(self, column: str) -> bool:
        is_joined = any(one.ours.column == column for one in self._joints)
        words = split(column)
        if self._kinds[column] != "number" or is_joined or _is_an_id(column) or _NO_MEASURE & {*words[-1:]}:
            return False
        facts = self._facts.column(column)
        if "measured" in self._uses[column].roles or (facts and "INT" not in facts.type):
            return True
        own = identifier(column)
        [[different, span]] = self._probe.select(
            f"approx_count_distinct({own}), CAST(max({own}) AS DOUBLE) - min({own})"
        )
        is_a_numbering = bool(facts and facts.unique) and span < 3 * self._table.row_count
        return different >= _MOST_VALUES and not is_a_numbering

    def _categories(self) -> None:
        for column, use in self._uses.items():
            if self._kinds[column] != "text" or not (use.sought or use.patterns):
                self._usual.any_case += [column] * use.is_respelled
                continue
            fold = str if use.minds_case else str.lower
            found = self._probe.tally(identifier(column), most=5000)
            values = sorted({fold(one): one for one in reversed(found)}.values())
            tested = [one for one in values if fold(one) in map(fold, use.sought) or _is_like(one, use)]
            is_small = len(values) <= _MOST_VALUES and all(len(one) <= _LONGEST_VALUE for one in values)
            is_small &= len(values) < sum(found.values()) or len(values) <= ENOUGH_ROWS
            if is_small and use.minds_case and len(values) > 1 and use.spread >= set(values):
                self._contract.allowed[column] = [*sorted(use.spread)]
                continue
            tested += [one for one in use.expected if is_small and fold(one) not in map(fold, tested)]
            if 0 < len(tested) <= _MOST_VALUES:
                self._usual.tested[column] = list(dict.fromkeys(tested))
                self._usual.values |= {column: values} if is_small else {}
                self._usual.any_case += [column] * (not use.minds_case)

    def _dates(self) -> None:
        for column in [one for one in self._watched if self._kinds[one] == "date"][:_MOST_WATCHED]:
            if habit := habit_of(dates_in(self._probe, column)):
                self._usual.dates[column] = habit

    def _join(self, joint: Joint, other: "_Recorder") -> None:
        column, theirs = joint.ours.column, joint.theirs.column
        if joint.ours.folded or joint.theirs.folded or self._kinds[column] != other._kinds[theirs]:
            return
        ranks = [
            (one.is_unique(name), one.is_own_id(name)) for one, name in ((self, column), (other, theirs))
        ]
        if ranks[0] > ranks[1]:
            is_relied_on = self.is_unique(column) and not other.is_unique(theirs)
            if is_relied_on and "deduplicated" not in self._uses[column].roles and not self._contract.key:
                self._contract.key, self._usual.distinct = [column], False
                self._usual.filled.pop(column, None)
            return
        target = f"{joint.theirs.source}.{theirs}"
        orphans, rows = self._probe.counts(
            [is_an_orphan(column, target), f"{identifier(column)} IS NOT NULL"]
        )
        if rows and not orphans and joint.is_inner and ranks[0] < ranks[1]:
            self._contract.references[column] = target
            self._usual.matches.pop(column, None)
        elif (share := _share(rows - orphans, rows)) and column not in self._contract.references:
            self._usual.matches[column] = (target, share)

    def _shapes(self) -> None:
        """A column that must be found in another needs no pattern of its own."""
        joined = {one.ours.column for one in self._joints if not one.ours.folded}
        for column in self._watched:
            is_parsed = "parsed" in self._uses[column].roles
            is_folded = any(one.ours.column == column and one.ours.folded for one in self._joints)
            is_an_id = (column in joined or names_a_key(column)) and not is_folded
            if self._kinds[column] != "text" or column in self._contract.references:
                continue
            own = identifier(column)
            values = list(self._probe.tally(own, most=2000)) if is_parsed or is_an_id else []
            if pattern := pattern_of(values, is_a_code=is_an_id and names_a_key(column)):
                unlike = f"NOT regexp_full_match({own}, {literal(pattern)})"
                if self._probe.counts([unlike]) == [0]:
                    self._contract.patterns[column] = pattern


def _columns_read(bench: Bench, name: str, steps: list[Step]) -> set[str]:
    table, builder = bench.builder.tables[name], bench.builder
    read: set[str] = set()
    for step in (step for step in steps if name in tables_read(step)):
        if step.sql:
            query = Query(builder.database, builder.physical(step.sql))
            read |= set(record_contract(query, []).tables.get(table.name, {}))
        else:
            said = mentions(step.python)
            read |= {column.name for column in table.columns if step.ask or column.name in said}
    return read & needed_of(table, builder, steps)


def _is_an_id(column: str) -> bool:
    words = split(column)
    return names_a_key(column) or bool(_NUMBERING & {*words[-1:]}) or words[:1] in (["unnamed"], ["column"])


def _is_like(value: str, use: Use) -> bool:
    expressions = ("".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in one) for one in use.patterns)
    return any(re.fullmatch(one, value, re.I | re.S) for one in expressions)


def _share(part: int, whole: int) -> float:
    return 1 if part == whole > 0 else math.floor(100 * part / max(whole, 1)) / 100
