"""Sorting recordings by the view of the knowledge base that suits them, orientation included."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from ramify.errors import UsageError
from ramify.teams.motion.features import Ints
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.matching import View, match
from ramify.teams.motion.measured import Batch, Piece
from ramify.teams.motion.orientation import seems_turned
from ramify.teams.motion.recording import Recording, Track
from ramify.teams.motion.recordings import Remarks
from ramify.teams.motion.recordings.joining import span_of
from ramify.teams.motion.results import Orientation
from ramify.teams.motion.windows import Stretch, stretches

Cut = Callable[[Recording, Stretch, int], Ints]
"""Where the windows of a stretch start, given their length."""

_LOST = "{}: about {count} s are left out, as gaps in a sensor's samples or as pieces of under half a window."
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
        pieces = [
            Piece(recording, one, cut(recording, one, seen(view).length))
            for one in stretches(tracks, view.rate)
        ]
        if (lost := _seconds_lost(tracks, [piece.stretch for piece in pieces], seen(view).length)) > 0.3:
            warnings.add(_LOST, recording.name, math.ceil(lost))
        if pieces := [piece for piece in pieces if len(piece.offsets)]:
            matched.append((view, pieces))

    turned = _turned(matched, seen) if orientation == "auto" else [orientation == "any"] * len(matched)
    grouped: defaultdict[View, list[Piece]] = defaultdict(list)
    for (view, pieces), is_turned in zip(matched, turned, strict=True):
        grouped[view.in_any_orientation() if is_turned else view] += pieces
        if is_turned and orientation == "auto":
            warnings.add(_TURNED, pieces[0].recording.name)
    return [Batch(seen(view), pieces) for view, pieces in grouped.items()]


def _seconds_lost(tracks: dict[str, Track], unbroken: Sequence[Stretch], length: int) -> float:
    start, end = span_of(tracks)
    return float(end - start - sum(one.end - one.start for one in unbroken if one.samples >= length / 2))


def _turned(matched: Sequence[tuple[View, list[Piece]]], seen: Callable[[View], Knowledge]) -> list[bool]:
    """A person's recordings are judged together, since stillness alone cannot show how a device is worn."""
    people: defaultdict[tuple[View, object], list[Piece]] = defaultdict(list)
    keys = [(view, pieces[0].recording.subject or id(pieces)) for view, pieces in matched]
    for key, (_, pieces) in zip(keys, matched, strict=True):
        people[key] += pieces
    verdicts = {
        key: seems_turned(pieces, seen(key[0].in_any_orientation())) for key, pieces in people.items()
    }
    return [verdicts[key] for key in keys]
