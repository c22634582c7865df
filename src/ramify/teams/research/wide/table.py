"""The manager of a table. It calls no model, so nothing that it holds grows a prompt."""

from pydantic import BaseModel

import ramify
from ramify.plurals import counted
from ramify.teams.research.excerpts import orders_among
from ramify.teams.research.findings import Cell, Table
from ramify.teams.research.looking import material_for, mentions
from ramify.teams.research.sources import Sources
from ramify.teams.research.wide.form import Form
from ramify.teams.research.wide.merging import absorb, merged
from ramify.teams.research.wide.rows import Row, fill
from ramify.teams.research.wide.units import Deal, Unit

_PER_FIELD = 2


class Built(BaseModel):
    table: Table
    dropped: int
    """Values that the model gave, and that failed their check."""
    warnings: list[str]


@ramify.task(name="fill the table")
async def build(deal: Deal, sources: Sources, workers: int) -> Built:
    form = deal.form

    async def fill_one(unit: Unit) -> list[Row]:
        return await fill(unit, form, deal.owner, sources)

    async def complete(row: Row) -> None:
        """It sends a worker back for each empty cell, if some passage on its row has not been read."""
        for field in [field for field in form.fields if field not in row.cells]:
            if (unit := await _unread(row, field, sources)).passages:
                for more in await fill(unit, Form(kind=form.kind, fields=[field]), deal.owner, sources):
                    absorb(row, more.model_copy(update={"read": []}))

    found = await ramify.map(fill_one, deal.units, concurrency=workers)
    rows = merged([row for own in found for row in own])
    await ramify.map(complete, rows, concurrency=workers)
    ramify.note(f"{counted(len(rows), 'row')}, from {sum(map(len, found)):,} before merging")
    return Built(
        table=Table(
            columns=[form.kind, *form.fields],
            rows=[[row.name, *(row.cells.get(field, Cell()) for field in form.fields)] for row in rows],
        ),
        dropped=sum(row.dropped for row in rows),
        warnings=orders_among([passage for unit in deal.units for passage in unit.passages]),
    )


async def _unread(row: Row, field: str, sources: Sources) -> Unit:
    name = str(row.name.value)
    unit = await look_further(name, field, row.file, row.read, sources)
    if not unit.passages and not row.file and sources.web and sources.web.search:
        found = await material_for(f"{name} {field}", sources, _PER_FIELD)
        unit.passages = [one for one in found.passages if mentions([one], name) and "://" in one.source]
    return unit


@ramify.task(name="look further")
def look_further(
    name: str, field: str, file: str | None, read: list[tuple[str, int]], sources: Sources
) -> Unit:
    hits = sources.collection.search(field if file else f"{name} {field}", _PER_FIELD + 1, source=file)
    unread = [one.passage for one in hits if (one.passage.source, one.passage.number) not in read]
    return Unit(
        passages=[one for one in unread if file or mentions([one], name)][:_PER_FIELD], name=name, file=file
    )
