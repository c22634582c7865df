"""A column that has another name: known by that name, its place, its kind and its values."""

import re
from difflib import SequenceMatcher

from ramify.files.engine import identifier
from ramify.recipes.pipelines import Contract
from ramify.recipes.pipelines.drift.probe import Drift, some_of
from ramify.recipes.query import kind_of
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.changes import Finding, Mend
from ramify.teams.data.pipelines.repair.patient import Patient
from ramify.words import split, squash, stem

MOST_TRIED = 12
_SAY_LITTLE = {"id", "key", "code", "no", "number", "name", "date", "at", "on", "of", "type", "is"}


def find_renamed(patient: Patient, drift: Drift) -> Finding:
    source, old = drift.table, drift.column
    contract = patient.pipeline.sources[source]
    own = contract.of_column(old)
    is_known_new, placed = contract.usual.unused is not None, _in_its_place(patient, source, old)
    scores: dict[str, int] = {}
    spare = spare_columns(patient, source, old)
    for new in sorted(spare, key=lambda one: (not is_like(old, one), one != placed))[:MOST_TRIED]:
        left = patient.drifts_after(renaming(patient, source, old, new), source, own)
        fits = left is not None and all(one.kind == "error" for one in left)
        fits &= bool(patient.probe(source).tally(identifier(new), most=1))
        if squash(new) == squash(old):
            return Finding(drift, [patient.change(renaming(patient, source, old, new, is_sure=True))])
        if fits or (is_like(old, new) and _may_become(patient, source, new, own)):
            has_its_values = fits and not left and _says_what_it_holds(own)
            scores[new] = 2 * has_its_values + 2 * is_like(old, new) + (new == placed) + fits
    best = [new for new, score in scores.items() if score == max(scores.values())]
    best = [new for new in best if squash(old) in squash(new)] or best
    if len(best) == 1 and scores[best[0]] >= (2 if is_known_new else 4):
        is_sure = scores[best[0]] >= 4 and _says_what_it_holds(own)
        return Finding(drift, [patient.change(renaming(patient, source, old, best[0], is_sure=is_sure))])
    return Finding(
        drift,
        [patient.change(renaming(patient, source, old, new)) for new in scores],
        which_column(patient, source, old, list(scores)),
    )


def renaming(patient: Patient, source: str, old: str, new: str, *, is_sure: bool = False) -> Mend:
    has_strays = (
        patient.column(source, f"{new}_unparsed") and old not in patient.pipeline.sources[source].unreadable
    )
    pairs = [(new, old), *[(f"{new}_unparsed", f"{old}_unparsed")] * bool(has_strays)]
    renamed = ", ".join(f"{written(ours)} AS {written(theirs)}" for ours, theirs in pairs)
    sql = f"SELECT * RENAME ({renamed})\n  FROM {written(source)}"
    return Mend(source, "renamed", sql, f"{source}.{old} is now called {new}.", not is_sure, new)


def which_column(patient: Patient, source: str, old: str, candidates: list[str]) -> str:
    probe = patient.probe(source)
    lines = [f"- {new}: {some_of(probe.tally(identifier(new), most=3))}" for new in candidates]
    return "\n".join(
        [
            f"The table {source} had a column called {old}. It has been renamed or removed. It now has:",
            *lines,
            f"Which of these means the same as {old}?",
        ]
    )


def spare_columns(patient: Patient, source: str, old: str) -> list[str]:
    """Those that were not there before, as far as the contract and the steps show."""
    contract = patient.pipeline.sources[source]
    taken = {squash(name) for name in (*contract.columns, *(contract.usual.unused or []))} - {squash(old)}
    is_unknown = contract.usual.unused is None
    return [
        one.name
        for one in patient.builder.tables[source].columns
        if squash(one.name) not in taken and not one.name.endswith("_unparsed")
        if not (is_unknown and _is_mentioned(patient, one.name) and not is_like(old, one.name))
    ]


def _is_mentioned(patient: Patient, column: str) -> bool:
    return bool(re.search(rf"(?<!\w)(?<!\bas ){re.escape(column.lower())}(?![\w(])", patient.code))


def is_like(old: str, new: str) -> bool:
    ours, theirs = ({stem(word) for word in split(name)} for name in (old, new))
    if ours and theirs and (ours <= theirs or theirs <= ours):
        return True
    ours, theirs = ours - _SAY_LITTLE, theirs - _SAY_LITTLE
    if any(_is_short_for(*sorted((one, other), key=len)) for one in ours for other in theirs):
        return True
    return SequenceMatcher(None, squash(old), squash(new)).ratio() > 0.8


def _is_short_for(short: str, long: str) -> bool:
    letters = iter(long)
    return len(short) > 2 and short[0] == long[0] and all(letter in letters for letter in short)


def _says_what_it_holds(own: Contract) -> bool:
    """Small numbers are found among another table's ids by chance."""
    points = (own.references or own.usual.matches) and "text" in own.columns.values()
    return bool(own.allowed or own.patterns or own.usual.values or points)


def _may_become(patient: Patient, source: str, new: str, own: Contract) -> bool:
    column = patient.column(source, new)
    return column is not None and kind_of(column.type) in (*own.columns.values(), "text")


def _in_its_place(patient: Patient, source: str, old: str) -> str | None:
    """Between its neighbours in the contract, if just as many columns have come there as have gone."""
    contract = patient.pipeline.sources[source]
    unused = set(map(str.lower, contract.usual.unused or []))
    was = [name.lower() for name in contract.columns]
    columns = patient.builder.tables[source].columns
    now = {one.name.lower(): one.name for one in columns if not one.name.endswith("_unparsed")}
    now = {low: name for low, name in now.items() if low not in unused}

    def gaps(names: list[str], others: list[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {(before := ""): []}
        for name in names:
            if name in others:
                found[before := name] = []
            else:
                found[before].append(name)
        return found

    before, gone = next(gap for gap in gaps(was, list(now)).items() if old.lower() in gap[1])
    come = gaps(list(now), was)[before]
    return now[come[gone.index(old.lower())]] if len(come) == len(gone) else None
