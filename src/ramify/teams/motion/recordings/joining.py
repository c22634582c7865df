"""Joins the pieces that were recorded together, and names each recording."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from ramify.errors import UsageError
from ramify.files.discovery import format_by_name
from ramify.teams.motion.recording import Interval, Recording, Track, kind_of
from ramify.teams.motion.recordings.remarks import Remarks
from ramify.teams.motion.recordings.splitting import Piece

_SAME_ORIGIN_SECONDS = 0.005


def join(pieces: list[Piece], warnings: Remarks) -> list[Recording]:
    counts = Counter(piece.source.table.name for piece in pieces)
    groups: dict[object, list[Piece]] = {}
    for piece in pieces:
        source = piece.source
        export = (source.folder, source.title.rest.casefold()) if source.title.is_part else source.table.name
        within = (piece.subject, piece.recording, piece.number) if counts[source.table.name] > 1 else None
        groups.setdefault((export, within), []).append(piece)
    together = [group for whole in groups.values() for group in _without_rivals(whole)]
    subjects = Counter(name for name, _ in {(each.source.table.name, each.subject) for each in pieces})
    names = _unique([_names_for(group, subjects[group[0].source.table.name] > 1) for group in together])
    recordings = [_merge(name, group, warnings) for name, group in zip(names, together, strict=True)]
    return [recording for recording in recordings if recording.tracks]


def span_of(tracks: dict[str, Track]) -> tuple[float, float]:
    return (
        min(float(track.times[0]) for track in tracks.values()),
        max(float(track.times[-1]) + 1 / track.rate for track in tracks.values()),
    )


def _without_rivals(group: list[Piece]) -> list[list[Piece]]:
    """Two files with the same sensor are two recordings, whatever they are called."""
    kept: list[Piece] = []
    rivals: list[Piece] = []
    for piece in group:
        is_rival = any(piece.tracks.keys() & other.tracks.keys() for other in kept)
        (rivals if is_rival else kept).append(piece)
    return [kept, *(_without_rivals(rivals) if rivals else [])]


def _names_for(group: list[Piece], is_among_subjects: bool) -> list[str]:
    """From the shortest name to the fullest."""
    piece = group[0]
    source, folder = piece.source, piece.source.folder
    stem = source.stem
    if source.title.is_part and (len(group) > 1 or (stem[0].isupper() and not source.title.rest)):
        stem = source.title.rest
    if not stem:
        stem, folder = _stem_of(folder), folder.parent
    number = f"-{piece.number}" if piece.number else ""
    if piece.recording:
        name = piece.recording + number
        own = f"{piece.subject}/{name}" if piece.subject else name
        names = [name, own, f"{stem}/{own}"]
    else:
        names = [stem + (f"-{piece.subject}" if is_among_subjects and piece.subject else "") + number]
    for parent in [folder, *folder.parents][:3]:
        names.append(f"{_stem_of(parent)}/{names[-1]}")
    return names


def _stem_of(folder: Path) -> str:
    is_file = folder.suffix.lower() == ".zip" or format_by_name(folder.name)
    return (folder.stem if is_file else folder.name) or "recording"


def _unique(choices: list[list[str]]) -> list[str]:
    names = [each[0] for each in choices]
    for level in range(1, 6):
        rivals: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            rivals.setdefault(name, []).append(place)
        for places in rivals.values():
            fuller = [choices[place][min(level, len(choices[place]) - 1)] for place in places]
            if len(set(fuller)) > 1:
                for place, name in zip(places, fuller, strict=True):
                    names[place] = name
    taken: dict[str, None] = {}
    for name in names:
        number = 1
        while (free := name if number == 1 else f"{name} ({number})") in taken:
            number += 1
        taken[free] = None
    return list(taken)


def _merge(name: str, group: list[Piece], warnings: Remarks) -> Recording:
    origins = [piece.origin for piece in group if piece.origin is not None]
    if 0 < len(origins) < len(group):
        raise UsageError(
            f"Of {' and '.join(str(piece.source) for piece in group)}, only some have clock times, so they "
            "cannot be aligned. Give them the same kind of time column."
        )
    for piece in group:
        if piece.origin is not None and (late := round(piece.origin - min(origins), 6)):
            _shift(piece, late if piece.from_first_sample or late > _SAME_ORIGIN_SECONDS else 0)
    first, last = min(group, key=lambda p: span_of(p.tracks)[1]), max(group, key=lambda p: span_of(p.tracks))
    if (apart := span_of(last.tracks)[0] - span_of(first.tracks)[1]) > 0:
        raise UsageError(
            f"The clocks of {first.source} and {last.source} in {last.source.folder} do not overlap: one "
            f"ends {apart:,.1f} s before the other starts. If they are two recordings, put each in a folder."
        )
    tracks = _with_gravity({name: track for piece in group for name, track in piece.tracks.items()})
    for sensor in tracks:
        if kind_of(sensor) == "linacc":
            warnings.add("The acceleration in {} holds no gravity, so it does not show posture.", name)
    recording = Recording(name, tracks, next((piece.subject for piece in group if piece.subject), None))
    recording.labels = next((piece.labels for piece in group if piece.labels), [])
    if origins:
        zero = datetime(1970, 1, 1, tzinfo=UTC if group[0].is_utc else None)
        recording.clock = zero + timedelta(seconds=min(origins))
    return recording


def _shift(piece: Piece, seconds: float) -> None:
    moved = {id(track.times): track.times for track in piece.tracks.values()}
    moved = {key: times + seconds for key, times in moved.items()}
    piece.tracks = {name: replace(each, times=moved[id(each.times)]) for name, each in piece.tracks.items()}
    piece.labels = [
        Interval(each.start + seconds, each.end + seconds, each.activity) for each in piece.labels
    ]


def _with_gravity(tracks: dict[str, Track]) -> dict[str, Track]:
    """Acceleration with gravity wherever it can be had, and without it only elsewhere."""
    result = {}
    for name, track in tracks.items():
        place = name.removesuffix("linacc")
        if name.endswith("gravity") or (place != name and f"{place}acc" in tracks):
            continue
        if place != name and (gravity := tracks.get(f"{place}gravity")):
            for axis in range(3):
                track.values[:, axis] += np.interp(track.times, gravity.times, gravity.values[:, axis])
            name = f"{place}acc"
        result[name] = track
    return result
