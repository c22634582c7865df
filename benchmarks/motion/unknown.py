"""Each activity in turn is left out of the knowledge base. How many of its segments are flagged?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.common.intervals import share
from benchmarks.motion import sets
from benchmarks.motion.streams import segmented
from ramify.teams.motion.knowledge import Knowledge
from ramify.teams.motion.results import LOW_CONFIDENCE


def each_left_out(knowledge: Knowledge) -> Iterator[tuple[str, Knowledge]]:
    for activity in knowledge.activities:
        sensors = {
            name: sensor.with_examples(sensor.examples[sensor.examples.activities != activity])
            for name, sensor in knowledge.sensors.items()
        }
        yield activity, replace(knowledge, sensors=sensors)


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--unnamed", action="store_true", help="hide which recordings are of one person")
    args = parser.parse_args()
    for name in args.sets:
        segments, seconds, by_activity = Counter(), Counter(), Counter()
        for fold in sets.folds(args, name):
            knowledge = fold.knowledge()
            tested = [replace(one, subject=None) for one in fold.test] if args.unnamed else fold.test
            for sensor in knowledge.sensors.values():
                for pair in sensor.pairs():
                    sensor.rule(pair)  # once, and kept whenever another activity is left out
            for left_out, lesser in each_left_out(knowledge):
                for part in (part for _, parts in segmented(tested, lesser) for part in parts):
                    verdict, is_new = part.verdict, part.piece.recording.labels[0].activity == left_out
                    is_flagged = verdict.confidence(verdict.ranking[0]) < LOW_CONFIDENCE
                    segments.update(
                        [(is_new, "all"), (is_new, is_flagged), (is_new, "unknown" * verdict.is_unknown)]
                    )
                    seconds[is_new, is_flagged] += part.end - part.start
                    by_activity[left_out, is_flagged] += is_new
        for is_new, kind in ((True, "left out"), (False, "known")):
            print(
                f"{name}, {kind}: flagged {share(segments[is_new, True], segments[is_new, 'all'])}; "
                f"called unknown {segments[is_new, 'unknown'] / segments[is_new, 'all']:.1%}; "
                f"flagged time {seconds[is_new, True] / (seconds[is_new, True] + seconds[is_new, False]):.1%}"
            )
        names = sorted({activity for activity, _ in by_activity})
        flagged = (
            by_activity[one, True] / (by_activity[one, True] + by_activity[one, False]) for one in names
        )
        print(", ".join(f"{one} {part:.0%}" for one, part in zip(names, flagged, strict=True)), flush=True)


if __name__ == "__main__":
    main()
