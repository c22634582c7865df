"""The time of a run while the page shows it, against the same run with no server. They take turns."""

import argparse
import math
import statistics
import subprocess
import sys
import time

import ramify
from benchmarks.runtime.tree import InstantModel, root
from benchmarks.server.harness import chromium, fresh_home, serving
from ramify.journal.events import Event, RunStarted


@ramify.task
async def essays(count: int) -> int:
    for number in range(count):
        prompt = ramify.Message(role="user", content=f"Describe {number + 2} ways to keep bees.")
        await ramify.generate(ramify.Request(messages=[prompt], max_tokens=60))
    return count


def run_once(model: str) -> None:
    """It prints the run's id when it begins, and its seconds when it ends."""

    def announce(event: Event) -> None:
        if isinstance(event, RunStarted):
            print(event.run, flush=True)

    options = {"on_event": announce, "budget": ramify.Budget(tokens=math.inf)}
    if model != "instant":
        ramify.run(essays, 1, model=model)  # loads it
    began = time.perf_counter()
    if model == "instant":
        ramify.run(root, 15_000, 16, model=InstantModel(), **options)
    else:
        ramify.run(essays, 3, model=model, **options)
    print(time.perf_counter() - began)


def timed(model: str) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "benchmarks.server.watched", "--model", model, "--one"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def alone(model: str) -> float:
    return float(timed(model).communicate()[0].split()[-1])


def watched(model: str) -> float:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(server.page)
        page.wait_for_timeout(1000)
        process = timed(model)
        assert process.stdout is not None
        page.goto(f"{server.page}#/runs/{process.stdout.readline().strip()}")
        page.wait_for_selector(".row .mark.running")
        return float(process.communicate()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="instant", help="`instant`, or a real one such as `local`")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--one", action="store_true", help="make one run, in this process")
    args = parser.parse_args()
    if args.one:
        return run_once(args.model)
    pairs = []
    for _ in range(args.repeats):
        with fresh_home():
            without = alone(args.model)
        with fresh_home():
            pairs.append((without, watched(args.model)))
    without, seen = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratios = sorted(pair[1] / pair[0] for pair in pairs)
    print(f"{seen:.1f} s against {without:.1f}: {seen / without:.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()
