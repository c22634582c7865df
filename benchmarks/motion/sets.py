"""The three sets, their folds, and scores with intervals."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ramify.teams.motion.batching import batches
from ramify.teams.motion.cutting import labelled_offsets
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.measured import Batch
from ramify.teams.motion.recording import Recording
from ramify.teams.motion.recordings import Layout, Remarks, read_recordings
from ramify.teams.motion.teaching import teach

WINDOW_SECONDS = {"hapt": 2.56, "dsads": 5.0, "wisdm": 2.55}


@dataclass
class Fold:
    window: float
    train: list[Recording]
    test: list[Recording]

    def knowledge(self) -> Knowledge:
        return teach(self.train, None, self.window, None, Remarks())


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds hapt.parquet, dsads.parquet and wisdm.parquet")
    parser.add_argument("--sets", nargs="+", default=list(WINDOW_SECONDS), choices=list(WINDOW_SECONDS))
    parser.add_argument("--tuning", action="store_true", help="use only every other subject")
    return parser


def folds(args: argparse.Namespace, name: str) -> Iterator[Fold]:
    """The sorted subjects, dealt to three folds in turn."""
    recordings = read_recordings([args.folder / f"{name}.parquet"], Layout()).recordings
    subjects = in_order([recording.subject for recording in recordings])[:: 2 if args.tuning else 1]
    for fold in range(3):
        tested = subjects[fold::3]
        train = [one for one in recordings if one.subject in subjects and one.subject not in tested]
        yield Fold(WINDOW_SECONDS[name], train, [one for one in recordings if one.subject in tested])


def in_order(subjects: Sequence[str | None]) -> list[str]:
    return sorted({str(subject) for subject in subjects}, key=int)


def window_batches(recordings: Sequence[Recording], knowledge: Knowledge) -> list[Batch]:
    return batches(recordings, knowledge, labelled_offsets, None, "auto", Remarks())


class Tally:
    """Hits and misses by subject, so that intervals can resample people."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[str, np.ndarray]] = {}

    def add(self, subjects: Sequence[str | None], truths: Sequence[str], named: Sequence[str]) -> None:
        for subject, truth, name in zip(subjects, truths, named, strict=True):
            own = self._counts.setdefault(str(subject), {})
            own.setdefault(truth, np.zeros(3))[:2] += (truth == name, 1)
            own.setdefault(name, np.zeros(3))[2] += 1

    def resampled(self, untuned: bool = False) -> np.ndarray:
        """Macro-F1, and then its value in 2,000 seeded resamples of the subjects."""
        subjects = in_order(list(self._counts))[1::2] if untuned else in_order(list(self._counts))
        names = sorted({name for own in self._counts.values() for name, counts in own.items() if counts[1]})
        table = np.array([[self._counts[one].get(name, np.zeros(3)) for name in names] for one in subjects])
        draws = np.random.default_rng(0).multinomial(len(subjects), [1 / len(subjects)] * len(subjects), 2000)
        hits, occurs, guessed = np.einsum("ds,snk->kdn", np.vstack([np.ones(len(subjects)), draws]), table)
        return (2 * hits / np.maximum(occurs + guessed, 1)).sum(axis=1) / (occurs > 0).sum(axis=1)


def with_interval(values: np.ndarray) -> str:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:.3f} ({low:.3f} to {high:.3f})"
