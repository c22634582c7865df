"""`ramify recipe export`: a pipeline as a project that runs without Ramify."""

import argparse

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_notice
from ramify.cli.rerun import add_recipe_arguments
from ramify.cli.run import files_from


def add_parser(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("recipe", help="work with recipes", description="Work with recipes.")
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser = add_command(commands, "export", "write a pipeline as a dbt project or a Python script")
    add_recipe_arguments(parser)
    parser.add_argument("--to", required=True, choices=["dbt", "script"], help="the kind of project")
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: dbt or script)")
    parser.set_defaults(handler=_export, as_of=None)


def _export(args: argparse.Namespace) -> int:
    from ramify.cli.report import launch_and_report
    from ramify.dispatch.launches import launch_export
    from ramify.dispatch.places import Places

    args.out = args.to if args.out is None else args.out
    with Places(print_notice) as places:
        launch = launch_export(args.recipe, files_from(args), places, args.to)
        return launch_and_report(launch, places, as_json=args.json)
