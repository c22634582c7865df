"""From columns to the matrix that a model reads. Every train.py holds a copy, so it needs only NumPy."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
"""Numbers, and dates as days since 1970, with NaN for none; or text objects, with "" for none."""
Fields = dict[str, Any]

OPERATIONS: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    ">": lambda one, other: np.heaviside(one - other, 0),
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "log": lambda values: np.sign(values) * np.log1p(np.abs(values)),
    "sqrt": np.sqrt,
    "unless": lambda values, blank: np.where(values == blank, np.nan, values),
    "missing": lambda values: np.isnan(values).astype(float),
    "month": lambda days: days % 365.2425 // (365.2425 / 12),
    "weekday": lambda days: (days // 1 + 3) % 7,
    "hour": lambda days: days % 1 * 24,
}


def rows_of(columns: Columns, rows: Array | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def evaluate(formula: Any, columns: Columns) -> Array:
    """A formula is a column's name, a number, or a list such as ["/", "price", "area"]."""
    if isinstance(formula, str):
        return columns[formula]
    if not isinstance(formula, list):
        return np.full(len(next(iter(columns.values()))), float(formula))
    with np.errstate(all="ignore"):
        values = OPERATIONS[formula[0]](*(evaluate(part, columns) for part in formula[1:3]))
    return np.where(np.isfinite(values), values, np.nan)


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", text.lower()))


def encode_one(field: Fields, columns: Columns) -> Array:
    values = evaluate(field["from"], columns)
    if "table" in field:  # a row of numbers for each category, and a last one for any other
        places = {category: at for at, category in enumerate(field["categories"])}
        return np.array(field["table"], float)[[places.get(value, -1) for value in values]]
    if "words" in field:
        return np.array([[word in found for word in field["words"]] for found in map(words_in, values)])
    if "scale" in field:
        values = np.interp(np.where(np.isnan(values), field["usual"], values), *field["scale"])
    return np.clip(values, -1e30, 1e30)[:, None]


def encode(fields: list[Fields], columns: Columns) -> Array:
    return np.hstack([encode_one(field, columns) for field in fields], dtype=np.float32)


def row_keys(columns: Columns) -> Array:
    """A number for each row, which only its exact copies share."""
    rows = zip(*(columns[name].tolist() for name in sorted(columns)), strict=True)
    digests = b"".join(hashlib.blake2b(ascii(row).encode(), digest_size=8).digest() for row in rows)
    return np.frombuffer(digests, "<u8")
