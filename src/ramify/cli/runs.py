"""`ramify runs`: list runs, copy them to another store, and remove them."""

import argparse
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import Subparsers, add_action, add_command, add_store_flag, count
from ramify.cli.output import print_json, print_notice

if TYPE_CHECKING:
    from ramify.journal.summary import RunSummary


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "runs", "list runs, newest first, or copy or remove some")
    parser.add_argument("--limit", type=count, metavar="N", help="list only the newest N")
    parser.set_defaults(handler=_list)
    summary = "remove runs, with the prompts and artifacts that no other uses; results and lessons stay"
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    remove = add_action(actions, "remove", summary, _remove)
    remove.add_argument("runs", nargs="+", metavar="RUN", help="a run's id, or the start of it")
    copy = add_action(
        actions, "copy", "copy runs to another store, or bring earlier copies up to date", _copy
    )
    copy.add_argument("runs", nargs="*", metavar="RUN", help="a run's id, or the start of it (default: all)")
    copy.add_argument("--to", required=True, metavar="URL", help="local, or postgresql://…")
    for action in (remove, copy):
        add_store_flag(action)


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
    from ramify.journal.opening import open_store
    from ramify.journal.summary import summarise

    with open_store() as store:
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


def _copy(args: argparse.Namespace) -> int:
    from ramify.errors import UsageError
    from ramify.journal.copying import copy_run
    from ramify.journal.opening import chosen_url, open_store
    from ramify.journal.store import find_run
    from ramify.kernel.blocking import wait_for

    if str(chosen_url()) == str(chosen_url(args.to)):
        raise UsageError("--to names the store that the runs are in. Name the one to copy from with --store.")
    copied, skipped = [], {}
    with open_store() as source, open_store(args.to) as target:
        for record in [find_run(source, prefix) for prefix in args.runs] or source.records()[::-1]:
            try:
                added = wait_for(copy_run(record, source, target))
            except UsageError as error:
                skipped[record.id] = str(error)
                print_notice(f"ramify: {error}")
                continue
            copied.append(record.id)
            if not args.json:
                print(f"Copied run {record.id}." if added else f"Run {record.id} is there already.")
    if args.json:
        print_json({"copied": copied, "skipped": skipped})
    elif not copied and not skipped:
        print_notice("There are no runs to copy.")
    return int(bool(skipped))


def _remove(args: argparse.Namespace) -> int:
    from ramify.dispatch.kept_files import forget_files
    from ramify.journal.opening import open_store
    from ramify.journal.store import find_run

    with open_store() as store:
        ids = list(dict.fromkeys(find_run(store, prefix).id for prefix in args.runs))
        for run_id in ids:
            store.delete(run_id)
            forget_files(run_id)
            if not args.json:
                print(f"Removed run {run_id}.")
    if args.json:
        print_json({"removed": ids})
    return 0
