"""A column whose values are written in a new way. The casts are strict, so a later change stops the run."""

import re
from collections.abc import Iterator

from ramify.files.columns.dates import SerialFormat
from ramify.files.engine import identifier, literal
from ramify.recipes.pipelines.drift.probe import Drift
from ramify.recipes.query import kind_of
from ramify.teams.data.grounding.profile import profile_table
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.casts import conversion
from ramify.teams.data.pipelines.operators.subject import Subject, written
from ramify.teams.data.pipelines.repair.changes import Mend, replacing
from ramify.teams.data.pipelines.repair.keys import is_a_key, key_mends
from ramify.teams.data.pipelines.repair.patient import Patient

_NUMBER = r"[-−]?\d[\d.,' ]*\d|[-−]?\d"
_ALL_FIGURES = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b")
_SINCE_1970 = {"seconds": ("1000 * {}", 10**8, 5 * 10**9), "milliseconds": ("{}", 10**11, 5 * 10**12)}


def kind_mends(patient: Patient, drift: Drift) -> list[Mend]:
    source, column = drift.table, drift.column
    kind = patient.pipeline.sources[source].columns[column]
    if is_a_key(patient, source, column) and (mends := key_mends(patient, drift)):
        return mends
    mends = [
        Mend(
            source, "typed", replacing(source, column, value), f"{source}.{column} now has {how}.", is_a_guess
        )
        for value, how, is_a_guess in _readings(patient, source, column, kind)
    ]
    return patient.curing(drift, mends)


def stray_mends(patient: Patient, drift: Drift) -> list[Mend]:
    """For the few values that the reader left aside."""
    source, column, stray = drift.table, drift.column, f"{drift.column}_unparsed"
    values = patient.probe(source).tally(identifier(stray))
    kind = patient.pipeline.sources[source].columns[column]
    if kind == "date" and any(map(_ALL_FIGURES.match, values)):
        return []  # days and months are the other way round in them, and so may be in those that were read
    mends = [
        Mend(
            source,
            "typed",
            replacing(source, column, f"coalesce({written(column)}, {value})", without=stray),
            f"Some rows of {source}.{column} now have {how}.",
            is_a_guess,
        )
        for value, how, is_a_guess in _readings(patient, source, stray, kind)
    ]
    return patient.curing(drift, mends)


def swap_mends(patient: Patient, drift: Drift) -> list[Mend]:
    source, column, own = drift.table, drift.column, written(drift.column)
    found = patient.column(source, column)
    time = f" + CAST({own} AS TIME)" if found and found.type != "DATE" else ""
    swapped = f"make_date(year({own}), day({own}), month({own})){time}"
    value = f"CASE WHEN day({own}) <= 12 THEN {swapped} ELSE {own} END"
    about = f"In {source}.{column}, the day and the month have changed places wherever they could."
    order = _other_order(patient, source, column)
    if order:
        about = f"In {source}.{column}, the {'day' if order == 'dmy' else 'month'} comes first."
    reading = {"dates": order} if order else {}
    return patient.curing(
        drift, [Mend(source, "unswapped", replacing(source, column, value), about, True, "", reading)]
    )


def _other_order(patient: Patient, source: str, column: str) -> str | None:
    """If the file leaves the order open. The next file may show it, and a swap would then do harm."""
    notes = [one for one in patient.files[source].notes if one.startswith(f"Column {column!r} has")]
    read_as = re.search(r"(day)/month/year|month/day/year", " ".join(notes))
    has_a_late_day = patient.probe(source).counts([f"day({identifier(column)}) > 12"]) != [0]
    return None if read_as is None or has_a_late_day else "mdy" if read_as[1] else "dmy"


def has_one_unit(patient: Patient, source: str, column: str) -> bool:
    """Whether each value is one number, with the same words around it if any."""
    values = patient.probe(source).tally(f"CAST({identifier(column)} AS VARCHAR)", most=20_000)
    parts = [re.split(_NUMBER, value) for value in values]
    units = {"".join(part).strip(" +-−()") for part in parts} - {""}
    return all(len(part) == 2 for part in parts) and len(units) <= 1


