"""`ramify export`: runs as training data."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_json, print_notice
from ramify.errors import UsageError
from ramify.folders import absolute
from ramify.plurals import counted

if TYPE_CHECKING:
    from ramify.improve.export.exporting import Tally

_NOUNS = {"adp": ("trajectory", "trajectories"), "chat": ("conversation", ""), "pairs": ("pair", "")}


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "export", "write runs as training data, with secrets removed")
    parser.add_argument(
        "runs", nargs="*", metavar="RUN", help="a run's id, or the start of it (default: all)"
    )
    parser.add_argument(
        "--format",
        required=True,
        choices=list(_NOUNS),
        help="Agent Data Protocol trajectories, chat fine-tuning conversations, or preference pairs",
    )
    parser.add_argument("--out", metavar="FILE", help="the JSON Lines file to write (default: stdout)")
    parser.add_argument(
        "--results",
        action="append",
        default=[],
        metavar="FILE",
        help="take the runs in these results of `ramify eval`, judged by their scores; it may be repeated",
    )
    parser.add_argument(
        "--unfiltered", action="store_true", help="with --format adp, keep what failed too, marked as such"
    )
    parser.set_defaults(handler=_export)


def _export(args: argparse.Namespace) -> int:
    from ramify.improve.export.exporting import Export
    from ramify.improve.export.writing import write_lines
    from ramify.journal.opening import open_store

    if args.json and args.out is None:
        raise UsageError("--json prints the summary, so the records need a file. Add --out FILE.")
    file = None if args.out is None else Path(absolute(args.out))
    results = [Path(absolute(one)) for one in args.results]
    with open_store() as store:
        export = Export(store, args.format, args.runs, results, unfiltered=args.unfiltered)
        if file is None:
            sys.stdout.writelines(export.lines())
        else:
            write_lines(export.lines(), file)
    tally = export.tally
    if args.json:
        print_json({"format": args.format, "files": [str(file)] if tally.records else [], **vars(tally)})
    else:
        print_notice("\n".join(_summary(tally, counted(tally.records, *_NOUNS[args.format]), file)))
    return 0 if tally.records else 1


def _summary(tally: "Tally", records: str, file: Path | None) -> Iterator[str]:
    if tally.records:
        yield f"Wrote {records} from {counted(tally.runs, 'run')}{f' to {file}' if file else ''}."
        hidden = f"Secrets were hidden in {tally.redacted:,}" if tally.redacted else "No secret was found"
        yield f"{hidden}. The records still hold your prompts and data, so read them before you share them."
    elif tally.runs_left_out:
        yield "There is nothing to export, so nothing was written."
    else:
        yield 'There are no runs to export. Start one with: ramify run "QUESTION" FILE'
    left_out = [
        *(f"{counted(count, 'run')}: {why}" for why, count in tally.runs_left_out.most_common()),
        *(
            f"{counted(count, 'reply', 'replies')}: {why}"
            for why, count in tally.replies_left_out.most_common()
        ),
        *[f"{counted(tally.duplicates, 'record')}: an equal one was written"] * bool(tally.duplicates),
    ]
    if left_out:
        yield "Left out:"
        yield from (f"  {line}" for line in left_out)
