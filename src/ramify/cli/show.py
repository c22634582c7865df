"""`ramify show`: a run's tree, what each node spent, and every prompt and reply."""

import argparse
from pathlib import Path

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_json
from ramify.errors import UsageError
from ramify.folders import absolute
from ramify.harmless import harmless


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "show", "show a run's tree, its usage, and every prompt and reply")
    parser.add_argument("run", metavar="RUN", help="the run's id, or the start of it")
    parser.add_argument("--tree", action="store_true", help="leave out inputs, outputs, prompts and replies")
    parser.add_argument("--html", metavar="FILE", help="write the run as one page to share, prompts included")
    parser.set_defaults(handler=_show)


def _share(args: argparse.Namespace) -> int:
    from ramify.server.sharing import shared_page

    if args.tree:
        raise UsageError("--html writes the whole run, so it does not go with --tree. Leave one out.")
    page, file = shared_page(args.run), Path(absolute(args.html))
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(page)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}. Name another file.") from None
    if args.json:
        print_json({"files": [str(file)]})
    else:
        print(harmless(f"Wrote {file}. It holds the run's prompts and results, and so some of your data."))
    return 0


def _show(args: argparse.Namespace) -> int:
    if args.html is not None:
        return _share(args)
    from ramify.cli.layout import print_lines, stdout_console
    from ramify.cli.run_view import node_object, run_lines
    from ramify.cli.runs import run_object
    from ramify.dispatch.answers import recorded_answer
    from ramify.journal.opening import open_store
    from ramify.journal.store import find_run
    from ramify.journal.summary import summarise
    from ramify.journal.tree import Tree

    with open_store() as store:
        summary = summarise(store, find_run(store, args.run))
        tree = Tree(store.events(summary.record.id))
        if summary.status != "running":
            tree.cancel_running()
        answer = recorded_answer(summary)
        shown = {
            **run_object(summary),
            "model": tree.settings.get("model"),
            "answer": answer.text if answer else None,
            "error": summary.error,
            "pauses": summary.pauses,
            "tree": node_object(tree.root, None if args.tree else store) if tree.root else None,
        }
    if args.json:
        print_json(shown)
    else:
        console = stdout_console()
        print_lines(console, run_lines(console, shown))
    return 0
