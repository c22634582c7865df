"""Finding a team: an installed one by its name, a YAML file, or any task as `module:object`."""

import importlib
import logging
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from ramify.answer import Job
from ramify.dispatch.job_tools import takes_job
from ramify.errors import UsageError
from ramify.goals import orders_writing
from ramify.journal.store import RunRecord
from ramify.kernel.failures import describe
from ramify.kernel.task import Task

BY_FIT = "auto"
"""In place of a team's name, it has one chosen for each goal, as `ramify run` does."""
GENERAL_LEAD = "lead"
JOINT_LEAD = "joint"
_LEADS = {GENERAL_LEAD: "ramify.dispatch.lead:team", JOINT_LEAD: "ramify.dispatch.joint.lead:team"}

Fit = Literal["only", "all", "part", "none"]
"""How much of a job a team can do. "only" is all of it, on files that no other team understands."""


def installed_teams() -> dict[str, str]:
    """Each team's `module:object`, by its name."""
    return {entry.name: entry.value for entry in entry_points(group="ramify.teams")}


def offers(job: Job) -> dict[str, tuple[Task[..., Any], Fit]]:
    """The installed teams that could do some of the job, as the `fits(job)` in each one's module says."""
    found: dict[str, tuple[Task[..., Any], Fit]] = {}
    for name, address in sorted(installed_teams().items()):
        try:
            team = load_task(name)
        except UsageError as error:
            logging.getLogger("ramify").warning("The team %s is left out: %s", name, error)
            continue
        fits = getattr(sys.modules[address.partition(":")[0]], "fits", None)
        fit: Fit = fits(job) if fits else "part"
        if fit != "none":
            found[name] = (team, fit)
    return found


def choose_team(job: Job) -> str:
    """The one team that plainly fits, or the lead of documents and tables, or else the general lead."""
    is_for_search = job.web is not None and (job.web.search or "").partition(":")[0] == "mcp"
    fits = {} if job.mcp and not is_for_search else {name: fit for name, (_, fit) in offers(job).items()}
    best = "only" if "only" in fits.values() else "all"
    whole = [name for name, fit in fits.items() if fit == best]
    if whole == ["research"] and table_found_earlier(job):
        return JOINT_LEAD
    if not whole and fits.keys() >= {"data", "research"} and not orders_writing(job.goal):
        return JOINT_LEAD
    return whole[0] if len(whole) == 1 else GENERAL_LEAD


def table_found_earlier(job: Job) -> Path | None:
    """The last table that research built in this conversation, for the data team to query."""
    for answer in (turn.answer for turn in reversed(job.earlier)):
        if any(item.cell for item in answer.evidence):
            tables = (Path(file) for file in answer.files if Path(file).match("result*.csv"))
            return next((table for table in tables if table.is_file()), None)
    return None


def load_team(name: str, folder: Path | None = None) -> Task[..., Any]:
    """A file or a `module:object` is looked for in `folder` first, by default the working folder."""
    if name.lower().endswith((".yaml", ".yml")):
        from ramify.dispatch.agent_teams import as_team
        from ramify.dispatch.team_file import TeamFile

        declared = TeamFile(folder / name if folder else Path(name))
        return as_team(declared.lead, uses_files=declared.uses_files)
    team = load_task(_LEADS.get(name, name), folder)
    if "ramify.agents.agent" in sys.modules:  # or else it is no agent, and the import would be wasted
        from ramify.agents.agent import Agent
        from ramify.dispatch.agent_teams import as_team

        if isinstance(team, Agent):
            return as_team(team, uses_files=False)
    return team


def load_task(name: str, folder: Path | None = None) -> Task[..., Any]:
    if ":" in name:
        team = import_object(name, None if name.startswith("ramify.") else folder or Path.cwd())
    elif name in (installed := installed_teams()):
        team = import_object(installed[name], None)
    else:
        names = ", ".join(sorted([*installed, *_LEADS]))
        raise UsageError(
            f"there is no team called {name!r}. Name an installed one ({names}), "
            "a YAML file, or a task of your own as module:object."
        )
    if not isinstance(team, Task):
        raise UsageError(f"{name} is not a task. Put @ramify.task on a function that takes a ramify.Job.")
    return team


def import_object(address: str, folder: Path | None) -> object:
    module, _, attribute = address.rpartition(":")
    if folder is not None:
        if module.endswith(".py"):
            folder, module = folder / Path(module).parent, Path(module).stem
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    try:
        found: object = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise UsageError(f"{address} cannot be loaded: {describe(error)}") from error
    return found


def team_of_run(record: RunRecord) -> Task[..., Any] | None:
    """The team of a run that `ramify run` began, as it is defined now. None for any other run."""
    return load_team(record.labels["team"], Path(record.folder)) if "team" in record.labels else None


def team_argument(team: Task[..., Any], job: Job) -> Job | str:
    """The job, or only its goal for a task that takes text."""
    if takes_job(team):
        return job
    first = next(iter(team.signature.parameters), None)
    if first is None or team.declared_type(first) not in (str, Any):
        raise UsageError(f"{team.name} cannot be a team: its first argument must be a ramify.Job or a str.")
    if job != Job(goal=job.goal):
        raise UsageError(
            f"{team.name} takes only a goal, so it would not see the files or options given. "
            "Leave them out, or declare its argument as a ramify.Job."
        )
    return job.goal
