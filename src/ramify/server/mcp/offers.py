"""The tools that the server lists, and what each stands for."""

import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from mcp.types import Tool, ToolAnnotations

from ramify.answer import Job
from ramify.dispatch.job_tools import takes_job
from ramify.dispatch.teams import installed_teams, load_team, team_argument
from ramify.errors import UsageError
from ramify.periods import find_periods
from ramify.recipes.lexing import parameter_names
from ramify.recipes.recipe import PeriodPart, Recipe
from ramify.recipes.recipe_file import RECIPE_NAME
from ramify.recipes.rerunning import read_any
from ramify.server.mcp.arguments import Arguments, Goal, GoalOnFiles, Rerun, RerunAny, Resume, schema_of
from ramify.server.mcp.bounds import full_path
from ramify.server.mcp.replies import Reply

_RUN = (
    "Answers a question, or does a job, on the person's files: CSV, Excel, Parquet, JSON, SQLite and more, "
    "of any size. Give paths, and do not read the files first. It picks the team that fits, and returns the "
    "answer with its table, charts, evidence and checks, and often a recipe to rerun. Start with this tool."
)
_RERUN = (
    "Runs a saved recipe again with the same checks, on its own files as they are now or on new ones of the "
    "same shape. It is fast, and needs no model unless the recipe has a model step."
)
_RESUME = (
    "Carries on a run that this server began and that paused, failed, was cancelled or timed out. It repeats "
    "no finished step. It cannot grant an approval: only the person can."
)
_BUILT_IN_TEAMS = {
    "data": "Answers a question about tables, or makes a table, chart or statistic from them, and checks it.",
    "query": "The data team, held to one checked SQL query. For when `run` mistook a plain question.",
    "pipeline": "The data team, held to a pipeline of checked steps that clean, join and reshape tables.",
    "analysis": "The data team, held to an analysis: figures such as a correlation, a test or a regression.",
    "motion": "Names the activities in motion sensor recordings. `paths` must include a knowledge base.",
}
_JSON_TYPES = {bool: "boolean", int: "number", float: "number"}


@dataclass(frozen=True)
class Offer:
    tool: Tool
    shape: type[Arguments]
    team: str | None = None
    recipe: str | None = None
    inputs: Sequence[str] = ()
    """The recipe's, as they were when the person offered it."""


def gather_offers(teams: Sequence[str], recipes: Sequence[str]) -> dict[str, Offer]:
    """By the name of each tool."""
    offers: dict[str, Offer] = {}
    for offer in [
        Offer(_tool("run", "Reach a goal on files", _RUN, GoalOnFiles), GoalOnFiles),
        Offer(_tool("rerun", "Rerun a recipe", _RERUN, RerunAny), RerunAny),
        Offer(_tool("resume", "Resume a run", _RESUME, Resume), Resume),
        *_installed(),
        *map(_own_team, teams),
        *map(_recipe, recipes),
    ]:
        if (other := offers.setdefault(offer.tool.name, offer)) != offer:
            raise UsageError(
                f"{other.team or other.recipe} and {offer.team or offer.recipe} would both be the tool "
                f"{offer.tool.name}. Rename one."
            )
    return offers


def _installed() -> Iterator[Offer]:
    for name in sorted(installed_teams()):
        try:
            yield _team(name, name)
        except UsageError as error:
            print(f"ramify: the team {name} is left out: {error}", file=sys.stderr)


def _own_team(given: str) -> Offer:
    if given.lower().endswith((".yaml", ".yml")):
        return _team(Path(given).stem, full_path(given))
    module, colon, name = given.rpartition(":")
    if module.endswith(".py"):
        given, module = f"{full_path(module)}:{name}", Path(module).stem
    return _team(module if colon and name == "team" else name, given)


def _team(name: str, address: str) -> Offer:
    team = load_team(address)
    team_argument(team, Job(goal=""))
    about = _BUILT_IN_TEAMS.get(address) or inspect.cleandoc(team.__doc__ or f"Gives a goal to {name}.")
    shape = GoalOnFiles if takes_job(team) else Goal
    return Offer(_tool(f"team_{name}", f"Team: {name}", about, shape), shape, team=address)


def _recipe(given: str) -> Offer:
    file = recipe_file(full_path(given))
    recipe, name = read_any(file), file.resolve().parent.name if file.name == RECIPE_NAME else file.stem
    about = f"{recipe.goal.strip() or name}\n\nReruns this saved recipe, with its checks."
    tool = _tool(f"recipe_{name}", f"Recipe: {name}", about, Rerun)
    properties = tool.input_schema["properties"]
    if not recipe.inputs:
        tool.input_schema["required"] = ["paths"]
    if isinstance(recipe, Recipe) and (named := _parameters(recipe)):
        properties["parameters"] |= {"properties": named, "additionalProperties": False}
    else:
        del properties["parameters"]
    if not isinstance(recipe, Recipe):
        del properties["as_of"]
    return Offer(tool, Rerun, recipe=str(file), inputs=recipe.inputs)


def recipe_file(path: str) -> Path:
    return Path(path, RECIPE_NAME) if Path(path).is_dir() else Path(path)


def _parameters(recipe: Recipe) -> dict[str, dict[str, Any]]:
    declared = {name.lower(): value for name, value in recipe.parameters.items()}
    found: dict[str, dict[str, Any]] = {}
    for name in parameter_names(recipe.sql):
        if isinstance(value := declared.get(name), PeriodPart):
            period = find_periods(value.period, date.today())[0]
            about = f'In place of "{value.period}": 2025, 2025-03, 2025-03-31 or 2025-03-03..2025-03-09.'
            found[period.name] = {"type": "string", "description": about}
        elif value is not None:
            found[name] = {"type": _JSON_TYPES.get(type(value), "string"), "description": f"Default: {value}"}
        elif name != "today":
            found[name] = {"type": "string", "description": "It has no default, so give it."}
    return found


def _tool(name: str, title: str, description: str, shape: type[Arguments]) -> Tool:
    """Any run may replace files in `out`. A team's tools may do more, and a recipe's steps cannot."""
    is_recipe = issubclass(shape, Rerun)
    return Tool(
        name=re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64],
        title=title,
        description=description,
        input_schema=schema_of(shape),
        output_schema=Reply.model_json_schema(),
        annotations=ToolAnnotations(
            read_only_hint=False,
            destructive_hint=True,
            idempotent_hint=is_recipe,
            open_world_hint=not is_recipe,
        ),
    )
