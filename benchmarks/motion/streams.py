"""Each subject's recordings, shuffled and joined into one stream: macro-F1 over time, and boundary error."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from benchmarks.motion import sets
from benchmarks.motion.forest import Forest
from ramify.teams.motion import evidence
from ramify.teams.motion.batching import batches
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.measured import Batch, Piece
from ramify.teams.motion.recording import UNKNOWN, Interval, Recording, Track
from ramify.teams.motion.recordings import Remarks
from ramify.teams.motion.segmenting import Part, entry_costs, sliding_windows, smooth, split
from ramify.teams.motion.windows import stretches

_STEP = 0.2
_FIXED_COSTS = (8.0, 2.0)


def joined(recordings: Sequence[Recording]) -> list[Recording]:
    streams = []
    for subject in sets.in_order([one.subject for one in recordings]):
        own = [one for one in recordings if one.subject == subject]
        random.Random(subject).shuffle(own)
        first, rate = next((name, track.rate) for name, track in own[0].tracks.items())
        edges = np.cumsum([0, *(len(one.tracks[first].times) for one in own)])
        times = np.arange(edges[-1]) / rate
        tracks = {
            name: Track(times, np.vstack([one.tracks[name].values for one in own]), rate)
            for name in own[0].tracks
        }
        labels = [
            Interval(edges[at] / rate, edges[at + 1] / rate, one.labels[0].activity)
            for at, one in enumerate(own)
        ]
        streams.append(Recording(subject, tracks, subject, labels))
    return streams


def segmented(recordings: Sequence[Recording], knowledge: Knowledge) -> list[tuple[Batch, list[Part]]]:
    return [
        (
            batch,
            split(
                batch, batch.blockwise(lambda scaled, _, seen=batch.knowledge: evidence.weigh(seen, scaled))
            ),
        )
        for batch in batches(recordings, knowledge, sliding_windows, None, "auto", Remarks())
    ]


def by_the_team(stream: Recording, knowledge: Knowledge) -> list[tuple[float, str]]:
    """Each segment's start and activity."""
    [(_, parts)] = segmented([stream], knowledge)
    names = knowledge.activities
    return [
        (part.start, UNKNOWN if part.verdict.is_unknown else names[part.verdict.ranking[0]]) for part in parts
    ]


def by_the_forest(
    stream: Recording, forest: Forest, knowledge: Knowledge
) -> dict[str, list[tuple[float, str]]]:
    [stretch] = stretches(stream.tracks, knowledge.rate)
    offsets = sliding_windows(stream, stretch, knowledge.length)
    scores = np.log(forest.probabilities([Piece(stream, stretch, offsets)]) + 1e-9)
    starts = np.r_[0, offsets[:-1] + offsets[1:] + knowledge.length] / 2 / knowledge.rate
    labels = {"forest": smooth(scores, entry_costs(knowledge))} | {
        f"forest, cost {cost:g}": smooth(scores, cost) for cost in _FIXED_COSTS
    }
    return {
        method: list(zip(starts, forest.activities[found], strict=True)) for method, found in labels.items()
    }


def main() -> None:
    args = sets.parser(__doc__).parse_args()
    for name in args.sets:
        tallies, errors, counts = defaultdict(sets.Tally), defaultdict(list), defaultdict(int)
        for fold in sets.folds(args, name):
            knowledge = fold.knowledge()
            forest = Forest(fold.train, knowledge.rate, knowledge.length)
            for stream in joined(fold.test):
                moments = np.arange(_STEP / 2, stream.labels[-1].end, _STEP)
                found = {"truth": [(label.start, label.activity) for label in stream.labels]}
                found |= {"ramify": by_the_team(stream, knowledge)} | by_the_forest(stream, forest, knowledge)
                named, changes = {}, {}
                for method, segments in found.items():
                    starts, names = zip(
                        *(next(run) for _, run in groupby(segments, lambda one: one[1])), strict=True
                    )
                    named[method], changes[method] = (
                        np.array(names)[np.searchsorted(starts, moments) - 1],
                        np.array(starts),
                    )
                    tallies[method].add([stream.subject] * len(moments), named["truth"], named[method])
                    errors[method] += (
                        np.abs(changes["truth"][1:, None] - changes[method]).min(axis=1).tolist()
                    )
                    counts[method] += len(starts)
        for method, tally in list(tallies.items())[1:]:
            median, most = np.percentile(errors[method], [50, 90])
            print(
                f"{name}, {method}: macro-F1 {sets.with_interval(tally.resampled())}; boundary error "
                f"{median:.2f} s (90th percentile {most:.2f}); "
                f"{counts[method]} segments for {counts['truth']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
