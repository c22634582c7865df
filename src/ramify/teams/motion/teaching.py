"""From labelled recordings to a knowledge base, or to more of one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ramify.errors import UsageError
from ramify.teams.motion.cutting import cut_examples, labelled_recordings, source_of
from ramify.teams.motion.features import Bools, FeatureSet, Ints
from ramify.teams.motion.knowledge import Examples, Knowledge, Sensor
from ramify.teams.motion.matching import FEWEST_SAMPLES, SAME_RATE, too_slow, usable_tracks
from ramify.teams.motion.recording import Recording, kind_of
from ramify.teams.motion.recordings import Remarks

_WINDOW_SECONDS = 2.56
_LONGEST_WINDOW = 60
_FASTEST_RATE = 50.0
"""Little of human movement lies above 15 Hz."""
_MOST_EXAMPLES = 1500
"""Of one activity on one sensor."""
_MOST_ACTIVITIES = 60


def teach(
    recordings: Sequence[Recording],
    known: Knowledge | None,
    window: float | None,
    place: str | None,
    warnings: Remarks,
) -> Knowledge:
    """A new label replaces an old one for the same part of the same recording."""
    labelled = labelled_recordings(recordings)
    names = {label.activity for recording in labelled for label in recording.labels}
    if len(names | set(known.activities if known else ())) > _MOST_ACTIVITIES:
        raise UsageError(
            f"The labels name {len(names):,} activities, and a knowledge base holds {_MOST_ACTIVITIES}. "
            "Check that --label-column is the right one, or merge some."
        )
    known = _at_a_shared_rate(labelled, known, window, warnings)
    parts: defaultdict[str, list[Examples]] = defaultdict(list)
    relabelled: defaultdict[str, list[Recording]] = defaultdict(list)
    for recording in labelled:
        tracks = usable_tracks(recording, known.sensors or parts, place, warnings)
        for name, examples in cut_examples(recording, tracks, known).items():
            parts[name].append(examples)
            relabelled[str(examples.sources[0])].append(recording)
    if not parts:
        raise UsageError(
            f"No labelled interval lasts a whole window of {known.seconds:.3g} s without a gap. "
            "Label longer intervals, or give a shorter --window."
        )

    sensors = dict(known.sensors)
    for name, new in parts.items():
        old = [_still_true(sensors[name].examples, relabelled, known.seconds)] if name in sensors else []
        if len(examples := _selected(Examples.joined([*old, *new]), warnings)):
            sensors[name] = _sensor(name, examples, sensors.get(name), known.rate)
    taught = Knowledge(known.rate, known.length, sensors)
    for activity in sorted(names - set(taught.activities)):
        warnings.add(
            f"Left out {{}}: an activity needs two whole windows of {known.seconds:.3g} s.", activity
        )
    if names.isdisjoint(taught.activities):
        raise UsageError("\n".join([*warnings.lines(), "Label more, or learn with a shorter --window."]))
    spellings = Counter(activity.casefold() for activity in taught.activities)
    for activity in taught.activities:
        if spellings[activity.casefold()] > 1:
            warnings.add("{} differ only in capitals, and count as different activities.", activity)
    return taught


def examples_from(knowledge: Knowledge, recordings: Sequence[Recording]) -> dict[str, Bools]:
    """Which of each sensor's examples come from these recordings, or from their subjects."""
    subjects = [recording.subject for recording in recordings if recording.subject]
    sources = [source_of(track) for recording in recordings for track in recording.tracks.values()]
    return {
        name: np.isin(sensor.examples.subjects, subjects) | np.isin(sensor.examples.sources, sources)
        for name, sensor in knowledge.sensors.items()
    }


def without(knowledge: Knowledge, recordings: Sequence[Recording]) -> Knowledge:
    theirs = examples_from(knowledge, recordings)
    sensors = {
        name: sensor.with_examples(left)
        for name, sensor in knowledge.sensors.items()
        if len(left := _selected(sensor.examples[~theirs[name]], Remarks()))
    }
    if not sensors:
        raise UsageError(
            "The knowledge base has only these subjects. Evaluate on another person's recordings."
        )
    return replace(knowledge, sensors=sensors)


