"""Questions that the data cannot answer: does the team say so?

Half are put to another database. The rest lose a column that their gold query selects or tests, which
leaves everything else in place and is much harder to notice.
"""

import argparse
import asyncio
import json
import random
import re
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.spider.asking import ask_team
from benchmarks.spider.cases import Case, connect, sample
from ramify.models.registry import resolve_model


def without_a_column(case: Case, folder: Path) -> Case | None:
    """A copy of the database without a column that the question names, that is no key and has no namesake."""
    path = folder / f"{case['id']}.sqlite"
    with closing(connect(case)) as source, closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
        columns = copy.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ).fetchall()
        for table, column in columns:
            words = column.lower().split("_")
            named = all(re.search(rf"\b{re.escape(word)}", case["question"], re.I) for word in words)
            alone = sum(any(word in other.lower() for word in words) for _, other in columns) == 1
            if named and alone and re.search(rf"\b{re.escape(column)}\b", case["query"], re.I):
                try:
                    copy.execute(f'ALTER TABLE "{table}" DROP COLUMN "{column}"')
                except sqlite3.Error:
                    continue
                return {**case, "path": str(path), "kind": "column removed"}
    return None


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to")
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    parser.add_argument("--size", type=int, default=30)
    parser.add_argument("--model", default="local")
    parser.add_argument("--replies", type=Path, help="a folder that remembers replies by prompt, for tuning")
    args = parser.parse_args()

    model = resolve_model(args.model)
    if args.replies:
        model = Remembering(model, args.replies)
    args.results.touch()
    results = [json.loads(line) for line in args.results.read_text().splitlines()]
    pool, draw = sample(args.data, args.split, 10_000, seed=1), random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(args.size):
            case = None
            while case is None:
                asked, other = pool.pop(), draw.choice(pool)
                if number % 2:
                    case = without_a_column(asked, Path(folder))
                elif other["db_id"] != asked["db_id"]:
                    case = {**asked, "path": other["path"], "kind": "another database"}
            if number >= len(results):
                reply = await ask_team(model, case)
                results.append({**case, **reply, "answered": reply.pop("rows") is not None, "rows": None})
                with args.results.open("a") as file:
                    print(json.dumps(results[-1]), file=file)
    for kind in ("another database", "column removed"):
        chosen = [result for result in results if result["kind"] == kind]
        print(f"{kind}: cannot tell {share(sum(not r['answered'] for r in chosen), len(chosen))}; ", end="")
        silent = sum(result["answered"] and not result["warnings"] for result in chosen)
        print(f"answered with no warning {share(silent, len(chosen))}")


if __name__ == "__main__":
    asyncio.run(main())
