"""One input of a batch, as a run, in this process or on a worker."""

import asyncio
import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ramify.answer import Job
from ramify.dispatch.answers import read_answer
from ramify.dispatch.results import Result, result_of
from ramify.dispatch.teams import BY_FIT, choose_team, load_team, team_argument
from ramify.errors import RamifyError, is_an_outage
from ramify.journal.opening import open_store
from ramify.journal.store import JournalError, find_run
from ramify.journal.summary import summarise
from ramify.journal.tree import Usage
from ramify.kernel.budget import Budget
from ramify.kernel.task import Task
from ramify.running import start_or_resume


@dataclass(frozen=True)
class Setup:
    """What a batch's runs share."""

    name: str
    team: str
    folder: Path
    model: str | None
    budget: Budget

    def team_called(self, name: str) -> Task[..., Any]:
        return _team(self.name, name, self.folder)


class Outcome(NamedTuple):
    fields: dict[str, Any]
    is_the_models_fault: bool = False


async def attempt(peer: object, setup: Setup, run_id: str, job: Job) -> Outcome:
    """Only a journal that cannot be written is raised."""
    try:
        name = choose_team(job) if setup.team == BY_FIT else setup.team
        team, labels = setup.team_called(name), {"goal": job.goal, "team": name, "batch": setup.name}
        run = await start_or_resume(run_id, team, team_argument(team, job), setup.model, setup.budget, labels)
    except JournalError:
        raise
    except RamifyError as error:
        return failure(str(error))
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) is None or task.cancelling():
            raise
        return failure("the team was cancelled from within, as by awaiting a task that it had cancelled.")
    if run.status == "interrupted" and run.error is not None:
        raise run.error
    with open_store() as store:
        summary = summarise(store, find_run(store, run_id))
    result, output = result_of(summary), json.loads(summary.output or "null")
    own = {
        "output": None if read_answer(output) else output,
        "error": None if summary.output else result.answer,
    }
    return Outcome(result.model_dump(mode="json") | own, is_an_outage(run.error))


def failure(reason: str) -> Outcome:
    """Of an input that has no run to show."""
    lists = {name: [] for name in ("evidence", "checks", "warnings", "files")}  # type: ignore[var-annotated]
    known = {"status": "failed", "answer": reason, "usage": asdict(Usage()), "output": None, "error": reason}
    return Outcome(dict.fromkeys(Result.model_fields) | lists | known)


@lru_cache(maxsize=16)
def _team(batch: str, name: str, folder: Path) -> Task[..., Any]:
    """A batch loads each team once."""
    return load_team(name, folder)
