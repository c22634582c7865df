"""The problem as the search gets it: clean columns, a fair split, and all that was assumed on the way."""

from dataclasses import dataclass

import numpy as np

import ramify
from ramify.files.names import names_a_key
from ramify.plurals import counted
from ramify.recipes.prediction.inputs import Array, Columns, rows_of
from ramify.recipes.prediction.sheets import Sheet, listed
from ramify.teams.automl.problem.goal import columns_after
from ramify.teams.automl.problem.leakage import find_leaks
from ramify.teams.automl.problem.roles import find_roles, kind_of
from ramify.teams.automl.problem.skill import Sample
from ramify.teams.automl.problem.splitting import FOLDS, Split, split_at_random, split_by_time, tied_together
from ramify.teams.automl.problem.structure import GROUPING, copies_in, group_column, time_column
from ramify.teams.automl.problem.target import Target

_CELLS_A_SECOND = 60_000
"""How large a table a search can make something of, for each second that it has."""


@dataclass
class Study:
    target: str
    classes: list[str]
    metric: str
    columns: Columns
    kinds: dict[str, str]
    y: Array
    split: Split
    groups: Array
    copies: Array | None
    ids: list[str]
    skill: float
    """How much of the target a small forest explains, from 0 to 1."""
    importances: dict[str, float]
    """The most useful column first."""
    assumptions: list[str]
    warnings: list[str]
    checks: list[ramify.Check]

    @property
    def size(self) -> int:
        """Cells times outputs, which the time to fit grows with."""
        return len(self.y) * len(self.kinds) * (len(self.classes) if len(self.classes) > 2 else 1)

    def targets(self, rows: Array) -> Array:
        return np.eye(len(self.classes))[self.y[rows]] if self.classes else self.y[rows, None]


def study_of(goal: str, target: Target, seconds: float) -> Study:
    sheet, y, classes = target.sheet, target.values, target.classes
    assumptions, warnings = [*target.assumptions], [*target.warnings]
    if 0.8 * len(y) > (
        most := max(2000, int(min(seconds, 1e6) * _CELLS_A_SECOND / max(len(sheet.cells), 10)))
    ):
        warnings.append(
            f"There is time for only {most:,} of the {len(y):,} rows. Raise --max-seconds for more."
        )
        rows = np.sort(np.random.default_rng(0).permutation(len(y))[:most])
        sheet, y = sheet.only(rows), y[rows]
    roles = find_roles(goal, sheet, target.name)
    kinds, ids = roles.kinds, roles.ids
    if ids:
        assumptions.append(f"Ids are copied to the predictions, and not learnt from: {listed(ids)}.")
    for why in dict.fromkeys(roles.left_out.values()):
        names = [name for name, own in roles.left_out.items() if own == why]
        assumptions.append(f"Left out, as {why}: {listed(names)}.")
    _refuse_no_columns(kinds, target.name, assumptions)
    shape = kinds | roles.unwanted
    columns = {name: sheet.column(name, kind) for name, kind in shape.items()}
    sample = Sample(columns, shape, y, len(classes))
    split, how = _split_in_time(goal, sheet, sample, columns, y if classes else None, warnings)
    if group := group_column(goal, columns, sample):
        ids.append(group)
        if split is None:
            kinds.pop(group, None)
            how = f"all rows of one {group} are on one side, so the score is for new ones"
    _refuse_no_columns(kinds, target.name, assumptions)
    keys = [sheet.column(name, "text") for name in ids if name == group or names_a_key(name)]
    if (copies := copies_in({name: columns[name] for name in kinds})) is not None:
        keys.append(copies)
    groups = tied_together(len(y), keys)
    if split is None:
        if groups.max() + 1 < FOLDS + 2:
            raise ramify.UsageError(
                f"There are too few groups by {group} to test on new ones. Give 7 or more."
            )
        split = split_at_random(y, groups, bool(classes))
        how = how or f"the test rows were drawn at random, evenly over {target.name}"
        if copies is not None:
            repeats = counted(len(y) - copies.max() - 1, "repeated row")
            how += f"; {repeats} stayed on the same side as the first copy"
    searched = split.searched
    sample = Sample(
        rows_of({name: columns[name] for name in kinds}, searched), {**kinds}, y[searched], len(classes)
    )
    leaks, suspicions = find_leaks(sample, target.name, classes)
    leaks = {name: why for name, why in leaks.items() if name not in roles.trusted}
    found = [
        f'{name} is left out as a leak: {why}. If it is known in advance, add "keeping {name}" to the goal.'
        for name, why in leaks.items()
    ]
    kinds = {name: kind for name, kind in kinds.items() if name not in leaks}
    _refuse_no_columns(kinds, target.name, found)
    screened = f"left out {listed(leaks)}" if leaks else "no column was found to give the target away"
    screened += f"; took on trust {listed(roles.trusted)}" if roles.trusted else ""
    return Study(
        target.name,
        classes,
        target.metric,
        {name: columns[name] for name in kinds},
        kinds,
        y,
        split,
        groups,
        copies,
        ids,
        *sample.together([*kinds]),
        assumptions,
        warnings + found + suspicions,
        [
            ramify.Check(name="leakage", passed=True, detail=screened),
            ramify.Check(name="split", passed=True, detail=how),
        ],
    )


def _split_in_time(
    goal: str, sheet: Sheet, sample: Sample, columns: Columns, labels: Array | None, warnings: list[str]
) -> tuple[Split | None, str]:
    """And how it was made. What the goal asks for comes before what the rows suggest."""
    if said := columns_after("ordered by|in order of", goal, sheet.cells):
        kind = kind_of(sheet, said[0])
        if kind not in ("number", "date") or not (split := split_by_time(sheet.column(said[0], kind))):
            raise ramify.UsageError(
                f"Cannot order the rows by {said[0]}. It needs dates or numbers, with three or more values."
            )
        return split, f"the test rows are the latest by {said[0]}, as the goal says so"
    timed = None if columns_after(GROUPING, goal, columns) else time_column(goal, columns, sample)
    if timed is None or (split := split_by_time(columns[timed[0]])) is None:
        return None, ""
    if labels is not None and len(np.unique(labels[split.test])) < 2:
        warnings.append(
            f"The latest rows by {timed[0]} are all of one class, as with a leak. The split is random."
        )
        return None, ""
    return split, f"the test rows are the latest by {timed[0]}, as {timed[1]}"


def _refuse_no_columns(kinds: dict[str, str], target: str, reasons: list[str]) -> None:
    if not kinds:
        raise ramify.UsageError(
            " ".join([f"No column is left to predict {target} from. Add some.", *reasons])
        )
