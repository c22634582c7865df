"""Times `ramify rerun` on a new, large week of orders, beside the same steps' SQL run by hand in DuckDB.

`ramify run`'s own team makes each recipe on a small first week, from a scripted model's replies, so the
contracts are the real ones. Every measurement is a fresh process, and Ramify's cache is empty each time.

The scripts by hand have DuckDB's default threads and memory, and check nothing. They write the same CSV and
Parquet files, but no workbooks. `tables` keeps each step as a table in memory. `views` keeps only what is
costly and needed twice: a CSV file's rows, or the verdicts of a window. The ratio is to the quicker of them.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.pipelines.drift_recipes import Recipe
from ramify.files.engine import identifier, literal
from ramify.recipes.pipelines import Pipeline, read_pipeline

GOALS = {
    "value": [
        ("prepare", "", "Clean the orders.", "clean(orders)"),
        ("prepare", "", "Drop duplicates.", "deduplicate(orders)"),
        (
            "build",
            "customer_value",
            "Build a table with each customer's first order, last order and lifetime value.",
            """SELECT customer_id, min(order_date) AS first_order, max(order_date) AS last_order,
            sum(amount) AS lifetime_value FROM orders GROUP BY customer_id""",
        ),
    ],
    "join": [
        ("prepare", "", "Leave out the cancelled orders.", "drop(orders, lower(status) = 'cancelled')"),
        (
            "build",
            "revenue",
            "Build a table with the orders and the revenue of each region, channel and day.",
            """SELECT c.region, o.channel, o.order_date, count(*) AS orders, sum(o.amount) AS revenue
            FROM orders o JOIN customers c ON o.customer_id = c.customer_id GROUP BY ALL""",
        ),
    ],
}
_FIRST_WEEK_ROWS = 5000
_ORDERS_PER_CUSTOMER = 20
_BY_HAND = "import sys, duckdb; duckdb.connect().execute(sys.argv[1])"
# A process's peak memory starts at its parent's, so the parent has to be a small one.
_TIMER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
ended = subprocess.run(sys.argv[1:], capture_output=True, text=True)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
if ended.returncode:
    sys.exit(ended.stdout + ended.stderr)
peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([[wall, used.ru_utime + used.ru_stime, peak], ended.stdout]))
"""

Cost = list[float]
"""Wall seconds, CPU seconds and peak MiB."""


def write_week(folder: Path, suffix: str, rows: int, monday: str, seed: int) -> None:
    """One order in a hundred is a copy of an earlier one, and one in twenty is cancelled."""

    def pick(salt: int, options: list[str]) -> str:
        return f"{options}[1 + draw(n, {salt}, {len(options)})]"

    customers = rows // _ORDERS_PER_CUSTOMER
    statuses = ["paid"] * 11 + ["shipped"] * 6 + ["Paid", "returned", "cancelled"]
    tables = {
        "orders": f"""SELECT 1000000 + n AS order_id, 1 + draw(n, 1, {customers}) AS customer_id,
            DATE '{monday}' + CAST(n * 7 // {rows} AS INTEGER) AS order_date,
            (500 + draw(n, 2, 20000)) / 100 AS amount, {pick(3, statuses)} AS status,
            {pick(4, ["web", "app", "shop", "phone"])} AS channel
            FROM (SELECT if(draw(i, 0, 100) = 0, draw(i, 5, i + 1), i) AS n FROM range({rows}) AS t(i))""",
        "customers": f"""SELECT n AS customer_id, 'Customer ' || n AS name,
            {pick(6, ["North", "South", "East", "West", "Centre"])} AS region,
            DATE '2020-01-01' + CAST(draw(n, 7, 1800) AS INTEGER) AS joined
            FROM range(1, {customers + 1}) AS t(n)""",
    }
    folder.mkdir(parents=True)
    with duckdb.connect() as connection:
        drawn = f"hash(hash(n * 8 + salt) // 2 + {seed}) % CAST(size AS UBIGINT)"
        connection.execute(f"CREATE MACRO draw(n, salt, size) AS CAST({drawn} AS BIGINT)")
        for name, sql in tables.items():
            connection.execute(f"COPY ({sql}) TO {literal(str(folder / f'{name}.{suffix}'))}")


def by_hand(pipeline: Pipeline, week: Path, outputs: list[Path], way: str) -> Iterator[str]:
    """The statements. Rows keep no order, and are numbered only where a rule asks for it."""
    each = "TABLE" if way == "tables" else "VIEW"
    has_window = any(" OVER " in test for step in pipeline.steps for test in step.reject.values())
    for name in pipeline.sources:
        [file] = week.glob(f"{name}.*")
        kind = "TABLE" if file.suffix == ".csv" and way == "views" and not has_window else "VIEW"
        yield f"CREATE {kind} {name} AS FROM {literal(str(file))}"
    for step in pipeline.steps:
        if not step.reject:
            yield f"CREATE {each} {step.name} AS\n{step.sql}\n"
            continue
        cases = " ".join(f"WHEN {test} THEN {literal(reason)}" for reason, test in step.reject.items())
        kind, columns, made = each, "*", f"(\n{step.sql}\n)"
        if "row_order" in cases:
            kind, columns = "TABLE", "* EXCLUDE (row_order)"
            made = f"(SELECT *, row_number() OVER () AS row_order FROM {made})"
        judged = f"SELECT {columns}, CASE {cases} END AS rejected_because FROM {made}"
        yield f"CREATE {kind} judged_{step.name} AS {judged}"
        those = f"FROM judged_{step.name} WHERE rejected_because IS"
        yield f"CREATE VIEW {step.name} AS SELECT * EXCLUDE (rejected_because) {those} NULL"
        yield f"CREATE VIEW {step.name}_rejected AS SELECT * {those} NOT NULL"
    for file in outputs:
        yield f"COPY {file.stem} TO {literal(str(file))}"


