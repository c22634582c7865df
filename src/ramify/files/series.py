"""Offers files that are parts of one table, such as a file for each month, as that table too."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from ramify.files.columns.dates import is_month
from ramify.files.discovery import without_compression
from ramify.files.engine import Connection, describe, identifier, literal
from ramify.files.layout.summaries import is_summary
from ramify.files.names import plain_identifier, unused_name
from ramify.files.schema import Table

_TELLING_WIDTH = 4
"""Tables this wide do not have the same columns by chance."""
_COLUMNS_OF_ANY_LIST = {"id", "key", "code", "name", "label", "title", "description"}
_MOST = 0.75
_MANY_SUBJECTS = 8
_ROWS_COMPARED = 100_000
_LISTED = 3


def find_series(tables: list[Table]) -> list[list[Table]]:
    """Tables belong together if they have the same columns, or numbered names and mostly the same."""
    candidates = _sole_tables(tables)
    in_collections = _in_collections(candidates)
    by_shape: dict[tuple[frozenset[str], str], list[Table]] = defaultdict(list)
    for table in candidates:
        columns = _columns(table)
        is_wide = len(columns) >= _TELLING_WIDTH and "column_1" not in columns
        is_telling = is_wide or table.name in in_collections
        by_shape[columns, "" if is_telling else "".join(undated_words(table.name)[:1])].append(table)
    groups: list[list[Table]] = []
    for alike in by_shape.values():
        kin = next((group for group in groups if _continues(group[-1], alike[0])), None)
        if kin is None:
            groups.append(alike)
        else:
            kin += alike
    return [
        parts
        for group in groups
        for parts in _by_subject(group)
        if len(parts) > 1 and not _are_two_reports(parts, len(candidates))
    ]


def warn_of_strays(table: Table, parts: list[Table], others: list[Table]) -> None:
    """A file of a collection whose header was typed otherwise must not be missed in silence."""
    folders, titles = {_file(part).parent for part in parts}, {part.title for part in parts}
    columns = _columns(parts[0])
    neighbours = _sole_tables([each for each in others if _file(each).parent in folders])
    strays = [
        each.name
        for each in neighbours
        if each.name not in table.parts
        and _columns(each) != columns
        and ((each.title and each.title in titles) or _mostly_same(columns, _columns(each)))
    ]
    if strays and len(parts) >= _MOST * len(neighbours):
        table.warn(f"It lacks the rows of {_listed(strays)}, in the same folder but with other columns.")


def _sole_tables(tables: list[Table]) -> list[Table]:
    """The tables that have a file or a sheet to themselves, but for a summary."""
    tables = [table for table in tables if not is_summary(table)]
    tables_from = Counter(str(table.source) for table in tables)
    first_formats: dict[object, str] = {}
    sole = []
    for table in tables:
        path = Path(without_compression(table.source.path))
        # `sales.csv` and `sales.xlsx` are one table saved twice.
        first_format = first_formats.setdefault((path.parent, path.stem, _columns(table)), table.source.path)
        if first_format == table.source.path and tables_from[str(table.source)] == 1:
            sole.append(table)
    return sole


def _in_collections(tables: list[Table]) -> set[str]:
    """The names of like files, such as one for each state, that share a title or fill their folder."""
    in_folder = Counter(map(_undated_folder, tables))
    alike: dict[tuple[str, frozenset[str]], list[Table]] = defaultdict(list)
    for table in tables:
        alike[_undated_folder(table), _columns(table)].append(table)
    names: set[str] = set()
    for (folder, columns), group in alike.items():
        # A few subjects, each with a file for every month, are a few series.
        if "column_1" in columns or len(set(map(_subject, group))) < min(len(group), _MANY_SUBJECTS):
            continue
        titles = Counter(table.title for table in group if table.title)
        fills_folder = len(group) >= max(3, _MOST * in_folder[folder]) and not columns <= _COLUMNS_OF_ANY_LIST
        names.update(table.name for table in group if fills_folder or titles[table.title] > 1)
    return names


def _by_subject(group: list[Table]) -> list[list[Table]]:
    """`fraud/ohio.csv` and `theft/ohio.csv` count different things, if each folder has other states too."""
    by_folder: dict[str, list[Table]] = defaultdict(list)
    for table in group:
        by_folder[_undated_folder(table)].append(table)
    subjects = [{_subject(table) for table in tables} for tables in by_folder.values()]
    collections = [each for each in subjects if len(each) > 1]
    share_names = sum(map(len, collections)) > len(set().union(*collections))
    titles = [{_words(table.title) for table in tables} for tables in by_folder.values() if len(tables) > 1]
    own_titles = {title for each in titles if len(each) == 1 for title in each if title}
    return list(by_folder.values()) if share_names or len(own_titles) > 1 else [group]


def _are_two_reports(parts: list[Table], among: int) -> bool:
    """Among many other tables, two with names and titles of their own only have the same layout."""
    titles, subjects = {_words(part.title) for part in parts}, {_subject(part) for part in parts}
    return len(parts) == len(subjects) == len(titles) == 2 and all(titles) and among > 2 * len(parts)


def _file(table: Table) -> Path:
    return Path(table.source.path, table.source.member or "")


def _undated_folder(table: Table) -> str:
    return _words(str(_file(table).parent))


def _subject(table: Table) -> str:
    return _words(f"{Path(without_compression(_file(table).name)).stem} {table.source.sheet or ''}")


def _words(text: str) -> str:
    return " ".join(undated_words(text.lower()))


def combine(connection: Connection, parts: list[Table], taken: Iterable[str]) -> tuple[Table, str]:
    """The table of all the parts' rows, and the SQL that defines it. Each part gets a note of it."""
    name = _name_for(parts, {other.lower() for other in taken})
    folder = Path(os.path.commonpath([Path(part.source.path).parent for part in parts]))
    labels = [str(part.source).removeprefix(f"{folder}{os.sep}") for part in parts]
    origin = unused_name("source_file", (column.name for part in parts for column in part.columns))
    types = _types_of_values(connection, parts)
    selects = []
    for part, label in zip(parts, labels, strict=True):
        own = {column.name.lower() for column in part.columns}
        cells = [
            f"{identifier(column) if part.name in typed and column.lower() in own else 'NULL'} "
            f"AS {identifier(column)}"
            for column, typed in types.items()
        ]
        selects.append(
            f"SELECT {', '.join(cells)}, {literal(label)} AS {origin} FROM {identifier(part.name)}"
        )
    sql = _union(selects)
    table = describe(connection, f"({sql})", name, folder)
    table.parts = [part.name for part in parts]
    table.title = _shared_title(parts)
    table.notes.append(f"It has all the rows of {_listed(table.parts)}. {origin!r} says where each is from.")
    _warn_of_differences(table, parts, types)
    _warn_of_overlap(connection, table, selects, origin)
    doubts = [
        f"In {label}: {text}" for part, label in zip(parts, labels, strict=True) for text in part.warnings
    ]
    for doubt in doubts[:_LISTED]:
        table.warn(doubt)
    if len(doubts) > _LISTED:
        table.warn(f"Its parts have more warnings, {len(doubts)} in all. `ramify tables` shows them.")
    for part in parts:
        part.notes.append(f"It is one of {len(parts)} like tables. {name!r} has the rows of them all.")
    return table, sql


