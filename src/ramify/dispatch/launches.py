"""From what a person asks, at any door, to the task and the arguments that a run starts with."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from ramify.answer import Job, WebAccess
from ramify.dispatch.job_tools import takes_job
from ramify.dispatch.jobs import follow_up, refuse_bad_job
from ramify.dispatch.places import Places
from ramify.dispatch.teams import BY_FIT, choose_team, load_team, team_argument
from ramify.errors import UsageError
from ramify.goals import orders_writing
from ramify.kernel.task import Task
from ramify.services.urls import is_url, place


@dataclass(frozen=True)
class Launch:
    task: Task[..., Any]
    args: tuple[object, ...]
    model: str | None
    labels: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Files:
    """Paths and URLs as the person gave them, and how to read them."""

    paths: Sequence[str | Path] = ()
    out: str | None = None
    as_of: date | None = None
    reading: Mapping[str, str] | None = None

    def job(self, goal: str, places: Places, mcp: str | None = None) -> Job:
        return Job.model_construct(
            goal=goal,
            out=places.out(None if self.out is None else place(self.out)),
            paths=places.paths([place(path) for path in self.paths]),
            as_of=self.as_of,
            mcp=mcp,
            reading=dict(self.reading or {}),
        )


@dataclass(frozen=True, kw_only=True)
class Research:
    """How far a question is followed, and where to."""

    depth: int | None = None
    breadth: int | None = None
    web: WebAccess | None = None
    is_served: bool = False
    """The web is a server's standing leave. No earlier run adds to it, and a team need not take it."""


def launch_team(
    goal: str,
    files: Files,
    places: Places,
    *,
    team: str | None = None,
    model: str | None = None,
    after: str | None = None,
    mcp: str | None = None,
    research: Research | None = None,
) -> Launch:
    if any(re.match(r"(?i)\s*https?://", str(path)) for path in files.paths):
        raise UsageError(
            "a web page is not given as a path. Put its address in the goal, and allow the web with --web: "
            'ramify run "What does https://example.com/terms say of refunds?" --web'
        )
    research, team = research or Research(), None if team == BY_FIT else team
    job = files.job(goal, places, mcp)
    job.depth, job.breadth, job.web = research.depth, research.breadth, research.web
    if after is not None:
        earlier = follow_up(after, job)
        if not job.paths:
            places.hold_sources(earlier.labels)
        job, team, model = earlier.job, team or earlier.team, model or earlier.model
    if research.is_served:
        job.web = research.web
    refuse_bad_job(job)
    has_a_source = team or job.paths or job.web or job.mcp or job.earlier
    if not has_a_source and re.search(r"(?i)\bhttps?://\w", goal) and not orders_writing(goal):
        raise UsageError(
            "the goal names a web page, and Ramify reads the web only when it is allowed to. Add --web, "
            "or save the page and give it as a file."
        )
    labels = (
        _labels(job, places) | {"team": team or choose_team(job)} | ({} if team else {"chosen": "by fit"})
    )
    task = load_team(labels["team"])
    if research.is_served and not takes_job(task):
        job.web = None
    return Launch(task, (team_argument(task, job),), model, labels)


def launch_recipe(
    recipe: str,
    files: Files,
    places: Places,
    *,
    values: Mapping[str, str] | None = None,
    repair: bool = False,
    model: str | None = None,
) -> Launch:
    if repair:
        from ramify.teams.data.pipelines.repair.repairing import repair as task
    else:
        from ramify.recipes.rerunning import rerun as task

    job, file = _job_of_recipe(recipe, files, places)
    return Launch(task, (job, file, dict(values or {})), model, _labels(job, places))


def launch_export(recipe: str, files: Files, places: Places, target: str) -> Launch:
    from ramify.recipes.rerunning import export

    if files.out is not None and is_url(files.out):
        raise UsageError("a project is exported to a local folder, not to a URL. Give --out DIR.")
    job, file = _job_of_recipe(recipe, files, places)
    return Launch(export, (job, file, target), None, _labels(job, places))


def _job_of_recipe(given: str, files: Files, places: Places) -> tuple[Job, Path]:
    from ramify.recipes.recipe_file import RECIPE_NAME
    from ramify.recipes.rerunning import read_any

    if is_url(given):
        raise UsageError(
            "the recipe comes first, and must be a local file or folder: ramify rerun RECIPE [URL…]"
        )
    file = Path(place(given))
    if file.is_dir():
        file /= RECIPE_NAME
    recipe = read_any(file)
    paths = [place(path) for path in files.paths or recipe.inputs]
    cure = "Give the files after the recipe: ramify rerun RECIPE PATH…"
    if not paths:
        raise UsageError(f"{file} lists no inputs. {cure}")
    if missing := next((path for path in paths if not (is_url(path) or os.path.lexists(path))), None):
        raise UsageError(
            f"there is no file or folder {missing}. Check the path."
            if files.paths
            else f"the recipe's input {missing} is no longer there. {cure}"
        )
    job = replace(files, paths=paths).job(recipe.goal.strip() or file.name, places)
    refuse_bad_job(job)
    return job, file


def _labels(job: Job, places: Places) -> dict[str, str]:
    return {"goal": job.goal, **({"out": job.out} if job.out else {}), **places.labels}
