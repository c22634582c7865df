"""What the served agent is: one team, or whichever fits each message."""

import inspect
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ramify.answer import Job
from ramify.dispatch.teams import GENERAL_LEAD, installed_teams, load_team, team_argument
from ramify.errors import UsageError
from ramify.kernel.task import Task


@dataclass
class Offer:
    team: str | None = None
    name: str = "Ramify"
    description: str = "Works on a goal and the files sent with it, and gives the answer with its evidence."

    @classmethod
    def of_team(cls, team: str) -> "Offer":
        """A team that cannot be served is refused now, and not at the first message."""
        task = load_team(team)
        team_argument(task, Job(goal=""))
        name = team.rpartition(":")[2] if ":" in team else Path(team).stem
        return cls(team, name, _described(task))

    @cached_property
    def skills(self) -> dict[str, str]:
        """Descriptions by name."""
        if self.team is not None:
            return {self.name: self.description}
        teams = {}
        for name in [*sorted(installed_teams()), GENERAL_LEAD]:
            with suppress(UsageError):  # a broken plugin is no skill
                teams[name] = load_team(name)
        documented = {team.name for team in teams.values() if team.__doc__}
        return {
            name: _described(team).split(". ")[0].removesuffix(".") + "."  # the rest is for a lead
            for name, team in teams.items()
            if team.__doc__ or team.name not in documented  # or it is another name for one of those
        }


def _described(team: Task[..., Any]) -> str:
    return " ".join(inspect.cleandoc(team.__doc__ or f"Runs {team.name}.").split("\n\n")[0].split())
