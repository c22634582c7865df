"""Reads a table of intervals, such as a corrected result, and gives each recording its own."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from ramify.errors import UsageError
from ramify.files import open_tables
from ramify.files.engine import identifier
from ramify.teams.motion.recording import Interval, Recording
from ramify.teams.motion.recordings.clocks import DAY, SECONDS, epoch_unit
from ramify.teams.motion.recordings.joining import span_of
from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.names import plain
from ramify.teams.motion.recordings.remarks import Remarks, some
from ramify.teams.motion.recordings.splitting import ROLES, is_unlabelled, named_like

_MAX_ROWS = 200_000
_ROUNDING_SECONDS = 0.11
_EDGES = {"start": "start|begin|from|onset", "end": "end|stop|to|until|finish|offset"}
_COLONS = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_READINGS = ("times of day", "h:mm:ss", "m:ss")
"""A spreadsheet makes 12:30:00 of 12:30, so only the recording shows which was meant."""


@dataclass
class _Row:
    where: str
    start: str
    end: str
    activity: str
    subject: str
    recordings: list[Recording]


def apply_labels(path: Path, recordings: list[Recording], layout: Layout, warnings: Remarks) -> None:
    rows = _read(path, recordings, layout, warnings)
    if not rows:
        raise UsageError(f"No row of {path} names an activity. Fill in its column of activities.")
    spans = {recording.name: span_of(recording.tracks) for recording in recordings}
    has_colons = any(_COLONS.fullmatch(text) for row in rows for text in (row.start, row.end))
    readings = _READINGS if has_colons else ("h:mm:ss",)
    placings = {reading: [_place(row, reading) for row in rows] for reading in readings}
    fits = {
        reading: sum(_share_inside(each, spans[name]) for places in placed for name, each in places.items())
        for reading, placed in placings.items()
    }
    best = max(readings, key=lambda each: (sum(map(bool, placings[each])), round(fits[each], 6)))
    if any(fits[each] == fits[best] > 0 and placings[each] != placings[best] for each in readings):
        warnings.add(f"The times in {path.name} were read as {best}. If that is wrong, write seconds.")
    by_recording: dict[str, list[tuple[Interval, _Row]]] = {name: [] for name in spans}
    for row, places in zip(rows, placings[best], strict=True):
        if not places:
            raise UsageError(
                f"{row.where} cannot be placed in time. Write start and end as seconds or m:ss, or as clock "
                "times if the recording has a clock."
            )
        if any(each.end < each.start for each in places.values()):
            raise UsageError(f"{row.where} ends before it starts. Correct that row.")
        inside = {name: each for name, each in places.items() if _share_inside(each, spans[name])}
        if not inside:
            warnings.add(f"Intervals of {path.name} that cover no sample: {{count}}.", count=1)
        for name, interval in inside.items():
            by_recording[name].append((interval, row))
    if not any(by_recording.values()):
        recording = rows[0].recordings[0]
        (start, end), clock = spans[recording.name], recording.clock
        raise UsageError(
            f"{rows[0].where} lies outside the recording, as do all the others: {recording.name!r} runs from "
            f"second {start:.2f} to {end:.2f}{f', and second 0 is {clock}' if clock else ''}. Use that scale."
        )
    for recording in recordings:
        recording.labels = _without_overlaps(by_recording[recording.name])
        subjects = (row.subject for _, row in by_recording[recording.name] if row.subject)
        recording.subject = recording.subject or next(subjects, None)


def _read(path: Path, recordings: list[Recording], layout: Layout, warnings: Remarks) -> list[_Row]:
    reading = {"totals": "keep", **{key: value for key, value in layout.reading.items() if key == "dates"}}
    with open_tables([path], reading, combine_parts=False) as database:
        for table in database.tables:
            names = [column.name for column in table.columns]
            found = {role: named_like(words, names) for role, words in ROLES.items()}
            for edge, words in _EDGES.items():
                form = f"(t|time)?({words})(time|timestamp|at)?(s|secs?|seconds|ms)?"
                alike = [name for name in names if re.fullmatch(form, plain(name))]
                found[edge] = sorted(alike, key=lambda name: "time" in plain(name))
            if found["start"] and found["end"] and found["label"]:
                break
        else:
            raise UsageError(f"{path} has {some(names, 20)}. Give it the columns start, end and activity.")
        result = database.query(f"SELECT * FROM {identifier(table.name)}", max_rows=_MAX_ROWS)
    if result.row_count > _MAX_ROWS:
        raise UsageError(f"{path} has over {_MAX_ROWS:,} rows. Join the intervals that follow one another.")
    for warning in table.warnings:
        if "_unparsed" not in warning and any(repr(each[0]) in warning for each in found.values() if each):
            warnings.add(f"{path.name}: {warning}")
    by_name, rows = {recording.name: recording for recording in recordings}, []
    for number, values in enumerate(result.rows, 2):
        cells = dict(zip(names, map(_text, values), strict=True))
        texts = {role: [_cell(cells, name) for name in columns] or [""] for role, columns in found.items()}
        activity, subject, name = (texts[role][0] for role in ROLES)
        if is_unlabelled(activity):
            continue
        start, end = (next(filter(None, texts[role]), "") for role in ("start", "end"))
        where = f"Row {number} of {path.name} ({start} to {end}, {activity})"
        if name:
            meant = [by_name.get(f"{subject}/{name}") or by_name.get(name) or _match(name, by_name, where)]
        else:
            meant = [each for each in recordings if not subject or _is_same(each.subject or subject, subject)]
        if not meant:
            raise UsageError(f"{where} is of subject {subject!r}, who has no recording. Correct that row.")
        if len(meant) > 1:
            start, end = (next(filter(_is_clock, texts[role]), "") for role in ("start", "end"))
            if not (start and end and (meant := [each for each in meant if each.clock])):
                cure = f"Name one in a column 'recording': {some(by_name)}."
                raise UsageError(f"{where} does not say which recording it is of. {cure}")
        if len(meant) == 1 and any(_disagree(texts[edge], meant[0]) for edge in _EDGES):
            warnings.add(
                f"Rows of {path.name} whose seconds and clock times differ: {{count}}. The seconds count.",
                count=1,
            )
        rows.append(_Row(where, start, end, activity, subject, meant))
    return rows


def _text(value: object) -> str:
    """Without the apostrophe that keeps a spreadsheet from seeing a formula."""
    text = "" if value is None else str(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    return re.sub(r"(?:^|(?<=[;\t]))'(?=\s*[=+\-@＝＋－＠])", "", text).strip()


def _cell(cells: dict[str, str], name: str) -> str:
    text = cells[name] or cells.get(f"{name}_unparsed", "")
    is_in_ms = re.search(r"(?i)[^a-z]ms\W*$", name) and not math.isnan(_number(text))
    return str(_number(text) / 1000) if is_in_ms else text


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _is_same(name: str, written: str) -> bool:
    return name.casefold() == written.casefold() or _number(name) == _number(written)


def _match(name: str, recordings: dict[str, Recording], where: str) -> Recording:
    """A spreadsheet makes 7 of `007`, and 1.23E+09 of `1234567890`."""
    alike = [each for each in recordings if _is_same(each, name)]
    if not alike and abs(_number(name)) >= 1e9:
        alike = [each for each in recordings if any(_is_same(f"{_number(each):.{n}e}", name) for n in (2, 5))]
    if len(alike) != 1:
        raise UsageError(f"{where} names no one recording with {name!r}. Use one of: {some(recordings, 5)}.")
    return recordings[alike[0]]


def _disagree(texts: list[str], recording: Recording) -> bool:
    """A spreadsheet may have cut a clock time to the minute."""
    times = [_seconds(text, "times of day", recording, None) for text in texts[:2] if text]
    return len(times) == 2 and abs(times[0] - times[1]) > (
        60 if re.search(r"\d:\d\d:00(?!\.)", texts[1]) else 1
    )


def _is_clock(text: str) -> bool:
    return ":" in text or epoch_unit(_number(text)) is not None


def _place(row: _Row, reading: str) -> dict[str, Interval]:
    if len(row.recordings) > 1 and reading != "times of day" and _COLONS.fullmatch(row.start):
        return {}
    places = {}
    for recording in row.recordings:
        start = _seconds(row.start, reading, recording, None)
        end = _seconds(row.end, reading, recording, start)
        if math.isfinite(start + end):
            places[recording.name] = Interval(start, end, row.activity)
    return places


def _seconds(text: str, reading: str, recording: Recording, start: float | None) -> float:
    """NaN if the text is not a time under this reading."""
    clock = recording.clock
    zero = clock.replace(tzinfo=clock.tzinfo or UTC).timestamp() if clock else math.nan
    if match := _COLONS.fullmatch(text):
        first, second, last = (_number(part or "0") for part in match.groups())
        if reading == "times of day":
            of_day = first * 3600 + second * 60 + last if match[1] else second * 3600 + last * 60
            earliest = span_of(recording.tracks)[0] - 3600 if start is None else start - DAY / 4
            return round((of_day - zero - earliest) % DAY + earliest, 6) if of_day <= DAY else math.nan
        if reading == "m:ss" and match[1]:
            return math.nan if last else first * 60 + second
        return first * 3600 + second * 60 + last
    if not math.isnan(number := _number(text)):
        unit = epoch_unit(number) if clock else None
        return round(number * SECONDS[unit] - zero, 6) if unit else number
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return math.nan
    if len(text) == 10:  # A number such as 45658, which the table's reader took for a day.
        return float((moment.date() - date(1899, 12, 30)).days)
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - zero, 6)


def _share_inside(interval: Interval, span: tuple[float, float]) -> float:
    inside = min(interval.end, span[1]) - max(interval.start, span[0])
    return inside / (interval.end - interval.start) if inside > 0 else 0


def _without_overlaps(placed: list[tuple[Interval, _Row]]) -> list[Interval]:
    kept: list[tuple[Interval, _Row]] = []
    for interval, row in sorted(placed, key=lambda pair: (pair[0].start, pair[0].end)):
        if kept and interval.start < (last := kept[-1][0]).end:
            if last.activity == interval.activity:
                interval = Interval(last.start, max(last.end, interval.end), last.activity)
                kept[-1] = interval, row if interval.end > last.end else kept[-1][1]
                continue
            if last.end - interval.start > _ROUNDING_SECONDS:
                raise UsageError(f"{row.where} overlaps r{kept[-1][1].where[1:]}. Shorten one of them.")
            interval = Interval(last.end, interval.end, interval.activity)
        if interval.end > interval.start:
            kept.append((interval, row))
    return [interval for interval, _ in kept]
