"""A knowledge base on disk: `knowledge.json`, which names one file of plain arrays."""

import json
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from pydantic import BaseModel, Field

from ramify.errors import UsageError
from ramify.teams.motion.features import FeatureSet
from ramify.teams.motion.knowledge.base import Derived, Knowledge, Sensor
from ramify.teams.motion.knowledge.examples import Examples
from ramify.teams.motion.knowledge.index import Space
from ramify.teams.motion.knowledge.pairs import Rule
from ramify.teams.motion.offer import MANIFEST
from ramify.teams.motion.recording import kind_of
from ramify.teams.motion.results import ModelTrial

_FORMAT = 1
_METHOD = 1
"""Raise it when features, rules or the index change. Older ones are then derived again from the windows."""
_LEARN_AGAIN = "Restore it from a copy, or learn it again with --replace."


class _SensorEntry(BaseModel):
    name: str
    has_gravity: bool


class Manifest(BaseModel):
    format: int = _FORMAT
    method: int = _METHOD
    rate: float = Field(gt=0, allow_inf_nan=False)
    window_samples: int = Field(gt=0)
    sensors: list[_SensorEntry]
    arrays: str = Field(pattern=r"^arrays-\w+\.npz$")
    trials: list[ModelTrial] = []


def read_manifest(folder: Path) -> Manifest:
    try:
        written = json.loads((folder / MANIFEST).read_bytes())
        if written["format"] > _FORMAT:
            raise UsageError(
                f"{folder} has format {written['format']}, and this Ramify reads up to {_FORMAT}. "
                "Upgrade Ramify."
            )
        return Manifest.model_validate(written)
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(
            f"{folder} is not a knowledge base. Check the path, or make one: ramify motion learn "
            "PATH --out KB"
        ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot read {folder / MANIFEST}: {error.strerror}. Check its permissions."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{folder / MANIFEST} is damaged. {_LEARN_AGAIN}") from None


def load(folder: Path) -> Knowledge:
    manifest = read_manifest(folder)
    try:
        with (folder / manifest.arrays).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            sensors = {entry.name: _sensor(manifest, at, arrays) for at, entry in enumerate(manifest.sensors)}
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{folder / manifest.arrays} is missing or damaged. {_LEARN_AGAIN}") from error
    return Knowledge(manifest.rate, manifest.window_samples, sensors)


def save(knowledge: Knowledge, folder: Path, trials: list[ModelTrial]) -> None:
    """Derives whatever is missing. The manifest changes last, so a crash leaves the old one whole."""
    arrays = {
        f"{at}.{name}": array
        for at, sensor in enumerate(knowledge.sensors.values())
        for name, array in _arrays(sensor).items()
    }
    manifest = Manifest(
        rate=knowledge.rate,
        window_samples=knowledge.length,
        sensors=[
            _SensorEntry(name=name, has_gravity=sensor.feature_set.has_gravity)
            for name, sensor in knowledge.sensors.items()
        ],
        arrays=f"arrays-{secrets.token_hex(4)}.npz",
        trials=trials,
    )
    np.savez(folder / manifest.arrays, allow_pickle=False, **arrays)
    _write_manifest(manifest, folder)
    for old in folder.glob("arrays-*.npz"):
        if old.name != manifest.arrays:
            old.unlink()


def record_trial(folder: Path, trial: ModelTrial) -> None:
    with writing(folder):
        manifest = read_manifest(folder)
        manifest.trials = [*(other for other in manifest.trials if other.model != trial.model), trial]
        _write_manifest(manifest, folder)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """One writer at a time."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise UsageError(
            f"Cannot write to {folder}: {error.strerror}. Choose a folder that you can write to."
        ) from error


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    draft = folder / f".{MANIFEST}"
    draft.write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    draft.replace(folder / MANIFEST)


def _arrays(sensor: Sensor) -> dict[str, Any]:
    rules = [sensor.rule(pair) for pair in sensor.pairs()]
    return {
        **{f"examples.{name}": column for name, column in sensor.examples.columns().items()},
        "values": sensor.values,
        "usual": sensor.usual,
        **{f"space.{name}": array for name, array in vars(sensor.index.space).items()},
        **{
            f"rules.{one.name}": np.array([getattr(rule, one.name) for rule in rules]) for one in fields(Rule)
        },
    }


def _sensor(manifest: Manifest, at: int, arrays: Mapping[str, Any]) -> Sensor:
    def part(name: str, kind: type[Any]) -> dict[str, Any]:
        return {one.name: arrays[f"{at}.{name}.{one.name}"] for one in fields(kind)}

    entry = manifest.sensors[at]
    feature_set = FeatureSet(kind_of(entry.name), manifest.rate, entry.has_gravity)
    sensor = Sensor(feature_set, Examples(**part("examples", Examples)))
    if sensor.examples.windows.shape[1:] != (3, manifest.window_samples):
        raise ValueError("the windows are not as the manifest says")
    if manifest.method != _METHOD:
        return sensor
    values, columns = arrays[f"{at}.values"], part("rules", Rule)
    if values.shape != (len(sensor.examples), len(feature_set.features)):
        raise ValueError("the features are not as the manifest says")
    rules = {
        pair: Rule(**{name: column[row] for name, column in columns.items()})
        for row, pair in enumerate(sensor.pairs())
    }
    derived = Derived(values, Space(**part("space", Space)), arrays[f"{at}.usual"], rules)
    return Sensor(feature_set, sensor.examples, derived)