def _readings(patient: Patient, source: str, column: str, kind: str) -> Iterator[tuple[str, str, bool]]:
    """Each is an expression, the words for what it reads, and whether that is a guess."""
    probe, own, found = patient.probe(source), written(column), patient.column(source, column)
    now = kind_of(found.type) if found else "other"
    examples = list(probe.tally(f"CAST({own} AS VARCHAR)", most=1))
    such = f"such as {examples[0][:40]!r}" if examples else ""
    if kind == "text":
        forms = dict.fromkeys(re.findall(r"""['"]([^'"\n]*%[ymdb][^'"\n]*)['"]""", _code(patient), re.I))
        for form in forms if now == "date" else ():
            yield f"strftime({own}, {literal(form)})", f"dates {such}, which the steps read as {form}", False
        yield f"CAST({own} AS VARCHAR)", f"values {such}, which the steps take as text", False
    elif (kind, now) == ("number", "boolean"):
        yield f"CAST({own} AS INTEGER)", "true and false, for 1 and 0", False
    elif kind == "number" and now == "text" and has_one_unit(patient, source, column):
        has_a_unit = any(re.search(r"[^\d.,' +−()-]", one) for one in probe.tally(own))
        for value, _ in _casts(patient, source, column, "number"):
            yield value, f"numbers {such}{', in the same unit as before' * has_a_unit}", has_a_unit
    elif kind == "boolean" and (
        now == "text" or probe.counts([f"{own} NOT IN (0, 1)"] * (now == "number")) == [0]
    ):
        yield f"CAST({own} AS BOOLEAN)", f"values {such}, for true and false", False
    elif kind == "date":
        yield from _dates(patient, source, column, now, such)


def _dates(
    patient: Patient, source: str, column: str, now: str, such: str
) -> Iterator[tuple[str, str, bool]]:
    probe, own = patient.probe(source), written(column)
    text = f"CAST({own} AS VARCHAR)"
    [times] = probe.counts([f"contains({text}, ':')"])
    for value, order in _casts(patient, source, column, "timestamp" if times else "date"):
        yield value, f"dates {such}{order}", bool(order)
    if now == "text":
        for form in ("%Y-%d-%m", "%Y/%d/%m"):
            value = (
                f"strptime({own}, '{form} %H:%M:%S')" if times else f"CAST(strptime({own}, '{form}') AS DATE)"
            )
            yield value, f"dates {such}, with the day before the month", False
    if now != "number":
        return
    if probe.counts([f"NOT regexp_full_match({text}, '{SerialFormat.PATTERN}')"]) == [0]:
        yield f"DATE '1899-12-30' + CAST({own} AS INTEGER)", f"a spreadsheet's day numbers, {such}", False
    for unit, (scaled, least, most) in _SINCE_1970.items():
        moment = f"epoch_ms(CAST({scaled.format(own)} AS BIGINT))"
        outside, timed = probe.counts(
            [
                f"abs({own}) NOT BETWEEN {least} AND {most}",
                f"{scaled.format(f'CAST({own} AS DOUBLE)')} % 86400000 <> 0",
            ]
        )
        if not outside:
            yield moment if timed else f"CAST({moment} AS DATE)", f"{unit} since 1970 in UTC, {such}", False


def _casts(patient: Patient, source: str, column: str, kind: str) -> Iterator[tuple[str, str]]:
    """The operator's cast, and the words for its assumption. A doubt gives one for each answer."""
    bench = patient.bench
    facts = profile_table(bench.builder.database, bench.builder.tables[source]).column(column)
    bench.doubts.clear()
    bench.show(source, source)
    try:
        value = conversion(Subject(bench, source, ""), facts, kind) if facts else None
        values = {"": value}
        if facts and bench.doubts:
            values = {
                f", with the {first} first": conversion(Subject(bench, source, f"{first} first"), facts, kind)
                for first in ("day", "month")
            }
    except Fault:
        return
    finally:
        bench.hide(source)
    for words, value in values.items():
        if value:
            yield value.replace("try_strptime(", "strptime(").replace("TRY_CAST(", "CAST("), words


def _code(patient: Patient) -> str:
    return "\n".join(step.sql + step.python for step in patient.pipeline.steps)
