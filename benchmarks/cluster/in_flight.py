"""`ramify batch` on two workers, with 100 agents for each input and a model that only waits.

Usage: python -m benchmarks.cluster.in_flight [--at-once 500] [--inputs 500 5000] [--latency 20]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.cluster.servers import servers


def peak_megabytes(process: str) -> int:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
    return 0


def measure(folder: Path, count: int, at_once: int) -> None:
    inputs, marks = folder / f"{count}.jsonl", folder / "in flight"
    inputs.write_text("".join(json.dumps({"goal": f"table {n}"}) + "\n" for n in range(count)))
    marks.write_text("")
    command = [
        "batch",
        "benchmarks.cluster.tasks:hundred_agents",
        inputs,
        "--out",
        inputs.with_suffix(".out"),
    ]
    batch = subprocess.Popen([sys.executable, "-m", "ramify", *command, "--concurrency", str(at_once)])
    peaks: dict[str, int] = {}
    while batch.poll() is None:
        for process in {str(batch.pid), *(line.split()[1] for line in marks.read_text().split("\n")[:-1])}:
            peaks[process] = max(peaks.get(process, 0), peak_megabytes(process))
        time.sleep(0.5)
    each, most = dict[str, int](), 0
    for _, process, number in map(str.split, marks.read_text().splitlines()):
        each[process] = int(number)
        most = max(most, sum(each.values()))
    driver = peaks.pop(str(batch.pid))
    print(f"{count} inputs: {most} agents at once; peak MB: driver {driver}, workers {[*peaks.values()]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--at-once", type=int, default=500)
    parser.add_argument("--inputs", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--latency", default="20")
    args = parser.parse_args()
    os.environ["RAMIFY_BENCHMARK_LATENCY"] = args.latency
    with servers() as (folder, _):
        for count in args.inputs:
            measure(folder, count, args.at_once)


if __name__ == "__main__":
    main()
