"""Reconciling a recording's sensors and rate with a knowledge base's."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from ramify.errors import UsageError
from ramify.teams.motion.features import FeatureSet
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.recording import Recording, Track, kind_of, place_of, sensor_name
from ramify.teams.motion.recordings import Remarks
from ramify.teams.motion.windows import covered

FEWEST_SAMPLES = 16
"""In a window."""
SAME_RATE = 0.9
"""A rate of at least this share of another holds nearly all that the other does."""
_ACCELERATIONS = {"acc": "linacc", "linacc": "acc"}
_WITHOUT_GRAVITY = (
    "{}: only one of the recording and the knowledge base has gravity in its acceleration. "
    "They are compared without it, so postures cannot be told apart."
)


@dataclass(frozen=True)
class View:
    """The part of a knowledge base that a recording can be compared with, and on which features."""

    rate: float
    feature_sets: tuple[tuple[str, FeatureSet], ...]

    def in_any_orientation(self) -> Self:
        turned = tuple((name, replace(one, any_orientation=True)) for name, one in self.feature_sets)
        return replace(self, feature_sets=turned)

    def of(self, knowledge: Knowledge) -> Knowledge:
        length = round(knowledge.seconds * self.rate)
        sensors = {name: knowledge.sensors[name].seen_as(one, length) for name, one in self.feature_sets}
        return Knowledge(self.rate, length, sensors)


def match(
    recording: Recording, knowledge: Knowledge, place: str | None, warnings: Remarks
) -> tuple[View, dict[str, Track]]:
    """The view, and the recording's tracks under the knowledge base's names."""
    offered = usable_tracks(recording, knowledge.sensors, place, warnings)
    tracks, kinds = {}, {}
    for name in knowledge.sensors:
        stand_in = sensor_name(place_of(name), _ACCELERATIONS.get(kind_of(name), ""))
        if name in offered:
            tracks[name], kinds[name] = offered[name], kind_of(name)
        elif stand_in in offered and stand_in not in knowledge.sensors:
            tracks[name], kinds[name] = offered[stand_in], "linacc"
            warnings.add(_WITHOUT_GRAVITY, recording.name)
    if not tracks:
        places = sorted({place_of(name) for name in knowledge.sensors} - {""})
        cure = f"If the device was worn at one of those places, say which: --place {'|'.join(places)}"
        raise UsageError(
            f"{recording.name} has {', '.join(offered)}, and the knowledge base has "
            f"{', '.join(knowledge.sensors)}. "
            + (cure if places else "Learn from recordings of the same sensors.")
        )
    if lacking := [name for name in knowledge.sensors if name not in tracks]:
        warnings.add(f"{{}}: no {', '.join(lacking)}, so the other sensors decide.", recording.name)

    rate = min(track.rate for track in tracks.values())
    rate = knowledge.rate if rate >= SAME_RATE * knowledge.rate else float(round(rate))
    if rate * knowledge.seconds < FEWEST_SAMPLES - 0.5:
        raise UsageError(
            too_slow(recording.name, min(one.rate for one in tracks.values()), knowledge.seconds)
        )
    if rate < knowledge.rate:
        warnings.add(f"{{}}: sampled at {rate:g} Hz, so the examples are slowed to match.", recording.name)
    feature_sets = []
    for name, kind in kinds.items():
        has_gravity = kind != "linacc" and kinds.get(sensor_name(place_of(name), "acc")) == "acc"
        has_gravity &= knowledge.sensors[name].feature_set.has_gravity
        feature_sets.append((name, FeatureSet(kind, rate, has_gravity)))
    return View(rate, tuple(feature_sets)), tracks


def usable_tracks(
    recording: Recording, known: Collection[str], place: str | None, warnings: Remarks
) -> dict[str, Track]:
    """Without the sensors that were mostly off. A device with no place takes the only place that is known."""
    own, places = ({place_of(name) for name in names} for names in (recording.tracks, known))
    if place is not None and len(own) > 1:
        raise UsageError(f"{recording.name} has sensors at several places, so leave out --place.")
    if place is None and len(own) == len(places) == 1 and "" in own | places:
        [place] = places
    tracks = {
        name if place is None else sensor_name(place, kind_of(name)): track
        for name, track in recording.tracks.items()
    }
    return _mostly_on(recording.name, tracks, warnings)


def too_slow(recording: str, rate: float, seconds: float) -> str:
    return (
        f"{recording} has {rate:.3g} samples a second, and a window of {seconds:.3g} s needs "
        f"{FEWEST_SAMPLES} in all. "
        "If that rate is wrong, give --rate or --time-unit. Otherwise learn with a longer --window."
    )


def _mostly_on(recording: str, tracks: Mapping[str, Track], warnings: Remarks) -> dict[str, Track]:
    if live := {name: track for name, track in tracks.items() if (track.values != track.values[0]).any()}:
        for name in sorted(tracks.keys() - live.keys()):
            warnings.add(f"{{}}: {name} never changes, and is left out.", recording)
        tracks = live
    seconds = {name: sum(end - start for start, end in covered(track)) for name, track in tracks.items()}
    kept = {name: track for name, track in tracks.items() if seconds[name] >= 0.8 * max(seconds.values())}
    for name in sorted(tracks.keys() - kept.keys()):
        warnings.add(f"{{}}: {name} was off for much of the time, and is left out.", recording)
    return kept
