"""Where experiments are run: the folds, the stages that plans share, and the time that is left."""

import hashlib
import io
import math
import os
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache
from itertools import count

import numpy as np
from pydantic import BaseModel

import ramify
from ramify.models.local.cores import usable_cores
from ramify.recipes.prediction.inputs import Array, Fields, rows_of
from ramify.recipes.prediction.model import MODEL_FORMAT, linked
from ramify.recipes.prediction.sheets import Sheet
from ramify.teams.automl.fitting.training import Prepared, prepared
from ramify.teams.automl.problem.splitting import FOLDS
from ramify.teams.automl.problem.study import Study
from ramify.teams.automl.search.clock import Clock
from ramify.teams.automl.search.losses import loss_of
from ramify.teams.automl.search.plans import Plan, Preparation

FORESTS = ("extra trees", "random forest")
_FOREST_STEPS = 40
_MOST_STEPS = 500
_CELLS_KEPT = 40_000_000
_MOST_KERNEL_ROWS = 6000

current_lab: ContextVar["Lab"] = ContextVar("ramify_automl_lab")


class Result(BaseModel):
    plan: Plan
    loss: float
    steps: int
    """For the final fit."""
    seconds: float
    """What the final fit is expected to take."""
    estimates: ramify.Artifact
    """For the validation rows, and then for the test rows, whose targets no experiment sees."""

    def read(self) -> Array:
        return np.asarray(np.load(self.estimates.path), float)


class Lab:
    def __init__(self, study: Study, unlabelled: Sheet | None, seconds: float) -> None:
        self.study, self.unlabelled = study, unlabelled
        self.clock = Clock(seconds, len(study.y) * len(study.kinds), len(unlabelled or ()))
        self.cores = min(usable_cores() or os.cpu_count() or 1, 8)
        self.folds = study.split.folds[: self._affordable_folds()]
        self.validated = np.concatenate([rows for _, rows in self.folds])
        self.targets = study.targets(self.validated)
        self.constant_loss = loss_of(study.metric, self.targets, self.targets.mean(axis=0)[None]) or 1e-12
        self.about: Fields = {"format": MODEL_FORMAT, "target": study.target, "metric": study.metric}
        self.about |= {"classes": study.classes, "columns": study.kinds}
        self.problem = hashlib.sha256(repr(self.about).encode() + self.validated.tobytes()).hexdigest()[:16]
        """In each step's inputs, so that a result is replayed only for the same rows and columns."""
        self.results: dict[str, Result] = {}
        self._preparing = threading.Lock()
        cells = 4 * len(study.y) * len(study.kinds) * len(self.folds)
        self._prepared = lru_cache(min(max(_CELLS_KEPT // cells, 2), 64))(self._prepare)

    def can_afford(self, plan: Plan) -> bool:
        """A kernel model cannot be stopped halfway, and its cost grows with the cube of the rows."""
        rows = len(self.study.y)
        seconds = (rows / 3500) ** 3 + rows**2 * len(self.study.kinds) / 1e9
        return plan.model != "kernel ridge" or (
            rows <= _MOST_KERNEL_ROWS and seconds < self.clock.seconds / 15
        )

    def time_to_search(self) -> float:
        """What is left, less the time to refit the likeliest members of a blend."""
        results = sorted(self.results.copy().values(), key=lambda one: one.loss)
        leaders = {one.plan.model: one for one in reversed(results) if one.loss < 1.5 * results[0].loss}
        costs = [
            one.seconds for one in {one.plan.key: one for one in [*results[:3], *leaders.values()]}.values()
        ]
        refitting = max(sum(costs) / self.cores, *costs) if costs else self.clock.seconds / 10
        return self.clock.left() - min(1.15 * refitting + 0.5, self.clock.seconds / 3)

    def run(self, plan: Plan) -> Result | None:
        """The folds learn in step, and stop together. None if time ran out before it was worth anything."""
        with self._preparing:
            ready = self._prepared(plan.preparation.model_dump_json())
        began, allowed = time.monotonic(), self.clock.seconds / 5
        is_forest, best_loss, best_step, seconds = plan.model in FORESTS, math.inf, 0, 0.0
        for step, parts in enumerate(self._in_step(plan, ready), 1):
            own = [part[: len(rows)] for part, (_, rows) in zip(parts, self.folds, strict=True)]
            loss, spent = loss_of(self.study.metric, self.targets, np.vstack(own)), time.monotonic() - began
            if is_forest or loss < best_loss * (1 - 2e-4):
                best_loss, best_step, best_parts, seconds = loss, step, (own, parts), spent
            is_done = step == (_FOREST_STEPS if is_forest else _MOST_STEPS) or step > 1.2 * best_step + 8
            if is_done or spent > allowed or self.time_to_search() < 0:
                break
        if not best_step:
            return None
        own, parts = best_parts
        tested = [
            part[-len(self.study.split.test) :]
            for part in parts[: 1 if self.study.split.is_by_time else None]
        ]
        np.save(saved := io.BytesIO(), np.vstack([*own, np.mean(tested, axis=0)]))
        growth = len(self.study.y) / np.mean([len(rows) for rows, _ in self.folds])
        more = growth**0.5 if plan.model == "boosted trees" else 1
        more *= 2 if is_forest and seconds < allowed / 3 * len(self.folds) ** 0.5 else 1
        seconds *= 1.2 * more * growth ** (2.7 if plan.model == "kernel ridge" else 1.1) / len(self.folds)
        estimates = ramify.Artifact.from_bytes(saved.getvalue(), "estimates.npy")
        return Result(
            plan=plan, loss=best_loss, steps=round(best_step * more), seconds=seconds, estimates=estimates
        )

    def _in_step(self, plan: Plan, ready: list[Prepared]) -> Iterator[list[Array]]:
        fields = plan.model_dump()
        learners = [(fold.learn(fields), fold.member(fields)["link"]) for fold in ready]
        for step in count():
            parts = []
            for learner, link in learners:
                if (not step and self.results and self.time_to_search() < 0) or not (
                    made := next(learner, None)
                ):
                    return
                parts.append(linked(made[0], link))
            yield parts

    def _prepare(self, preparation: str) -> list[Prepared]:
        study, steps = self.study, Preparation.model_validate_json(preparation).model_dump()
        return [
            prepared(
                self.about,
                steps,
                rows_of(study.columns, taught),
                study.y[taught],
                rows_of(study.columns, np.r_[validated, study.split.test]),
            )
            for taught, validated in self.folds
        ]

    def _affordable_folds(self) -> int:
        """More folds tell plans apart better, and fewer leave time for more plans."""
        taught, validated = self.study.split.folds[0]
        one_fold = 0.1 + self.study.size * 3.2e-6
        fits = 0.7 * self.clock.seconds * self.cores / one_fold
        if fits > 100 * 2 * FOLDS and len(taught) < 1500:
            return 2 * FOLDS
        return max(1, min(FOLDS, int(max(fits / 40, min(fits / 8, 5000 / len(validated))))))
