"""The baseline: the same model asked once for DuckDB SQL, which runs with no access to files."""

import asyncio
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

import ramify
from benchmarks.pipelines.scoring import Output

_INSTRUCTION = (
    "Answer with DuckDB SQL and nothing else: one CREATE TABLE name AS SELECT statement for each output "
    "table. Each file is already loaded as the table of the same name."
)
_SECONDS = 60


def ask_once(
    model: ramify.Model, goal: str, files: Sequence[Path], instruction: str = _INSTRUCTION
) -> tuple[dict[str, Any], list[Output]]:
    with duckdb.connect(config={"memory_limit": "1GB", "temp_directory": ""}) as connection:
        # The inputs have a schema of their own, so that an output may take the name of one.
        connection.execute("CREATE SCHEMA inputs; USE inputs")
        shown = [_load(connection, file) for file in files]
        connection.execute("SET search_path = 'main,inputs'")
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        request = ramify.Request(
            messages=[
                ramify.Message(role="system", content=instruction),
                ramify.Message(role="user", content="\n\n".join([*shown, f"Goal: {goal}"])),
            ],
            prefill="```sql\n" if model.steerable else "",
            stop=["```"] if model.steerable else [],
            max_tokens=500,
        )
        reply = asyncio.run(model.generate(request)).message.content
        fenced = re.search(r"```\w*\n(.*?)(?:```|\Z)", reply, re.S)
        sql = fenced[1] if fenced else reply
        try:
            outputs = _run(connection, sql)
            text = f"Made {len(outputs)} table(s)."
        except duckdb.Error as error:
            outputs, text = [], str(error)
    return {"answered": bool(outputs), "text": text, "calls": 1, "work": [sql]}, outputs


def _load(connection: duckdb.DuckDBPyConnection, file: Path) -> str:
    """Makes a table of the file, and gives what the model is shown of it."""
    if file.suffix == ".yml":
        return f"{file.name}:\n{file.read_text(encoding='utf-8')}"
    if file.suffix == ".xlsx":
        read = connection.from_df(pd.read_excel(file, engine="calamine"))
    elif file.suffix == ".json":
        read = connection.read_json(str(file))
    else:
        is_utf8 = "\ufffd" not in file.read_text(encoding="utf-8", errors="replace")
        latin = None if is_utf8 else pd.read_csv(file, encoding="cp1252")
        read = connection.read_csv(str(file)) if latin is None else connection.from_df(latin)
    read.create(file.stem)
    table = connection.table(file.stem)
    columns = ", ".join(f'"{name}" {kind}' for name, kind in zip(table.columns, table.types, strict=True))
    rows = table.limit(3).df().to_csv(index=False, header=False, lineterminator="\n")
    return f"CREATE TABLE {file.stem} ({columns});\n/* SELECT * FROM {file.stem} LIMIT 3;\n{rows}*/"


def _run(connection: duckdb.DuckDBPyConnection, sql: str) -> list[Output]:
    listing = "SELECT table_oid, table_name FROM duckdb_tables() ORDER BY table_oid"
    before = connection.execute(listing).fetchall()
    timer = threading.Timer(_SECONDS, connection.interrupt)
    timer.start()
    try:
        if [one.type.name for one in connection.extract_statements(sql)] == ["SELECT"]:
            sql = f"CREATE TABLE result AS {sql}"
        connection.execute(sql)
        made = [table[1] for table in connection.execute(listing).fetchall() if table not in before]
        return [_output(connection, name) for name in made]
    finally:
        timer.cancel()


def _output(connection: duckdb.DuckDBPyConnection, name: str) -> Output:
    quoted = '"{}"'.format(name.replace('"', '""'))
    columns = connection.sql(f"FROM {quoted}").columns
    # No expected table is near this long, and a runaway join should not fill the memory.
    rows = connection.execute(f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {quoted} LIMIT 100000")
    return Output(name, columns, rows.fetchall())
