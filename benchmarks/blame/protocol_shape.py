"""Whether exported trajectories have the shape of the Agent Data Protocol's published samples.

Usage: python -m benchmarks.blame.protocol_shape SAMPLES [EXPORT.jsonl]
"""

import argparse
import json
from pathlib import Path
from typing import Any

from benchmarks.common.intervals import share
from ramify.improve.export.protocol import Trajectory


def read(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def shapes(record: dict[str, Any]) -> set[object]:
    """The fields of the record and of each kind of item, and the type of each value that is not null."""
    found: set[object] = {frozenset(record), *(("detail", type(one)) for one in record["details"].values())}
    for item in record["content"]:
        found.add((item["class_"], frozenset(item)))
        found |= {(item["class_"], name, type(value)) for name, value in item.items() if value is not None}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of JSON Lines files")
    parser.add_argument("export", type=Path, nargs="?", help="what `ramify export --format adp` wrote")
    args = parser.parse_args()
    samples = [record for file in sorted(args.samples.glob("*.jsonl")) for record in read(file)]
    equal = sum(Trajectory.model_validate(one).model_dump(mode="json") == one for one in samples)
    print(f"samples that are equal after importing and exporting: {share(equal, len(samples))}")
    if args.export:
        known, ours = set().union(*map(shapes, samples)), read(args.export)
        alike = sum(shapes(one) <= known for one in ours)
        print(f"exported records with only the samples' shapes: {share(alike, len(ours))}")


if __name__ == "__main__":
    main()
