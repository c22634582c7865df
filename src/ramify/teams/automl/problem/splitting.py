"""Setting rows aside for the final test, and making folds of the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ramify.recipes.prediction.inputs import Array

FOLDS = 5


@dataclass
class Split:
    test: Array
    folds: list[tuple[Array, Array]]
    """The rows to learn from and to validate on. A short search uses only the first few."""
    is_by_time: bool

    @property
    def searched(self) -> Array:
        return np.sort(np.concatenate(self.folds[0]))


def tied_together(count: int, keys: list[Array]) -> Array:
    """A number for each row, which it shares with all that it is linked to by any key but ""."""
    rows = np.arange(count)
    firsts = [rows]
    for key in keys:
        _, first, codes = np.unique(key, return_index=True, return_inverse=True)
        firsts.append(np.where(key == "", rows, first[codes]))
    ends = (np.tile(rows, len(firsts)), np.concatenate(firsts))
    return np.asarray(connected_components(coo_array((np.ones(len(ends[0])), ends)), directed=False)[1])


def split_at_random(y: Array, groups: Array, is_classes: bool) -> Split:
    """Groups stay whole, and each part gets its share of each class, or of each range of values."""
    strata = y if is_classes else np.argsort(np.argsort(y, kind="stable")) * 10 // len(y)
    is_test = _dealt(strata, groups, max(FOLDS, len(y) // 5000), seed=0) == 1
    rest = np.flatnonzero(~is_test)
    deals = [_dealt(strata[rest], groups[rest], FOLDS, seed) for seed in (1, 2)]
    folds = [(rest[deal != part], rest[deal == part]) for deal in deals for part in range(FOLDS)]
    return Split(np.flatnonzero(is_test), folds, is_by_time=False)


def split_by_time(moments: Array) -> Split | None:
    """The latest rows are the test, and each fold is validated on rows that follow its training."""
    moments = np.nan_to_num(moments, nan=np.nanmin(moments))
    cuts = np.unique(np.quantile(moments, [0.45, 0.57, 0.68, 0.8], method="higher"))
    parts = np.searchsorted(cuts[cuts > moments.min()], moments, "right")
    folds = [
        (np.flatnonzero(parts < at), np.flatnonzero(parts == at)) for at in range(parts.max() - 1, 0, -1)
    ]
    return Split(np.flatnonzero(parts == parts.max()), folds, is_by_time=True) if folds else None


def _dealt(strata: Array, groups: Array, parts: int, seed: int) -> Array:
    """Each group in turn, the largest first, goes to the part that has least of its stratum."""
    _, first, groups, sizes = np.unique(groups, True, True, True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    held, totals, dealt = (
        [[0] * parts for _ in range(strata.max() + 1)],
        [0] * parts,
        np.zeros(len(sizes), int),
    )
    for group in order[np.argsort(-sizes[order], kind="stable")].tolist():
        own, size = held[strata[first[group]]], int(sizes[group])
        part = dealt[group] = min(zip(map(bool, totals), own, totals, range(parts), strict=True))[-1]
        own[part] += size
        totals[part] += size
    return np.asarray(dealt[groups])
