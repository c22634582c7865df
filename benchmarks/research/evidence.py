"""How much of a multi-hop question's evidence is found, with no language model.

Usage: python -m benchmarks.research.evidence DATA [--part report]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.common.intervals import mean, share
from benchmarks.research.pool import as_folder, questions
from ramify.recall.passages import Collection


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with passages.jsonl and questions.jsonl")
    parser.add_argument("--part", choices=["tuning", "report"], default="report")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ramify-research"))
    args = parser.parse_args()
    cases = questions(args.data, args.part)
    with Collection([as_folder(args.data, args.work / "pool")]) as collection:
        for arm, find in {"one search": collection.search, "following": collection.follow}.items():
            found = [[Path(one.passage.source).stem for one in find(case["question"], 5)] for case in cases]
            for count in (3, 5):
                shares = [
                    len(set(ids[:count]) & set(case["supporting"])) / len(case["supporting"])
                    for ids, case in zip(found, cases, strict=True)
                ]
                print(
                    f"{arm}, {count}: recall {mean(shares)}; all found {share(shares.count(1), len(shares))}"
                )


if __name__ == "__main__":
    main()
