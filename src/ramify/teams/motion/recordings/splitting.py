"""Loads one table, and cuts it into the pieces that were recorded in one go."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramify.errors import UsageError
from ramify.files import Database
from ramify.teams.motion.recording import UNKNOWN, Interval, Track
from ramify.teams.motion.recordings.clocks import DAY, Timeline, read_timeline
from ramify.teams.motion.recordings.fetching import Codes, fetch_axes, fetch_codes, type_of
from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.names import plain
from ramify.teams.motion.recordings.remarks import Remarks
from ramify.teams.motion.recordings.sources import Source
from ramify.teams.motion.recordings.timing import Rows, Times, rate_of, spread, stretches
from ramify.teams.motion.recordings.units import Signal, measure

ROLES = {
    "label": "activity|label|class|activitylabel|classlabel|act|action|exercise|annotation|target|gt",
    "subject": "subject|subj|participant|user|person|volunteer|athlete|patient|wearer|pid",
    "recording": "recording|rec|trial|session|experiment|series|sequence|file|sourcefile",
}
_JUDGED_ROWS = 500_000
_HARDEST_SHOCK = 4000
"""In m/s², and about the range of a sensor made for impacts."""
_FASTEST_TURN = 200


@dataclass
class Loaded:
    source: Source
    groups: list[tuple[str, str, Rows]]
    """The subject, the recording and the rows."""
    timeline: Timeline | None
    signals: list[Signal]
    labels: Codes | None


@dataclass
class Piece:
    source: Source
    subject: str
    recording: str
    number: int
    """Which of the stretches between restarts of the clock this is, or 0 if there is only one."""
    tracks: dict[str, Track] = field(default_factory=dict)
    labels: list[Interval] = field(default_factory=list)
    origin: float | None = None
    """What a clock read at second 0, in seconds since 1970."""
    is_utc: bool = False
    from_first_sample: bool = False
    """Whether second 0 was chosen here, and not by the file."""


def named_like(words: str, columns: list[str]) -> list[str]:
    """The columns that are called by one of the words, in the order of the words."""
    forms = [f"{word}s?(name|id|no|nr|num|number|code|type)?" for word in words.split("|")]
    return [column for form in forms for column in columns if re.fullmatch(form, plain(column))]


def is_unlabelled(activity: str) -> bool:
    return activity.lower() in ("", UNKNOWN, "null", "nan", "n/a")


def load(database: Database, source: Source, layout: Layout, notes: Remarks, warnings: Remarks) -> Loaded:
    table = source.table
    used, coded = {}, {}
    for role in ROLES:
        if not (column := _column_for(role, source, layout)):
            continue
        if codes := fetch_codes(database, table, column):
            used[role], coded[role] = column, codes
        elif getattr(layout, f"{role}_column"):
            raise UsageError(f"Column {column!r} of {source} has too many values. Correct --{role}-column.")
        else:
            notes.add("Ignored {}: too many different values.", f"column {column!r}")
    groups = _group(table.row_count, coded.get("subject"), coded.get("recording"))
    sample = np.concatenate([rows[:_JUDGED_ROWS] for *_, rows in groups])[:_JUDGED_ROWS]
    timeline = read_timeline(database, source, layout, sample)
    step = timeline.step if timeline and not layout.rate else 1 / (layout.rate or 1)
    measured = [
        measure(sensor, fetch_axes(database, table, sensor.columns), str(source), step)
        for sensor in source.sensors
    ]
    for sensor, signal in zip(source.sensors, measured, strict=True):
        if not signal or not (signal.peak or sensor.kind in ("gyro", "linacc")):
            warnings.add("Left out {}, which holds no readings.", f"{sensor.name} of {source}")
    signals = [each for each in measured if each and (each.peak or each.sensor.kind in ("gyro", "linacc"))]
    if timeline and not layout.rate:
        used["time"] = timeline.column
    for role, column in used.items():
        unit = f" in {timeline.unit}" if role == "time" and timeline and timeline.unit else ""
        notes.add("Columns: {}.", f"{role} from {column!r}{unit}")
    if timeline and timeline.is_clock and np.nanmin(timeline.seconds) < DAY:
        notes.add("The times of day in {} have no date, so they are put on 1970-01-01.", str(source))
    read = {*used.values(), *(column for sensor in source.sensors for column in sensor.columns)}
    for warning in table.warnings:
        if not warning.startswith("Column ") or any(warning.startswith(f"Column {c!r}") for c in read):
            warnings.add(f"{{}}: {warning}", str(source))
    return Loaded(source, groups, timeline, signals, coded.get("label"))


def split(loaded: Loaded, rate: float | None, notes: Remarks, warnings: Remarks) -> Iterator[Piece]:
    timeline, file = loaded.timeline, str(loaded.source)
    for subject, recording, rows in loaded.groups:
        parts = [rows]
        if timeline:
            is_timed = np.isfinite(_take(timeline.seconds, rows))
            if not is_timed.all() and not rate:
                warnings.add(
                    "Rows dropped from {} for having no time: {count}.", file, int((~is_timed).sum())
                )
                parts = [rows := rows[is_timed]]
            if is_timed.all() or not rate:
                parts = [rows[part] for part in stretches(_take(timeline.seconds, rows), timeline.step)]
        if len(parts) > 1:
            notes.add("Time restarts in {}; each restart begins a recording.", file)
        for number, part in enumerate(parts, len(parts) > 1):
            piece = Piece(loaded.source, subject, recording, number)
            if len(part):
                _fill(piece, loaded, part, rate, warnings)
            if piece.tracks:
                yield piece


def _column_for(role: str, source: Source, layout: Layout) -> str | None:
    if given := getattr(layout, f"{role}_column"):
        return source.column(given)
    taken = {source.column(name) for name in layout.model_dump().values() if isinstance(name, str)}
    free = [column.name for column in source.table.columns if column.name not in taken]
    found = named_like(ROLES[role], free)
    if role == "label":
        found.sort(key=lambda column: type_of(source.table, column) != "VARCHAR")
    return found[0] if found else None


def _group(row_count: int, *columns: Codes | None) -> list[tuple[str, str, Rows]]:
    (subjects, by_subject), (recordings, by_recording) = (
        column or ([""], np.zeros(row_count, np.int32)) for column in columns
    )
    if len(subjects) == len(recordings) == 1:
        return [(subjects[0], recordings[0], np.arange(row_count, dtype=np.int32))]
    keys = by_subject.astype(np.int64) * len(recordings) + by_recording
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys = keys[order]
    groups = sorted(np.split(order, np.flatnonzero(keys[1:] != keys[:-1]) + 1), key=lambda rows: rows[0])
    return [(subjects[by_subject[rows[0]]], recordings[by_recording[rows[0]]], rows) for rows in groups]


def _take(values: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """With no copy if the rows lie together."""
    if len(rows) and (np.diff(rows) == 1).all():
        return values[rows[0] : rows[-1] + 1]
    return values[rows]


def _fill(piece: Piece, loaded: Loaded, rows: Rows, rate: float | None, warnings: Remarks) -> None:
    timeline, file = loaded.timeline, str(loaded.source)
    stamps = _take(timeline.seconds, rows) if timeline and not rate else np.arange(len(rows)) / (rate or 1)
    if stamps[0] == stamps[-1]:
        warnings.add("Rows dropped from {} as recordings of a single instant: {count}.", file, len(rows))
        return
    if timeline and (clock := timeline if timeline.is_clock else timeline.clock):
        if clock is timeline and not rate:
            piece.origin, piece.from_first_sample = float(stamps[0]), True
            stamps = np.round(stamps - stamps[0], 6)
        elif len(offsets := (offsets := clock.seconds[rows[:100]] - stamps[:100])[np.isfinite(offsets)]):
            piece.origin = float(offsets[0] if rate else offsets.max())
        piece.is_utc = clock.is_utc
    times = stamps if rate else spread(stamps)
    if piece.origin is not None and piece.from_first_sample and (late := float(times[0])):
        piece.origin, stamps, times = piece.origin + late, stamps - late, times - late
    usual = rate or rate_of(times)
    for signal in loaded.signals:
        values = _take(signal.values, rows)
        limit = _FASTEST_TURN if signal.sensor.kind == "gyro" else _HARDEST_SHOCK
        is_sound = ((values < limit) & (values > -limit)).all(axis=1)
        track = Track(times, values, usual)
        if not is_sound.all():
            kept = stamps[is_sound]
            if len(kept):
                text = "Rows dropped for missing or impossible values in {}: {count}."
                warnings.add(text, f"{signal.sensor.name} of {file}", len(rows) - len(kept))
            if not len(kept) or kept[0] == kept[-1]:
                continue
            kept = kept if rate else spread(kept)
            track = Track(kept, values[is_sound], rate or rate_of(kept))
        if piece.tracks.setdefault(signal.sensor.name, track) is not track:
            text = "Left out {}: an earlier set of columns is the same sensor. --channels chooses."
            warnings.add(text, ", ".join(signal.sensor.columns))
    if loaded.labels:
        piece.labels = _intervals(loaded.labels[0], _take(loaded.labels[1], rows), times, usual)


def _intervals(names: list[str], codes: NDArray[np.int32], times: Times, rate: float) -> list[Interval]:
    firsts = np.flatnonzero(np.diff(codes, prepend=np.int32(-1)))
    ends = np.round(times[np.append(firsts[1:], len(times)) - 1] + 1 / rate, 9)
    ends[:-1] = np.minimum(ends[:-1], times[firsts[1:]])
    runs = zip(times[firsts].tolist(), ends.tolist(), codes[firsts].tolist(), strict=True)
    return [Interval(start, end, names[code]) for start, end, code in runs if not is_unlabelled(names[code])]


def check_columns(sources: list[Source], layout: Layout) -> None:
    for role in ("time", *ROLES):
        name = getattr(layout, f"{role}_column")
        if name and not any(source.column(name) for source in sources):
            raise UsageError(f"There is no column {name!r}: {sources[0].listing()}. Correct --{role}-column.")
