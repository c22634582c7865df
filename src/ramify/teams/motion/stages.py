"""The stages of labelling as tasks. Each works on every window, and hands its arrays on as an artifact."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ramify
from ramify.plurals import counted
from ramify.teams.motion import evidence
from ramify.teams.motion.features import Floats
from ramify.teams.motion.inputs import Unlabelled
from ramify.teams.motion.measured import Batch


@ramify.task
def measure(inputs: Unlabelled) -> int:
    widths = [sum(values.shape[1] for values in batch.values.values()) for batch in inputs.batches]
    windows = sum(map(len, inputs.batches))
    ramify.note(f"{counted(windows, 'window')}, {counted(max(widths, default=0), 'feature')}")
    return windows


@ramify.task
def retrieve(inputs: Unlabelled) -> tuple[ramify.Artifact, ramify.Artifact]:
    """The support from the nearest examples, and the shortlist."""
    found = [
        [evidence.retrieve(batch.knowledge, batch.scaled(rows)) for rows in batch.blocks()]
        for batch in inputs.batches
    ]
    shortlists = [np.concatenate([one.standing for one in blocks]) for blocks in found]
    ramify.note(f"{_each(shortlists)} candidates a window")
    return pack(np.concatenate([one.scores for one in blocks]) for blocks in found), pack(shortlists)


@ramify.task(name="select features")
def select_features(
    inputs: Unlabelled, support: ramify.Artifact, shortlist: ramify.Artifact
) -> ramify.Artifact:
    given = zip(inputs.batches, unpack(support), unpack(shortlist), strict=True)
    return pack(_compare(*arguments, fine=False) for arguments in given)


@ramify.task
def prune(coarse: ramify.Artifact) -> ramify.Artifact:
    survivors = [evidence.prune(scores) for scores in unpack(coarse)]
    ramify.note(f"{_each(survivors)} candidates a window")
    return pack(survivors)


@ramify.task(name="select finer features")
def select_finer_features(
    inputs: Unlabelled, support: ramify.Artifact, coarse: ramify.Artifact, survivors: ramify.Artifact
) -> ramify.Artifact:
    given = zip(inputs.batches, unpack(support), unpack(coarse), unpack(survivors), strict=True)
    return pack(
        evidence.settle(backing, scores, _compare(batch, backing, standing, fine=True), standing)
        for batch, backing, scores, standing in given
    )


def pack(arrays: Iterable[NDArray[Any]]) -> ramify.Artifact:
    content = io.BytesIO()
    np.savez(content, *arrays, allow_pickle=False)
    return ramify.Artifact.from_bytes(content.getvalue(), "arrays.npz")


def unpack(artifact: ramify.Artifact) -> list[NDArray[Any]]:
    with np.load(artifact.path, allow_pickle=False) as arrays:
        return list(arrays.values())


def _compare(batch: Batch, support: Floats, standing: NDArray[np.bool_], *, fine: bool) -> Floats:
    def stage(scaled: Mapping[str, Floats], rows: slice) -> Floats:
        return evidence.compare(batch.knowledge, scaled, support[rows], standing[rows], fine=fine)

    return batch.blockwise(stage)


def _each(masks: list[NDArray[np.bool_]]) -> str:
    return f"{sum(int(mask.sum()) for mask in masks) / max(sum(map(len, masks)), 1):.1f}"
