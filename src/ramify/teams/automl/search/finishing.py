"""From the experiments to one model: choose its members, and fit each again on all the rows."""

import io
import json
import time

import numpy as np
from pydantic import BaseModel

import ramify
from ramify.recipes.prediction.inputs import Fields, encode, rows_of
from ramify.recipes.prediction.model import FORMS, Arrays
from ramify.teams.automl.fitting.training import prepared
from ramify.teams.automl.search.blending import greedy_weights
from ramify.teams.automl.search.lab import FORESTS, Result, current_lab

_OF_EACH_KIND = 3
_MOST_MEMBERS = 8
_LEAST_WEIGHT = 0.03
_ROWS_COMPARED = 100


class Fitted(BaseModel):
    steps: int
    member: ramify.Artifact
    """Its description and its arrays."""

    def read(self) -> tuple[Fields, Arrays]:
        with np.load(self.member.path) as saved:
            return json.loads(saved["about"].tobytes()), {
                name: saved[name] for name in saved if name != "about"
            }


@ramify.task(name="blend")
def choose_members(problem: str, results: list[Result]) -> list[tuple[Result, float]]:
    """With their weights, the heaviest first. They are as many as there is time to refit."""
    lab, ranked = current_lab.get(), sorted(results, key=lambda one: one.loss)
    chosen = [
        one
        for at, one in enumerate(ranked)
        if sum(other.plan.model == one.plan.model for other in ranked[:at]) < _OF_EACH_KIND
    ]
    weights = greedy_weights(
        lab.study.metric, lab.targets, [one.read()[: len(lab.targets)] for one in chosen]
    )
    members = sorted(zip(chosen, weights.tolist(), strict=True), key=lambda member: -member[1])
    members = [member for member in members[:_MOST_MEMBERS] if member[1] >= _LEAST_WEIGHT]
    while len(members) > 1 and sum(one.seconds for one, _ in members) > lab.cores * lab.clock.left():
        members.remove(min(members[1:], key=lambda member: member[1] / member[0].seconds))
    ramify.note(", ".join(f"{weight:.0%} {one.plan.model}" for one, weight in members))
    return members


@ramify.task(name="refit")
def refit(problem: str, result: Result, is_needed: bool) -> Fitted | None:
    """None if time ran out too soon for it, unless it is needed."""
    lab, plan = current_lab.get(), result.plan.model_dump()
    if not is_needed and lab.clock.left() < result.seconds * (1 if result.steps == 1 else 0.3):
        return None
    probe, began = rows_of(lab.study.columns, slice(_ROWS_COMPARED)), time.monotonic()
    ready = prepared(lab.about, plan["preparation"], lab.study.columns, lab.study.y, probe)
    for steps, made in enumerate(ready.learn(plan), 1):
        raw, save = made
        if steps == result.steps or lab.clock.left() < (time.monotonic() - began) / 8:
            break
    if not is_needed and steps < result.steps * (0.15 if result.plan.model in FORESTS else 0.5):
        return None
    member, arrays = ready.member(plan), save()
    if not np.allclose(FORMS[member["form"]](arrays, encode(member["inputs"], probe)), raw, 1e-3, 1e-3):
        raise ramify.RamifyError(
            f"The {result.plan.model} predicts differently once saved. Install the versions of "
            "scikit-learn and XGBoost that are in requirements.txt."
        )
    np.savez(
        saved := io.BytesIO(),
        allow_pickle=False,
        about=np.frombuffer(json.dumps(member).encode(), np.uint8),
        **arrays,
    )
    ramify.note(result.plan.title)
    return Fitted(steps=steps, member=ramify.Artifact.from_bytes(saved.getvalue(), "member.npz"))
