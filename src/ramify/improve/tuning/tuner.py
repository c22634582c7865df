"""The tuning run: a tree search over edits on some cases, and one test of its winner on the rest."""

import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

from ramify.agents.agent import Agent
from ramify.agents.tree_search import tree_search
from ramify.answer import Answer, Check, Evidence
from ramify.dispatch.team_file import TeamFile
from ramify.dispatch.teams import load_task
from ramify.errors import UsageError
from ramify.folders import home_folder
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.scorers import load_scorer
from ramify.improve.evaluation.statistics import compare, mean_score
from ramify.improve.evaluation.summary import SIGNIFICANT
from ramify.improve.tuning.diffs import diff_of
from ramify.improve.tuning.edits import Edit, agents_in, edited
from ramify.improve.tuning.proposing import propose
from ramify.improve.tuning.trying import Bench, Outcome, replaying_repeats
from ramify.kernel.context import note, run_id, seconds_left
from ramify.kernel.scope import digest
from ramify.kernel.task import task
from ramify.models.protocol import is_small_model
from ramify.models.selection import current_model
from ramify.plurals import counted

Edits = tuple[Edit, ...]

_FEWEST_GOALS, _HELD_OUT, _ROUND = 6, 0.4, 8
_SEARCHING_TIME = 0.5
"""Of a time limit. The rest is for the trial that is under way by then, and for the test."""


@task(name="tuner")
async def tune(
    team: str, cases: list[Case], scorer: str, trials: int, concurrency: int | None, out: str | None
) -> Answer:
    lead, file, editable = _load(team, cases)
    used, unseen = split(cases)
    bench = Bench(lead, load_scorer(scorer), concurrency or (1 if is_small_model(current_model()) else 8))
    with replaying_repeats():
        edits, history = await _search(bench, used, trials, editable)
        evidence = [Evidence(kind="trials", text="\n".join(history))]
        if not edits:
            text = f"No change is proposed: no edit did better on the {counted(len(used), 'case')} searched."
            return Answer(text=text, evidence=evidence)

        @task(name="test on unseen cases")
        async def test(edits: list[Edit], cases: list[Case]) -> list[float]:
            note("with the edits" if edits else "as it is")
            return [one.score for one in (await bench.outcomes(edits, cases)).values()]

        before, after = await test([], unseen), await test([*edits], unseen)
    comparison = compare(after, before)
    figures = f"{mean_score(before)} before, {mean_score(after)} after"
    if comparison.difference.value <= 0:
        text = f"No change is proposed: the best edits did not win on {len(unseen)} unseen cases: {figures}."
        return Answer(text=text, evidence=evidence)
    diff = diff_of(os.path.relpath(file) if file else team, lead, edits, file)
    (written := Path(out or home_folder() / "tuning" / f"{run_id()}.diff")).parent.mkdir(
        parents=True, exist_ok=True
    )
    written.write_bytes(diff.encode())
    doubt = f"A gain of this size on {len(unseen)} cases may be chance. More cases would tell."
    warnings = [doubt] * (comparison.p >= SIGNIFICANT)
    if file and not json.detect_encoding(file.read_bytes()).startswith("utf-8"):
        warnings.append(f"The diff applies once {file} is saved as UTF-8.")
    return Answer(
        text=f"{counted(len(edits), 'edit')} won on {len(unseen)} unseen cases: {figures}. "
        + (f"To apply: {_patching(file, written)}" if file else "Make them in your code."),
        evidence=[Evidence(kind="diff", text=diff), *evidence],
        checks=[Check(name="unseen cases", passed=True, detail=str(comparison))],
        warnings=warnings,
        files=[str(written)],
    )


def _patching(file: Path, diff: Path) -> str:
    """`patch` follows no link, and takes no name from a diff that has a space or leads out of the folder."""
    return shlex.join(["patch", str(file.resolve()), str(diff)])


