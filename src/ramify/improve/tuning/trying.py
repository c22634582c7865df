"""Trying an edited team on cases, as steps of the run that tunes it."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ramify.agents.agent import Agent
from ramify.agents.calling import outcome_of
from ramify.dispatch.answers import as_answer
from ramify.dispatch.job_tools import current_job
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.scorers import Scorer, score_of
from ramify.improve.tuning.edits import Edit, edited
from ramify.kernel.concurrency import map as map_concurrently
from ramify.kernel.context import note
from ramify.kernel.failures import describe
from ramify.kernel.scope import current_place, digest
from ramify.kernel.task import task
from ramify.models.calls import INTERCEPTOR
from ramify.models.protocol import CallUsage, Reply, Request


class Outcome(BaseModel):
    score: float
    said: str
    """The answer, or why there is none."""
    step: str


@dataclass
class Bench:
    lead: Agent[Any]
    scorer: Scorer
    concurrency: int

    async def outcomes(self, edits: Sequence[Edit], cases: Sequence[Case]) -> dict[str, Outcome]:
        team = edited(self.lead, edits)

        @task(name="case")
        async def try_on(case: Case, edits: list[Edit]) -> Outcome:
            step, token = current_place("A case")[0].step, current_job.set(case.job)
            assert step is not None
            try:
                output = await outcome_of(team(case.goal))
            finally:
                current_job.reset(token)
            if isinstance(output, Exception):
                return Outcome(score=0, said=f"(failed: {describe(output)})", step=step.key)
            score = await score_of(answer := as_answer(output), case, self.scorer)
            note(f"{score:.0%}: {answer.text}")
            return Outcome(score=score, said=answer.text, step=step.key)

        tried = await map_concurrently(
            lambda case: try_on(case, [*edits]), cases, concurrency=self.concurrency
        )
        return {case.id: outcome for case, outcome in zip(cases, tried, strict=True)}


@contextlib.contextmanager
def replaying_repeats() -> Iterator[None]:
    """A prompt that an edit did not touch gets the reply that it got before, and costs nothing."""
    replies: dict[str, Reply] = {}

    async def remember(agent: str, request: Request, send: Callable[[Request], Awaitable[Reply]]) -> Reply:
        key = digest(send.__self__.name, request.model_dump_json())  # type: ignore[attr-defined]
        if key in replies:
            return replies[key].model_copy(update={"usage": CallUsage(cost=0)})
        reply = await send(request)
        if not request.temperature or request.seed is not None:
            replies[key] = reply
        return reply

    resources = current_place("Tuning")[0].run.resources
    resources[INTERCEPTOR] = remember
    try:
        yield
    finally:
        del resources[INTERCEPTOR]
