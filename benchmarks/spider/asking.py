"""One question put to the data team, outside an evaluation."""

from pathlib import Path
from typing import Any

import ramify
from benchmarks.spider.cases import Case
from ramify.teams.data import team


async def ask_team(model: ramify.Model, case: Case) -> dict[str, Any]:
    run = await ramify.arun(team, ramify.Job(goal=case["question"], paths=[Path(case["path"])]), model=model)
    answer = run.output
    return {
        "run": run.id,
        "sql": next((item.text for item in answer.evidence if item.kind == "sql"), None),
        "rows": answer.table.rows if answer.table else None,
        "text": answer.text,
        "warnings": answer.warnings,
        "calls": run.usage.model_calls,
    }
