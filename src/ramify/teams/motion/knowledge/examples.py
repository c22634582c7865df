"""One sensor's labelled windows. Everything else in a knowledge base can be derived from them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ramify.teams.motion.features import Bools, Floats, Ints

Texts = NDArray[np.str_]


@dataclass(frozen=True)
class Examples:
    windows: Floats
    gravity: Floats
    """The acceleration at the sensor's place, for a gyroscope; NaN where there was none."""
    activities: Texts
    subjects: Texts
    recordings: Texts
    sources: Texts
    """A digest of the track, which recognises a recording under any name."""
    starts: NDArray[np.float64]
    durations: NDArray[np.float64]
    """Of the labelled interval that each came from."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Ints | Bools) -> Self:
        return type(self)(**{name: column[chosen] for name, column in self.columns().items()})

    def columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = [part.columns() for part in parts]
        return cls(**{name: np.concatenate([part[name] for part in columns]) for name in columns[0]})

    def in_order(self) -> Self:
        return self[np.lexsort((self.starts, self.sources, self.subjects, self.activities))]

    def keys(self) -> list[tuple[str, float]]:
        """What tells one window from another."""
        return list(zip(self.sources.tolist(), self.starts.round(4).tolist(), strict=True))

    def digest(self, activity: str) -> str:
        """Changes when the activity's examples do."""
        mine = np.flatnonzero(self.activities == activity)
        facts = [column[mine].tolist() for column in (self.subjects, self.sources, self.starts)]
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def deal(activities: Texts | Ints, subjects: Texts, most: int) -> Ints:
    """A fold for each example, with no subject in two. An activity with one subject is cut into periods."""
    people, numbers = np.unique(subjects, return_inverse=True)
    count = min(most, len(people)) if len(people) > 1 else min(most, 5)
    folds = numbers % count
    for activity in np.unique(activities):
        mine = np.flatnonzero(activities == activity)
        theirs, own_numbers = np.unique(subjects[mine], return_inverse=True)
        if len(theirs) == 1:
            folds[mine] = np.arange(len(mine)) * count // len(mine)
        elif len(np.unique(folds[mine])) == 1:
            folds[mine] = own_numbers % count
    return folds
