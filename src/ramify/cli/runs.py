"""`ramify runs`: list runs, and delete them."""

import argparse
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import Subparsers, add_action, add_command, count
from ramify.cli.output import print_json, print_notice

if TYPE_CHECKING:
    from ramify.journal.summary import RunSummary


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "runs", "list runs, newest first, or delete some")
    parser.add_argument("--limit", type=count, metavar="N", help="list only the newest N")
    parser.set_defaults(handler=_list)
    summary = "delete runs, with the prompts and artifacts that no other run uses; recipes and lessons stay"
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    delete = add_action(actions, "delete", summary, _delete)
    delete.add_argument("runs", nargs="+", metavar="RUN", help="a run's id, or the start of it")


def run_object(summary: "RunSummary") -> dict[str, Any]:
    from ramify.dispatch.answers import reported_status

    record = summary.record
    return {
        "run": record.id,
        "status": reported_status(summary),
        "started": datetime.fromtimestamp(record.created).astimezone().isoformat(timespec="seconds"),
        "task": record.task,
        "goal": record.labels.get("goal"),
        "usage": asdict(summary.usage),
    }


def _list(args: argparse.Namespace) -> int:
    from ramify.cli.layout import grid, one_line, print_lines, stdout_console
    from ramify.journal.sqlite import SqliteStore
    from ramify.journal.summary import summarise

    with SqliteStore() as store:
        runs = [run_object(summarise(store, record)) for record in store.records(limit=args.limit)]
    if args.json:
        print_json({"runs": runs})
    elif not runs:
        print_notice('No runs yet. Start one with: ramify run "QUESTION" FILE')
    else:
        console = stdout_console()
        rows = [
            [
                run["run"],
                run["started"][:16].replace("T", " "),
                run["status"],
                f"{run['usage']['model_calls']:,}",
                one_line(
                    run["goal"] or run["task"], max(console.width - 51, 20) if console.is_terminal else 200
                ),
            ]
            for run in runs
        ]
        header = ["run", "started", "status", "calls", "goal"]
        print_lines(console, grid(console, header, rows, [name == "calls" for name in header]))
    return 0


def _delete(args: argparse.Namespace) -> int:
    from ramify.dispatch.kept_files import forget_files
    from ramify.journal.sqlite import SqliteStore
    from ramify.journal.store import find_run

    with SqliteStore() as store:
        ids = list(dict.fromkeys(find_run(store, prefix).id for prefix in args.runs))
        for run_id in ids:
            store.delete(run_id)
            forget_files(run_id)
            if not args.json:
                print(f"Deleted run {run_id}.")
    if args.json:
        print_json({"deleted": ids})
    return 0
