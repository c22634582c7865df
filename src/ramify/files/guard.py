"""Decides, from DuckDB's own parse, whether SQL is one query of the given tables and nothing else.

The engine is locked as well (see `opening`), so that a file or a setting is behind two walls.
"""

import difflib
import json
import math
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from ramify.errors import RamifyError
from ramify.files.engine import Connection, literal
from ramify.files.growth import is_bounded

_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
_FORBIDDEN_FUNCTIONS = {
    "current_setting",
    "currval",
    "getenv",
    "getvariable",
    "json_serialize_plan",
    "nextval",
    "pg_get_viewdef",
    "pg_sleep",
    "setseed",
    "setval",
    "sleep_ms",
    "write_log",
}
_INFLATING_FUNCTIONS = {"repeat", "lpad", "rpad", "range", "generate_series", "list_resize", "array_resize"}
"""Each builds one value of any size in one go. A size that is plainly too large is not even tried."""
_MAX_INFLATION = 100_000


class QueryError(RamifyError):
    """A query was refused, was wrong, or went over a limit."""


@dataclass(frozen=True)
class CheckedQuery:
    sql: str
    """Without its closing semicolon, so that it can stand inside another query."""
    parameters: frozenset[str]
    is_bounded: bool
    """Whether the engine's own limits can hold it."""


def check_query(connection: Connection, sql: str, tables: Collection[str]) -> CheckedQuery:
    if "\0" in sql:
        raise QueryError("The SQL holds a NUL character. Remove it.")
    statements = connection.extract_statements(sql)
    if len(statements) != 1:
        raise QueryError(f"Give exactly one SELECT statement; this SQL has {len(statements)}.")
    kind = statements[0].type
    if kind != duckdb.StatementType.SELECT:
        hint = " A PIVOT must list its values: ON column IN (…)." if "pivot" in sql.lower() else ""
        raise QueryError(f"Only a SELECT statement is allowed: the data is read-only.{hint}")
    [(serialized,)] = connection.execute(f"SELECT json_serialize_sql({literal(sql)})").fetchall()
    try:
        tree = json.loads(serialized)
        if tree["error"]:
            raise QueryError(f"Only a plain SELECT statement is allowed: {tree['error_message']}")
        visible = frozenset(name.lower() for name in tables)
        _check(tree["statements"], visible)
    except RecursionError:
        raise QueryError("The query is nested too deeply. Simplify it.") from None
    return CheckedQuery(without_semicolons(sql), frozenset(statements[0].named_parameters), is_bounded(tree))


def out_of_time(seconds: float) -> QueryError:
    return QueryError(
        f"The query was stopped at its time limit of {seconds:g} seconds. Check its join conditions."
    )


@contextmanager
def time_limit(cursor: Connection, seconds: float) -> Iterator[None]:
    finished, expired = threading.Event(), threading.Event()

    def watch() -> None:
        # An interrupt that lands between two statements is forgotten, so it is repeated.
        while not finished.wait(0.05 if expired.is_set() else seconds):
            expired.set()
            cursor.interrupt()

    watcher = threading.Thread(target=watch, name="ramify-query-limit", daemon=True)
    watcher.start()
    try:
        yield
    except duckdb.Error as error:
        if expired.is_set():
            raise out_of_time(seconds) from error
        raise
    finally:
        finished.set()
        watcher.join()


def _check(node: Any, visible: frozenset[str]) -> None:
    if isinstance(node, list):
        for item in node:
            _check(item, visible)
    elif isinstance(node, dict):
        for common in (node.get("cte_map") or {}).get("map", []):
            _check(common["value"], visible)
            visible |= {common["key"].lower()}
        _check_one(node, visible)
        for field, child in node.items():
            if field == "right" and node.get("type") == "RECURSIVE_CTE_NODE":
                _check(child, visible | {node["cte_name"].lower()})
            elif field == "function" and node.get("type") == "TABLE_FUNCTION":
                _check(child["arguments"], visible)  # As a table, `range` streams its rows.
            elif field != "cte_map":
                _check(child, visible)


def _check_one(node: dict[str, Any], visible: frozenset[str]) -> None:
    kind = node.get("type")
    if kind == "BASE_TABLE":
        name = ".".join(node["qualified_name"]["path"])
        if name.lower().removeprefix("main.") not in visible:
            near = difflib.get_close_matches(name.lower(), sorted(visible), n=3, cutoff=0.3)
            hint = f" Did you mean {' or '.join(near)}?" if near else ""
            raise QueryError(f"Catalog Error: Table with name {name} does not exist!{hint}")
    elif kind == "TABLE_FUNCTION":
        name = node["function"].get("function_name", "").lower()
        if name not in _TABLE_FUNCTIONS:
            raise QueryError(f"{name}() is not allowed: a query can read only the given tables.")
    elif kind == "SHOW_REF" and node.get("query") is None:
        raise QueryError("SHOW is not allowed: a query can read only the given tables.")
    elif isinstance(kind, str) and kind.startswith(("INSERT_", "UPDATE_", "DELETE_", "MERGE_", "COPY_")):
        raise QueryError("Only a SELECT statement is allowed: the data is read-only.")
    elif str(node.get("function_name")).lower() in _FORBIDDEN_FUNCTIONS:
        raise QueryError(f"{node['function_name']}() is not allowed: a query can read only the given tables.")
    elif str(node.get("function_name")).lower() in _INFLATING_FUNCTIONS and _size(node) > _MAX_INFLATION:
        raise QueryError(f"{node['function_name']}() is not allowed to build a value that large.")


def _size(node: Any) -> float:
    """The largest number written in an expression, with products for what multiplies."""
    if isinstance(node, list):
        return max(map(_size, node), default=1)
    if not isinstance(node, dict):
        return 1
    if node.get("class") == "CONSTANT":
        written = str(node["literal"].get("text")).replace("_", "")
        return float(written) if re.fullmatch(r"[0-9]+\.?[0-9]*([eE]\+?[0-9]+)?", written) else 1
    if str(node.get("function_name")).lower() in ("*", "repeat"):
        return math.prod(map(_size, node["arguments"]))
    return _size(list(node.values()))


def without_semicolons(sql: str) -> str:
    if ";" not in sql:
        return sql
    encoded = bytearray(sql.encode())
    for offset, _ in duckdb.tokenize(sql):
        if encoded[offset : offset + 1] == b";":
            encoded[offset] = ord(" ")
    return encoded.decode()
