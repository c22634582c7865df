"""Tells each signal's unit, and whether it holds gravity, and brings it to m/s² or rad/s."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ramify.errors import UsageError
from ramify.teams.motion.recordings.layout import Layout
from ramify.teams.motion.recordings.names import Sensor
from ramify.teams.motion.recordings.remarks import Remarks

_G = 9.80665
_SIZES = {"g": _G, "m/s2": 1.0, "mg": _G / 1000, "rad/s": 1.0, "deg/s": math.pi / 180}
_LEVELS = {"g": (0.5, 3), "m/s2": (0.5, 3), "mg": (0.5, 1.8)}
"""What gravity may seem to be, in g. A sensor that gives 2048 counts for 1 g must not pass for mg."""
_BLOCKS = 2000
_BRISK_RAD, _FASTEST_RAD, _FASTEST_DEG = 15, 35, 3500


@dataclass
class Signal:
    sensor: Sensor
    values: NDArray[np.float32]
    file: str
    size: float
    """The median length of a sample."""
    peak: float
    level: float
    """The median length of a mean over two seconds: gravity stays in it, and movement mostly cancels."""


def measure(sensor: Sensor, values: NDArray[np.float32], file: str, step: float) -> Signal | None:
    """None if there is no sample."""
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    if not len(rows):
        return None
    width = min(len(rows), max(2, min(1000, round(2 / step))))
    blocks = rows[: len(rows) // width * width].reshape(-1, width)
    sample = values[blocks[:: math.ceil(len(blocks) / _BLOCKS)]].astype(np.float64)
    sizes = np.linalg.norm(sample, axis=2)
    size, peak = np.quantile(sizes[sizes > 0] if sizes.any() else sizes, [0.5, 0.99], method="lower")
    levels = np.linalg.norm(sample.mean(axis=1), axis=1)
    return Signal(sensor, values, file, size, peak, np.median(levels[levels > 0]) if levels.any() else 0)


def to_si(signals: list[Signal], layout: Layout, notes: Remarks, warnings: Remarks) -> None:
    """A file of someone sitting still says little, so files with the same columns are judged together."""
    peaks: dict[object, float] = {}
    for signal in signals:
        _settle_gravity(signal)
        peaks[signal.sensor] = max(signal.peak, peaks.get(signal.sensor, 0))
    beside: dict[str, str] = {}
    for signal in sorted(signals, key=lambda each: (each.sensor.kind == "linacc", each.sensor.kind != "acc")):
        sensor = signal.sensor
        if sensor.kind == "gyro":
            unit = layout.gyro_unit or _rotation_unit(signal, peaks[sensor], warnings)
        elif sensor.kind != "linacc":
            unit = beside[signal.file] = _gravity_unit(signal, layout.acc_unit, warnings)
        elif not (unit := layout.acc_unit or sensor.unit or beside.get(signal.file, "")):
            unit = "mg" if peaks[sensor] > 150 else "g" if "user" in sensor.columns[0].lower() else "m/s2"
            text = f"Without gravity, the unit of acceleration in {{}} is a guess: {unit}. See --acc-unit."
            warnings.add(text, signal.file)
        with np.errstate(over="ignore"):  # such a value is dropped later
            signal.values *= np.float32(_SIZES[unit])
        notes.add(f"Read in {unit}: {{}}.", f"{sensor.name} ({sensor.columns[0]}…)")


def _settle_gravity(signal: Signal) -> None:
    kind = signal.sensor.kind
    if kind == "acc" and signal.peak and (signal.size < 0.4 or signal.level < 0.25 * signal.size):
        signal.sensor = replace(signal.sensor, kind="linacc")
    elif kind == "linacc" and signal.level > 0.8 * signal.size:
        units = [signal.sensor.unit] if signal.sensor.unit in _LEVELS else ["m/s2"]
        if any(0.9 < signal.level * _SIZES[unit] / _G < 1.1 for unit in units):
            signal.sensor = replace(signal.sensor, kind="acc")


def _gravity_unit(signal: Signal, given: str | None, warnings: Remarks) -> str:
    in_g = {unit: (signal.level + signal.size) / 2 * _SIZES[unit] / _G for unit in _LEVELS}
    shown = next((unit for unit, (low, high) in _LEVELS.items() if low < in_g[unit] < high), None)
    stated = signal.sensor.unit
    seen = f"{signal.sensor.columns[0]!r} and its other axes in {signal.file} measure about {signal.size:.4g}"
    if given:
        if given != shown:
            warnings.add(f"With --acc-unit {given}, gravity in {{}} is far from 1 g. Check it.", signal.file)
        return given
    if not shown:
        raise UsageError(
            f"{seen}, which is gravity in none of g, m/s2 and mg. If these are a sensor's raw counts, divide "
            "them by its counts for 1 g. Otherwise pass --acc-unit."
        )
    if stated and stated != shown:
        raise UsageError(f"{seen}, as in {shown}, but the header says {stated}. Choose with --acc-unit.")
    if not stated and not 0.6 < in_g[shown] < 2:
        warnings.add(f"The unit of acceleration in {{}} is a guess: {shown}. See --acc-unit.", signal.file)
    return shown


def _rotation_unit(signal: Signal, peak: float, warnings: Remarks) -> str:
    stated = signal.sensor.unit
    seen = f"{signal.sensor.columns[0]!r} and its other axes in {signal.file} reach {signal.peak:.4g}"
    if signal.peak > _FASTEST_DEG:
        raise UsageError(
            f"{seen}, too fast for deg/s. If these are a sensor's raw counts, divide them by its counts for "
            "1 deg/s. Otherwise pass --gyro-unit."
        )
    if stated == "rad/s" and signal.peak > 2 * _FASTEST_RAD:
        raise UsageError(f"{seen}, as in deg/s, but the header says rad/s. Choose with --gyro-unit.")
    if stated:
        return stated
    unit = "deg/s" if peak > (_BRISK_RAD + _FASTEST_RAD) / 2 else "rad/s"
    if _BRISK_RAD < peak < _FASTEST_RAD:
        warnings.add(f"The unit of rotation in {{}} is a guess: {unit}. See --gyro-unit.", signal.file)
    return unit
