"""Whatever a step returns, as a table with plain names and plain types."""

import json
from collections.abc import Collection
from datetime import date, time
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from .cells import SEQUENCES, cell, fields_of, items_of, label, says_something, text
from .inputs import quoted

_EXACT_IN_A_FLOAT = 2**53
_ITEM_TYPES = {"boolean": "BOOLEAN", "integer": "BIGINT", "number": "DOUBLE"}


def as_table(
    connection: duckdb.DuckDBPyConnection, result: Any, integers: Collection[str], *, is_a_part: bool
) -> duckdb.DuckDBPyRelation:
    """`integers` are the columns that were that in an input. A part leaves its empty columns untyped."""
    columns, selected = {}, []
    for at, (name, values) in enumerate(_named_columns(_as_frame(result)).items()):
        columns[f"c{at}"], expression = _column(values, name in integers)
        is_untyped = is_a_part and values.isna().all()
        selected.append(f"{'NULL' if is_untyped else expression.format(f'c{at}')} AS {quoted(name)}")
    if not columns:
        raise ValueError("build returned a table with no columns")
    return connection.from_df(pd.DataFrame(columns)).project(", ".join(selected))


def _as_frame(result: Any) -> pd.DataFrame:
    if result is None:
        raise TypeError("build returned None. End it with `return` and its result")
    if isinstance(result, pd.DataFrame):
        return result
    if isinstance(result, pd.Series):
        is_named = isinstance(result.name, str | tuple)
        return result.to_frame(result.name if is_named else "value")
    if fields_of(result) is not None:
        items = [result]
    elif isinstance(result, SEQUENCES) and not (isinstance(result, np.ndarray) and result.ndim == 0):
        items = items_of(result)
    else:
        items = [result]
    records = [item.to_dict() if isinstance(item, pd.Series) else fields_of(item) for item in items]
    if items and all(record is not None for record in records):
        rows = [dict(record or {}) for record in records]
    elif items and all(isinstance(item, list | tuple | np.ndarray) for item in items):
        rows = [{f"column_{at + 1}": value for at, value in enumerate(item)} for item in items]
    else:
        return pd.DataFrame({"value": _objects(items)})
    keys = dict.fromkeys(key for row in rows for key in row)
    frame = pd.DataFrame({at: _objects([row.get(key) for row in rows]) for at, key in enumerate(keys)})
    return frame.set_axis([label(key) for key in keys], axis="columns")


def _objects(values: list[Any]) -> pd.Series:
    return pd.Series([cell(value) for value in values], dtype=object)


def _named_columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    own = [(label(name), frame.iloc[:, at].reset_index(drop=True)) for at, name in enumerate(frame.columns)]
    levels = []
    for index in map(frame.index.get_level_values, range(frame.index.nlevels)):
        name, values = label(index.name) or "index", pd.Series(index)
        if says_something(index) and not any(name == other and values.equals(same) for other, same in own):
            levels.append((name, values))
    columns: dict[str, pd.Series] = {}
    taken: set[str] = set()
    for at, (stem, values) in enumerate([*levels, *own]):
        name = stem = stem.replace("\0", "") or f"column_{at + 1}"
        copies = 1
        while name.lower() in taken:
            name = f"{stem}_{(copies := copies + 1)}"
        taken.add(name.lower())
        columns[name] = values
    return columns


def _column(values: pd.Series, was_integer: bool) -> tuple[pd.Series, str]:
    """What DuckDB reads, and the expression that types it."""
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.CategoricalDtype):
        names = np.array([*map(label, values.cat.categories), None], dtype=object)
        return pd.Series(names[values.cat.codes], dtype="str"), "{}"
    if isinstance(values.dtype, pd.StringDtype) or pd.api.types.infer_dtype(values) == "string":
        return values.astype("str"), "{}"
    if values.dtype.kind == "b":
        return values, "{}"
    if values.dtype.kind in "iu":
        is_huge = values.dtype.kind == "u" and (values >= 2**63).any()
        return values, "{}" if is_huge else "CAST({} AS BIGINT)"
    if values.dtype.kind == "f":
        values = values.astype("float64")
        known = values.dropna()
        is_whole = was_integer and ((known % 1 == 0) & (known.abs() <= _EXACT_IN_A_FLOAT)).all()
        return values, "CAST({} AS BIGINT)" if is_whole else "{}"
    if values.dtype.kind == "M":
        if values.dt.tz is not None:
            return values.dt.tz_convert("UTC").dt.as_unit("us"), "{}"
        known = values.dropna()
        return values.dt.as_unit("us"), "CAST({} AS DATE)" if known.equals(known.dt.normalize()) else "{}"
    return _of_objects([cell(value) for value in values], was_integer)


def _of_objects(cells: list[Any], was_integer: bool) -> tuple[pd.Series, str]:
    kind = _kind(cells)
    if kind in _ITEM_TYPES:
        dtype = {"boolean": "boolean", "integer": "Int64", "number": "float64"}[kind]
        return _column(pd.Series(cells, dtype=dtype), was_integer)
    if kind == "date":
        has_zones = any(getattr(one, "tzinfo", None) for one in cells)
        return _column(pd.to_datetime(pd.Series(cells, dtype=object), utc=has_zones), was_integer)
    if kind == "list":
        item_type = _ITEM_TYPES.get(_kind([item for one in cells for item in one or ()]), "VARCHAR")
        if item_type == "VARCHAR":
            cells = [one and [None if item is None else text(item) for item in one] for one in cells]
        texts = [None if one is None else json.dumps(one) for one in cells]
        return pd.Series(texts, dtype="str"), f"""from_json({{}}, '["{item_type}"]')"""
    texts = [None if one is None else text(one) for one in cells]
    return pd.Series(texts, dtype="str"), "CAST({} AS TIME)" if kind == "time" else "{}"


def _kind(cells: list[Any]) -> str:
    types = {type(one) for one in cells if one is not None}
    kinds = {"boolean": bool, "integer": int, "number": int | float, "date": date, "time": time, "list": list}
    fitting = (kind for kind, wanted in kinds.items() if all(issubclass(one, wanted) for one in types))
    return next(fitting, "text") if types else "text"
