"""A fitted model as plain arrays, and how it predicts. Every train.py holds a copy."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from ramify.recipes.prediction.inputs import Array, Columns, Fields, encode, row_keys, rows_of

Arrays = dict[str, Array]

MODEL_FORMAT = 1
ROWS_AT_ONCE = 2048


def run_trees(arrays: Arrays, x: Array) -> Array:
    """The sum of the leaves that each row reaches. A leaf's `left` is -1, and a child follows its parent."""
    left, right, roots, values = arrays["left"], arrays["right"], arrays["roots"], arrays["values"]
    total, cells = np.tile(arrays["bias"], (len(x), 1)), x.ravel()
    for first in range(0, len(roots), 32):
        some = roots[first : first + 32]
        reached = np.repeat(some, len(x))
        moving = np.flatnonzero(left[reached] >= 0)
        nodes, row_starts = reached[moving], moving % len(x) * x.shape[1]
        while len(moving):
            value = cells[row_starts + arrays["feature"][nodes]]
            goes_left = (value <= arrays["threshold"][nodes]) | (
                np.isnan(value) & arrays["blank_left"][nodes]
            )
            nodes = np.where(goes_left, left[nodes], right[nodes])
            if not (goes_on := left[nodes] >= 0).all():
                reached[moving] = nodes
                moving, nodes, row_starts = moving[goes_on], nodes[goes_on], row_starts[goes_on]
        for tree, leaves in enumerate(values[reached].reshape(len(some), len(x), -1), first):
            output = arrays["outputs"][tree]
            total[:, output : output + values.shape[1]] += leaves
    return total


def run_layers(arrays: Arrays, x: Array) -> Array:
    """A network of rectified units or, with one layer, a linear model."""
    for layer in range(len(arrays) // 2):
        x = (np.maximum(x, 0) if layer else x) @ arrays[f"weights{layer}"] + arrays[f"bias{layer}"]
    return x


def similarities(x: Array, points: Array, shape: int) -> Array:
    """A Laplace (0), Matérn (1) or Gauss (2) kernel."""
    apart: Array = cdist(x, points, ("cityblock", "euclidean", "sqeuclidean")[shape])
    return (1 + apart) * np.exp(-apart) if shape == 1 else np.exp(-apart)


def run_kernel(arrays: Arrays, x: Array) -> Array:
    near = similarities(x * arrays["scale"], arrays["points"], int(arrays["shape"]))
    return np.asarray(near @ arrays["weights"] + arrays["bias"])


FORMS = {"trees": run_trees, "layers": run_layers, "kernel": run_kernel}


def linked(raw: Array, link: Fields) -> Array:
    """From a member's raw outputs to a probability for each class, or to the target's own units."""
    if link["kind"] == "odds":
        return np.asarray(softmax(np.c_[np.zeros(len(raw)), raw] if raw.shape[1] == 1 else raw, axis=1))
    if link["kind"] == "shares":
        raw = np.clip(raw, 1e-4, 1)
        return np.asarray(raw / raw.sum(axis=1, keepdims=True))
    raw = raw.astype(float) * link["spread"] + link["centre"]
    return np.asarray(np.clip(np.expm1(raw.clip(max=700)) if link["kind"] == "log" else raw, *link["limits"]))


@dataclass
class Model:
    about: Fields
    """The target, its classes, the columns' kinds, and each member's weight, inputs, form and link."""
    arrays: Arrays
    """Each is named after its member's number, as in `0/left`."""

    def part(self, owner: object) -> Arrays:
        named = ((name.partition("/"), array) for name, array in self.arrays.items())
        return {name: array for (own, _, name), array in named if own == str(owner)}

    def estimate(self, columns: Columns) -> Array:
        """A row for each row: the probability of each class, or the one number."""
        starts = range(0, len(next(iter(columns.values()))), ROWS_AT_ONCE)
        return np.vstack([self.blend(rows_of(columns, slice(at, at + ROWS_AT_ONCE))) for at in starts])

    def blend(self, columns: Columns) -> Array:
        total = np.zeros(1)
        for number, member in enumerate(self.about["members"]):
            raw = FORMS[member["form"]](self.part(number), encode(member["inputs"], columns))
            total = total + member["weight"] * linked(raw, member["link"])
        if seen := self.part("seen"):  # an exact copy of training rows is drawn towards their targets
            keys = row_keys({name: columns[name] for name in self.about["columns"]})
            at = np.searchsorted(seen["keys"], keys).clip(max=len(seen["keys"]) - 1)
            copies = (seen["counts"][at] * (seen["keys"][at] == keys))[:, None]
            total += copies / (copies + self.about["doubt_of_copies"]) * (seen["means"][at] - total)
        return total

    def decide(self, estimates: Array) -> Array:
        """The number of each row's class, or its value."""
        if not self.about["classes"]:
            return estimates[:, 0]
        return np.asarray((estimates * self.about["class_weights"]).argmax(axis=1))
