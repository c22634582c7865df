"""Loading a model, which may be anyone's. It is only data, and NumPy checks every index into it."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from ramify.errors import UsageError
from ramify.recipes.prediction.metrics import METRICS
from ramify.recipes.prediction.model import MODEL_FORMAT, Arrays, Model

_MOST_BYTES = 4 * 2**30
_FAULTS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, MemoryError)


class _About(BaseModel, strict=True):
    target: str
    metric: str
    classes: list[str]
    class_weights: list[float]
    columns: dict[str, Literal["number", "date", "category", "words"]] = Field(min_length=1)
    categories: dict[str, list[str]]
    members: list[dict[str, JsonValue]] = Field(min_length=1)


@contextmanager
def refusing_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except (*_FAULTS, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(
            f"{file} is damaged, or is not a model that Ramify saved. Copy it again, or remake it with the "
            "train.py beside it."
        ) from error


def read_model(file: Path) -> Model:
    try:
        with refusing_damage(file), zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
                raise ValueError("too large")
            about = json.loads(archive.read("model.json"))
            if about["format"] > MODEL_FORMAT:
                raise UsageError(
                    f"{file} is a model in format {about['format']}, and this Ramify reads format "
                    f"{MODEL_FORMAT}. Upgrade Ramify."
                )
            if _About.model_validate(about).metric not in METRICS:
                raise ValueError("no such metric")
            names = (name for name in archive.namelist() if name.endswith(".npy"))
            arrays = {name[:-4]: np.lib.format.read_array(archive.open(name), False) for name in names}
            model = Model(about, arrays)
            for number, member in enumerate(about["members"]):
                if member["form"] == "trees":
                    _refuse_loops(model.part(number))
            return model
    except OSError as error:
        raise UsageError(
            f"Cannot read the model {file}: {error.strerror}. Keep it beside its recipe."
        ) from None


def _refuse_loops(trees: Arrays) -> None:
    inner = np.flatnonzero(trees["left"] >= 0)
    if not all(trees[side].ndim == 1 and (trees[side][inner] > inner).all() for side in ("left", "right")):
        raise ValueError("a branch leads backwards")
