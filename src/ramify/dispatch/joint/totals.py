"""A total before a day and from then on. Code writes the query, as a small model mixes the two up."""

from datetime import date
from pathlib import Path

from pydantic import BaseModel

from ramify.answer import Answer
from ramify.dispatch.joint.stock import Measure
from ramify.files import open_tables
from ramify.files.engine import identifier
from ramify.folders import home_folder
from ramify.kernel.context import run_id
from ramify.kernel.task import task
from ramify.recipes import make_recipe, run_recipe

_UNEVEN = 1.25


class Change(BaseModel):
    measure: Measure
    day: date

    @property
    def question(self) -> str:
        return (
            f"What is the sum of {self.measure.column} over all rows of {self.measure.table} "
            f"with {self.measure.dated_by} before {self.day}, and from then on?"
        )


@task(name="total before and after")
def before_and_after(change: Change, paths: list[Path], reading: dict[str, str], out: str | None) -> Answer:
    measure, day = change.measure, change.day
    total, dated = f"SUM({identifier(measure.column)})", identifier(measure.dated_by)
    sql = (
        f"SELECT\n  COALESCE({total} FILTER ({dated} < '{day}'), 0) AS total_before,\n"
        f"  COALESCE({total} FILTER ({dated} >= '{day}'), 0) AS total_after\nFROM {identifier(measure.table)}"
    )
    with open_tables(paths, reading) as database:
        recipe = make_recipe(
            database,
            goal=change.question,
            sql=sql,
            rows=database.query(sql),
            conditions=[],
            periods=[],
            paths=paths,
            reading=reading,
        )
        kept = home_folder() / "recipes" / f"{run_id()}.toml"
        answer = run_recipe(database, recipe, today=day, out=Path(out) if out else None, save_as=kept)
    if answer.table is not None:
        before, after = (float(str(cell)) for cell in answer.table.rows[0])
        answer.text = (
            f"Total {measure.column} was {before:,.2f} before {day.day} {day:%B %Y} and {after:,.2f} "
            f"from then on, {'up' if after > before else 'down'} by {abs(after - before):,.2f}."
        )
        answer.warnings.append(_caveat(measure, day))
    return answer


def _caveat(measure: Measure, day: date) -> str:
    before, after = (day - measure.first).days, (measure.last - day).days + 1
    caveat = "The totals show what changed, and not that this was the cause."
    if max(before, after) > _UNEVEN * min(before, after):
        caveat += f" They cover unlike spans: {before:,} days before {day}, and {after:,} from then on."
    return caveat
