"""Seeded ways of making a tidy table untidy. None changes its argument."""

import random
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

import pandas as pd


class Untidy:
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)

    def some(self, table: pd.DataFrame, share: float) -> pd.DataFrame:
        return table.iloc[self._random.sample(range(len(table)), round(share * len(table)))]

    def shuffled(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.some(table, 1).reset_index(drop=True)

    def duplicated(self, table: pd.DataFrame, share: float) -> pd.DataFrame:
        return self.shuffled(pd.concat([table, self.some(table, share)]))

    def resent(self, table: pd.DataFrame, stamp: str, changes: dict[str, Sequence[Any]]) -> pd.DataFrame:
        """Each row with a timestamp, and some again once or twice, later and with changed values."""
        rounds = []
        for month, share in ((1, 1), (2, 0.25), (3, 0.1)):
            sent = self.some(table, share).copy()
            start = datetime(2024, month, 1)
            sent[stamp] = [start + timedelta(seconds=self._random.randrange(28 * 86_400)) for _ in sent.index]
            if rounds:
                for column, values in changes.items():
                    sent[column] = self._random.choices(values, k=len(sent))
            rounds.append(sent)
        return self.shuffled(pd.concat(rounds))

    def case_and_spaces(self, texts: pd.Series) -> pd.Series:
        ways = [str.upper, str.lower, str.title, " {}".format, "{}  ".format]
        return self._changed(texts, 0.4, lambda text: self._random.choice(ways)(text))

    def mixed_dates(self, dates: pd.Series, *formats: str) -> pd.Series:
        return dates.map(lambda date: date.strftime(self._random.choice(formats)))

    def gaps(self, values: pd.Series, share: float) -> pd.Series:
        """The first value stays, so that there is always one to carry forward."""
        return values.mask([at > 0 and self._random.random() < share for at in range(len(values))])

    def orphans(self, keys: pd.Series, share: float, unknown: Sequence[Any]) -> pd.Series:
        return self._changed(keys, share, lambda _: self._random.choice(unknown))

    def misspelt(self, names: pd.Series, share: float) -> pd.Series:
        """A letter is dropped, doubled, or swapped with the next."""

        def slip(name: str) -> str:
            at = self._random.choice([i for i in range(1, len(name) - 1) if name[i : i + 2].isalpha()])
            this, following = name[at : at + 2]
            typed = self._random.choice([following, this + this + following, following + this])
            return name[:at] + typed + name[at + 2 :]

        return self._changed(names, share, slip)

    def _changed(self, values: pd.Series, share: float, change: Callable[[Any], Any]) -> pd.Series:
        return values.map(lambda value: change(value) if self._random.random() < share else value)
