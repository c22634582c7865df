"""Sorting recordings by the view of the knowledge base that suits them, orientation included."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from ramify.errors import UsageError
from ramify.teams.motion.features import Ints
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.matching import View, match
from ramify.teams.motion.measured import Batch, Piece
from ramify.teams.motion.recording import Recording
from ramify.teams.motion.recordings import Remarks
from ramify.teams.motion.results import Orientation
from ramify.teams.motion.windows import Stretch, stretches

Cut = Callable[[Recording, Stretch, int], Ints]
"""Where the windows of a stretch start, given their length."""

_SAMPLED_WINDOWS = 24
_TURNED_FROM = 0.5
_TURNED = "{}: the device seems to be worn another way round, so features that depend on that are left out."


def batches(
    recordings: Sequence[Recording],
    knowledge: Knowledge,
    cut: Cut,
    place: str | None,
    orientation: Orientation,
    warnings: Remarks,
) -> list[Batch]:
    seen = cache(lambda view: view.of(knowledge))
    matched: list[tuple[View, list[Piece]]] = []
    for recording in recordings:
        view, tracks = match(recording, knowledge, place, warnings)
        if len(seen(view).activities) < 2:
            raise UsageError(
                f"For {', '.join(tracks)}, the knowledge base has only {seen(view).activities[0]}. "
                "Bring in another activity with `ramify motion learn --add`."
            )
        for activity in sorted(set(knowledge.activities) - set(seen(view).activities)):
            warnings.add("{} cannot be recognised: it was learnt on other sensors.", activity)
        unbroken = stretches(tracks, view.rate)
        if len(unbroken) != 1:
            warnings.add(
                "{}: there are gaps in the samples, and nothing is said about those.", recording.name
            )
        pieces = [Piece(recording, one, cut(recording, one, seen(view).length)) for one in unbroken]
        if pieces := [piece for piece in pieces if len(piece.offsets)]:
            matched.append((view, pieces))

    turned = _turned(matched, seen) if orientation == "auto" else [orientation == "any"] * len(matched)
    grouped: defaultdict[View, list[Piece]] = defaultdict(list)
    for (view, pieces), is_turned in zip(matched, turned, strict=True):
        grouped[view.in_any_orientation() if is_turned else view] += pieces
        if is_turned and orientation == "auto":
            warnings.add(_TURNED, pieces[0].recording.name)
    return [Batch(seen(view), pieces) for view, pieces in grouped.items()]


def _turned(matched: Sequence[tuple[View, list[Piece]]], seen: Callable[[View], Knowledge]) -> list[bool]:
    """A person's recordings are judged together, since stillness alone cannot show how a device is worn."""
    people: defaultdict[object, list[Piece]] = defaultdict(list)
    keys = [(view, pieces[0].recording.subject or id(pieces)) for view, pieces in matched]
    for key, (_, pieces) in zip(keys, matched, strict=True):
        people[key] += pieces
    verdicts = {key: _seems_turned(key[0], list(_sample(people[key])), seen) for key in dict.fromkeys(keys)}
    return [verdicts[key] for key in keys]


def _sample(pieces: Sequence[Piece]) -> Iterable[Piece]:
    places = [(piece, at) for piece in pieces for at in range(len(piece.offsets))]
    for piece, at in places[:: max(len(places) // (4 * _SAMPLED_WINDOWS), 1)]:
        yield Piece(piece.recording, piece.stretch, piece.offsets[at : at + 1])


def _seems_turned(view: View, sample: list[Piece], seen: Callable[[View], Knowledge]) -> bool:
    """Whether moving windows are strange as they are, and ordinary once orientation is set aside."""
    as_worn = Batch(seen(view), sample)
    moving = _moving(as_worn)
    if len(moving) < 3:
        return False
    strangeness = _strangeness(as_worn, moving)
    if strangeness < _TURNED_FROM:
        return False
    return bool(
        strangeness - _strangeness(Batch(seen(view.in_any_orientation()), sample), moving) > _TURNED_FROM
    )


def _moving(batch: Batch) -> Ints:
    brisk = {"m/s²": 0.8, "rad/s": 0.3}
    moving = np.zeros(len(batch), bool)
    for name, sensor in batch.knowledge.sensors.items():
        features = sensor.feature_set.features
        at = [feature.name for feature in features].index("deviation along the main direction")
        moving |= batch.values[name][:, at] > brisk[features[at].unit]
    return np.flatnonzero(moving)


def _strangeness(batch: Batch, rows: Ints) -> float:
    """The log of the distance to the closest activity over the usual one, for the more ordinary windows."""
    ratios = []
    for name, scaled in batch.scaled(rows).items():
        sensor = batch.knowledge.sensors[name]
        distances = sensor.index.search(scaled)[0]
        ratios.append(np.log(distances.min(axis=1) / sensor.usual[distances.argmin(axis=1), 0, 0]))
    return float(np.percentile(np.mean(ratios, axis=0), 30))
