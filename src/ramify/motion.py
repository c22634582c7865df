"""Name the activities in motion sensor recordings, from a few labelled examples.

`data` is a path or a list of them, a data frame, a dict of columns, or an array shaped (samples, channels) or
(recordings, samples, channels). `layout` takes the command line's overrides, such as `rate=50`.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ramify.kernel.budget import Budget
from ramify.models.protocol import Model
from ramify.running import run
from ramify.teams.motion import evaluation, labelling, learning
from ramify.teams.motion.arrays import as_files
from ramify.teams.motion.inputs import Inputs, Unlabelled
from ramify.teams.motion.recordings import Layout
from ramify.teams.motion.results import Agents, Evaluation, Labelling, Learning, Orientation, Segment

__all__ = ["Evaluation", "Labelling", "Learning", "Segment", "evaluate", "label", "learn"]

_Folder = str | os.PathLike[str]


def learn(
    data: object,
    out: _Folder,
    *,
    labels: object = None,
    add: bool = False,
    replace: bool = False,
    window: float | None = None,
    place: str | None = None,
    columns: Sequence[str] | None = None,
    **layout: Any,
) -> Learning:
    """Make a knowledge base in the folder `out`, or add to it.

    `labels` is a file, a data frame or a list of (start, end, activity), or segments that `label` gave. For
    data in memory it may also be one activity, or one for each sample or recording.
    """
    with _given(data, labels, columns, place, layout) as given:
        return run(learning.learn, Inputs(**given), str(_absolute(out)), add, replace, window).output


def label(
    data: object,
    kb: _Folder,
    *,
    agents: Agents = "doubtful",
    max_reviews: int | None = None,
    out: _Folder | None = None,
    orientation: Orientation = "auto",
    place: str | None = None,
    columns: Sequence[str] | None = None,
    model: str | Model | None = None,
    budget: Budget | None = None,
    **layout: Any,
) -> Labelling:
    """Cut the recordings into `segments`, each with its activity and the reasons."""
    with _given(data, None, columns, place, layout) as given:
        inputs = Unlabelled(**given, knowledge_base=_absolute(kb), orientation=orientation)
        folder = None if out is None else str(_absolute(out))
        return run(labelling.label, inputs, agents, max_reviews, folder, model=model, budget=budget).output


def evaluate(
    data: object,
    kb: _Folder | None = None,
    *,
    labels: object = None,
    agents: Agents = "doubtful",
    max_reviews: int | None = None,
    window: float | None = None,
    orientation: Orientation = "auto",
    place: str | None = None,
    columns: Sequence[str] | None = None,
    model: str | Model | None = None,
    budget: Budget | None = None,
    **layout: Any,
) -> Evaluation:
    """Score each subject's labelled windows against the other subjects' examples, or against `kb`."""
    with _given(data, labels, columns, place, layout) as given:
        base = None if kb is None else _absolute(kb)
        inputs = evaluation.Labelled(**given, knowledge_base=base, orientation=orientation, window=window)
        return run(evaluation.evaluate, inputs, agents, max_reviews, model=model, budget=budget).output


@contextmanager
def _given(
    data: object, labels: object, columns: Sequence[str] | None, place: str | None, layout: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="ramify-") as folder:
        paths, intervals = as_files(data, labels, columns, Path(folder))
        yield {"paths": paths, "labels": intervals, "place": place, "layout": Layout(**layout)}


def _absolute(path: _Folder) -> Path:
    return Path(path).expanduser().absolute()