def timed(command: list[str], state: Path) -> tuple[Cost, str]:
    folders = {"RAMIFY_HOME": str(state / "home"), "RAMIFY_CACHE": str(state / "cache")}
    cost, printed = json.loads(
        subprocess.check_output([sys.executable, "-S", "-c", _TIMER, *command], env=os.environ | folders)
    )
    return cost, printed


def are_equal(ours: Path, theirs: Path) -> bool:
    """The same columns, and the same rows in any order, to the cent."""
    with duckdb.connect() as connection:
        shapes, rows = [], []
        for file in (ours, theirs):
            shape = connection.execute(f"FROM {literal(str(file))} LIMIT 0").description
            shapes.append([name for name, *_ in shape])
            cells = (
                f"round({identifier(name)}, 2)" if str(kind) == "DOUBLE" else identifier(name)
                for name, kind, *_ in shape
            )
            rows.append(f"SELECT {', '.join(cells)} FROM {literal(str(file))}")
        differing = "({0} EXCEPT ALL {1}) UNION ALL ({1} EXCEPT ALL {0}) LIMIT 1".format(*rows)
        return shapes[0] == shapes[1] and not connection.execute(differing).fetchall()


def measure(recipe: Path, week: Path, state: Path, *, verify: bool) -> dict[str, Cost]:
    command = [sys.executable, "-m", "ramify", "rerun", str(recipe), str(week), "--out", str(state / "out")]
    cost, printed = timed([*command, "--json"], state)
    result, costs = json.loads(printed), {"ramify": cost}
    if result["status"] != "done" or result["usage"]["model_calls"]:
        raise SystemExit(f"The rerun failed, or called a model: {printed[:2000]}")
    written = [file for file in map(Path, result["files"]) if file.suffix in (".csv", ".parquet")]
    for way in ("tables", "views"):
        (state / way).mkdir()
        outputs = [state / way / file.name for file in written]
        script = ";\n".join(by_hand(read_pipeline(recipe), week, outputs, way))
        costs[way], _ = timed([sys.executable, "-c", _BY_HAND, script], state)
        if verify and not (written and all(map(are_equal, written, outputs))):
            raise SystemExit(f"Ramify's outputs are not those of the script with {way}.")
    shutil.rmtree(state)
    return costs


def report(label: str, trials: list[dict[str, Cost]]) -> None:
    medians = {}
    print(f"\n{label:16}{'wall s':24}{'CPU s':24}peak MiB")
    for way in trials[0]:
        wall, cpu, peak = zip(*(trial[way] for trial in trials), strict=True)
        medians[way] = statistics.median(wall), statistics.median(cpu)
        spreads = (f"{statistics.median(one):.2f} ({min(one):.2f} to {max(one):.2f})" for one in (wall, cpu))
        print(f"  {way:14}{''.join(f'{one:24}' for one in spreads)}{max(peak):,.0f}")
    ours = medians.pop("ramify")
    ratios = (f"{ours[at] / min(one[at] for one in medians.values()):.2f}x" for at in (0, 1))
    print(f"  {'ratio':14}{''.join(f'{one:24}' for one in ratios)}".rstrip(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000, help="the new week's orders")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--goals", nargs="+", choices=list(GOALS), default=list(GOALS))
    parser.add_argument("--formats", nargs="+", choices=["parquet", "csv"], default=["parquet", "csv"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.rows < _FIRST_WEEK_ROWS or args.repeats < 1 or args.seed < 0:
        parser.error(f"Give at least {_FIRST_WEEK_ROWS} rows and 1 repeat, and no negative seed.")

    print(f"{args.rows:,} orders, {os.cpu_count()} cores, DuckDB {duckdb.__version__}")
    print(f"Medians of {args.repeats}, with ranges")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        os.environ |= {"RAMIFY_HOME": str(work / "home"), "RAMIFY_CACHE": str(work / "cache")}
        for suffix in dict.fromkeys(args.formats):
            first, week = work / suffix / "first", work / suffix / "new"
            write_week(first, suffix, _FIRST_WEEK_ROWS, "2025-03-17", 2 * args.seed)
            write_week(week, suffix, args.rows, "2025-03-24", 2 * args.seed + 1)
            for goal in dict.fromkeys(args.goals):
                recipe = Recipe(goal, "", lambda _: {}, GOALS[goal], "orders").make(
                    first, work / suffix / goal
                )
                trials = [measure(recipe, week, work / "trial", verify=not at) for at in range(args.repeats)]
                report(f"{goal}, {suffix}", trials)
    print("\nEvery rerun made no model call, and the first of each gave the same tables as both scripts.")


if __name__ == "__main__":
    main()
