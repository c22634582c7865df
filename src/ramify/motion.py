"""Name the activities in motion sensor recordings, from a few labelled examples.

`data` is a path or a list of them, a data frame, a dict of columns, or an array shaped (samples, channels) or
(recordings, samples, channels). `layout` takes the command line's overrides, such as `rate=50`.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ramify.errors import UsageError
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
_Inputs = TypeVar("_Inputs", bound=Inputs)


def learn(
    data: object,
    out: _Folder,
    *,
    labels: object = None,
    add: bool = False,
    replace: bool = False,
    slow_down: bool = False,
    window: float | None = None,
    place: str | None = None,
    columns: Sequence[str] | None = None,
    **layout: Any,
) -> Learning:
    """Make a knowledge base in the folder `out`, or add to it.

    `labels` is a file, a data frame or a list of (start, end, activity), or segments that `label` gave. For
    data in memory it may also be one activity, or one for each sample or recording.
    """
    with _inputs(Inputs, data, labels, columns, layout, place=place) as inputs:
        return run(learning.learn, inputs, str(_absolute(out)), add, replace, slow_down, window).output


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
    options = {"knowledge_base": _absolute(kb), "orientation": orientation, "place": place}
    with _inputs(Unlabelled, data, None, columns, layout, **options) as inputs:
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
    base = None if kb is None else _absolute(kb)
    options = {"knowledge_base": base, "orientation": orientation, "place": place, "window": window}
    with _inputs(evaluation.Labelled, data, labels, columns, layout, **options) as inputs:
        return run(evaluation.evaluate, inputs, agents, max_reviews, model=model, budget=budget).output


@contextmanager
def _inputs(
    kind: type[_Inputs],
    data: object,
    labels: object,
    columns: Sequence[str] | None,
    layout: dict[str, Any],
    **options: object,
) -> Iterator[_Inputs]:
    with tempfile.TemporaryDirectory(prefix="ramify-") as folder:
        paths, intervals = as_files(data, labels, columns, Path(folder))
        given = {"paths": paths, "labels": intervals, "layout": Layout(**layout), **options}
        try:
            inputs = kind.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"{fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}.") from None
        yield inputs


def _absolute(path: _Folder) -> Path:
    return Path(path).expanduser().absolute()
