"""What ties rows together: their order in time, the entity that they are about, or being copies."""

import numpy as np

from ramify.files.names import names_a_birth, names_a_key
from ramify.recipes.prediction.inputs import Array, Columns, row_keys
from ramify.teams.automl.problem.goal import columns_after, looks_ahead
from ramify.teams.automl.problem.skill import Sample
from ramify.words import split, stems

_ENTITIES = stems(
    "customer client user patient subject person participant member account student employee household "
    "player speaker driver device machine session group"
)
_FEWEST_GROUPS = 10
GROUPING = "grouped by|group by|split by"


def time_column(goal: str, columns: Columns, sample: Sample) -> tuple[str, str] | None:
    """The column that orders the rows, if the test must come after the training, and why it must."""
    for name in sample.kinds:
        days = columns[name]
        if sample.kinds[name] != "date" or names_a_birth(name):
            continue
        if np.isnan(days).mean() > 0.02 or len(np.unique(days)) < 10:
            continue
        if looks_ahead(goal):
            return name, "the goal looks ahead"
        if max(np.mean(np.diff(days) >= 0), np.mean(np.diff(days) <= 0)) > 0.95:
            return name, "the rows are in that order"
        if sample.alone(sample.columns[name]) > 0.2:
            return name, "the target moves with it"
    return None


def group_column(goal: str, columns: Columns, sample: Sample) -> str | None:
    """One that names the person or thing that several rows are about."""
    if said := columns_after(GROUPING, goal, columns):
        return said[0]
    for name, values in columns.items():
        if sample.kinds[name] != "category" or not _FEWEST_GROUPS <= len(set(values)) < len(values):
            continue
        is_keyed, about = names_a_key(name), stems(name) - stems("id key code ref no number name")
        if about and about <= _ENTITIES and (is_keyed or len(split(name)) == 1):
            return name
        if is_keyed and sample.alone(sample.columns[name]) > 0.7:
            return name
    return None


def copies_in(columns: Columns) -> Array | None:
    """A number for each row that its copies share. None if they are no more than few values make likely."""
    _, copies = np.unique(row_keys(columns), return_inverse=True)
    repeats = len(copies) - copies.max() - 1
    if not repeats or copies.max() < 2 * _FEWEST_GROUPS:
        return None
    draw = np.random.default_rng(0)
    shuffled = row_keys({name: draw.permutation(values) for name, values in columns.items()})
    return copies if len(copies) - len(np.unique(shuffled)) < repeats / 2 else None
