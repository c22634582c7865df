"""From paths to recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ramify.errors import UsageError
from ramify.files import Database
from ramify.files.engine import identifier
from ramify.teams.motion.recording import Recording
from ramify.teams.motion.recordings.joining import join
from ramify.teams.motion.recordings.labels import apply_labels
from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.remarks import Remarks, some
from ramify.teams.motion.recordings.sources import find_sources, open_recordings, phyphox_times
from ramify.teams.motion.recordings.splitting import check_columns, load, split
from ramify.teams.motion.recordings.units import to_si


@dataclass
class Found:
    recordings: list[Recording]
    """In the order of the files, each with a name of its own."""
    notes: list[str]
    """How they were read."""
    warnings: list[str]
    """What could change a result."""


def read_recordings(paths: Sequence[Path], layout: Layout, labels: Path | None = None) -> Found:
    """`labels` is a table of intervals, which replaces a label column. Raises `UsageError`."""
    notes, warnings = Remarks(), Remarks()
    with open_recordings(paths, layout, labels) as database:
        sources = find_sources(database, layout, notes, warnings)
        check_columns(sources, layout)
        for source in sources:
            if source.table.row_count < 2:
                warnings.add("Skipped {}: it has fewer than two rows.", str(source))
        tables = [
            load(database, each, layout, notes, warnings) for each in sources if each.table.row_count > 1
        ]
        origins = _phyphox_origins(database, warnings)
    to_si([signal for table in tables for signal in table.signals], layout, notes, warnings)
    pieces = [piece for table in tables for piece in split(table, layout.rate, notes, warnings)]
    for piece in pieces:
        if piece.origin is None and piece.source.folder in origins:
            piece.origin, piece.is_utc = origins[piece.source.folder], True
    if not (recordings := join(pieces, warnings)):
        cause = f"Found no samples in {some(map(str, sources))}. Export it again, or check --channels."
        raise UsageError("\n".join([cause, *warnings.lines()]))
    if labels:
        apply_labels(labels, recordings, layout, warnings)
    for recording in recordings:
        recording.subject = layout.subject or recording.subject
    rates = [track.rate for recording in recordings for track in recording.tracks.values()]
    notes.add(
        f"Sampled at {' to '.join(dict.fromkeys(f'{each:.4g}' for each in (min(rates), max(rates))))} Hz."
    )
    return Found(recordings, notes.lines(), warnings.lines())


def _phyphox_origins(database: Database, warnings: Remarks) -> dict[Path, float]:
    origins = {}
    for folder, table in phyphox_times(database).items():
        zero = 'TRY_CAST("system time" AS DOUBLE) - TRY_CAST("experiment time" AS DOUBLE)'
        rows = database.query(f"SELECT {zero} FROM {identifier(table.name)} WHERE event::TEXT = 'START'").rows
        if starts := [start for [start] in rows if isinstance(start, float) and 0 < start < 1e10]:
            origins[folder] = starts[0]
        if len(starts) > 1:
            warnings.add("{} was paused, so clock times after the pause are too early.", folder.name)
    return origins
