"""One query: mended, run and checked."""

import hashlib
import json

from pydantic import BaseModel
from sqlglot import exp

import ramify
from ramify.files import QueryError, Rows
from ramify.recipes import check_query, doubts
from ramify.teams.data.corrections import unheeded
from ramify.teams.data.fit import misfits
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.mending.draft import Mend
from ramify.teams.data.mending.lists import number_the_rows
from ramify.teams.data.mending.passes import mend


class Trial(BaseModel):
    sql: str
    mends: list[Mend] = []
    fault: str | None = None
    """The engine's error or a failed check. Such a query is never the answer."""
    doubts: list[str] = []
    misfits: list[str] = []
    warnings: list[str] = []
    empty: bool = False
    simple: bool = False
    """One table and no subquery."""
    result: str = ""
    """A digest that is equal for equal results."""


class _Faulty(ramify.Rejected):
    """It is raised so that the tree shows the query as rejected."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.fault)
        self.trial = trial.model_dump_json()


async def try_query(inputs: Inputs, brief: Brief, sql: str, habits: bool) -> Trial:
    try:
        return await _checked(inputs, brief, sql, habits)
    except _Faulty as faulty:
        return Trial.model_validate_json(faulty.trial)


@ramify.tool(name="mend, run and check", effect="pure")
def _checked(inputs: Inputs, brief: Brief, sql: str, habits: bool) -> Trial:
    with inputs.open() as (database, catalogue):
        draft = mend(sql, database, catalogue, brief, habits=habits)
        trial = Trial(sql=sql)
        if draft is not None:
            trial = Trial(sql=sql, mends=draft.mends, misfits=misfits(draft), warnings=draft.warnings)
            trial.simple = len(draft.selects()) == 1 and draft.tree.find(exp.Join) is None
            number_the_rows(draft)
            trial.sql = draft.tree.sql("duckdb", comments=False)
        trial.misfits += unheeded(brief, catalogue, inputs.corrections, trial.sql)
        dated = trial.sql.replace("CURRENT_DATE", f"DATE '{brief.today}'")
        try:
            rows = database.query(dated)
        except QueryError as error:
            trial.fault = str(error).splitlines()[0][:300]
        else:
            failed = [
                check for check in check_query(database, dated, rows, brief.conditions) if not check.passed
            ]
            trial.fault = " ".join(check.detail for check in failed) or None
            trial.doubts = doubts(database, dated, rows)
            trial.empty = all(cell is None for row in rows.rows for cell in row)
            trial.result = _digest(rows)
            if draft is None or not any(draft.tables(select) for select in draft.selects()):
                trial.fault = "The query reads none of the tables."
    if trial.fault:
        raise _Faulty(trial)
    ramify.note("; ".join([*(mend.text for mend in trial.mends), *trial.doubts]) or "passed")
    return trial


def _digest(rows: Rows) -> str:
    """Whatever the order of the rows, and the names and order of the columns."""
    cells = [
        sorted(f"{c:.9g}" if isinstance(c, float | int) else json.dumps(c) for c in row) for row in rows.rows
    ]
    return hashlib.sha256(json.dumps([rows.row_count, sorted(cells)]).encode()).hexdigest()[:16]
