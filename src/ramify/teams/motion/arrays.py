"""Arrays and data frames, saved as Parquet so that they are read exactly as files are."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from ramify.errors import UsageError
from ramify.files.discovery import format_by_name
from ramify.files.engine import literal

_DEFAULT_COLUMNS = ["acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z"]

Columns = dict[str, NDArray[Any]]


def as_files(
    data: object, labels: object, columns: Sequence[str] | None, folder: Path
) -> tuple[list[Path], Path | None]:
    """The recordings' paths, and that of the labels if they are intervals."""
    intervals = _intervals(labels, folder)
    given = [data] if _is_path(data) else data
    if isinstance(given, list | tuple) and given and all(map(_is_path, given)):
        if labels is not None and intervals is None:
            raise UsageError("With files, labels must be a file, or a list of (start, end, activity).")
        return [Path(path).expanduser().absolute() for path in given], intervals
    table, samples = _table(data, columns)
    if labels is not None and intervals is None:
        rows = len(next(iter(table.values())))
        each = np.asarray(labels, dtype=object)
        if each.ndim > 1 or (each.ndim and len(each) * samples != rows):
            raise UsageError(f"labels has shape {each.shape}. Give one label, or {rows // samples:,}.")
        table["activity"] = np.repeat(each, rows // each.size)
    return [_saved(table, folder / "data.parquet")], intervals


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _intervals(labels: Any, folder: Path) -> Path | None:
    if isinstance(labels, os.PathLike) or (isinstance(labels, str) and format_by_name(labels)):
        return Path(labels).expanduser().absolute()
    if isinstance(labels, Mapping) or hasattr(labels, "columns"):
        return _saved(_table(labels, None)[0], folder / "labels.parquet")
    if not isinstance(labels, list | tuple) or not labels:
        return None
    if all(isinstance(row, list | tuple) and len(row) == 3 for row in labels):
        names, rows = ["start", "end", "activity"], labels
    elif all(hasattr(row, "activity") for row in labels):
        names = ["recording", "start", "end", "activity"]
        rows = [[getattr(row, name) for name in names] for row in labels]
    else:
        return None
    return _saved(
        dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)), folder / "labels.parquet"
    )


def _table(data: Any, columns: Sequence[str] | None) -> tuple[Columns, int]:
    """The columns, and how many rows one label stands for."""
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        if columns is not None:
            raise UsageError(
                "columns= names an array's columns. To pick a frame's, use channels={\"acc\": [x, y, z]}."
            )
        names = data if isinstance(data, Mapping) else getattr(data, "column_names", None) or data.columns
        table = {
            name: column for key in names for name, column in _split(str(key), np.asarray(data[key])).items()
        }
        index = getattr(data, "index", None)
        if hasattr(index, "dtype") and (index.name or index.dtype.kind in "Mm"):  # type: ignore[union-attr]
            table.setdefault(str(index.name or "time"), np.asarray(index))  # type: ignore[union-attr]
        if len({column.shape for column in table.values()}) != 1 or next(iter(table.values())).ndim != 1:
            shapes = {name: column.shape for name, column in table.items()}
            raise UsageError(f"The columns must be of one length, and their shapes are {shapes}.")
        return table, 1
    try:
        array = np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError):
        raise UsageError(
            "Give paths, a data frame, or one array of numbers. Recordings of different lengths go in one "
            "data frame, with a column called recording."
        ) from None
    width = array.shape[-1] if array.ndim in (2, 3) and array.size else 0
    names = _DEFAULT_COLUMNS[: width * (width in (3, 6))] if columns is None else list(map(str, columns))
    if not width or len(set(names)) != width:
        raise UsageError(
            "Give paths, a data frame, or numbers shaped (samples, channels) or (recordings, samples, "
            f"channels), not {type(data).__name__} of shape {array.shape}. Unless the channels are "
            f"{', '.join(_DEFAULT_COLUMNS)}, or the first three of those, name each in columns=[...]."
        )
    table = dict(zip(names, array.reshape(-1, width).T, strict=True))
    if array.ndim == 2:
        return table, 1
    return {"recording": np.arange(len(array)).repeat(array.shape[1]), **table}, array.shape[1]


def _split(name: str, column: NDArray[Any]) -> Columns:
    """`{"wrist_acc": samples}` holds a sensor's three axes."""
    is_sensor = column.ndim == 2 and column.shape[1] == 3
    return {f"{name}_{axis}": column[:, at] for at, axis in enumerate("xyz")} if is_sensor else {name: column}


def _saved(table: Columns, file: Path) -> Path:
    plain = {
        name: _as_text(column)
        if column.dtype.kind in "OUS"
        else np.ascontiguousarray(column, column.dtype.newbyteorder("="))
        for name, column in table.items()
    }
    with duckdb.connect() as connection:
        connection.register("given", plain)
        connection.execute(f"COPY given TO {literal(str(file))} (FORMAT parquet)")
    return file


def _as_text(column: NDArray[Any]) -> NDArray[np.object_]:
    texts = {
        value: "" if str(value) in ("None", "nan", "<NA>", "NaT") else str(value)
        for value in set(column.tolist())
    }
    return np.array([texts.get(value, "") for value in column.tolist()], dtype=object)
