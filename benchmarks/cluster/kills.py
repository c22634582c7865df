"""One run on two workers, through seeded kills of its workers, its driver and its database.

Usage: python -m benchmarks.cluster.kills [--kills 30] [--seed 0]

The budget is exactly the calls that the run needs, so it ends only if none is charged twice or stranded.
When a kill catches a payment in flight, the person's answer is taken from the payee's own record.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import ramify
from benchmarks.cluster.servers import servers
from benchmarks.cluster.tasks import Marking, accounts
from ramify.journal import events as ev
from ramify.journal.opening import open_store

ROUNDS = 6


def marks(name: str) -> list[str]:
    file = Path(os.environ["RAMIFY_HOME"], name)
    return file.read_text().split("\n")[:-1] if file.exists() else []


def answer(question: ramify.Question) -> str:
    return "no" if re.findall(r"invoice=(\d+)", question.text)[0] in marks("paid") else "yes"


def drive(count: int) -> None:
    options = {"model": Marking(), "on_question": answer, "budget": ramify.Budget(calls=2 * count * ROUNDS)}
    with open_store() as store:
        while (earlier := store.records()) and store.is_claimed(earlier[0].id):
            time.sleep(0.05)
    run = (
        ramify.resume(earlier[0].id, **options) if earlier else ramify.run(accounts, count, ROUNDS, **options)
    )
    print(run.output)


def survive(kills: int, seed: int) -> dict[str, object]:
    draw, count = random.Random(seed), 8 * kills
    victims = draw.sample([*["worker", "driver", "database"] * kills][:kills], kills)
    command = [sys.executable, "-m", "benchmarks.cluster.kills", "--drive", str(count)]
    with servers() as (_, crash_the_database):
        driver = subprocess.Popen(command, stdout=subprocess.PIPE)
        for victim in victims:
            due = len(marks("calls")) + draw.randint(9, 60)
            while len(marks("calls")) < due:
                assert driver.poll() is None, "the run ended before all the kills"
                time.sleep(0.01)
            time.sleep(draw.uniform(0, 0.3))
            if victim == "database":
                crash_the_database()
            elif victim == "worker":
                with suppress(ProcessLookupError):
                    os.kill(int(marks("calls")[-1]), signal.SIGKILL)
            else:
                driver.kill()
                driver.communicate()
                driver = subprocess.Popen(command, stdout=subprocess.PIPE)
        output = driver.communicate()[0]
        with open_store() as store:
            events = [*store.events(store.records()[0].id)]
        finished, repeated = set[str](), 0
        for event in events:
            repeated += isinstance(event, ev.StepStarted | ev.StepFinished) and event.step in finished
            finished |= {event.step} if isinstance(event, ev.StepFinished) else set()
        charged = sum(
            e.usage.get("calls", 0) for e in events if isinstance(e, ev.StepFinished | ev.StepCancelled)
        )
        return {
            "kills": dict(Counter(victims)),
            "right result": int(output) == sum(range(1, count * ROUNDS + 1)),
            "finished steps": len(finished),
            "finished steps begun again": repeated,
            "payments due": count // 2 * len(range(0, ROUNDS, 3)),
            "payments made": len(marks("paid")),
            "payments made twice": len(marks("paid")) - len(set(marks("paid"))),
            "questions": sum(isinstance(e, ev.StepStarted) and e.kind == "question" for e in events),
            "budget": 2 * count * ROUNDS,
            "calls charged": charged,
            "calls begun": len(marks("calls")),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drive", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.drive:
        return drive(args.drive)
    for name, value in survive(args.kills, args.seed).items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    main()
