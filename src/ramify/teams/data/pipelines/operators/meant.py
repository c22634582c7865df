"""The settings that an instruction and the data call for, where a small model has guessed at them."""

import re

from ramify.files.names import names_a_key
from ramify.teams.data.catalogue import ColumnFacts, TableFacts
from ramify.teams.data.pipelines.operators.subject import Subject
from ramify.teams.data.pipelines.planning.work import NEWEST
from ramify.words import is_within, mention, stems

_STATISTICS = {"median": "median", "mean": r"mean(?!s)|average", "mode": "mode|most (common|frequent)"}
_OF_A_GROUP = re.compile(r"\b(?:same|that|its|their|each|per|by|within)\b((?: [\w']+){1,5})", re.I)
_PERIODS = {"year", "month", "week", "day", "hour"}


def stamps_of(table: TableFacts) -> list[ColumnFacts]:
    """The times that may tell a record's versions apart, where the first column is an id that repeats."""
    key = table.columns[0]
    has_versions = names_a_key(key.name) and not key.unique
    times = [one for one in table.columns if one.kind in ("date", "timestamp") and has_versions]
    return [one for one in times if one.kind == "timestamp"] or times


def newest_by(on: Subject) -> tuple[ColumnFacts, ColumnFacts] | None:
    """The key and the time, if the instruction is to keep the newest version of each record."""
    stamps = stamps_of(on.facts)
    named = [one for one in stamps if is_within(one.name, on.instruction)] or stamps
    is_asked = on.bench.desk.rope.led and on.says(rf"\b({NEWEST})\b") and not on.says(r"\b(earliest|first)\b")
    return (on.facts.columns[0], named[0]) if is_asked and len(named) == 1 else None


def key_in_place_of(on: Subject, key: list[ColumnFacts]) -> list[ColumnFacts]:
    """An amount identifies no row."""
    first = on.facts.columns[0]
    are_amounts = key and all(one.kind == "number" and not names_a_key(one.name) for one in key)
    is_better = not first.unique and (first.kind != "number" or names_a_key(first.name))
    return [first] if on.bench.desk.rope.led and are_amounts and is_better else key


def statistic_asked(on: Subject, given: str) -> str:
    said = [name for name, words in _STATISTICS.items() if on.says(rf"\b({words})\b")]
    return said[0] if on.bench.desk.rope.led and given in _STATISTICS and len(said) == 1 else given


def groups_asked(on: Subject, given: list[ColumnFacts], filled: list[ColumnFacts]) -> list[ColumnFacts]:
    """Without those that nobody spoke of, and with the one in "that room's"."""
    if not on.bench.desk.rope.led or not on.instruction:
        return given
    spoken = stems(on.instruction)
    kept = [one for one in given if mention(one.name, spoken) and one not in filled and not one.unique]
    owners = stems(" ".join(found[1] for found in _OF_A_GROUP.finditer(on.instruction)))
    others = [one for one in on.facts.columns if one not in filled and not one.unique and not one.has_nulls]
    return kept or [one for one in others if owners >= stems(one.name) - {"id", "nam", "cod"} != set()]


def numbers_a_period(column: ColumnFacts) -> bool:
    return column.kind == "number" and column.name.lower() in _PERIODS
