"""A recording, whatever file it came from: three-axis sensors in SI units, on one clock."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray

Kind = Literal["acc", "linacc", "gyro"]
"""Acceleration with gravity (m/s²), acceleration without it (m/s²), and rotation rate (rad/s)."""

UNKNOWN = "unknown"


def kind_of(sensor: str) -> Kind:
    """A sensor is named `PLACE_KIND`, such as `left_arm_gyro`, or `KIND` where the file names no place."""
    return cast(Kind, sensor.rpartition("_")[2])


def place_of(sensor: str) -> str:
    return sensor.rpartition("_")[0]


def sensor_name(place: str, kind: str) -> str:
    return f"{place}_{kind}" if place else kind


@dataclass(frozen=True)
class Track:
    times: NDArray[np.float64]
    """Seconds, strictly increasing. They may be uneven and have gaps."""
    values: NDArray[np.float32]
    """A finite row of x, y and z for each time."""
    rate: float
    """The usual number of samples in a second."""


@dataclass(frozen=True)
class Interval:
    start: float
    end: float
    activity: str


@dataclass
class Recording:
    name: str
    tracks: dict[str, Track]
    subject: str | None = None
    labels: list[Interval] = field(default_factory=list)
    """In order, and not overlapping."""
    clock: datetime | None = None
    """What a clock read at second 0, if the file says."""

    def clock_at(self, seconds: float) -> datetime | None:
        return self.clock + timedelta(seconds=round(seconds, 3)) if self.clock else None
