"""Whether a run of windows is like the activity that it is closest to, or is something new."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ramify.teams.motion.features import Floats, Ints
from ramify.teams.motion.knowledge import RUN_LENGTHS, centres
from ramify.teams.motion.measured import Batch

PLAINLY_NEARER = -0.7
"""Half the distance to any other activity. Then a difference is one of manner, however alike the examples."""
_RUNS_AT_ONCE = 512
_WEIGHTS = np.array([2.5, 0.7])
_STRANGE_FROM = 1.0
_STRANGE_AMONG_OTHERS_FROM = 1.3
_STRANGER_THAN_THEIR_OWN_FROM = 1.5
_STEEPNESS = 3.0
_ORDINARY = (-0.3, -0.3)
"""Two imagined activities at an ordinary distance, so that one or two real ones cannot excuse themselves."""
_DOUBT_WITH_ONE_SUBJECT = 3.0
"""One subject's examples cannot show how much people differ, so a difference counts this many times less."""

Numbers = NDArray[np.float64]


def familiarities(
    batch: Batch, runs: Sequence[range], lengths: Numbers, closest: Ints, are_segments: bool
) -> Numbers:
    """From 0 to 1."""
    blocks = [slice(first, first + _RUNS_AT_ONCE) for first in range(0, len(runs), _RUNS_AT_ONCE)]
    excess = np.vstack([excess_distances(batch, runs[some], lengths[some], closest[some]) for some in blocks])
    numbers = np.searchsorted(batch.edges, [run.start for run in runs], side="right") - 1
    recordings = [batch.pieces[number].recording for number in numbers]
    # A person who does everything unlike the examples is not doing something new each time.
    for theirs in _groups(recording.subject for recording in recordings):
        typical = [np.median(excess[theirs[alike], 0]) for alike in _groups(closest[theirs])]
        excess[theirs, 0] -= np.median([*typical, *_ORDINARY])
    knowledge = batch.knowledge
    doubt = [
        _DOUBT_WITH_ONE_SUBJECT if len(knowledge.subjects_of(one)) == 1 else 1 for one in knowledge.activities
    ]
    strangeness = excess[:, :2] @ _WEIGHTS / np.array(doubt)[closest]
    novelty = strangeness - _STRANGE_FROM
    if are_segments:
        people = (recording.subject or id(recording) for recording in recordings)
        for alike in _groups(zip(people, closest, strict=True)):
            if len(alike) > 1:
                novelty[alike] = _beside_each_other(strangeness[alike], lengths[alike])
    novelty -= 3 * np.clip(PLAINLY_NEARER - excess[:, 2], 0, 2)
    familiar: Numbers = 1 / (1 + np.exp(np.clip(_STEEPNESS * novelty, -30, 30)))
    return familiar


def _beside_each_other(strangeness: Numbers, lengths: Numbers) -> Numbers:
    """Where one person's segments share a name, the most ordinary of them shows how that person does it.

    That can lower a segment's confidence, but never by itself makes it unknown.
    """
    their_own = np.percentile(strangeness, 15, weights=lengths, method="inverted_cdf")
    beside = np.maximum(strangeness - their_own, 0) + 0.3 * strangeness - _STRANGER_THAN_THEIR_OWN_FROM
    novelty: Numbers = np.maximum(strangeness - _STRANGE_AMONG_OTHERS_FROM, np.minimum(beside, 1))
    return novelty


def _groups(keys: Iterable[Hashable]) -> list[Ints]:
    groups = defaultdict(list)
    for at, key in enumerate(keys):
        groups[key].append(at)
    return [np.array(group) for group in groups.values()]


def excess_distances(batch: Batch, runs: Sequence[range], lengths: Numbers, closest: Ints) -> Numbers:
    """Logs of ratios: both of a run's distances from its activity over those usual for held-out people,
    and the first over that from the next activity."""
    names, means = np.array(batch.knowledge.activities)[closest], _centres_of(batch, runs)
    step = np.abs(np.log(lengths[:, None] / RUN_LENGTHS)).argmin(axis=1)
    found, usual = np.zeros((len(runs), 3)), np.zeros((len(runs), 2))
    for name, sensor in batch.knowledge.sensors.items():
        rows = np.flatnonzero(np.isin(names, sensor.activities))
        numbers = np.searchsorted(sensor.activities, names[rows])
        found[rows] += sensor.anchors.distances(means[name][rows], numbers)
        usual[rows] += sensor.usual[numbers, step[rows]]
    excess: Numbers = np.log(found[:, [0, 1, 0]] / np.hstack([usual, found[:, 2:]]))
    return excess


def _centres_of(batch: Batch, runs: Sequence[range]) -> dict[str, Floats]:
    samples = [run[:: -(-len(run) // (2 * RUN_LENGTHS[-1]))] for run in runs]
    rows = np.concatenate(samples)
    groups = np.split(
        np.arange(len(rows)), np.cumsum([len(sample) for sample in samples[:-1]], dtype=np.intp)
    )
    return {name: centres(scaled, groups) for name, scaled in batch.scaled(rows).items()}
