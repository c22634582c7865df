"""`ramify fork`: run again with one node's inputs or output changed, repeating only what depends on it."""

import argparse
from pathlib import Path

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_command,
    add_executor_flag,
    add_sandbox_flag,
    name_and_value,
)
from ramify.cli.output import print_notice
from ramify.cli.resume import carry_on
from ramify.errors import UsageError


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "fork", "edit one node of a run, and run only what depends on it")
    parser.add_argument("run", metavar="RUN", help="the run's id, or the start of it")
    parser.add_argument(
        "node", metavar="NODE", help='its name, its key or "call N", as `ramify show` has them'
    )
    edit = parser.add_mutually_exclusive_group(required=True)
    edit.add_argument(
        "--input",
        type=name_and_value,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a new value for an input, or for a field of one as in job.goal=…; may be repeated",
    )
    edit.add_argument("--output", metavar="VALUE", help="its new result, or a model's new reply")
    edit.add_argument("--output-file", metavar="FILE", help="the same, read from a UTF-8 file")
    add_sandbox_flag(parser)
    add_executor_flag(parser)
    add_budget_flags(parser)
    parser.set_defaults(handler=_fork, model=None, out=None)


def _fork(args: argparse.Namespace) -> int:
    from ramify.dispatch.forking import EDIT_NOT_REACHED, fork
    from ramify.journal.opening import open_store
    from ramify.journal.store import find_run
    from ramify.journal.tree import Tree
    from ramify.kernel.blocking import wait_for

    output = args.output if args.output_file is None else _read(args.output_file)
    with open_store() as store:
        source = find_run(store, args.run)
        record = wait_for(fork(store, source, args.node, dict(args.input), output))
        print_notice(f"Run {record.id} is a fork of {source.id}.")
        status = carry_on(record, args, None)
        if status == 0 and Tree(store.events(record.id)).unreached_edit:
            print_notice(f"Warning: {EDIT_NOT_REACHED}")
    return status


def _read(file: str) -> str:
    try:
        return Path(file).read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8. Save it in that encoding.") from None
