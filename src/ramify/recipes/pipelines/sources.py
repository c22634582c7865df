"""Finding a pipeline's sources among the files, adapting them, and naming how their columns have drifted."""

from collections.abc import Iterator, Mapping

from ramify.files import Database, QueryError, Table
from ramify.files.engine import first_line, identifier
from ramify.recipes.contract import find_tables, like, misfits
from ramify.recipes.pipelines.builder import Builder
from ramify.recipes.pipelines.drift.cut_files import ends_mid_row
from ramify.recipes.pipelines.drift.probe import Drift, Probe, some_of
from ramify.recipes.pipelines.pipeline import Contract
from ramify.recipes.recipe import Kind


def find_sources(database: Database, sources: Mapping[str, Contract]) -> tuple[dict[str, Table], list[Drift]]:
    """Each source's table, and why any has none."""
    tables, problems = find_tables(database, {name: in_the_file(one) for name, one in sources.items()})
    lost = zip((name for name in sources if name not in tables), problems, strict=True)
    return tables, [Drift(kind="table", table=name, text=text) for name, text in lost]


def in_the_file(source: Contract) -> dict[str, Kind]:
    return source.columns if source.file_columns is None else source.file_columns


def take_in(builder: Builder, sources: Mapping[str, Contract], tables: Mapping[str, Table]) -> list[Drift]:
    """Gives the builder each source, through its adapter. With no drift, their rules can be tested."""
    return [
        drift for name, table in tables.items() for drift in _take_in(builder, name, sources[name], table)
    ]


def _take_in(builder: Builder, name: str, source: Contract, table: Table) -> list[Drift]:
    builder.add_source(name, table)
    probe = builder.probe(name)
    if not table.row_count and (source.usual.rows or misfits(table, in_the_file(source))):
        return [probe.drift("empty", "", "has no rows. Export it again.")]
    if source.usual.rows and ends_mid_row(probe):
        return [probe.drift("cut", "", f"is cut short: {table.source} ends within a row. Export it again.")]
    if source.adapter:
        problems = misfits(table, in_the_file(source)) or _unread_under_new_names(table, source)
        try:
            if not problems:
                builder.adapt(name, source.adapter)
        except QueryError as error:
            problems = [first_line(error)]
        if problems:
            return [probe.drift("adapter", "", f"no longer fits steps/{name}.sql: {' '.join(problems)}")]
    return list(column_drifts(builder.probe(name), source))


def _unread_under_new_names(table: Table, source: Contract) -> list[str]:
    """After the adapter, the values that could not be read would not be beside their column."""
    present, needed = {column.name for column in table.columns}, in_the_file(source)
    if not present.issuperset(source.unreadable):
        return []
    return [
        f"{column} has values that cannot be read as its others are."
        for column in needed
        if column not in source.columns and f"{column}_unparsed" in present.difference(needed)
    ]


def column_drifts(probe: Probe, source: Contract) -> Iterator[Drift]:
    table = probe.table.model_copy(update={"name": probe.name})
    present = {column.name.lower() for column in table.columns}
    needed = set(map(str.lower, source.columns))
    for column, kind in source.columns.items():
        stray = f"{column}_unparsed"
        if column.lower() not in present:
            yield probe.drift("missing", "", _missing(column, table, source)).model_copy(
                update={"column": column}
            )
        elif problems := misfits(table, {column: kind}):
            examples = probe.tally(_as_text(column), most=3)
            if examples:
                text = problems[0].replace(". See how", f", such as {some_of(examples)}. See how")
                yield Drift(kind="kind", table=probe.name, column=column, text=text)
            else:
                yield probe.drift("filled", column, "is empty in every row.")
        elif stray.lower() in present - needed and column not in source.unreadable:
            examples = probe.tally(_as_text(stray), most=3)
            text = (
                f"has values that cannot be read as its others are, such as {some_of(examples)}. If they may "
                f"count as empty, list {column} under unreadable in the recipe."
            )
            yield probe.drift("unreadable", column, text)


def _as_text(column: str) -> str:
    return f"CAST({identifier(column)} AS VARCHAR)"


def _missing(column: str, table: Table, source: Contract) -> str:
    taken = {name.lower() for name in (*source.columns, *(source.usual.unused or []))}
    others = [one.name for one in table.columns if one.name.lower() not in taken]
    guess = "".join(f" Is {column} now {near}?" for near in like(column, others))
    label = "other" if source.usual.unused is None else "new"
    return f"has no column {column}." + (
        guess or f" Its {label} columns are {some_of(others)}." * bool(others)
    )