def _columns(table: Table) -> frozenset[str]:
    return frozenset(c.name.lower() for c in table.columns if not c.name.endswith("_unparsed"))


def undated_words(name: str) -> list[str]:
    """The words of a table's name that do not say which part it is."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"^t_(?=\d)|(?<![a-z])[qhw]\d+", "", name))
    return [word for word in words if not is_month(word)]


def _continues(earlier: Table, later: Table) -> bool:
    are_named_alike = undated_words(earlier.name) == undated_words(later.name)
    return are_named_alike and _mostly_same(_columns(earlier), _columns(later))


def _mostly_same(one: frozenset[str], other: frozenset[str]) -> bool:
    return 3 * len(one & other) >= 2 * len(one | other)


def _name_for(parts: list[Table], taken: set[str]) -> str:
    shared = [
        word
        for word in undated_words(parts[0].name)
        if all(word in undated_words(part.name) for part in parts)
    ]
    paths = {Path(part.source.path) for part in parts}
    first = Path(parts[0].source.path)
    is_collection = len({_subject(part) for part in parts}) > 1
    folder = Path(os.path.commonpath([path.parent for path in paths])) if is_collection else first.parent
    name = plain_identifier("_".join(shared) or (first.stem if len(paths) == 1 else folder.name))
    return unused_name(f"{name}_all", taken) if name in taken else name


def _shared_title(parts: list[Table]) -> str:
    first, *others = (part.title.split() for part in parts)
    return " ".join(word for word in first if all(word in other for other in others)).rstrip(":,-– ")


def _types_of_values(connection: Connection, parts: list[Table]) -> dict[str, dict[str, str]]:
    """Each column's type in each part. An empty column reads as text, so it has no say."""
    spellings: dict[str, str] = {}
    types: dict[str, dict[str, str]] = defaultdict(dict)
    for part in parts:
        for column in part.columns:
            types[spellings.setdefault(column.name.lower(), column.name)][part.name] = column.type
    for name, typed in types.items():
        if len(set(typed.values())) > 1:
            for owner in [owner for owner, kind in typed.items() if kind == "VARCHAR"]:
                filled = f"SELECT 1 FROM {identifier(owner)} WHERE {identifier(name)} IS NOT NULL LIMIT 1"
                if not connection.execute(filled).fetchall():
                    del typed[owner]
    return types