def refuse_another_window(known: Knowledge, window: float | None) -> None:
    if window is not None and not abs(window - known.seconds) <= 1 / known.rate:
        raise UsageError(
            f"The knowledge base has windows of {known.seconds:.3g} s. Leave out --window, or "
            "learn a new one."
        )


def _at_a_shared_rate(
    recordings: Sequence[Recording], known: Knowledge | None, window: float | None, warnings: Remarks
) -> Knowledge:
    """The slowest rate. Otherwise what was recorded faster could be told apart by that alone."""
    if window is not None and not 0 < window <= _LONGEST_WINDOW:
        raise UsageError(f"--window cannot be {window}. Give seconds, above 0 and up to {_LONGEST_WINDOW}.")
    if known:
        refuse_another_window(known, window)
    seconds = known.seconds if known else window or _WINDOW_SECONDS
    slowest, name = min((track.rate, one.name) for one in recordings for track in one.tracks.values())
    if known and slowest >= SAME_RATE * known.rate:
        return known
    rate = _FASTEST_RATE if slowest >= SAME_RATE * _FASTEST_RATE else round(slowest, 1)
    length = round(seconds * rate)
    if length < FEWEST_SAMPLES:
        raise UsageError(too_slow(name, slowest, seconds))
    if known is None:
        return Knowledge(rate, length, {})
    warnings.add(f"{{}} is sampled at {rate:g} Hz, so the whole knowledge base is slowed to that.", name)
    slowed = {
        name: one.seen_as(replace(one.feature_set, rate=rate), length) for name, one in known.sensors.items()
    }
    return Knowledge(rate, length, slowed)


def _still_true(old: Examples, relabelled: dict[str, list[Recording]], seconds: float) -> Examples:
    stale = np.zeros(len(old), bool)
    for source in relabelled.keys() & set(old.sources.tolist()):
        rows = np.flatnonzero(old.sources == source)
        for label in (label for recording in relabelled[source] for label in recording.labels):
            stale[rows] |= (old.starts[rows] < label.end - 0.01) & (
                old.starts[rows] + seconds > label.start + 0.01
            )
    return old[~stale]


def _selected(examples: Examples, warnings: Remarks) -> Examples:
    """In order, without repeats, and with neither too few of an activity nor too many."""
    latest = {key: row for row, key in enumerate(examples.keys())}
    examples = examples[np.array([*latest.values()], np.intp)].in_order()
    kept = []
    for activity, count in Counter(examples.activities.tolist()).items():
        rows = np.flatnonzero(examples.activities == activity)
        if count > _MOST_EXAMPLES:
            warnings.add(
                f"Of {{}}, {_MOST_EXAMPLES:,} windows are kept, shared among the subjects.", activity
            )
            rows = _fair_share(rows, examples.subjects[rows])
        kept += rows.tolist() if count > 1 else []
    return examples[np.array(kept, np.intp)]


def _fair_share(rows: Ints, subjects: np.ndarray) -> Ints:
    groups = sorted((rows[subjects == subject] for subject in np.unique(subjects)), key=len)
    kept: list[int] = []
    for left, group in zip(range(len(groups), 0, -1), groups, strict=True):
        count = min(len(group), (_MOST_EXAMPLES - len(kept)) // left)
        kept += group[np.arange(count) * len(group) // max(count, 1)].tolist()
    return np.sort(kept)


def _sensor(name: str, examples: Examples, old: Sensor | None, rate: float) -> Sensor:
    kind = kind_of(name)
    feature_set = FeatureSet(kind, rate, kind != "linacc" and not np.isnan(examples.gravity).any())
    if old and old.feature_set == feature_set:
        return old.with_examples(examples)
    return Sensor(feature_set, examples)
