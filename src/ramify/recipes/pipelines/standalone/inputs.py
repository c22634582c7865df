"""Parquet files as DataFrames, typed as `pandas.read_csv` would type them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
_CASTS = {
    **dict.fromkeys(_INTEGERS, "BIGINT"),
    **dict.fromkeys(("decimal", "float"), "DOUBLE"),
    **dict.fromkeys(("uuid", "enum"), "VARCHAR"),
    "timestamp with time zone": "TIMESTAMP",
}
_EXACT_IN_A_FLOAT = 2**53
_CHUNK_ROWS = 2048


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Input:
    def __init__(self, connection: duckdb.DuckDBPyConnection, file: Path) -> None:
        self._connection = connection.cursor()
        table = self._connection.read_parquet(unpatterned(file), hive_partitioning=False)
        kinds = {name: kind.id for name, kind in zip(table.columns, table.types, strict=True)}
        self.integers = {name for name, kind in kinds.items() if kind in _INTEGERS}
        casts = (
            f"CAST({quoted(name)} AS {_CASTS[kind]}) AS {quoted(name)}" if kind in _CASTS else quoted(name)
            for name, kind in kinds.items()
        )
        self._table = table.project(", ".join(casts))
        [(self.rows,)] = table.count("*").fetchall()
        self._dtypes = {name: dtype for name, kind in kinds.items() if (dtype := self._dtype(name, kind))}

    def whole(self) -> pd.DataFrame:
        return self._typed(self._table.df())

    def parts(self, keys: Sequence[str], rows: int) -> Iterator[pd.DataFrame]:
        """Of about that many rows. Those with equal keys stay together, and in their order."""
        if self.rows <= rows:
            yield self.whole()
            return
        names = {name.lower(): name for name in self._table.columns}
        keys = [names[key.lower()] for key in keys]
        order = f"ORDER BY {', '.join(map(quoted, keys))}, row_number() OVER ()" if keys else ""
        self._table.create_view("whole")
        stream = self._connection.execute(f"SELECT * FROM whole {order}")
        held: list[pd.DataFrame] = []
        while len(chunk := stream.fetch_df_chunk(max(rows // _CHUNK_ROWS, 1))):
            part = pd.concat([*held, self._typed(chunk)], ignore_index=True)
            end = _start_of_last_group(part[keys]) if keys else len(part)
            held = [part.iloc[end:].copy()] if end < len(part) else []
            if end:
                yield part.iloc[:end]
        yield from (part.reset_index(drop=True) for part in held)

    def _dtype(self, name: str, kind: str) -> str | None:
        """It is decided for the whole table, so that every part has the same."""
        if _CASTS.get(kind) == "VARCHAR" or kind == "varchar":
            return "str"
        if kind != "boolean" and kind not in _INTEGERS:
            return None
        own = quoted(name)
        [(count, low, high)] = self._table.aggregate(f"count({own}), min({own}), max({own})").fetchall()
        if kind == "boolean":
            return "bool" if count == self.rows else "object"
        if count == self.rows:
            return "int64"
        return "Int64" if count and max(-low, high) > _EXACT_IN_A_FLOAT else "float64"

    def _typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.astype(self._dtypes)
        for name in (name for name, dtype in self._dtypes.items() if dtype == "object"):
            frame[name] = frame[name].where(frame[name].notna(), np.nan)
        return frame


def _start_of_last_group(keys: pd.DataFrame) -> int:
    groups = keys.groupby(list(keys.columns), dropna=False, sort=False).ngroup().to_numpy()
    return int(np.argmax(groups == groups[-1]))


def unpatterned(file: Path) -> str:
    return "".join(f"[{one}]" if one in "[*?" else one for one in str(file))
