"""What tells two activities apart on one sensor. A rule depends on those two activities' examples alone."""

from dataclasses import dataclass

import numpy as np

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.knowledge.examples import Texts, deal

KEY_FEATURES = 15
_FINER_FEATURES = 200
_FOLDS = 5
_FARTHEST = 4
"""In deviations: one wild value must not outvote the other features."""


@dataclass(frozen=True)
class Rule:
    """A weighted sum of features, which is near 1 for the first activity and near -1 for the second."""

    features: Ints
    """Column numbers, the most important first."""
    importance: Floats
    """Each one's share of the separation on held-out subjects."""
    centre: Floats
    spread: Floats
    key_weights: Floats
    fine_weights: Floats
    accuracy: float
    """On held-out subjects, with both activities counting equally."""
    error: float
    """The mean squared miss of ±1, on the same."""

    def terms(self, scaled: Floats, rows: Ints, fine: bool) -> Floats:
        """What each feature adds to the sum."""
        weights = self.fine_weights if fine else self.key_weights
        used = slice(len(weights))
        values = scaled[rows[:, None], self.features[used]]
        return _standard(values, self.centre[used], self.spread[used]) * weights


def find_rule(first: Floats, second: Floats, subjects: Texts) -> Rule:
    half_gap = (first.mean(axis=0) - second.mean(axis=0)) / 2
    centre = first.mean(axis=0) - half_gap
    spread = np.sqrt((first.var(axis=0) + second.var(axis=0)) / 2 + half_gap**2) + np.float32(1e-4)
    rows = _standard(np.vstack([first, second]), centre, spread)
    counts = [len(first), len(second)]
    sides = np.repeat(np.array([1, -1], np.float32), counts)
    shares = np.repeat([len(rows) / 2 / count for count in counts], counts).astype(np.float32)
    promise = (np.abs(half_gap) / spread) ** 1.5 + np.float32(1e-6)

    importance, held_out = np.zeros_like(centre), np.zeros_like(sides)
    folds = deal(sides.astype(np.intp), subjects, _FOLDS)
    for fold in np.unique(folds):
        out = folds == fold
        if len(np.unique(sides[~out])) == 2:
            weights = _ridge(rows[~out], sides[~out], shares[~out], promise, 0.02)
            held_out[out] = rows[out] @ weights
            # For a weighted sum, this is exactly the margin that shuffling the feature is expected to lose.
            importance += np.maximum(weights * ((sides * shares)[out] @ rows[out]), 0)
    importance += promise * np.float32(1e-6)
    best = np.argsort(-importance, kind="stable")[:_FINER_FEATURES]
    key = best[:KEY_FEATURES]
    return Rule(
        features=best,
        importance=importance[best] / importance.sum(),
        centre=centre[best],
        spread=spread[best],
        key_weights=_ridge(rows[:, key], sides, shares, promise[key], 0.1),
        fine_weights=_ridge(rows[:, best], sides, shares, promise[best], 0.1),
        accuracy=float(np.average(held_out * sides > 0, weights=shares)),
        error=float(np.average((held_out - sides) ** 2, weights=shares)),
    )


def _standard(scaled: Floats, centre: Floats, spread: Floats) -> Floats:
    return np.clip((scaled - centre) / spread, -_FARTHEST, _FARTHEST)


def _ridge(rows: Floats, sides: Floats, shares: Floats, promise: Floats, penalty: float) -> Floats:
    """Least squares in closed form. A feature that alone separates the two less is held closer to zero."""
    prior, roots = promise / np.linalg.norm(promise), np.sqrt(shares)
    design, target = rows * prior * roots[:, None], sides * roots
    is_wide = len(design) < design.shape[1]
    gram = design @ design.T if is_wide else design.T @ design
    gram[np.diag_indices_from(gram)] += penalty
    solved = design.T @ np.linalg.solve(gram, target) if is_wide else np.linalg.solve(gram, design.T @ target)
    weights: Floats = solved * prior
    return weights
