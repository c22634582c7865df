"""`ramify recipe export`: a pipeline as a project that runs without Ramify."""

import argparse

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_notice
from ramify.cli.rerun import add_recipe_arguments, job_for
from ramify.errors import UsageError


def add_parser(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("recipe", help="work with recipes", description="Work with recipes.")
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser = add_command(commands, "export", "write a pipeline as a dbt project or a Python script")
    add_recipe_arguments(parser)
    parser.add_argument("--to", required=True, choices=["dbt", "script"], help="the kind of project")
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: dbt or script)")
    parser.set_defaults(handler=_export, as_of=None)


def _export(args: argparse.Namespace) -> int:
    from ramify.cli.report import run_and_report
    from ramify.dispatch.places import Places
    from ramify.files.remote.urls import is_url
    from ramify.recipes.rerunning import export

    args.out = args.to if args.out is None else args.out
    if is_url(args.out):
        raise UsageError("a project is exported to a local folder, not to a URL. Give --out DIR.")
    with Places(print_notice) as places:
        job, file, labels = job_for(args, places)
        return run_and_report(export, job, file, args.to, as_json=args.json, labels=labels, places=places)
