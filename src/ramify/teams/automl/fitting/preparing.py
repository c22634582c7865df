"""Learning how each column is to be encoded."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from ramify.recipes.prediction.inputs import Array, Columns, Fields, encode, evaluate, words_in

FEW_CATEGORIES = 24
PRIOR_ROWS = 10
"""A category's mean target counts as if it had this many more rows, of the overall mean."""


def number_fields(formula: object, columns: Columns, scaling: str) -> Iterator[Fields]:
    values = evaluate(formula, columns)
    known = values[~np.isnan(values)]
    if scaling == "none" or not len(known):
        yield {"from": formula} | ({} if scaling == "none" else {"usual": 0, "scale": [[0], [0]]})
        return
    if scaling == "ranks":
        shares = np.linspace(0.005, 0.995, 67)
        knots, tied = np.unique(np.quantile(known, shares), return_inverse=True)
        scaled = ndtri(np.bincount(tied, shares) / np.bincount(tied))
    else:
        deviations = np.array([-30, -8, -3, 3, 8, 30])
        scaled = np.array([-5, -4.5, -3, 3, 4.5, 5]) if scaling == "damped" else deviations
        knots = known.mean() + deviations * (known.std() or 1)
    yield {"from": formula, "usual": float(np.median(known)), "scale": [knots.tolist(), scaled.tolist()]}
    if len(known) < len(values):
        yield {"from": ["missing", formula]}


def mean_targets(codes: Array, count: int, targets: Array) -> Array:
    """For each category, how far its mean target is from the overall mean."""
    sums = np.stack([np.bincount(codes, one - one.mean(), count) for one in targets.T], axis=1)
    return np.asarray(sums / (np.bincount(codes, minlength=count)[:, None] + PRIOR_ROWS))


def category_fields(name: str, values: Array, targets: Array, how: str) -> Iterator[tuple[Fields, Array]]:
    counts = Counter(values).most_common()
    places = {category: at for at, (category, _) in enumerate(counts)}
    codes = np.array([places[value] for value in values])
    if how == "one-hot":
        common = min(len(counts), FEW_CATEGORIES)
        table = np.eye(common + 1, common)
        if common == len(counts):
            table[-1] = np.bincount(codes) / len(codes)
        table = table[:, :1] if common == 2 else table
        field = {"from": name, "categories": [*places][:common], "table": table.tolist()}
        yield field, table[codes.clip(max=common)]
    if how == "mean" or len(counts) > FEW_CATEGORIES:
        table = mean_targets(codes, len(counts) + 1, targets)
        own = table[codes]
        if len(counts) > FEW_CATEGORIES:  # or else a row of a rare category would see its own target
            fifths = np.random.default_rng(0).integers(5, size=len(codes))
            for fifth in (fifths == one for one in range(5)):
                own[fifth] = mean_targets(codes[~fifth], len(counts), targets[~fifth])[codes[fifth]]
        spread = own.std(axis=0) + 0.1 * targets.std(axis=0) + 1e-12
        yield {"from": name, "categories": [*places], "table": (table / spread).tolist()}, own / spread


def prepare(
    columns: Columns, kinds: dict[str, str], targets: Array, steps: Fields
) -> tuple[list[Fields], Array]:
    """The fields that `encode` takes, and the matrix to learn from."""
    formulas = [*steps["formulas"]]
    made: list[tuple[Fields, Array]] = []
    for name, kind in kinds.items():
        if name in steps["dropped"]:
            continue
        if kind == "category":
            made += category_fields(name, columns[name], targets[:, :12], steps["categories"])
        elif kind == "words":
            counts = Counter(word for text in columns[name] for word in sorted(words_in(text)))
            field = {"from": name, "words": [word for word, _ in counts.most_common(150)]}
            made.append((field, encode([field], columns)))
        elif kind == "date":
            parts = ["month", "weekday", *["hour"] * bool((columns[name] % 1 > 0).any())]
            formulas += [name, *([part, name] for part in parts)]
        else:
            formulas.append(["unless", name, steps["blanks"][name]] if name in steps["blanks"] else name)
    for formula in formulas:
        made += [
            (field, encode([field], columns)) for field in number_fields(formula, columns, steps["scaling"])
        ]
    return [field for field, _ in made], np.hstack([values for _, values in made], dtype=np.float32)
