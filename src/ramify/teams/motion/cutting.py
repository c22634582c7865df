"""Cutting a recording's labelled intervals into example windows."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ramify.errors import UsageError
from ramify.teams.motion.features import Ints
from ramify.teams.motion.knowledge import Examples, Knowledge
from ramify.teams.motion.recording import Interval, Recording, Track, kind_of, place_of, sensor_name
from ramify.teams.motion.windows import Stretch, stretches

UNNAMED = "unnamed"
"""The subject of recordings that name none."""


def labelled_recordings(recordings: Sequence[Recording]) -> list[Recording]:
    if labelled := [recording for recording in recordings if recording.labels]:
        return labelled
    raise UsageError(
        "The recordings have no labels. Name their column with --label-column, or give --labels FILE "
        "with the columns start, end and activity."
    )


def labelled_windows(recording: Recording, stretch: Stretch, length: int) -> tuple[Ints, list[Interval]]:
    """Windows that do not overlap, from the start of each labelled interval, and their labels."""
    offsets: list[int] = []
    labels: list[Interval] = []
    for label in recording.labels:
        first, last = (round((time - stretch.start) * stretch.rate) for time in (label.start, label.end))
        starts = range(max(first, 0), min(last, stretch.samples) - length + 1, length)
        offsets += starts
        labels += [label] * len(starts)
    return np.array(offsets, np.intp), labels


def labelled_offsets(recording: Recording, stretch: Stretch, length: int) -> Ints:
    return labelled_windows(recording, stretch, length)[0]


def cut_examples(recording: Recording, tracks: dict[str, Track], known: Knowledge) -> dict[str, Examples]:
    parts: defaultdict[str, list[Examples]] = defaultdict(list)
    for stretch in stretches(tracks, known.rate):
        offsets, labels = labelled_windows(recording, stretch, known.length)
        if not labels:
            continue
        windows = {name: stretch.windows(name, offsets, known.length) for name in tracks}
        for name, own in windows.items():
            gravity = windows.get(sensor_name(place_of(name), "acc"), np.full_like(own, np.nan))
            examples = Examples(
                windows=own,
                gravity=gravity if kind_of(name) == "gyro" else own[:, :0],
                activities=np.array([label.activity for label in labels]),
                subjects=np.full(len(own), recording.subject or UNNAMED),
                recordings=np.full(len(own), recording.name),
                sources=np.full(len(own), source_of(tracks[name])),
                starts=stretch.start + offsets / stretch.rate,
                durations=np.array([label.end - label.start for label in labels]),
            )
            parts[name].append(examples)
    return {name: Examples.joined(found) for name, found in parts.items()}


def source_of(track: Track) -> str:
    sample = track.values[:: max(len(track.values) // 4096, 1)]
    return hashlib.sha256(np.ascontiguousarray(sample).tobytes()).hexdigest()[:16]
