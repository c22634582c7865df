"""Quick measures of how well some columns predict the target: 0 is a constant guess, and 1 is perfect."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeRegressor

from ramify.recipes.prediction.inputs import Array, Columns, encode, rows_of
from ramify.teams.automl.fitting.preparing import prepare

_MOST_ROWS = 4000
_MOST_SHUFFLED = 25
_PLAIN = {"formulas": [], "dropped": [], "blanks": {}, "categories": "mean", "scaling": "none"}


class Sample:
    """Some of the rows, in two halves: what is learnt from one is tried on the other."""

    def __init__(self, columns: Columns, kinds: dict[str, str], y: Array, classes: int) -> None:
        rows = np.random.default_rng(0).permutation(len(y))[
            : max(500, min(_MOST_ROWS, 200_000 // len(kinds)))
        ]
        self.columns, self.kinds, self.y = rows_of(columns, rows), kinds, y[rows]
        self.targets = np.eye(classes)[self.y][:, int(classes == 2) :] if classes else self.y[:, None]
        self._first = np.arange(len(rows)) % 2 == 0

    def alone(self, values: Array) -> float:
        guesses = np.zeros_like(self.targets)
        for half in (self._first, ~self._first):
            known = self.targets[half]
            if values.dtype == object:
                codes = np.unique(values, return_inverse=True)[1]
            else:
                tree = DecisionTreeRegressor(min_samples_leaf=3, max_leaf_nodes=max(8, len(known) // 12))
                x = np.nan_to_num(values, nan=-1e30).clip(-1e30, 1e30)[:, None]
                codes = tree.fit(x[half], known).apply(x)
            counts = np.bincount(codes[half], minlength=codes.max() + 1)[:, None]
            sums = np.stack([np.bincount(codes[half], one, len(counts)) for one in known.T], axis=1)
            guesses[~half] = ((sums + 1e-3 * known.mean(axis=0)) / (counts + 1e-3))[codes[~half]]
        return _skill(self.targets, guesses)

    def together(self, names: list[str]) -> tuple[float, dict[str, float]]:
        """A small forest's skill, and how much of it is lost when each column is shuffled."""
        if not names:
            return 0.0, {}
        kinds, known, truth = (
            {name: self.kinds[name] for name in names},
            self._first,
            self.targets[~self._first],
        )
        fields, x = prepare(rows_of(self.columns, known), kinds, self.targets[known], _PLAIN)
        forest = ExtraTreesRegressor(20, min_samples_leaf=2, max_features=0.7, random_state=0)
        forest.fit(x, self.targets[known].squeeze())
        tried = rows_of(self.columns, ~known)
        blocks = [encode([field], tried) for field in fields]
        sources = [field["from"] if isinstance(field["from"], str) else field["from"][1] for field in fields]
        owners, x = np.repeat(np.array(sources, object), [one.shape[1] for one in blocks]), np.hstack(blocks)
        skill, uses = _skill(truth, forest.predict(x)), forest.feature_importances_
        lost = dict.fromkeys(names, 0.0)
        for name in sorted(names, key=lambda name: -uses[owners == name].sum())[:_MOST_SHUFFLED]:
            lost[name] = skill - _skill(truth, forest.predict(np.where(owners == name, x[::-1], x)))
        return skill, dict(sorted(lost.items(), key=lambda item: -item[1]))


def _skill(truth: Array, guesses: Array) -> float:
    spread = ((truth - truth.mean(axis=0)) ** 2).sum()
    return float(1 - ((truth - guesses.reshape(truth.shape)) ** 2).sum() / spread) if spread else 0.0
