"""Following the sources' columns through the steps."""

from ramify.files.engine import identifier
from ramify.recipes.pipelines import Step, tables_read
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.contracts.python_uses import read_python
from ramify.teams.data.pipelines.contracts.sql_uses import read_sql
from ramify.teams.data.pipelines.contracts.uses import Trace, Uses


def uses_of(bench: Bench, sources: list[str], steps: list[Step]) -> Uses:
    builder, uses = bench.builder, Uses()
    for name in sources:
        uses.traces[name] = {
            one.name.lower(): [Trace(name, one.name)] for one in builder.tables[name].columns
        }
    names = {builder.tables[name].name: name for name in sources}
    links = [
        link.model_copy(update={"table": names[link.table], "target": names[link.target]})
        for link in bench.files.links
        if link.table in names and link.target in names
    ]
    for step in steps:
        made = read_sql(builder, uses, step.sql) if step.sql else None
        if made is None:
            made = _by_name(uses, step)
            if step.python:
                read_python(uses, step, links)
            else:
                named = step.ask.column.lower() if step.ask else step.sql.lower()
                uses.note(
                    (one for name, traces in made.items() if name in named for one in traces), "computed"
                )
        columns = [one.name.lower() for one in builder.tables[step.name].columns]
        uses.traces[step.name] = {name: made.get(name, []) for name in columns}
        for test in step.reject.values():
            read_sql(builder, uses, f"SELECT {test}\nFROM {identifier(step.name)}")
        if step.output:
            uses.note((one for traces in uses.traces[step.name].values() for one in traces), "shown")
    return uses


def _by_name(uses: Uses, step: Step) -> dict[str, list[Trace]]:
    """Where code cannot be followed, a column is taken to be the one of the same name."""
    return {
        name: traces for table in reversed(tables_read(step)) for name, traces in uses.traces[table].items()
    }
