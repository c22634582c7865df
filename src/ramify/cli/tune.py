"""`ramify tune`: search for edits that make a team of agents score higher."""

import argparse
from pathlib import Path

from ramify.cli.evaluate import add_case_arguments
from ramify.cli.flags import Subparsers, add_budget_flags, add_command, add_sandbox_flag, budget_from, count
from ramify.errors import UsageError
from ramify.folders import absolute


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "tune", "find edits to a team that win on unseen cases, and write a diff"
    )
    add_case_arguments(parser, "a YAML file, or an agent as module:object")
    parser.add_argument("--trials", type=count, default=8, metavar="N", help="edits to try (default: 8)")
    parser.add_argument("--out", metavar="FILE", help="write the diff here; its name ends in .diff or .patch")
    add_sandbox_flag(parser)
    add_budget_flags(parser)
    parser.set_defaults(handler=_tune)


def _tune(args: argparse.Namespace) -> int:
    from ramify.cli.report import launch_and_report
    from ramify.dispatch.jobs import refuse_bad_paths
    from ramify.dispatch.launches import Launch
    from ramify.improve.evaluation.cases import read_cases
    from ramify.improve.tuning.tuner import tune

    out = args.out and absolute(args.out)
    if out and (Path(out).suffix not in (".diff", ".patch") or Path(out).is_dir()):
        raise UsageError(f"--out names the file for the diff, such as tuned.diff, and not {args.out}.")
    refuse_bad_paths([], out and str(Path(out).parent))
    arguments = (
        args.team,
        read_cases(Path(args.cases)),
        args.scorer,
        min(args.trials, 10_000),
        args.concurrency,
        out,
    )
    launch = Launch(
        tune, arguments, args.model, {"goal": f"Tune {args.team} on {args.cases}", "tuning": args.team}
    )
    return launch_and_report(launch, None, as_json=args.json, budget=budget_from(args))
