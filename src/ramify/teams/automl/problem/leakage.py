"""Finding the columns that give the target away. A strong column is no leak for being strong."""

import numpy as np

from ramify.recipes.prediction.inputs import Array
from ramify.recipes.prediction.sheets import listed
from ramify.teams.automl.problem.skill import Sample
from ramify.words import stems

_FROM_BEFORE = stems("previous prev prior last lag past history yesterday")


def find_leaks(sample: Sample, target: str, classes: list[str]) -> tuple[dict[str, str], list[str]]:
    """Why each leak is one, and warnings of the columns that are only suspect."""
    columns = {name: values for name, values in sample.columns.items() if sample.kinds[name] != "words"}
    alone = {name: sample.alone(values) for name, values in columns.items()}
    leaks = {
        name: why
        for name, values in sample.columns.items()
        if (why := _by_absence(sample, values, classes) or _by_restating(sample, values, classes))
    }
    strong = {name: skill for name, skill in alone.items() if skill > 0.8 and name not in leaks}
    warnings = []
    if strong:
        rest, _ = sample.together([name for name in sample.kinds if name not in {*leaks, *strong}])
        for name, skill in strong.items():
            is_namesake = bool(stems(name) >= stems(target)) and not stems(name) & _FROM_BEFORE
            stands_out = 1 - rest > 4 * (1 - skill) + 0.02
            certain = (0.8 if is_namesake else 0.96) if classes else (0.98 if is_namesake else 0.998)
            if stands_out and skill > certain:
                leaks[name] = f"alone it explains {skill:.0%} of {target}, and the rest {max(rest, 0):.0%}"
            elif stands_out and skill > (0.8 if classes else 0.95) and len(strong) == 1:
                warnings.append(
                    f"{name} alone explains {skill:.0%} of {target}. It is used; if it is not known before "
                    f'{target} is, add "ignoring {name}" to the goal.'
                )
    numbers = {
        name: columns[name] for name in columns if sample.kinds[name] == "number" and name not in leaks
    }
    if not classes and (parts := _formula_of(sample.y, numbers)):
        rest, _ = sample.together([name for name in sample.kinds if name not in {*leaks, *parts}])
        if rest > 0.1:
            leaks |= dict.fromkeys(parts, f"{target} can be worked out exactly from {listed(parts)}")
        else:
            warnings.append(
                f"{target} can be worked out exactly from {listed(parts)}, so the score says little."
            )
    return leaks, warnings


def _by_absence(sample: Sample, values: Array, classes: list[str]) -> str | None:
    """Such as a cancellation date, which only those who left have."""
    is_blank = values == "" if values.dtype == object else np.isnan(values)
    if not classes:
        is_telling = is_blank.any() and sample.alone(is_blank.astype(float)) > 0.9
        return "whether it is empty gives the target away" if is_telling else None
    for word, rows in (("filled", ~is_blank), ("empty", is_blank)):
        for number in np.unique(sample.y[rows]):
            is_own = sample.y == number
            is_no_chance = is_own.mean() ** rows.sum() < 1e-9
            share = 0.9 if len(classes) > 2 or is_own.mean() > 0.5 else 0.4
            if is_no_chance and is_own[rows].mean() >= 0.98 and rows[is_own].mean() >= share:
                return f"it is {word} almost only where the target is {classes[number]!r}"
    return None


def _by_restating(sample: Sample, values: Array, classes: list[str]) -> str | None:
    """Such as the price in another currency, or the band that it falls in."""
    given = values != "" if values.dtype == object else ~np.isnan(values)
    if classes or given.sum() < 24:
        return None
    order = np.argsort(sample.y[given], kind="stable")
    y, (_, codes, counts) = sample.y[given][order], np.unique(values[given][order], False, True, True)
    changes = np.flatnonzero(np.diff(codes))
    if not len(changes) or len(changes) != len(counts) - 1:
        return None
    if len(counts) > len(y) / 3:  # any order of unique values would pass so far
        steps = np.sign(np.diff(codes)[changes])
        is_restated = values.dtype != object and abs(steps.sum()) == len(steps)
        return "it rises or falls exactly as the target does" if is_restated else None
    has_no_gap = len(counts) > 3 or np.diff(y)[changes].max() < 0.2 * y.std()
    is_banded = has_no_gap and len(y) - counts.max() >= 10
    return "it is the band that the target falls in" if is_banded else None


def _formula_of(y: Array, numbers: dict[str, Array]) -> list[str]:
    """Up to three columns of which the target is a weighted sum, or a product."""
    with np.errstate(all="ignore"):
        for scale in (np.asarray, np.log):
            scaled = {name: scale(values) for name, values in numbers.items()}
            names = [name for name, values in scaled.items() if np.isfinite(values).mean() > 0.95]
            table = np.column_stack([scale(y), *(scaled[name] for name in names)])
            table = table[np.isfinite(table).all(axis=1)]
            if len(table) < 20 + 2 * len(names) or not names:
                continue
            table = np.nan_to_num((table - table.mean(axis=0)) / table.std(axis=0))
            weights = np.linalg.lstsq(table[:, 1:], table[:, 0])[0]
            parts = [name for name, weight in zip(names, weights, strict=True) if abs(weight) > 0.005]
            if len(parts) <= 3 and np.mean((table[:, 1:] @ weights - table[:, 0]) ** 2) < 1e-5:
                return parts
    return []
