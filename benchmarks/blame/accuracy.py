"""Blame on runs with one injected fault, and on the clean runs beside them. It resumes where it stopped.

Each case whose clean answer is right gets the next few of the fifteen faults. A fault counts if it changed a
reply. The runs are in RAMIFY_HOME, so keep that the same when resuming. Every verdict is made afresh.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import ramify
from benchmarks.blame.desk import complaints, desk
from benchmarks.common.intervals import mean, share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from benchmarks.spider.cases import connect, is_right, sample
from ramify.improve.blame.comparing import result_of
from ramify.improve.blame.grounding import missing_from
from ramify.improve.blame.turns import History
from ramify.improve.blame.verdict import blame
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import Store, find_run
from ramify.models.registry import resolve_model
from ramify.testing import FAULTS, inject_faults
from ramify.words import split

Row = dict[str, Any]
ARMS = ("journal alone", "--model", "--expected", "--expected --model", "--against")


@dataclass(frozen=True)
class Case:
    id: str
    team: ramify.Task[..., Any]
    given: object
    expected: str
    is_right: Callable[[History], bool]


def desk_cases(part: str) -> Iterator[Case]:
    for one in complaints(part):

        def holds(history: History, expected: str = one.expected) -> bool:
            return not history.failure and not missing_from(result_of(history), expected)

        yield Case(one.id, desk, one.text, one.expected, holds)


def spider_cases(data: Path, part: str) -> Iterator[Case]:
    from ramify.teams.data import team

    for one in sample(data, "train" if part == "tuning" else "dev", 200, seed=1):

        def matches(history: History, one: Row = one) -> bool:
            return bool(history.answer and history.answer.table and is_right(one, history.answer.table.rows))

        job = ramify.Job(goal=one["question"], paths=[Path(one["path"])])
        with closing(connect(one)) as database:
            gold = database.execute(one["query"]).fetchmany(5)
        expected = " ".join(str(cell) for row in gold for cell in row if cell is not None)
        yield Case(f"spider {one['id']}", team, job, expected, matches)


def make_runs(store: Store, case: Case, faults: list[str], seed: int, model: ramify.Model) -> Row:
    def is_right_run(run: str) -> bool:
        return case.is_right(History(store, find_run(store, run)))

    clean = inject_faults(case.team, [case.given], faults=[], model=model).clean_runs[0]
    row: Row = {"id": case.id, "expected": case.expected, "clean": clean, "right": is_right_run(clean)}
    made = (
        inject_faults(case.team, [case.given], faults=faults, seed=seed, model=model)
        if row["right"]
        else None
    )
    struck = [one for one in made.injections if one.run] if made else []
    return row | {"faults": [asdict(one) | {"right": is_right_run(one.run)} for one in struck]}


def report(store: Store, rows: list[Row], arms: list[str], model: ramify.Model) -> None:
    def named(run: str, row: Row, arm: str) -> Any:
        return blame(
            store,
            run,
            expected=row["expected"] if "--expected" in arm and split(row["expected"]) else None,
            against=row["clean"] if "--against" in arm else None,
            model=model if "--model" in arm else None,
        ).first

    sound = [row for row in rows if row["right"]]
    faults = [(row, one) for row in sound for one in row["faults"] if one["step"]]
    spoilt = [not one["right"] for _, one in faults]
    print(f"clean runs that were right: {share(len(sound), len(rows))}")
    print(f"faults that changed a reply: {share(len(faults), sum(len(row['faults']) for row in sound))}")

    def show(title: str, hits: list[bool]) -> None:
        of_spoilt = sum(hit and bad for hit, bad in zip(hits, spoilt, strict=True))
        print(f"{title}: {share(sum(hits), len(hits))}")
        print(f"  where the answer was spoilt: {share(of_spoilt, sum(spoilt))}")

    if not faults:
        return
    replies = [
        [turn.node.key for turn in History(store, find_run(store, one["run"])).turns] for _, one in faults
    ]
    print(f"baseline, a uniform guess among the replies: {mean([1 / len(keys) for keys in replies])}")
    for title, place in (("first", 0), ("last", -1)):
        show(
            f"baseline, the {title} reply",
            [k[place] == one["step"] for k, (_, one) in zip(replies, faults, strict=True)],
        )
    for arm in arms:
        firsts = [named(one["run"], row, arm) for row, one in faults]
        hits = [
            bool(first) and first.key == one["step"] for first, (_, one) in zip(firsts, faults, strict=True)
        ]
        show(f"{arm}, names the step", hits)
        print(f"  names another step: {share(sum(map(bool, firsts)) - sum(hits), len(hits))}")
        missed = [one["fault"] for hit, (_, one) in zip(hits, faults, strict=True) if not hit]
        print(f"  missed: {', '.join(f'{name} {missed.count(name)}' for name in FAULTS if name in missed)}")
        if "--against" not in arm:
            accused = [first for row in sound if (first := named(row["clean"], row, arm))]
            print(f"  accuses a clean run: {share(sum(not one.mended for one in accused), len(sound))}")
            print(
                f"  names a mended slip in one: {share(sum(one.mended for one in accused), len(sound))}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to")
    parser.add_argument(
        "--spider", type=Path, help="strike the data team on this Spider folder, and not the desk"
    )
    parser.add_argument("--part", choices=["tuning", "report"], default="report")
    parser.add_argument("--cases", type=int, default=10, help="how many with a right clean answer to strike")
    parser.add_argument("--faults-each", type=int, default=6)
    parser.add_argument(
        "--arms", nargs="+", type=int, default=range(len(ARMS)), help=f"by number, from 0: {ARMS}"
    )
    parser.add_argument("--model", default="local")
    parser.add_argument("--replies", type=Path, default=Path(tempfile.gettempdir(), "ramify-replies"))
    args = parser.parse_args()
    os.environ["RAMIFY_REUSE"] = "0"  # no case may help another

    model, results = Remembering(resolve_model(args.model), args.replies), Results(args.results)
    rows: list[Row] = []
    with SqliteStore() as store:
        for seed, case in enumerate(
            spider_cases(args.spider, args.part) if args.spider else desk_cases(args.part)
        ):
            struck = sum(row["right"] for row in rows)
            if struck == args.cases or len(rows) == 3 * args.cases:
                break
            if case.id not in results.by_id:
                start = struck * args.faults_each
                faults = [FAULTS[(start + more) % len(FAULTS)] for more in range(args.faults_each)]
                results.add(make_runs(store, case, faults, seed + 1000 * (args.part == "tuning"), model))
            rows.append(results.by_id[case.id])
        report(store, rows, [ARMS[number] for number in args.arms], model)


if __name__ == "__main__":
    main()
