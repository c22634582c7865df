"""Faults injected into the data team's writer, with its checks on and off. It resumes where it stopped.

Each question whose clean answer is right both ways gets the next few of the fifteen faults.
"""

import argparse
import os
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import ramify
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from benchmarks.spider.cases import Case, is_right, sample
from ramify.dispatch.answers import recorded_answer
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import find_run
from ramify.journal.summary import summarise
from ramify.models.registry import resolve_model
from ramify.teams.data import team
from ramify.testing import FAULTS, FaultReport, inject_faults

ARMS = {"checks on": True, "checks off": False}


def measure(case: Case, faults: list[str], seed: int, model: ramify.Model) -> dict[str, Any]:
    job = ramify.Job(goal=case["question"], paths=[Path(case["path"])])

    def inject(faults: list[str], checks: bool) -> FaultReport:
        return inject_faults(
            team, [job], faults=faults, agents=["write"], seed=seed, checks=checks, model=model
        )

    try:
        clean = {arm: inject([], checks) for arm, checks in ARMS.items()}
    except ramify.UsageError:  # it declined before its writer spoke
        return {"id": case["id"], "right": False, "alarm": True, "declined": True}
    right = {arm: _is_right(case, report.clean_runs[0]) for arm, report in clean.items()}
    result = {"id": case["id"], "right": right["checks on"], "alarm": bool(clean["checks on"].alarmed)}
    if all(right.values()):
        result |= {
            arm: [asdict(one) for one in inject(faults, checks).injections] for arm, checks in ARMS.items()
        }
    return result


def _is_right(case: Case, run: str) -> bool:
    with SqliteStore() as store:
        answer = recorded_answer(summarise(store, find_run(store, run)))
    return bool(answer and answer.table and is_right(case, answer.table.rows))


def report(results: list[dict[str, Any]]) -> None:
    for arm in ARMS:
        made = [one for result in results for one in result.get(arm, ()) if one["outcome"] != "not injected"]
        print(
            f"{arm}: mended or reported {share(sum(one['outcome'] != 'reached' for one in made), len(made))}"
        )
        for fault in ["", *FAULTS]:
            outcomes = [one["outcome"] for one in made if fault in ("", one["fault"])]
            counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("mended", "caught", "reached"))
            print(f"  {fault or 'all'}: {counts}")
    false = sum(result["alarm"] and result["right"] for result in results)
    print(f"clean runs with an alarm on a right answer: {share(false, len(results))}")
    print(f"clean runs with any alarm: {share(sum(result['alarm'] for result in results), len(results))}")
    print(f"clean runs that were right: {share(sum(result['right'] for result in results), len(results))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with dev.jsonl, train.jsonl and databases/")
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to")
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults-each", type=int, default=3)
    parser.add_argument("--model", default="local")
    parser.add_argument("--replies", type=Path, default=Path(tempfile.gettempdir(), "ramify-replies"))
    args = parser.parse_args()
    os.environ["RAMIFY_REUSE"] = "0"  # no question may help another

    model = Remembering(resolve_model(args.model), args.replies)
    results = Results(args.results)
    done = results.by_id
    cases, struck = sample(args.data, args.split, args.size, args.seed), 0
    for place, case in enumerate(cases):
        if case["id"] not in done:
            faults = [FAULTS[(struck + more) % len(FAULTS)] for more in range(args.faults_each)]
            results.add(measure(case, faults, place, model))
        struck += args.faults_each * ("checks on" in done[case["id"]])
    report([done[case["id"]] for case in cases])


if __name__ == "__main__":
    main()
