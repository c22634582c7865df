"""Recordings cut into windows and measured, in batches that share one view of the knowledge base."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ramify.errors import UsageError
from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.recording import Recording, place_of, sensor_name
from ramify.teams.motion.windows import Stretch

_WINDOWS_AT_ONCE = 1024
_MOST_VALUES = 500_000_000
"""Two gigabytes: about nine days of six channels."""


@dataclass(frozen=True)
class Piece:
    """Windows of one unbroken stretch."""

    recording: Recording
    stretch: Stretch
    offsets: Ints


@dataclass(frozen=True)
class Batch:
    knowledge: Knowledge
    pieces: Sequence[Piece]

    @cached_property
    def edges(self) -> Ints:
        """The first row of each piece, and then the number of rows."""
        return np.cumsum([0, *(len(piece.offsets) for piece in self.pieces)])

    def __len__(self) -> int:
        return int(self.edges[-1])

    @cached_property
    def values(self) -> dict[str, Floats]:
        """Each sensor's features, with a row for each window."""
        widths = {name: len(sensor.feature_set.features) for name, sensor in self.knowledge.sensors.items()}
        if len(self) * sum(widths.values()) > _MOST_VALUES:
            raise UsageError(
                f"The recordings make {len(self):,} windows, and the limit for these sensors is "
                f"{_MOST_VALUES // sum(widths.values()):,}. Give fewer at a time."
            )
        values = {name: np.empty((len(self), width), np.float32) for name, width in widths.items()}
        for rows in self.blocks():
            windows = {name: self.windows(name, rows) for name in values}
            for name, sensor in self.knowledge.sensors.items():
                gravity = windows.get(sensor_name(place_of(name), "acc"))
                values[name][rows] = sensor.feature_set.measure(windows[name], gravity)
        return values

    def forget_values(self) -> None:
        vars(self).pop("values", None)

    def blocks(self) -> Iterator[slice]:
        return (
            slice(at, min(at + _WINDOWS_AT_ONCE, len(self))) for at in range(0, len(self), _WINDOWS_AT_ONCE)
        )

    def windows(self, sensor: str, rows: slice) -> Floats:
        first, last = np.searchsorted(self.edges, [rows.start, rows.stop - 1], side="right") - 1
        parts = []
        for piece, edge in zip(self.pieces[first : last + 1], self.edges[first:], strict=False):
            offsets = piece.offsets[max(rows.start - edge, 0) : rows.stop - edge]
            parts.append(piece.stretch.windows(sensor, offsets, self.knowledge.length))
        return np.concatenate(parts)

    def scaled(self, rows: slice | Ints) -> dict[str, Floats]:
        sensors = self.knowledge.sensors
        return {name: sensors[name].feature_set.scaled(values[rows]) for name, values in self.values.items()}

    def blockwise(self, stage: Callable[[Mapping[str, Floats], slice], np.ndarray]) -> np.ndarray:
        """A stage's results for all windows, in bounded memory."""
        return np.concatenate([stage(self.scaled(rows), rows) for rows in self.blocks()])
