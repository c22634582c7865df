"""A step that fails though the sources pass, as when their contracts say too little."""

import re
from collections.abc import Iterator

from ramify.recipes.pipelines import Builder, Outcome, Step, Unanswered, tables_read
from ramify.recipes.pipelines.drift.probe import Drift
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.by_model import rewriting_task
from ramify.teams.data.pipelines.repair.categories import find_respelt
from ramify.teams.data.pipelines.repair.changes import Finding, Mend
from ramify.teams.data.pipelines.repair.copies import copy_mends
from ramify.teams.data.pipelines.repair.patient import Patient
from ramify.teams.data.pipelines.repair.renames import (
    MOST_TRIED,
    is_like,
    renaming,
    spare_columns,
    which_column,
)
from ramify.words import squash

_MISSING = re.compile(
    r"""[Cc]olumn (?:named |with name )?"([^"]+)" (?:(?:in \w+ list )?not found|does not|referenced)|"""
    r"""have a column named "([^"]+)"|KeyError: [^']*'([^']+)'|"""
    r"""'DataFrame\w*' object has no attribute '([^']+)'|has no column ([^;]+?)(?: or |;)""",
    re.M,
)
_TWICE = re.compile(r'Ambiguous reference to column name "([^"]+)"|Two columns are called (.+?)\. ')


def examine_steps(patient: Patient) -> Finding | None:
    """Call it once the sources have passed."""
    if (failure := first_failure(patient, patient.builder)) is None:
        return None
    step, outcome = failure
    fault = Drift(kind="step", table=step.name, text=outcome.check.detail)
    sources = _sources_of(patient, step)
    if finding := find_unnamed_column(patient, fault, sources):
        return finding
    if twice := _TWICE.search(fault.text):
        mends = list(_without(patient, sources, twice[1] or twice[2]))
        if len(mends := _letting_it_on(patient, fault, mends)) == 1:
            return Finding(fault, [patient.change(mends[0])])
    for drift, source in ((drift, source) for drift in outcome.drifts if drift.stops for source in sources):
        if drift.kind == "allowed" and patient.column(source, drift.column):
            finding = find_respelt(patient, drift, source, step)
            if finding.changes and not finding.question:
                return finding
        elif drift.kind == "key" and all(patient.column(source, one) for one in step.key):
            for mend in _letting_it_on(patient, fault, copy_mends(patient, source, is_a_guess=True)):
                return Finding(fault, [patient.change(mend)])
    does_not_run = re.match(r"the (SQL|Python) of ", fault.text)
    return Finding(fault, task=rewriting_task(patient, step, fault.text) if does_not_run else "")


def first_failure(patient: Patient, builder: Builder, up_to: str = "") -> tuple[Step, Outcome] | None:
    for step in patient.pipeline.steps:
        try:
            outcome = builder.build(step)
        except Unanswered:
            return None
        if not outcome.check.passed:
            return step, outcome
        if step.name == up_to:
            break
    return None


def find_unnamed_column(patient: Patient, fault: Drift, sources: list[str]) -> Finding | None:
    """For one that the code needs, and that no contract lists. None if that is not the fault."""
    if (found := _MISSING.search(fault.text)) is None:
        return None
    old = next(filter(None, found.groups()))
    pairs = [
        (source, new)
        for source in sources
        if not patient.column(source, old)
        for new in spare_columns(patient, source, old)
    ]
    alike = [pair for pair in pairs if is_like(old, pair[1])]
    mends = [
        renaming(patient, source, old, new, is_sure=squash(new) == squash(old))
        for source, new in (alike or pairs)[:MOST_TRIED]
    ]
    mends = list({one.option: one for one in reversed(_letting_it_on(patient, fault, mends))}.values())[::-1]
    if not mends or (alike and len(mends) == 1):
        return Finding(fault, list(map(patient.change, mends)))
    mends = [one for one in mends if one.source == mends[0].source]
    question = which_column(patient, mends[0].source, old, [one.option for one in mends])
    return Finding(fault, list(map(patient.change, mends)), question)


def _letting_it_on(patient: Patient, fault: Drift, mends: list[Mend]) -> list[Mend]:
    """Those after which the table passes, or lacks only some other column."""

    def does(mend: Mend) -> bool:
        if (trial := patient.trial(mend)) is None:
            return False
        if source := patient.pipeline.sources.get(fault.table):
            outcome = trial.check(fault.table, source)
        elif failure := first_failure(patient, trial, fault.table):
            outcome = failure[1]
        else:
            return True
        before, after = _MISSING.search(fault.text), _MISSING.search(outcome.check.detail)
        return outcome.check.passed or bool(before and after and before.groups() != after.groups())

    return list(filter(does, mends))


def _without(patient: Patient, sources: list[str], column: str) -> Iterator[Mend]:
    for source in sources:
        contract = patient.pipeline.sources[source]
        known = map(str.lower, [*contract.columns, *(contract.usual.unused or [])])
        if patient.column(source, column) and column.lower() not in known:
            sql = f"SELECT * EXCLUDE ({written(column)})\n  FROM {written(source)}"
            about = f"{source} has a new column {column}, which is not the one that the steps mean."
            yield Mend(source, "narrowed", sql, about, is_a_guess=contract.usual.unused is None)


def _sources_of(patient: Patient, step: Step) -> list[str]:
    read = set(tables_read(step))
    for earlier in reversed(patient.pipeline.steps):
        read |= set(tables_read(earlier) if earlier.name in read else ())
    return [name for name in patient.pipeline.sources if name in read]
