"""How tables join: by declared keys, or where one column's values are another's."""

from collections import defaultdict
from collections.abc import Iterator

from ramify.files import Database, QueryError
from ramify.teams.data.catalogue import ColumnFacts, Link, TableFacts, quoted
from ramify.words import split, squash, stem, stems

_KEY_WORDS = {"id", "key", "code", "no", "nr", "num", "number", "ref", "sku", "uid"}
_LEAST_OVERLAP = 0.7
_MOST_TRIALS = 600
_FEW_TABLES = 6

Place = tuple[TableFacts, ColumnFacts]


def find_links(database: Database, tables: list[TableFacts]) -> list[Link]:
    names = {table.name for table in tables}
    links = [
        Link(table=table.name, columns=tuple(key.columns), target=key.table, references=tuple(key.references))
        for table in database.tables
        for key in table.foreign_keys
        if {table.name, key.table} <= names
    ]
    pointing = {(link.table, column) for link in links for column in link.columns}
    declared = {frozenset((link.table, link.target)) for link in links}
    for trial, ((table, column), (target, key)) in enumerate(_suspects(tables)):
        link = Link(table=table.name, columns=(column.name,), target=target.name, references=(key.name,))
        known = (table.name, column.name) in pointing or link.reverse() in links
        if known or frozenset((table.name, target.name)) in declared:
            continue
        if trial < _MOST_TRIALS and overlap(database, link) >= _LEAST_OVERLAP:
            links.append(link)
            pointing.add((table.name, column.name))
    return links if declared else links + list(_by_elimination(database, tables, links))


def _by_elimination(database: Database, tables: list[TableFacts], links: list[Link]) -> Iterator[Link]:
    """`user_id` may point at `customers.id`, if that is the one `id` left that has all its values."""
    for table in tables if len(tables) <= _FEW_TABLES else ():
        steps = [step for link in links for step in (link, link.reverse()) if step.table == table.name]
        reached, used = {table.name, *(step.target for step in steps)}, {step.columns[0] for step in steps}
        for column in table.columns:
            if column.unique or column.name in used or split(column.name)[1:] != ["id"]:
                continue
            suspects = [
                Link(table=table.name, columns=(column.name,), target=other.name, references=(key.name,))
                for other in tables
                if other.name not in reached and (key := other.column("id")) and key.unique
            ]
            if len(found := [link for link in suspects if overlap(database, link) == 1]) == 1:
                yield found[0]


def overlap(database: Database, link: Link) -> float:
    """The share of the first column's values that the second has."""
    column, key = quoted(link.columns[0]), quoted(link.references[0])
    try:
        [[share]] = database.query(
            f"""SELECT avg(CAST(k.v IS NOT NULL AS INTEGER))
                FROM (SELECT DISTINCT v FROM (SELECT CAST({column} AS VARCHAR) AS v FROM {quoted(link.table)}
                                              WHERE {column} IS NOT NULL LIMIT 5000)) AS c
                LEFT JOIN (SELECT CAST({key} AS VARCHAR) AS v FROM {quoted(link.target)}) AS k ON c.v = k.v"""
        ).rows
    except QueryError:
        return 0.0
    return share if isinstance(share, float | int) else 0.0


def _suspects(tables: list[TableFacts]) -> Iterator[tuple[Place, Place]]:
    """Columns that may point at a unique one. Small numbers overlap by chance, so they need a name."""
    by_name: dict[str, list[Place]] = defaultdict(list)
    by_value: dict[str, list[Place]] = defaultdict(list)
    for table in tables:
        for key in table.columns:
            if key.unique and key.kind in ("text", "number"):
                for name in _names_for(table, key):
                    by_name[name].append((table, key))
                for value in key.values if key.kind == "text" else ():
                    by_value[value].append((table, key))
    for table in tables:
        for column in table.columns:
            words = [stem(word) for word in split(column.name)]
            named = [
                place for start in range(len(words)) for place in by_name.get("".join(words[start:]), [])
            ]
            named.sort(key=lambda place: not stems(place[0].name) & set(words))
            valued = [place for value in column.values[:3] for place in by_value.get(value, [])[:3]]
            tried = {table.name}
            for target, key in named[:4] + (valued if column.kind == "text" else []):
                own_key = (
                    column.unique and stems(table.name) & set(words) and not stems(target.name) & set(words)
                )
                if target.name not in tried and not own_key:
                    tried.add(target.name)
                    yield (table, column), (target, key)


def _names_for(table: TableFacts, key: ColumnFacts) -> set[str]:
    """What a column that points at this one may be called."""
    own = "".join(stem(word) for word in split(key.name))
    things = [stem(word) for word in split(table.name)]
    if squash(key.name) in _KEY_WORDS:
        return {thing + ending for thing in ("".join(things), *things[-1:]) for ending in (own, "")}
    keyish = key.kind == "text" or key.name in table.key or squash(key.name).endswith(tuple(_KEY_WORDS))
    return {own} if keyish and own != "nam" else set()
