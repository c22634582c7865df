"""Examining the sources: the first drift that can be mended, or else one that cannot."""

from collections.abc import Collection

from ramify.files import Database, Table
from ramify.recipes.pipelines import Pipeline
from ramify.recipes.pipelines.builder import SECONDS
from ramify.recipes.pipelines.drift.probe import BEYOND_REPAIR, Drift
from ramify.recipes.pipelines.sources import find_sources, in_the_file, take_in
from ramify.teams.data.pipelines.repair.by_model import expression_task
from ramify.teams.data.pipelines.repair.categories import find_respelt
from ramify.teams.data.pipelines.repair.changes import Change, Finding, Mend, with_source
from ramify.teams.data.pipelines.repair.copies import copy_mends
from ramify.teams.data.pipelines.repair.formats import kind_mends, stray_mends, swap_mends
from ramify.teams.data.pipelines.repair.keys import key_mends
from ramify.teams.data.pipelines.repair.patient import Patient
from ramify.teams.data.pipelines.repair.renames import find_renamed
from ramify.teams.data.pipelines.repair.step_faults import find_unnamed_column
from ramify.teams.data.pipelines.repair.units import unit_mends
from ramify.words import squash

_LAST = ("reference", "matches", "key")
"""They may only follow from another drift."""


def tables_for(database: Database, pipeline: Pipeline) -> dict[str, Table]:
    """A file may have changed its name together with some of its columns."""
    tables, lost = find_sources(database, pipeline.sources)
    taken = {name for table in tables.values() for name in (table.name, *table.parts)}
    for drift in lost:
        wanted = set(map(squash, in_the_file(pipeline.sources[drift.table])))
        alike = [
            table
            for table in database.tables
            if table.name not in taken
            and 2 * len(wanted & {squash(one.name) for one in table.columns}) > len(wanted)
        ]
        if len(alike) == 1:
            tables[drift.table] = alike[0]
            taken.add(alike[0].name)
    return tables


def examine_sources(patient: Patient, let_be: Collection[tuple[str, str, str]]) -> Finding | None:
    """`let_be` holds the warnings that are not to be mended."""
    pipeline, builder = patient.pipeline, patient.builder
    lost = [
        one for one in find_sources(builder.database, pipeline.sources)[1] if one.table not in patient.files
    ]
    if lost:
        return Finding(lost[0])
    drifts = take_in(builder, pipeline.sources, patient.files) or [
        drift for name in pipeline.sources for drift in _drifts_of(patient, name)
    ]
    stops = sorted((one for one in drifts if one.stops), key=lambda one: one.kind in _LAST)
    if hopeless := [one for one in stops if one.kind in BEYOND_REPAIR]:
        return Finding(hopeless[0])
    findings = []
    for drift in stops or [one for one in drifts if (one.kind, one.table, one.column) not in let_be]:
        finding = _diagnose(patient, drift)
        if finding.changes and not finding.question:
            return _or_with_no_adapter(patient, finding)
        findings += [finding] * drift.stops
    return min(findings, key=lambda one: not (one.changes or one.task), default=None)


def _drifts_of(patient: Patient, name: str) -> list[Drift]:
    outcome = patient.builder.check(name, patient.pipeline.sources[name])
    if outcome.check.passed or outcome.drifts:
        return outcome.drifts
    return [Drift(kind="error", table=name, text=outcome.check.detail)]


def _or_with_no_adapter(patient: Patient, finding: Finding) -> Finding:
    """A file that has gone back to what it was needs its one mend undone, and not a second on top of that."""
    name = finding.drift.table
    source = patient.pipeline.sources[name]
    if finding.drift.kind not in ("sizes", "range", "dates") or source.adapter.count(" AS (\n") != 1:
        return finding
    trial = patient.builder.beside({one: one for one in patient.files}, seconds=SECONDS)
    trial.add_source(name, patient.files[name])
    outcome = trial.check(name, source)
    return (
        _without_adapter(patient, finding.drift) if outcome.check.passed and not outcome.drifts else finding
    )


def _without_adapter(patient: Patient, drift: Drift) -> Finding:
    name = drift.table
    bare = patient.pipeline.sources[name].model_copy(update={"adapter": "", "file_columns": None})
    about = f"What steps/{name}.sql did no longer applies to the file."
    return Finding(drift, [Change(about, with_source(patient.pipeline, name, bare), is_a_guess=True)])


def _diagnose(patient: Patient, drift: Drift) -> Finding:
    mends: list[Mend] = []
    match drift.kind:
        case "adapter":
            return _without_adapter(patient, drift)
        case "missing":
            return find_renamed(patient, drift)
        case "error":
            return find_unnamed_column(patient, drift, [drift.table]) or Finding(drift)
        case "allowed" | "values":
            return find_respelt(patient, drift, drift.table, patient.pipeline.sources[drift.table])
        case "kind":
            mends = kind_mends(patient, drift)
        case "unreadable":
            mends = stray_mends(patient, drift)
        case "pattern" | "reference" | "matches":
            mends = key_mends(patient, drift)
        case "sizes" | "range":
            mends = unit_mends(patient, drift)
        case "dates":
            mends = swap_mends(patient, drift)
        case "key" | "distinct":
            mends = patient.curing(drift, copy_mends(patient, drift.table, is_a_guess=not drift.stops))
    if mends:
        return Finding(drift, list(map(patient.change, mends)))
    return Finding(drift, task=expression_task(patient, drift))
