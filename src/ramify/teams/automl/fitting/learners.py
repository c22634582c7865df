"""The kinds of model. Each learns in steps, so that it can be stopped at its best or when time is up."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import pdist
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ramify.recipes.prediction.inputs import Array, Fields
from ramify.recipes.prediction.model import Arrays, run_kernel, run_layers, similarities

Steps = Iterator[tuple[Array, Callable[[], Arrays]]]
"""After each step: the raw outputs for the probe's rows, and the way to save the model as it now is."""


@dataclass
class Lesson:
    x: Array
    y: Array
    """The number of each row's class, or the standardised target."""
    classes: int
    probe: Array

    @property
    def outputs(self) -> Array:
        return np.eye(self.classes)[self.y] if self.classes else self.y[:, None]


def joined_trees(trees: list[Arrays], outputs: list[int], bias: Array) -> Arrays:
    sizes = [len(tree["left"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    arrays = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
    is_leaf, starts = arrays["left"] < 0, np.repeat(roots, sizes)
    for name, offset in (("left", starts), ("right", starts), ("feature", 0)):
        arrays[name] = np.where(is_leaf, -1, arrays[name] + offset).astype(np.int32)
    arrays["values"] = (arrays["values"] * is_leaf[:, None]).astype(np.float32)
    arrays["blank_left"] = arrays["blank_left"].astype(bool)
    return arrays | {"roots": roots, "outputs": np.array(outputs), "bias": bias}


def boosted_trees(lesson: Lesson, settings: Fields) -> Steps:
    import xgboost

    odds = np.log(lesson.outputs.sum(axis=0) + 0.5) if lesson.classes else np.zeros(1)
    bias = odds[1:] - odds[0] if lesson.classes == 2 else odds - odds.mean()
    aim: Fields = {"objective": "binary:logistic"} if lesson.classes == 2 else {}
    aim |= {"objective": "multi:softprob", "num_class": lesson.classes} if lesson.classes > 2 else {}
    rows = xgboost.DMatrix(lesson.x, lesson.y, base_margin=np.tile(bias, (len(lesson.x), 1)), nthread=1)
    probe = xgboost.DMatrix(lesson.probe, base_margin=np.tile(bias, (len(lesson.probe), 1)), nthread=1)
    booster = xgboost.Booster({"nthread": 1, "verbosity": 0, **aim, **settings}, [rows, probe])

    def save() -> Arrays:
        saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        trees = [
            {
                "left": np.array(tree["left_children"]),
                "right": np.array(tree["right_children"]),
                "feature": np.array(tree["split_indices"]),
                "blank_left": np.array(tree["default_left"]),
                "values": (values := np.array(tree["split_conditions"], np.float32))[:, None],
                "threshold": np.nextafter(values, np.float32(-np.inf)),  # XGBoost tests <, and we test <=
            }
            for tree in saved["trees"]
        ]
        return joined_trees(trees, saved["tree_info"], bias)

    for first in count(0, 5):
        for number in range(first, first + 5):
            booster.update(rows, number)
        raw = booster.predict(probe, output_margin=True, validate_features=False)
        yield raw.reshape(len(lesson.probe), -1), save


def grown_tree(lesson: Lesson, seed: int, splitter: str, **settings: Any) -> Any:
    kind = DecisionTreeClassifier if lesson.classes else DecisionTreeRegressor
    weights = np.random.default_rng(seed).poisson(size=len(lesson.x)) if splitter == "best" else None
    tree = kind(splitter=splitter, random_state=seed, **settings)
    return tree.fit(lesson.x, lesson.y, weights, check_input=bool(np.isnan(lesson.x).any()))


def forest(splitter: str, lesson: Lesson, settings: Fields) -> Steps:
    trees: list[Arrays] = []
    total = np.zeros((len(lesson.probe), lesson.classes or 1))

    def save() -> Arrays:
        shared = [tree | {"values": tree["values"] / len(trees)} for tree in trees]
        return joined_trees(shared, [0] * len(trees), np.zeros(total.shape[1]))

    for seed in count():
        fitted = grown_tree(lesson, seed, splitter, **settings)
        tree, values = fitted.tree_, np.zeros((fitted.tree_.node_count, total.shape[1]), np.float32)
        values[:, fitted.classes_ if lesson.classes else [0]] = tree.value[:, 0]
        near = tree.threshold.astype(np.float32)
        trees.append(
            {
                "left": tree.children_left,
                "right": tree.children_right,
                "feature": tree.feature,
                "blank_left": tree.missing_go_to_left,
                "values": values,
                "threshold": np.where(near > tree.threshold, np.nextafter(near, np.float32(-np.inf)), near),
            }
        )
        total += values[tree.apply(lesson.probe)]
        if len(trees) % 2 == 0:
            yield total / len(trees), save


def linear_model(lesson: Lesson, settings: Fields) -> Steps:
    x = lesson.x.astype(float)
    if lesson.classes:
        fitted = LogisticRegression(C=1 / settings["penalty"], max_iter=200).fit(x, lesson.y)
        weights, bias = np.zeros((x.shape[1], lesson.classes)), np.full(lesson.classes, -30.0)
        bias[fitted.classes_], last = 0, fitted.classes_[-len(fitted.coef_) :]
        weights[:, last], bias[last] = fitted.coef_.T, fitted.intercept_
    else:
        fitted = Ridge(settings["penalty"]).fit(x, lesson.y)
        weights, bias = fitted.coef_[:, None], np.array([fitted.intercept_])
    arrays = {"weights0": weights, "bias0": bias}
    yield run_layers(arrays, lesson.probe), arrays.copy


def neural_network(lesson: Lesson, settings: Fields) -> Steps:
    """What is kept is a running mean of the weights, which is steadier than the latest."""
    batch = min(len(lesson.x), int(np.clip(len(lesson.x) // 16, 64, 256)))
    network = (MLPClassifier if lesson.classes else MLPRegressor)(
        hidden_layer_sizes=[settings["width"]] * settings["layers"],
        alpha=settings["penalty"],
        learning_rate_init=settings["rate"],
        batch_size=batch,
        random_state=np.random.RandomState(0),
    )
    classes = {"classes": np.arange(lesson.classes)} if lesson.classes else {}
    y, arrays = lesson.y if lesson.classes else lesson.y.astype(np.float32), {}  # type: Array, Arrays
    for epoch in count():
        network.partial_fit(lesson.x, y, **classes)
        share = max(0.1, 1 / (1 + epoch / 3))
        for name, layers in (("weights", network.coefs_), ("bias", network.intercepts_)):
            for number, latest in enumerate(layers):
                latest[np.abs(latest) < 1e-12] = 0  # tiny numbers are very slow to multiply
                arrays[f"{name}{number}"] = share * latest + (1 - share) * arrays.get(f"{name}{number}", 0)
        yield run_layers(arrays, lesson.probe), arrays.copy


def kernel_ridge(lesson: Lesson, settings: Fields) -> Steps:
    """With `focus`, the columns that a few random trees find useful count for more in the distance."""
    shape, outputs = ["laplace", "matern", "gauss"].index(settings["kernel"]), lesson.outputs
    trees = (grown_tree(lesson, seed, "random", max_features=0.7, min_samples_leaf=5) for seed in range(12))
    uses = np.mean([tree.feature_importances_ for tree in trees], axis=0) + 1e-4
    scale = uses ** settings["focus"]
    sample = lesson.x[:: len(lesson.x) // 300 + 1] * scale
    scale *= settings["sharpness"] / (pdist(sample, "euclidean" if shape else "cityblock").mean() or 1)
    points, bias = lesson.x * scale, outputs.mean(axis=0)
    near = similarities(points, points, shape)
    near[np.diag_indices_from(near)] += settings["penalty"]
    weights = cho_solve(cho_factor(near.T, overwrite_a=True, check_finite=False), outputs - bias)
    del near
    arrays = {"points": points, "scale": scale, "shape": np.array(shape), "weights": weights, "bias": bias}
    yield run_kernel(arrays, lesson.probe), arrays.copy


LEARNERS: dict[str, tuple[Callable[[Lesson, Fields], Steps], str, str]] = {
    # how it learns, the form that it is saved in, and what its outputs for classes are
    "boosted trees": (boosted_trees, "trees", "odds"),
    "extra trees": (partial(forest, "random"), "trees", "shares"),
    "random forest": (partial(forest, "best"), "trees", "shares"),
    "linear model": (linear_model, "layers", "odds"),
    "neural network": (neural_network, "layers", "odds"),
    "kernel ridge": (kernel_ridge, "kernel", "shares"),
}
