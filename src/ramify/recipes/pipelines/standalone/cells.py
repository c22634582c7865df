"""Any Python value as one cell of a table."""

import json
import math
import numbers
from collections.abc import Iterator, KeysView, Mapping, Set, ValuesView
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

SEQUENCES = (
    list,
    tuple,
    range,
    Set,
    ValuesView,
    Iterator,
    np.ndarray,
    pd.Index,
    pd.api.extensions.ExtensionArray,
)
_LARGEST_INTEGER = 2**63 - 1


def cell(value: Any) -> Any:
    """None, a bool, a number, a date, a time, a text, or a list of those."""
    plain = _plain(value)
    if isinstance(plain, list):
        return [text(item) if isinstance(item, list | dict) else item for item in plain]
    return text(plain) if isinstance(plain, dict) else plain


def text(plain: Any) -> str:
    if isinstance(plain, list | dict):
        return json.dumps(plain, ensure_ascii=False, default=text)
    if isinstance(plain, datetime) and plain.tzinfo is None and plain.time() == time():
        return str(plain.date())
    return str(plain)


def label(value: Any) -> str:
    """For a column's name, or a key."""
    if isinstance(value, tuple):
        return "_".join(filter(None, map(label, value)))
    plain = _plain(value)
    return (
        ""
        if plain is None
        else text(int(plain) if isinstance(plain, float) and plain.is_integer() else plain)
    )


def fields_of(value: Any) -> Mapping[Any, Any] | None:
    """Of a mapping, or of a named tuple such as the result of a statistical test."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return value if isinstance(value, Mapping) else None


def items_of(value: Any) -> list[Any]:
    """A set's order would differ from run to run."""
    if not isinstance(value, Set) or isinstance(value, KeysView):
        return list(value)
    try:
        return sorted(value)
    except TypeError:
        return sorted(value, key=str)


def says_something(index: pd.Index) -> bool:
    """Row numbers, even those that filtering has left gaps in, do not."""
    if any(name is not None for name in index.names):
        return True
    return bool(len(index)) and not pd.api.types.is_integer_dtype(index.dtype)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) <= _LARGEST_INTEGER else str(value)
    if isinstance(value, numbers.Real | Decimal):
        number = float(str(value)) if isinstance(value, np.floating) else float(value)
        return None if math.isnan(number) else number
    if isinstance(value, np.datetime64 | pd.Timestamp):
        return pd.Timestamp(value).to_pydatetime(warn=False)
    if isinstance(value, date | time):
        return value
    if isinstance(value, pd.DataFrame):
        return _plain((value.reset_index() if says_something(value.index) else value).to_dict("records"))
    if isinstance(value, pd.Series):
        return _plain(value.to_dict() if says_something(value.index) else value.tolist())
    if (fields := fields_of(value)) is not None:
        return {label(key): _plain(item) for key, item in fields.items()}
    if isinstance(value, SEQUENCES):
        return [_plain(item) for item in items_of(value)]
    if not isinstance(value, str) and (callable(value) or " object at 0x" in str(value)):
        raise TypeError(f"build returned a {type(value).__name__}, which no table can hold")
    return str(value)
