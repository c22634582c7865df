"""From a plan and some rows to a saved model."""

import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ramify.recipes.prediction.inputs import Array, Columns, Fields, encode, row_keys
from ramify.recipes.prediction.model import Arrays, Model
from ramify.teams.automl.fitting.learners import LEARNERS, Lesson, Steps
from ramify.teams.automl.fitting.preparing import prepare


@dataclass
class Prepared:
    """Rows after a plan's cleaning and features, which any kind of model can then learn from."""

    inputs: list[Fields]
    lesson: Lesson
    link: Fields

    def learn(self, plan: Fields) -> Steps:
        return LEARNERS[plan["model"]][0](self.lesson, plan["settings"])

    def member(self, plan: Fields) -> Fields:
        _, form, outputs = LEARNERS[plan["model"]]
        return {"form": form, "link": self.link or {"kind": outputs}, "inputs": self.inputs}


def prepared(about: Fields, steps: Fields, columns: Columns, y: Array, probe: Columns) -> Prepared:
    classes = len(about["classes"])
    link: Fields = {}
    if classes:
        targets = np.eye(classes)[y][:, int(classes == 2) :]
    else:
        reach = np.ptp(y) / 2  # one odd row must not get a wild prediction
        limits = [float(max(y.min() - reach, 0 if y.min() >= 0 else -np.inf)), float(y.max() + reach)]
        y = np.log1p(y) if steps["log_target"] else y
        centre, spread = float(y.mean()), float(y.std() or 1)
        link = {"kind": "log" if steps["log_target"] else "plain", "centre": centre, "spread": spread}
        link["limits"] = limits
        y = (y - centre) / spread
        targets = y[:, None]
    inputs, x = prepare(columns, about["columns"], targets, steps)
    return Prepared(inputs, Lesson(x, y, classes, encode(inputs, probe)), link)


def assembled(about: Fields, members: list[tuple[Fields, Arrays]], columns: Columns, y: Array) -> Model:
    arrays = {f"{at}/{name}": one for at, (_, own) in enumerate(members) for name, one in own.items()}
    if about["doubt_of_copies"]:
        keys, rows, counts = np.unique(row_keys(columns), return_inverse=True, return_counts=True)
        targets = np.eye(len(about["classes"]))[y] if about["classes"] else y[:, None]
        means = np.stack([np.bincount(rows, one) / counts for one in targets.T], axis=1)
        arrays |= {"seen/keys": keys, "seen/counts": counts, "seen/means": means}
    categories = {
        name: sorted(set(columns[name])) for name, kind in about["columns"].items() if kind == "category"
    }
    return Model(about | {"categories": categories, "members": [member for member, _ in members]}, arrays)


def write_model(model: Model, file: Path) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("model.json", "w") as entry:
            entry.write(json.dumps(model.about).encode())
        for name, array in model.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


@contextmanager
def on_one_thread_each() -> Iterator[None]:
    """So that sums come out the same every time, and models can be fitted side by side."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        # Its successor, alpha, is not in the scikit-learn of Python 3.11. pyproject.toml stops short of 1.14.
        warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
        yield
