"""Chooses a table's time column, and brings it to seconds."""

import re
from dataclasses import dataclass

import numpy as np

from ramify.errors import UsageError
from ramify.files import Database
from ramify.teams.motion.recordings.fetching import fetch_times, type_of
from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.names import words_of
from ramify.teams.motion.recordings.sources import Source
from ramify.teams.motion.recordings.timing import Rows, Times, usual_step

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
DAY = 86400
_FIRST_EPOCH, _LAST_EPOCH = 6e8, 4.2e9
_SHORTEST_STEP, _LONGEST_STEP = 5e-5, 2.0
_SPELLINGS = {
    "ns": "ns|nanos?|nanoseconds?",
    "us": "[uµμ]s|usec|micros?|microseconds?",
    "ms": "ms|msec|millis?|milliseconds?",
    "s": "s|secs?|seconds?",
}
_TIME_WORD = "time|timestamps?|datetime|stamp|elapsed|epoch?|unix|unixtime|utc|zeit|temps|tiempo|tempo"
_NOT_A_TIME = {"unparsed", "delta", "diff", "interval", "duration", "zone", "start", "end"}
_TIME_NAME = re.compile(rf"(.* )?({_TIME_WORD})( .*)?|(ts?|{'|'.join(_SPELLINGS.values())}|date)( \w+)?")


@dataclass
class Timeline:
    column: str
    seconds: Times
    step: float
    unit: str
    is_clock: bool
    is_utc: bool = False
    clock: "Timeline | None" = None
    """A second column, which tells the time of day where this one tells the time elapsed."""


def epoch_unit(value: float) -> str | None:
    return next((unit for unit, size in SECONDS.items() if _FIRST_EPOCH < value * size < _LAST_EPOCH), None)


def read_timeline(database: Database, source: Source, layout: Layout, sample: Rows) -> Timeline | None:
    """`sample` is some rows, recording by recording. There is no timeline only if there is a `--rate`."""
    axes = {column for sensor in source.sensors for column in sensor.columns}
    names = [
        column.name
        for column in source.table.columns
        if column.name not in axes
        and (_NOT_A_TIME.isdisjoint(words_of(column.name)) or "since" in column.name.lower())
        and (column.type.startswith("TIME") or _TIME_NAME.fullmatch(" ".join(words_of(column.name))))
    ]
    if layout.time_column:
        names = list(filter(None, [source.column(layout.time_column)]))
    found, causes = [], []
    for name in names:
        result = _in_seconds(database, source, name, layout.time_unit, sample)
        if isinstance(result, Timeline):
            found.append(result)
        else:
            causes.append(f"Column {name!r} of {source} {result}")
    found.sort(key=lambda each: each.is_clock)
    if not found and not layout.rate:
        cause = causes[0] if causes else f"Found no time column: {source.listing()}."
        raise UsageError(f"{cause} Give the samples in a second with --rate, or name a --time-column.")
    for other in found[1:]:
        if not 0.9 < other.step / found[0].step < 1.1 and not layout.rate:
            rates = " and ".join(f"{each.column!r} {1 / each.step:.3g} Hz" for each in (found[0], other))
            raise UsageError(f"The time columns of {source} disagree: {rates}. Choose with --time-column.")
    if found and not found[0].is_clock:
        found[0].clock = next((each for each in found if each.is_clock), None)
    return found[0] if found else None


def _in_seconds(
    database: Database, source: Source, column: str, unit: str | None, sample: Rows
) -> Timeline | str:
    """Or why the column is not a time."""
    times, form = fetch_times(database, source.table, column)
    if form == "time":
        known = np.isfinite(times)
        times[known] = np.unwrap(times[known], period=DAY) if known.any() else 0
        for day in [each.name for each in source.table.columns if each.type == "DATE"][:1]:
            times += np.nan_to_num(fetch_times(database, source.table, day)[0][known.argmax()])
    judged = times[sample]
    judged = judged[np.isfinite(judged)]
    if not (step := usual_step(judged)):
        return "holds no times that advance."
    middle = float(np.median(judged))
    if form != "number":
        is_utc = "ZONE" in type_of(source.table, column) or any(
            note.startswith(f"Column {column!r} has times with offsets") for note in source.table.notes
        )
        timeline = Timeline(column, times, step, "", form == "date" or not 0 <= judged.min() < 3600, is_utc)
    elif not unit and 2e4 < middle < 6e4 and step < _SHORTEST_STEP:
        timeline = Timeline(column, (times - 25569) * DAY, step * DAY, "a spreadsheet's days", True)
    else:
        unit = unit or _unit_named(column)
        if not unit and (epoch := epoch_unit(middle)) and 1e-4 < step * SECONDS[epoch] <= _LONGEST_STEP:
            unit = epoch
        if not unit and np.mean(np.abs(np.diff(judged)) == 1) > 0.9:
            return "counts samples, unless --time-unit says otherwise."
        unit = unit or next((each for each, size in SECONDS.items() if step * size <= 0.6), "ns")
        times /= round(1 / SECONDS[unit])
        is_clock = epoch_unit(middle * SECONDS[unit]) == "s"
        if is_clock:
            times[(times < _FIRST_EPOCH) | (times > _LAST_EPOCH)] = np.nan
        timeline = Timeline(column, times, step * SECONDS[unit], unit, is_clock, is_clock)
    if not _SHORTEST_STEP <= timeline.step <= _LONGEST_STEP:
        return f"gives {1 / timeline.step:.3g} samples a second, which cannot be right. Check --time-unit."
    return timeline


def _unit_named(column: str) -> str | None:
    words = words_of(column)
    return next((unit for unit, form in _SPELLINGS.items() for w in words if re.fullmatch(form, w)), None)
