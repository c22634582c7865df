"""A column's way from PostgreSQL to DuckDB: the text that the server sends, and the type that it is given."""

import re

from ramify.files.engine import Connection, identifier
from ramify.files.remote.postgres.catalog import Attribute

_TYPES = {
    "boolean": "BOOLEAN",
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "double precision": "DOUBLE",
    "numeric": "DOUBLE",
    "money": "DOUBLE",
    "date": "DATE",
    "time without time zone": "TIME",
    "time with time zone": "TIMETZ",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMPTZ",
    "interval": "INTERVAL",
    "uuid": "UUID",
    "json": "JSON",
    "jsonb": "JSON",
    "bytea": "BLOB",
}
_TEXT_IN_ARRAYS = ("money", "interval", "bytea", "json", "jsonb")
_SENT = {
    "money": "{0}::numeric",
    "bytea": "encode({0}, 'hex')",
    "character": "{0}::text",
    "interval": "CASE WHEN NOT isfinite({0}) THEN {0}::text ELSE "
    "(extract(year FROM {0}) * 12 + extract(month FROM {0}))::bigint || ' months ' || "
    "extract(day FROM {0})::bigint || ' days ' || extract(hour FROM {0})::bigint * 3600000000 + "
    "extract(minute FROM {0})::bigint * 60000000 + extract(microseconds FROM {0})::bigint "
    "|| ' microseconds' END",
}
_DIGITS = 38


def sent(attribute: Attribute) -> str:
    """PostgreSQL's SQL for the column."""
    template = "to_json({0})" if attribute.is_array else _SENT.get(attribute.type, "{0}")
    return template.format(identifier(attribute.name))


def typed(engine: Connection, texts: str, cell: str, attribute: Attribute) -> tuple[str, str | None]:
    """DuckDB's SQL for the column `cell` of the relation `texts`, and a warning if its type is lost."""
    kind = _TYPES.get(attribute.type, "VARCHAR")
    if attribute.is_array:
        return _array(engine, texts, cell, attribute), None
    if kind == "VARCHAR":
        return cell, None
    if kind == "BLOB":
        return f"unhex({cell})", None
    if attribute.type in ("numeric", "money"):
        if exact := _decimal(engine, texts, cell, attribute.declared):
            return f"CAST({cell} AS {exact})", None
        warning = f"{attribute.name} is read as floating point: it has a NaN, or needs over {_DIGITS} digits."
        return f"CAST({cell} AS DOUBLE)", warning
    if not (kind in ("DATE", "INTERVAL", "JSON") or kind.startswith("TIMESTAMP")):
        return f"CAST({cell} AS {kind})", None
    value = _with_era(cell) if kind[:5] in ("DATE", "TIMES") else cell
    if _any(engine, texts, f"{cell} IS NOT NULL AND TRY_CAST({value} AS {kind}) IS NULL"):
        return cell, f"{attribute.name} is read as text: it has a value that a {kind} cannot hold."
    return f"CAST({value} AS {kind})", None


def _with_era(cell: str) -> str:
    """DuckDB would take PostgreSQL's closing BC for a time zone, and drop it."""
    moved = rf"regexp_replace({cell}, '^(\S+)(.*) BC$', '\1 (BC)\2')"
    return f"CASE WHEN ends_with({cell}, ' BC') THEN {moved} ELSE {cell} END"


def _decimal(engine: Connection, texts: str, cell: str, declared: str) -> str | None:
    [(whole, scale, is_odd)] = engine.execute(
        f"""SELECT coalesce(max(length(ltrim(split_part({cell}, '.', 1), '-0'))), 0),
        coalesce(max(length(split_part({cell}, '.', 2))), 0),
        bool_or({cell} IN ('NaN', 'Infinity', '-Infinity')) FROM {texts}"""
    ).fetchall()
    if is_odd or whole + scale > _DIGITS:
        return None
    size = re.fullmatch(r"numeric\((\d+),(\d+)\)", declared)
    if size and int(size[2]) <= int(size[1]) <= _DIGITS:
        return f"DECIMAL({size[1]}, {size[2]})"
    return f"DECIMAL({_DIGITS}, {scale})"


def _array(engine: Connection, texts: str, cell: str, attribute: Attribute) -> str:
    """A list or, with several dimensions or an item that does not fit, JSON."""
    kind = "VARCHAR" if attribute.type in _TEXT_IN_ARRAYS else _TYPES.get(attribute.type, "VARCHAR")
    items = f"CAST(CAST({cell} AS JSON) AS VARCHAR[])"
    unfit = f"ends_with(item, ' BC') OR (item IS NOT NULL AND TRY_CAST(item AS {kind}) IS NULL)"
    is_unfit = f"len(list_filter({items}, lambda item: {unfit})) > 0"
    if _any(engine, texts, f"starts_with({cell}, '[[') OR {'false' if kind == 'VARCHAR' else is_unfit}"):
        return f"CAST({cell} AS JSON)"
    return f"CAST({items} AS {kind}[])"


def _any(engine: Connection, texts: str, condition: str) -> bool:
    return bool(engine.execute(f"SELECT 1 FROM {texts} WHERE {condition} LIMIT 1").fetchall())
