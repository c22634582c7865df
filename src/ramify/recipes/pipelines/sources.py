"""Finding a pipeline's sources among the files, and naming how their columns have drifted."""

from collections.abc import Mapping

from ramify.files import Database, Table
from ramify.recipes.contract import find_tables, misfits
from ramify.recipes.pipelines.pipeline import Contract


def find_sources(database: Database, sources: Mapping[str, Contract]) -> tuple[dict[str, Table], list[str]]:
    """Each source's table, and what is wrong with them."""
    tables, problems = find_tables(database, {name: source.columns for name, source in sources.items()})
    for name, table in tables.items():
        needed = sources[name].columns
        problems += misfits(table, needed)
        present = {column.name.lower() for column in table.columns} - set(map(str.lower, needed))
        problems += [
            f"{table.name}.{column} has values that cannot be read as its others are. "
            f"See {column}_unparsed with `ramify tables`."
            for column in needed
            if f"{column.lower()}_unparsed" in present and column not in sources[name].unreadable
        ]
    return tables, problems
