"""A plan is one choice for each stage: cleaning, features, model and tuning."""

import math
import random
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from ramify.recipes.prediction.inputs import Fields


class Preparation(BaseModel):
    dropped: list[str] = []
    blanks: dict[str, float] = {}
    """For a column, the number that stands for no value."""
    formulas: list[Any] = []
    categories: Literal["one-hot", "mean"] = "one-hot"
    scaling: Literal["none", "standard", "damped", "ranks"] = "none"
    log_target: bool = False


class Plan(BaseModel):
    model: str
    settings: Fields = {}
    preparation: Preparation = Preparation()
    ideas: list[str] = []
    """Those that it has taken up, in words."""

    @property
    def key(self) -> str:
        return self.model_dump_json(exclude={"ideas"})

    @property
    def title(self) -> str:
        return "; ".join([self.model, *self.ideas])


class Idea(BaseModel):
    """A change to the cleaning or the features."""

    text: str
    change: Preparation

    def applied(self, plan: Plan) -> Plan | None:
        change, steps = self.change.model_dump(exclude_defaults=True), plan.preparation.model_dump()
        if self.text in plan.ideas or ("scaling" in change and steps["scaling"] != "damped"):
            return None
        for name, new in change.items():
            if isinstance(new, list):
                new = [*steps[name], *(one for one in new if one not in steps[name])]
            steps[name] = steps[name] | new if isinstance(new, dict) else new
        return plan.model_copy(
            update={"preparation": Preparation(**steps), "ideas": [*plan.ideas, self.text]}
        )


@dataclass(frozen=True)
class Range:
    """It is searched by ratios. Whole limits mean whole values."""

    low: float
    high: float
    usual: float

    def held(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        return round(value) if isinstance(self.low, int) else float(f"{value:.3g}")

    def near(self, value: float, draw: random.Random) -> float:
        return self.held(value * math.exp(draw.gauss(0, 0.22 * math.log(self.high / self.low))))


_FOREST = {"min_samples_leaf": Range(1, 40, 1)}
SETTINGS = {
    "boosted trees": {
        "eta": Range(0.015, 0.3, 0.07),
        "max_depth": Range(1, 12, 6),
        "min_child_weight": Range(0.05, 60, 1),
        "subsample": Range(0.3, 1, 0.8),
        "colsample_bytree": Range(0.3, 1, 1),
        "colsample_bynode": Range(0.1, 1, 0.5),
        "lambda": Range(0.02, 100, 1),
    },
    "extra trees": _FOREST | {"max_features": Range(0.1, 1, 0.6)},
    "random forest": _FOREST | {"max_features": Range(0.05, 1, 0.3)},
    "linear model": {"penalty": Range(0.001, 1000, 3)},
    "neural network": {
        "width": Range(16, 256, 96),
        "layers": Range(1, 3, 2),
        "penalty": Range(1e-5, 3, 0.01),
        "rate": Range(0.0005, 0.02, 0.004),
    },
    "kernel ridge": {
        "sharpness": Range(0.05, 15, 1.5),
        "penalty": Range(1e-5, 10, 0.1),
        "focus": Range(0.05, 1, 0.4),
    },
}


def usual_plan(model: str, **settings: Any) -> Plan:
    usual = {name: span.held(span.usual) for name, span in SETTINGS[model].items()}
    is_trees = model in ("boosted trees", "extra trees", "random forest")
    steps = Preparation(scaling="none" if is_trees else "damped")
    kernel = {"kernel": "laplace"} if model == "kernel ridge" else {}
    return Plan(model=model, settings=usual | kernel | settings, preparation=steps)


def tuned(plan: Plan, draw: random.Random) -> Plan:
    """With about half of its settings moved."""
    spans, settings = SETTINGS[plan.model], plan.settings
    while settings == plan.settings:
        moved = draw.sample([*spans], (len(spans) + 1) // 2)
        settings = settings | {name: spans[name].near(settings[name], draw) for name in moved}
    return plan.model_copy(update={"settings": settings})