def split(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Those to search on, and those held out. Cases with one goal go to one side."""

    def key(case: Case) -> str:
        return digest(case.goal, *(Path(path).name for path in case.paths))

    if len(goals := sorted({*map(key, cases)})) < _FEWEST_GOALS:
        raise UsageError(f"tuning needs {_FEWEST_GOALS} different cases, and is sound with 50. Add more.")
    first_used, ordered = goals[round(_HELD_OUT * len(goals))], sorted(cases, key=key)
    return [one for one in ordered if key(one) >= first_used], [
        one for one in ordered if key(one) < first_used
    ]


def _load(team: str, cases: Sequence[Case]) -> tuple[Agent[Any], Path | None, set[str]]:
    """The lead, its file, and the agents that a diff can change."""
    declared = TeamFile(Path(team)) if team.lower().endswith((".yaml", ".yml")) else None
    lead = declared.lead if declared else load_task(team)
    if not isinstance(lead, Agent):
        raise UsageError(f"{team} is code, with no instructions to edit. Name a YAML team or a ramify.Agent.")
    if any(case.paths for case in cases) and not (declared and declared.uses_files):
        raise UsageError(f"{lead.name} would not see the cases' files. Give it `python` or the data team.")
    return lead, Path(team) if declared else None, {*(declared.names if declared else agents_in(lead))}


async def _search(
    bench: Bench, cases: list[Case], trials: int, editable: set[str]
) -> tuple[Edits, list[str]]:
    outcomes: dict[Edits, dict[str, Outcome]] = {}

    @task(name="try")
    async def race(edits: list[Edit], rival: dict[str, Outcome]) -> dict[str, Outcome]:
        """In rounds, until the edit plainly does no better than the team that it was made to."""
        own: dict[str, Outcome] = {}
        for start in range(0, len(cases), size := max(_ROUND, bench.concurrency)):
            own |= await bench.outcomes(edits, cases[start : start + size])
            gains = [own[id].score - rival[id].score for id in own] if rival else [1.0]
            had_room = rival and sum(1 - rival[id].score for id in own) >= 3
            if (had_room or min(gains) < 0) and fmean(gains) + pstdev(gains) / len(gains) ** 0.5 <= 0:
                break
        tried = edits[-1] if edits else "as it is"
        note(f"{fmean(one.score for one in own.values()):.0%} of {len(own)}: {tried}")
        return own

    async def score(edits: Edits) -> float:
        """A case that was not reached, or is given away as an example, counts as it did before the edit."""
        rival = outcomes[edits[:-1]] if edits else {}
        outcomes[edits] = await race([*edits], rival)
        shown = {id: outcomes[()][id] for edit in edits for id in edit.shows}
        return fmean(one.score for one in (rival | outcomes[edits] | shown).values())

    @task(name="propose")
    async def next_edits(edits: list[Edit], own: dict[str, Outcome]) -> list[Edit]:
        return await propose(edited(bench.lead, edits), cases, own)

    proposed: set[frozenset[Edit]] = set()

    async def expand(edits: Edits) -> list[Edits]:
        if len(outcomes[edits]) < len(cases):
            return []
        given_away = {id for edit in edits for id in edit.shows}
        found = [
            (*edits, edit)
            for edit in await next_edits([*edits], outcomes[edits])
            if edit.agent in editable
            and frozenset((*edits, edit)) not in proposed
            and given_away.isdisjoint(edit.shows)
            and not (
                edit.kind == "plan" and any((one.agent, one.kind) == (edit.agent, "plan") for one in edits)
            )
        ]
        proposed.update(map(frozenset, found))
        return found

    start: Edits = ()
    seconds = seconds_left() * _SEARCHING_TIME
    made = await tree_search(start, expand, score, trials=trials + 1, seconds=seconds, enough=1.0)
    scored = [one for one in made if one.score is not None]
    history = [f"{one.score:4.0%}  {' + '.join(map(str, one.state)) or 'as it is'}" for one in scored]
    return made[0].state, history