def _union(selects: list[str]) -> str:
    """Balanced, because the engine limits how deeply a query may nest."""
    if len(selects) == 1:
        return selects[0]
    middle = len(selects) // 2
    return f"({_union(selects[:middle])}) UNION ALL ({_union(selects[middle:])})"


def _warn_of_differences(table: Table, parts: list[Table], types: dict[str, dict[str, str]]) -> None:
    columns = {part.name: _columns(part) for part in parts}
    for name, typed in types.items():
        lacking = [part for part, own in columns.items() if name.lower() not in own]
        if 0 < len(lacking) < len(parts):
            table.warn(f"Column {name!r} is missing from {_listed(lacking)}, and empty in those rows.")
        texts = [part for part, kind in typed.items() if kind == "VARCHAR"]
        if 0 < len(texts) < len(typed):
            table.warn(f"Column {name!r} is text in {_listed(texts)}, so it is text throughout.")


def _warn_of_overlap(connection: Connection, table: Table, selects: list[str], origin: str) -> None:
    """A copy of a file, or an export that includes an earlier one, would be counted twice."""
    cells = ", ".join(identifier(column.name) for column in table.columns if column.name != origin)
    limit = _ROWS_COMPARED // len(selects)
    starts = _union([f"SELECT *, {n} FROM ({select}) LIMIT {limit}" for n, select in enumerate(selects)])
    repeated = connection.execute(
        f"""SELECT part FROM (
            SELECT part, min(part) OVER same <> max(part) OVER same AS is_shared
            FROM (SELECT hash({cells}) AS digest, #{len(table.columns) + 1} AS part FROM ({starts}))
            WINDOW same AS (PARTITION BY digest)
        ) GROUP BY 1 HAVING avg(is_shared::INT) >= 0.5 ORDER BY 1"""
    ).fetchall()
    if repeated:
        names = _listed([table.parts[part] for (part,) in repeated])
        table.warn(f"Most rows of {names} are in another of its parts too. Sums may count them twice.")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(repr, names[:_LISTED])) + more
