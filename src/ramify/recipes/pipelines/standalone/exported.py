"""Running a Python step in an exported project, where its tables are DuckDB's."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb

from .calling import call
from .inputs import quoted, unpatterned

_PROJECT = Path(__file__).absolute().parents[1]


def run_step(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    tables: Sequence[duckdb.DuckDBPyRelation],
    keys: Sequence[str] | None = None,
    part_rows: int = 0,
) -> duckdb.DuckDBPyRelation:
    """What `build` in steps/NAME.py makes of the tables. A figure that it leaves open goes to figures/."""
    os.environ.setdefault("MPLBACKEND", "agg")
    code = (_PROJECT / "steps" / f"{name}.py").read_text("utf-8")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        files = [folder / f"given-{at}.parquet" for at in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            _storable(table).write_parquet(str(file))
        parts = list(map(unpatterned, call(name, code, files, folder, keys, part_rows)))
        stacked = _storable(connection.read_parquet(parts, union_by_name=True, hive_partitioning=False))
        made = quoted(f"{name}__returned")
        connection.register("parts__", stacked)
        connection.execute(f"CREATE OR REPLACE TEMP TABLE {made} AS FROM parts__")
        connection.unregister("parts__")
        if (picture := folder / f"{name}.png").exists():
            (_PROJECT / "figures").mkdir(exist_ok=True)
            shutil.copyfile(picture, _PROJECT / "figures" / picture.name)
    return connection.sql(f"SELECT * FROM {made}")


def _storable(table: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """With the types that Ramify's own Parquet files have."""
    casts = []
    for name, kind in zip(map(quoted, table.columns), map(str, table.types), strict=True):
        is_text = kind == '"NULL"' or "HUGEINT" in kind or "INTERVAL" in kind
        casts.append(
            f"CAST({name} AS {'BIGINT' if kind == 'HUGEINT' else 'VARCHAR' if is_text else kind}) AS {name}"
        )
    return table.project(", ".join(casts))
