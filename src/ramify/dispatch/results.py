"""How a run ended, as the one object that every door gives."""

from typing import Literal

from pydantic import BaseModel

from ramify.answer import Answer, Check, Evidence, ResultTable
from ramify.dispatch.answers import recorded_answer
from ramify.journal.summary import RunSummary
from ramify.journal.tree import Usage


class Result(BaseModel):
    run: str
    status: Literal["running", "done", "failed", "paused"]
    answer: str
    """The answer, or why there is none."""
    table: ResultTable | None
    evidence: list[Evidence]
    checks: list[Check]
    warnings: list[str]
    files: list[str]
    recipe: str | None
    usage: Usage


def result_of(summary: RunSummary) -> Result:
    """An interrupted run is `paused`, and a team that ended with no checked answer has `failed`."""
    answer = recorded_answer(summary) or Answer(text=_why_not(summary), answered=False)
    ended = "done" if answer.answered else "failed"
    status = {"done": ended, "interrupted": "paused"}.get(summary.status, summary.status)
    fields = {name: getattr(answer, name) for name in Result.model_fields.keys() & Answer.model_fields}
    return Result.model_validate(
        {**fields, "run": summary.record.id, "status": status, "answer": answer.text, "usage": summary.usage}
    )


def _why_not(summary: RunSummary) -> str:
    if summary.status == "paused":
        return f"paused: {'; '.join(summary.pauses.values())}"
    return summary.error or ("" if summary.status == "running" else summary.status)
