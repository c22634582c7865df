"""Finds the tables that hold sensors, and tells which of them were recorded together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ramify.errors import RamifyError, UsageError
from ramify.files import Database, Table, open_tables
from ramify.files.discovery import find_files, format_by_name, without_compression
from ramify.teams.motion.offer import MANIFEST
from ramify.teams.motion.recording import kind_of, place_of
from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.names import Sensor, Title, find_sensors, read_title, unit_in
from ramify.teams.motion.recordings.remarks import Remarks, some

MAX_BYTES = 2 * 10**9
MAX_VALUES = 120 * 10**6
_SMALLER = "Give fewer files at a time, or cut a long recording into days."
_PEEKED_BYTES = 2**14
_OF_AN_APP = ("Accelerometer.csv", "TotalAcceleration.csv", "Gyroscope.csv", "WristMotion.csv")
_UNUSED = (
    r"\w+Uncalibrated|(?:Watch)?(?:Magnetometer|Barometer|Location|Compass|Microphone)|Orientation|Metadata"
    "|Annotation|Pedometer|Activity|Battery|Brightness|Light|Network|Headphone|HeartRate|Proximity|Pressure"
)
_METADATA = re.compile(r"meta/(time|device)|Metadata (Time|Device)")


@dataclass
class Source:
    table: Table
    folder: Path
    """The folder, archive or workbook that holds it."""
    stem: str
    title: Title
    sensors: list[Sensor]

    def __str__(self) -> str:
        return str(self.table.source).removeprefix(str(Path(self.table.source.path).parent)).lstrip("/\\")

    def column(self, name: str) -> str | None:
        names = [column.name for column in self.table.columns]
        return next((each for each in names if each.casefold() == name.strip().casefold()), None)

    def listing(self) -> str:
        return f"{self} has {some((column.name for column in self.table.columns), 20)}"


def looks_like_recordings(paths: Sequence[Path]) -> bool:
    """Whether a table has the three axes of a motion sensor. Of a text file only the start is read."""
    try:
        found = find_files(paths).files
        files = _wanted(found, paths, None)
        texts = [file for file in files if _is_plain_text(file)]
        if any(map(_starts_with_a_sensor, texts)):
            return True
        others = [file for file in files if not _is_plain_text(file)]
        if not others:
            return False
        with open_tables(paths, leave_out=set(found) - set(others)) as database:
            sources = [_describe(table, database.tables) for table in database.tables if not table.parts]
        return any(_has_a_sensor(source.sensors) for source in sources)
    except (RamifyError, OSError):
        return False


def open_recordings(paths: Sequence[Path], layout: Layout, labels: Path | None) -> Database:
    files = find_files(paths).files
    wanted = _wanted(files, paths, labels)
    if (size := sum(file.stat().st_size for file in wanted)) > MAX_BYTES:
        raise UsageError(f"The files hold {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:g}. {_SMALLER}")
    reading = {"totals": "keep", **layout.reading}
    return open_tables(paths, reading, leave_out=set(files) - set(wanted), combine_parts=False)


def find_sources(database: Database, layout: Layout, notes: Remarks, warnings: Remarks) -> list[Source]:
    for warning in database.warnings:
        if not re.search(rf"^Skipped part.*\b({_UNUSED})\.\w+'", warning):
            warnings.add(warning)
    every = [_describe(table, database.tables) for table in database.tables]
    apps = {source.folder for source in every if f"{source.stem}.csv" in _OF_AN_APP}
    every = [source for source in every if not (source.folder in apps and re.fullmatch(_UNUSED, source.stem))]
    if layout.channels:
        _use_channels(every, layout)
    sources: dict[object, Source] = {}
    for source in every:
        for sensor in source.sensors:
            if len(sensor.columns) < 3:
                raise UsageError(
                    f"{source} has only two axes of {sensor.name}: {' and '.join(sensor.columns)}. "
                    "Export all three, or name the sensors to read with --channels SENSOR=X,Y,Z."
                )
        key = source.folder, source.stem, source.table.row_count, tuple(source.sensors)
        twin = sources.get(key)
        if not source.sensors:
            if not _METADATA.search(f"{source.folder.name}/{source.stem}"):
                notes.add("Skipped {}: no motion sensor.", str(source))
        elif twin and twin.table.source.path != source.table.source.path:
            notes.add("Skipped {}: the same recording is there in another format.", str(source))
        else:
            sources[source.table.name if twin else key] = source
    if not any(_has_a_sensor(source.sensors) for source in sources.values()):
        raise UsageError(
            f"Found no accelerometer or gyroscope: {'; '.join(each.listing() for each in every[:5])}. "
            "Name the columns acc_x, acc_y and acc_z, or pass --channels acc=X,Y,Z."
        )
    if (size := sum(3 * len(each.sensors) * each.table.row_count for each in sources.values())) > MAX_VALUES:
        cure = f"{_SMALLER} --channels reads fewer sensors."
        raise UsageError(f"The recordings hold {size:,} values; the limit is {MAX_VALUES:,}. {cure}")
    return list(sources.values())


def phyphox_times(database: Database) -> dict[Path, Table]:
    """The table in which phyphox says when it was started, for each export."""
    sources = [_describe(table, database.tables) for table in database.tables]
    return {
        source.folder.parent if source.folder.name == "meta" else source.folder: source.table
        for source in sources
        if all(map(source.column, ("event", "experiment time", "system time")))
    }


def _wanted(files: list[Path], paths: Sequence[Path], labels: Path | None) -> list[Path]:
    given = {path.resolve() for path in paths}

    def is_unwanted(file: Path) -> bool:
        folders = [each for each in file.parents if each in given or not given.isdisjoint(each.parents)]
        is_unused = re.fullmatch(_UNUSED, file.stem) and any(file.with_name(n).exists() for n in _OF_AN_APP)
        is_labels = labels is not None and file.resolve() == labels.resolve() and file.resolve() not in given
        return bool(is_unused) or is_labels or any((each / MANIFEST).is_file() for each in folders)

    return [file for file in files if not is_unwanted(file)]


def _describe(table: Table, tables: list[Table]) -> Source:
    origin = table.source
    file = Path(origin.path, origin.member or "")
    folder, stem = file.parent, Path(without_compression(file.name)).stem
    inner = origin.sheet or (table.name if format_by_name(file.name) in ("sqlite", "duckdb") else None)
    if inner and (read_title(inner).is_part or _METADATA.match(inner)):
        folder, stem = file, inner
    elif inner and sum(each.source.path == origin.path and each.row_count > 1 for each in tables) > 1:
        stem = f"{stem}-{inner}"
    title = read_title(stem)
    names = [column.name for column in table.columns]
    sensors = find_sensors(names, title)
    if "seconds_elapsed" in names and "z" in names:  # Sensor Logger, which writes no units.
        kind = "linacc" if stem == "Accelerometer" else None
        unit = {"Gyroscope": "rad/s", "Accelerometer": "m/s2", "Gravity": "m/s2"}.get(stem)
        sensors = [replace(each, kind=kind or each.kind, unit=unit) for each in sensors]
    return Source(table, folder, stem, title, sensors)


def _use_channels(sources: list[Source], layout: Layout) -> None:
    for source in sources:
        source.sensors = []
    for name, given in layout.channels.items():
        fitting = [source for source in sources if all(map(source.column, given))]
        if not fitting:
            listing = "; ".join(source.listing() for source in sources[:3])
            raise UsageError(f"No table has all of {', '.join(given)}: {listing}. Correct --channels.")
        # Each file of an export may have an x, a y and a z.
        alike = [each for each in fitting if each.title.kind in (None, kind_of(name))] or fitting
        for source in [each for each in alike if each.title.place in ("", place_of(name))] or alike:
            columns = tuple(source.column(column) or column for column in given)
            source.sensors.append(Sensor(kind_of(name), place_of(name), columns, unit_in(columns[0])))


def _has_a_sensor(sensors: list[Sensor]) -> bool:
    return any(len(sensor.columns) == 3 and sensor.kind != "gravity" for sensor in sensors)


def _is_plain_text(file: Path) -> bool:
    return format_by_name(file.name) == "delimited" and without_compression(file.name) == file.name


def _starts_with_a_sensor(file: Path) -> bool:
    with file.open("rb") as opened:  # Without its zero bytes, a header in UTF-16 reads as well.
        lines = opened.read(_PEEKED_BYTES).replace(b"\0", b"").decode(errors="ignore").splitlines()[:40]
    title = read_title(file.stem)
    for number, header in enumerate(lines, 1):
        cells = re.split("[,;\t|]", header) if re.search("[,;\t|]", header) else header.split()
        has_numbers = any(len(re.findall(r"\d+", row)) >= 3 for row in lines[number : number + 3])
        if has_numbers and _has_a_sensor(find_sensors(cells, title)):
            return True
    return False
