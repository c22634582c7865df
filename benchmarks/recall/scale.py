"""A query's time and the memory held, at 10,000 entries and at 100,000, with real vectors.

Usage: python -m benchmarks.recall.scale DATA FOLDER

Each entry joins two sentences drawn from LoCoMo's turns, so common words are as common as in real text.
"""

import argparse
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

from benchmarks.recall.conversations import lines_of, part, questions
from ramify.recall import dense
from ramify.recall.index import Entry, Index

_SIZES = (10_000, 100_000)


def build(data: Path, file: Path, size: int) -> None:
    texts = [turn["text"] for folder in part(data, "all") for turn in lines_of(folder / "turns.jsonl")]
    sentences, draw = [one for text in texts for one in re.split(r"(?<=[.!?]) ", text)], random.Random(0)
    with Index(file) as index:
        began = time.perf_counter()
        index.add(Entry(str(number), " ".join(draw.sample(sentences, 2))) for number in range(size))
        added = time.perf_counter()
        index.embed()
        print(
            f"{size:,}: added in {added - began:.0f} s, embedded in {time.perf_counter() - added:.0f} s",
            flush=True,
        )


def measure(data: Path, file: Path) -> None:
    asked = [one["question"] for folder in part(data, "all") for one in questions(folder)]
    asked, index = random.Random(0).sample(asked, 200), Index(file)
    times, found = [], []
    for query in asked:
        began = time.perf_counter()
        found.append({hit.entry.id for hit in index.search(query)})
        times.append(time.perf_counter() - began)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    dense._SHORTLIST = index.count()
    kept = [
        len(ids & {hit.entry.id for hit in index.search(query)}) / 10
        for query, ids in zip(asked[:50], found, strict=False)
    ]
    print(
        f"{index.count():,}: first query {times[0]:.1f} s, then a median of {1000 * median(times):.1f} ms; "
        f"peak {peak:.0f} MiB; file {file.stat().st_size / 2**20:.0f} MiB; "
        f"{fmean(kept):.1%} of the ten that comparing every vector gives"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the conv-N folders")
    parser.add_argument("folder", type=Path, help="where the indexes are kept between runs")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        return measure(args.data, args.folder)
    files = [args.folder / f"{size}.sqlite" for size in _SIZES]
    for file, size in zip(files, _SIZES, strict=True):
        build(args.data, file, size)
    for file in files * 3:  # each in a fresh process, for its own peak
        subprocess.run([sys.executable, "-m", __spec__.name, args.data, file, "--measure"], check=True)


if __name__ == "__main__":
    main()
