"""From a tool's arguments to the start or the resumption of a run, within the person's bounds."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ramify.dispatch.launches import Files, Launch, launch_recipe, launch_team
from ramify.dispatch.places import Places
from ramify.dispatch.teams import GENERAL_LEAD, JOINT_LEAD, team_of_run
from ramify.errors import UsageError
from ramify.journal.opening import open_store
from ramify.journal.store import RunRecord, find_run
from ramify.kernel.outcome import Run
from ramify.models.protocol import Model
from ramify.recipes.rerunning import read_any
from ramify.running import aresume, arun
from ramify.server.mcp.arguments import Arguments, Goal, GoalOnFiles, OnFiles, Rerun, RerunAny, Resume
from ramify.server.mcp.bounds import Bounds
from ramify.server.mcp.offers import Offer, recipe_file
from ramify.server.mcp.questions import refuse_callers_approval

Begin = Callable[..., Awaitable[Run[Any]]]

_LABEL = "mcp paths"
"""It marks a run as begun here, and lists the paths that its caller chose."""


@dataclass(frozen=True)
class Beginnings:
    offers: Mapping[str, Offer]
    bounds: Bounds
    model: Model

    def of_call(self, offer: Offer, given: Arguments, places: Places) -> Begin:
        if isinstance(given, Resume):
            record = self._own_run(given.run or "")
            refuse_callers_approval(record, given.answers)
            return self.resumption(record.id, given.answers, places)
        files = self._files(given) if isinstance(given, OnFiles) else Files()
        chosen = [*map(str, files.paths), *([files.out] if files.out else [])]
        if isinstance(given, Rerun):
            recipe = self.bounds.recipe(given.recipe) if isinstance(given, RerunAny) else str(offer.recipe)
            chosen += [] if files.paths else self._inputs(recipe, offer)
            return self._start(launch_recipe(recipe, files, places, values=given.values()), chosen)
        assert isinstance(given, Goal)
        earlier = self._own_run(given.after) if isinstance(given, GoalOnFiles) and given.after else None
        chosen += json.loads(earlier.labels[_LABEL]) if earlier else []
        after = earlier.id if earlier else None
        return self._start(launch_team(given.goal, files, places, team=offer.team, after=after), chosen)

    def resumption(self, run: str, answers: Mapping[str, str], places: Places) -> Begin:
        record = self._own_run(run)
        places.hold_sources(record.labels)
        return partial(aresume, record.id, team_of_run(record), model=self.model, answer=answers or None)

    def _start(self, launch: Launch, chosen: list[str]) -> Begin:
        labels = launch.labels | {_LABEL: json.dumps(sorted(set(chosen)))}
        return partial(arun, launch.task, *launch.args, model=self.model, _labels=labels)

    def _files(self, given: OnFiles) -> Files:
        return Files(
            paths=[self.bounds.path(path) for path in given.paths],
            out=self.bounds.out(given.out) if given.out else None,
            as_of=given.as_of,
            reading=given.reading,
        )

    def _inputs(self, recipe: str, offer: Offer) -> list[str]:
        """The caller may have written the recipe, so its inputs are bounded like any other path."""
        inputs = read_any(recipe_file(recipe)).inputs
        return [self.bounds.path(path) for path in inputs if path not in offer.inputs]

    def _own_run(self, run: str) -> RunRecord:
        """Any other could bring code, servers or files that the person has not offered."""
        with open_store() as store:
            record = find_run(store, run)
        team = record.labels.get("team", GENERAL_LEAD)
        is_offered = team in (GENERAL_LEAD, JOINT_LEAD) or any(
            team == offer.team for offer in self.offers.values()
        )
        if _LABEL not in record.labels or not is_offered:
            raise UsageError(
                f"run {record.id} was not begun by one of this server's tools. Ask afresh, or have the "
                "person go on with it in a terminal."
            )
        for path in json.loads(record.labels[_LABEL]):
            self.bounds.path(path)
        return record
