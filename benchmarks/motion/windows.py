"""Macro-F1 window by window: as recorded, with few examples, with other devices, and with stages left out."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.signal import resample_poly
from scipy.spatial.transform import Rotation

from benchmarks.motion import sets
from benchmarks.motion.forest import Forest
from ramify.teams.motion import evidence
from ramify.teams.motion.evaluation import truths_of, window_verdicts
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.recording import UNKNOWN, Interval, Recording, Track, kind_of, place_of


def few(fold: sets.Fold, count: int, subjects: int | None = None) -> sets.Fold:
    people = sets.in_order([one.subject for one in fold.train])[:subjects]
    windows = defaultdict(list)
    for at, recording in enumerate(fold.train):
        for label in recording.labels if recording.subject in people else []:
            for start in np.arange(label.start, label.end - fold.window + 1e-6, fold.window):
                windows[label.activity].append((at, Interval(start, start + fold.window, label.activity)))
    kept = defaultdict(list)
    for found in windows.values():
        for at, label in sorted(
            random.Random(0).sample(found, min(count, len(found))), key=lambda one: one[1].start
        ):
            kept[at].append(label)
    return replace(fold, train=[replace(fold.train[at], labels=labels) for at, labels in kept.items()])


def altered(fold: sets.Fold, change: Callable[[Recording, str, Track], Track | None]) -> sets.Fold:
    def tracks(recording: Recording) -> dict[str, Track]:
        return {
            name: new for name, track in recording.tracks.items() if (new := change(recording, name, track))
        }

    return replace(fold, test=[replace(one, tracks=tracks(one)) for one in fold.test])


def rotated(recording: Recording, sensor: str, track: Track) -> Track:
    """One uniformly random rotation for each subject and place."""
    turn = Rotation.random(rng=random.Random(f"{recording.subject} {place_of(sensor)}").getrandbits(32))
    return replace(track, values=turn.apply(track.values).astype(np.float32))


def at_another_rate(up: int, down: int, _: Recording, __: str, track: Track) -> Track:
    values = resample_poly(track.values, up, down, padtype="line").astype(np.float32)
    return Track(np.arange(len(values)) / (track.rate * up / down), values, track.rate * up / down)


def uneven(recording: Recording, _: str, track: Track) -> Track:
    """Each timestamp is off by up to 30% of a step, and one sample in 20 is lost."""
    draws = np.random.default_rng(random.Random(recording.name).getrandbits(32)).random((2, len(track.times)))
    times, kept = track.times + (draws[0] - 0.5) * 0.6 / track.rate, draws[1] > 0.05
    times[[0, -1]], kept[[0, -1]] = track.times[[0, -1]], True
    return replace(track, times=times[kept], values=track.values[kept])


CONDITIONS: dict[str, Callable[[sets.Fold], sets.Fold]] = {
    "plain": lambda fold: fold,
    "20 examples": partial(few, count=20),
    "5 examples": partial(few, count=5),
    "5 examples of one subject": partial(few, count=5, subjects=1),
    "rotated": partial(altered, change=rotated),
    "twice the rate": partial(altered, change=partial(at_another_rate, 2, 1)),
    "3/5 of the rate": partial(altered, change=partial(at_another_rate, 3, 5)),
    "uneven": partial(altered, change=uneven),
    "no gyroscope": partial(
        altered, change=lambda _, name, track: None if kind_of(name) == "gyro" else track
    ),
}


def ablations(knowledge: Knowledge, scaled: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    found = evidence.retrieve(knowledge, scaled)
    nothing, everything = np.zeros_like(found.scores), np.ones_like(found.standing)
    coarse = evidence.compare(knowledge, scaled, nothing, everything, fine=False)
    return {
        "all stages, never unknown": evidence.weigh(knowledge, scaled),
        "no pairwise knowledge": found.scores,
        "no retrieval": evidence.compare(knowledge, scaled, nothing, evidence.prune(coarse), fine=True),
        "no pruning": evidence.compare(knowledge, scaled, found.scores, everything, fine=True),
    }


def measure(fold: sets.Fold, condition: str, tallies: Mapping[str, sets.Tally]) -> None:
    knowledge = fold.knowledge()
    for batch in sets.window_batches(fold.test, knowledge):
        subjects = [piece.recording.subject for piece in batch.pieces for _ in piece.offsets]
        truths, names = truths_of(batch), np.array(batch.knowledge.activities)
        named = [UNKNOWN if one.is_unknown else names[one.ranking[0]] for one in window_verdicts(batch)]
        tallies["ramify"].add(subjects, truths, named)
        if condition == "plain":
            for name, scores in ablations(batch.knowledge, batch.scaled(slice(None))).items():
                tallies[name].add(subjects, truths, names[scores.argmax(axis=1)])
    # The forest is trained on the sensors that are left, and is given the signals resampled to its own rate.
    sensors = fold.test[0].tracks
    train = [replace(one, tracks={name: one.tracks[name] for name in sensors}) for one in fold.train]
    forest = Forest(train, knowledge.rate, knowledge.length)
    pieces, truths = forest.labelled(fold.test)
    subjects = [piece.recording.subject for piece in pieces for _ in piece.offsets]
    tallies["forest"].add(subjects, truths, forest.activities[forest.probabilities(pieces).argmax(axis=1)])


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--conditions", nargs="+", default=list(CONDITIONS), choices=list(CONDITIONS))
    args = parser.parse_args()
    for name in args.sets:
        folds = list(sets.folds(args, name))
        for condition in args.conditions:
            tallies: defaultdict[str, sets.Tally] = defaultdict(sets.Tally)
            for fold in folds:
                measure(CONDITIONS[condition](fold), condition, tallies)
            for untuned in (False, True) if condition == "plain" and not args.tuning else (False,):
                scores = {method: tally.resampled(untuned) for method, tally in tallies.items()}
                scores["gain"] = scores["ramify"] - scores["forest"]
                shown = "; ".join(
                    f"{method} {sets.with_interval(values)}" for method, values in scores.items()
                )
                print(f"{name}, {condition}{', subjects not tuned on' * untuned}: {shown}", flush=True)


if __name__ == "__main__":
    main()
