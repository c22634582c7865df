"""`ramify batch`: take any number of goals through a team."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_command,
    add_executor_flag,
    add_model_flag,
    add_sandbox_flag,
    budget_from,
    count,
)
from ramify.cli.output import print_json, print_notice, stdout_kept_clear
from ramify.errors import RamifyError, UsageError
from ramify.folders import absolute
from ramify.plurals import counted

if TYPE_CHECKING:
    from ramify.dispatch.batch.streaming import Tally

_FAILURES_SHOWN, _SECONDS_BETWEEN_LINES = 10, 10


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "batch", "take a file of goals through a team; run it again to resume")
    parser.add_argument(
        "team",
        metavar="TEAM",
        help="an installed team, a YAML file, module:object, or auto to choose for each",
    )
    parser.add_argument(
        "inputs",
        metavar="INPUTS",
        help='JSON Lines like {"goal": "…"}, with optional id and paths; - for stdin',
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="add a line of JSON here for each input")
    parser.add_argument(
        "--concurrency", type=count, metavar="N", help="inputs at once (default: 16 a worker)"
    )
    add_model_flag(parser)
    add_executor_flag(parser)
    add_sandbox_flag(parser)
    add_budget_flags(parser, "Each is for one input, which pauses if it is spent.")
    parser.set_defaults(handler=_batch)


def _batch(args: argparse.Namespace) -> int:
    from ramify.answer import Job
    from ramify.dispatch.batch.attempting import Setup
    from ramify.dispatch.batch.inputs import CURE, count_inputs, read_inputs
    from ramify.dispatch.batch.results import opened_results
    from ramify.dispatch.batch.streaming import Batch
    from ramify.dispatch.teams import BY_FIT, load_team, team_argument
    from ramify.kernel.blocking import wait_for
    from ramify.models.selection import as_model

    inputs, out = args.inputs if args.inputs == "-" else absolute(args.inputs), Path(absolute(args.out))
    with stdout_kept_clear(args.json):
        as_model(args.model)
        if args.team != BY_FIT:
            team_argument(load_team(args.team), Job(goal=""))
        if inputs != "-" and not Path(inputs).exists():
            raise UsageError(f"there is no file {inputs}. Check the path.")
        if Path(inputs).is_dir() or (total := count_inputs(inputs)) == 0:
            raise UsageError(f"{inputs} holds no goal. {CURE}")
        with opened_results(out, args.team) as results, _progress(total) as show:
            setup = Setup(results.batch, args.team, Path.cwd(), args.model, budget_from(args))
            batch, began = Batch(setup, results, show), time.monotonic()
            try:
                wait_for(batch.run(read_inputs(inputs), args.concurrency))
            except (KeyboardInterrupt, RamifyError):
                if batch.tally.ended:
                    print_notice(f"{_counts(batch.tally)}. To carry on, run the same command again.")
                raise
    tally = batch.tally
    tally.usage["seconds"] = time.monotonic() - began
    status = "failed" if tally.failed else "paused" if tally.paused else "done"
    if args.json:
        counts = asdict(tally)
        counts["usage"] |= {} if counts.pop("is_priced") else {"cost": None}
        print_json({"status": status, **counts, "file": str(out)})
    else:
        kept = f" {tally.kept:,} kept from before." * bool(tally.kept)
        calls = counted(int(tally.usage.get("model_calls", 0)), "model call")
        print(f"{_counts(tally)}.{kept} {calls}, {tally.usage['seconds']:.1f} s.\nResults  {out}")
        if status != "done":
            print("Run the same command again to retry those that have an `error`.")
    return {"done": 0, "failed": 1, "paused": 3}[status]


def _counts(tally: "Tally") -> str:
    return f"{tally.done:,} done" + "".join(
        f", {n:,} {name}" for name, n in (("failed", tally.failed), ("paused", tally.paused)) if n
    )


@contextmanager
def _progress(total: int | None) -> Iterator[Callable[["Tally", dict[str, object] | None], None]]:
    """A bar on a terminal, and a line now and then elsewhere."""
    from rich.progress import MofNCompleteColumn, Progress

    from ramify.cli.layout import one_line
    from ramify.console import stderr_console

    console, failures, last = stderr_console(), 0, time.monotonic()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_interactive) as bar:
        task = bar.add_task("0 done", total=total)

        def show(tally: "Tally", line: dict[str, object] | None) -> None:
            nonlocal failures, last
            bar.update(task, completed=tally.ended, description=_counts(tally))
            if line and line["status"] != "done" and (failures := failures + 1) <= _FAILURES_SHOWN:
                print_notice(f"{one_line(str(line['id']), 30)}: {one_line(str(line['answer']), 200)}")
            if bar.disable and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                print_notice(_counts(tally) + (f", of {total:,}" if total else ""))

        yield show
