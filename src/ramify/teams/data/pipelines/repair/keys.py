"""Ids that have changed their case, their padding or their prefix."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ramify.files import QueryError
from ramify.files.engine import identifier, literal
from ramify.files.names import names_a_key
from ramify.recipes.pipelines.drift.probe import Drift
from ramify.recipes.pipelines.drift.spelling import letters
from ramify.recipes.pipelines.rules import is_an_orphan
from ramify.recipes.query import kind_of
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.categories import respelling
from ramify.teams.data.pipelines.repair.changes import Mend, replacing
from ramify.teams.data.pipelines.repair.patient import Patient

_MOST_LISTED = 40
_VALUES_SEEN = 5000
_NUMBERED = re.compile(r"(\D*)(\d+)")


def is_a_key(patient: Patient, source: str, column: str) -> bool:
    contract = patient.pipeline.sources[source]
    is_held = column in (*contract.key, *contract.references, *contract.usual.matches, *contract.patterns)
    return is_held or names_a_key(column)


def key_mends(patient: Patient, drift: Drift) -> list[Mend]:
    """The first that cures it. Where a join has broken, either side may be the one that has changed."""
    source, column = drift.table, drift.column
    target = _target(patient, source, column)
    sides = [(source, column), *([target] if target and drift.kind != "kind" else [])]
    for table, name in sides:
        for value, how in _forms(patient, table, name):
            mend = Mend(
                table, "rekeyed", replacing(table, name, value), f"{table}.{name} has changed its {how}."
            )
            if _changes_any(patient, table, name, value) and _leaves_it_sound(patient, drift, mend):
                return [mend]
    return patient.curing(drift, list(_by_their_spelling(patient, drift, *target))) if target else []


def _leaves_it_sound(patient: Patient, drift: Drift, mend: Mend) -> bool:
    own = patient.pipeline.sources[drift.table].of_column(drift.column)
    left = patient.drifts_after(mend, drift.table, own.model_copy(update={"key": []}))
    return left is not None and all(one.kind in ("error", "filled", "not_null") for one in left)


def _target(patient: Patient, source: str, column: str) -> tuple[str, str] | None:
    contract = patient.pipeline.sources[source]
    target = contract.references.get(column) or contract.usual.matches.get(column, ("", 0))[0]
    table, _, name = target.partition(".")
    return (table, name) if table in patient.files and patient.column(table, name) else None


def _values(patient: Patient, source: str, column: str) -> list[str]:
    return list(patient.probe(source).tally(f"CAST({identifier(column)} AS VARCHAR)", most=_VALUES_SEEN))


def _changes_any(patient: Patient, source: str, column: str, value: str) -> bool:
    own, found = identifier(column), patient.column(source, column)
    wanted = patient.pipeline.sources[source].columns.get(column)
    with suppress(QueryError):
        is_retyped = found is not None and wanted not in (None, kind_of(found.type))
        return is_retyped or patient.probe(source).counts([f"{own} <> {value}"]) != [0]
    return False


def _forms(patient: Patient, source: str, column: str) -> Iterator[tuple[str, str]]:
    """Each is an expression, and what about the id it puts right. None merges ids that differ in a figure."""
    contract, own, found = patient.pipeline.sources[source], written(column), patient.column(source, column)
    is_text = found is not None and kind_of(found.type) == "text"
    text = own if is_text else f"CAST({own} AS VARCHAR)"
    parts = [_NUMBERED.fullmatch(value) for value in _values(patient, source, column)]
    prefixes = {part[1] for part in parts if part}
    is_numbered = all(parts) and len({letters(one).strip(" -_#") for one in prefixes} - {""}) <= 1
    number = f"CAST(regexp_extract({text}, '^\\D*(\\d+)$', 1) AS BIGINT)" if is_text else own
    if contract.columns.get(column, "text" if is_text else "number") == "number":
        yield from [(number, "prefix" if any(prefixes) else "padding")] * (is_numbered and is_text)
        return
    if is_text:
        yield from ((f"{case}({own})", "case") for case in ("upper", "lower"))
        yield f"trim({own})", "padding"
    for prefix, width in _layouts(patient, source, column, prefixes) if is_numbered else ():
        padded = f"printf('%0{width}d', {number})" if width > 1 else f"CAST({number} AS VARCHAR)"
        yield f"{literal(prefix)} || {padded}" if prefix else padded, "padding or its prefix"


def _layouts(patient: Patient, source: str, column: str, prefixes: set[str]) -> Iterator[tuple[str, int]]:
    """The prefix and the width that it had, as the columns that it is joined with show, or its pattern."""
    own = f"{source}.{column}"
    others = [
        (table, name)
        for table, contract in patient.pipeline.sources.items()
        for name in (*contract.references, *contract.usual.matches)
        if _target(patient, table, name) == (source, column) and patient.column(table, name)
    ]
    for table, name in [*filter(None, [_target(patient, source, column)]), *others]:
        parts = [part for value in _values(patient, table, name) if (part := _NUMBERED.fullmatch(value))]
        if len({part[1] for part in parts}) == 1 and f"{table}.{name}" != own:
            yield parts[0][1], min(len(part[2]) for part in parts)
    pattern = patient.pipeline.sources[source].patterns.get(column, "")
    if (width := re.search(r"\{(\d+),?\}$", pattern)) and len(prefixes) == 1:
        yield next(iter(prefixes)), int(width[1])


def _by_their_spelling(patient: Patient, drift: Drift, table: str, name: str) -> Iterator[Mend]:
    """For names, whose case follows no rule."""
    orphan = is_an_orphan(drift.column, f"{table}.{name}")
    orphans = patient.probe(drift.table).tally(identifier(drift.column), orphan, _MOST_LISTED + 1)
    known: dict[str, list[str]] = {}
    for value in _values(patient, table, name):
        known.setdefault(letters(value), []).append(value)
    found = {one: known.get(letters(one), []) for one in orphans if isinstance(one, str)}
    pairs = {one: theirs[0] for one, theirs in found.items() if len(theirs) == 1}
    if pairs and len(orphans) <= _MOST_LISTED:
        yield respelling(drift.table, drift.column, pairs, is_a_guess=False)
