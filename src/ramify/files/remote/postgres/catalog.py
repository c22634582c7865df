"""Which tables a URL names, and their columns and keys."""

import difflib
from dataclasses import dataclass

from ramify.errors import UsageError
from ramify.files.engine import identifier
from ramify.files.remote.postgres.connection import batch_of
from ramify.plurals import counted
from ramify.services.postgres import Connection
from ramify.services.urls import Url

MAX_TABLES = 200
_RELATIONS = """
SELECT c.oid, n.nspname, c.relname, c.relkind, obj_description(c.oid, 'pg_class'),
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
    c.relispartition OR c.relkind = 'f' OR EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY n.nspname IS DISTINCT FROM current_schema(), n.nspname COLLATE "C", c.relname COLLATE "C"
"""
_COLUMNS = """
WITH RECURSIVE typed AS (
    SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, false AS is_array
    FROM pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, attname, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
        greatest(modifier, typtypmod), is_array OR typtype <> 'd'
    FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd' OR (typcategory = 'A' AND typelem <> 0))
SELECT attnum, attname, format_type(type, NULL), format_type(type, modifier), is_array
FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd' AND NOT (typcategory = 'A' AND typelem <> 0)
ORDER BY attnum
"""
_KEYS = """
SELECT conkey, confrelid, confkey FROM pg_constraint
WHERE conrelid = %s AND contype IN ('p', 'f') ORDER BY conkey, conname
"""


@dataclass(frozen=True)
class Relation:
    oid: int
    schema: str
    name: str
    kind: str
    comment: str | None
    is_readable: bool
    is_incidental: bool
    """A partition, a foreign table or an extension's table, which is read only if it is named."""

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"

    @property
    def batch(self) -> str | None:
        return batch_of(self.name, self.comment) if self.kind == "r" else None


@dataclass(frozen=True)
class Attribute:
    number: int
    name: str
    type: str
    """That of an array's elements, or the one beneath a domain."""
    declared: str
    """The same with its size, as in `numeric(10,2)`."""
    is_array: bool


@dataclass(frozen=True)
class Key:
    columns: list[int]
    target: int
    """0 for a primary key."""
    references: list[int]


def relations(connection: Connection) -> list[Relation]:
    """Those of the current schema come first."""
    return [Relation(*row) for row in connection.execute(_RELATIONS)]


def attributes(connection: Connection, relation: Relation) -> list[Attribute]:
    return [Attribute(*row) for row in connection.execute(_COLUMNS, [relation.oid])]


def keys(connection: Connection, relation: Relation) -> list[Key]:
    return [Key(*row) for row in connection.execute(_KEYS, [relation.oid])]


def named_tables(url: Url) -> list[str]:
    return _listed(f"{url.options.get('tables', '')},{url.options.get('table', '')}")


def choose(url: Url, present: list[Relation]) -> tuple[list[Relation], list[str]]:
    """The relations to read, and a warning for those that are left out."""
    known = sorted({one.schema for one in present})
    schemas = _listed(url.options.get("schema", ""))
    if unknown := [schema for schema in schemas if schema not in known]:
        raise UsageError(
            f"{url} has no table in a schema {unknown[0]!r}. Those with tables: {', '.join(known) or 'none'}."
        )
    present = [one for one in present if one.schema in (schemas or known)]
    skipped = []
    if names := named_tables(url):
        chosen = list(dict.fromkeys(_find(url, name, present) for name in names))
    else:
        chosen = [one for one in present if not one.is_incidental]
        if closed := [one for one in chosen if not one.is_readable]:
            skipped.append(f"Skipped {_some(closed)}: this user has no SELECT privilege.")
        chosen = [one for one in chosen if one.is_readable]
        results = [one for one in chosen if one.batch]
        if 0 < len(results) < len(chosen):
            skipped.append(
                f"Skipped {_some(results)}: Ramify's own results are read only if ?tables= names them."
            )
            chosen = [one for one in chosen if not one.batch]
    if not chosen:
        raise UsageError(" ".join([f"Found no table in {url}. Check the database's name.", *skipped]))
    if len(chosen) > MAX_TABLES:
        raise UsageError(
            f"{url} has {counted(len(chosen), 'table')}, and the limit is {MAX_TABLES}. "
            "Choose some with ?schema=NAME or ?tables=A,B."
        )
    return chosen, skipped


def _find(url: Url, name: str, present: list[Relation]) -> Relation:
    for fold in (str, str.lower):
        for one in present:
            if fold(name) in (fold(one.name), fold(str(one))):
                return one
    near = difflib.get_close_matches(name, sorted({one.name for one in present}), n=3)
    cure = f"Did you mean {' or '.join(near)}?" if near else "Check ?tables= and ?schema=."
    raise UsageError(f"{url} has no table {name!r}. {cure}")


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _some(listed: list[Relation]) -> str:
    return ", ".join(map(str, listed[:10])) + (f" and {len(listed) - 10} more" if len(listed) > 10 else "")
