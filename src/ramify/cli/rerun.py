"""`ramify rerun`: run a recipe again, with its checks, and mend a pipeline whose inputs have drifted."""

import argparse

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_command,
    add_model_flag,
    add_paths,
    add_sandbox_flag,
    budget_from,
    iso_date,
    name_and_value,
)
from ramify.cli.output import print_notice
from ramify.cli.run import files_from
from ramify.cli.tables import add_reading_flags


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "rerun", "run a recipe again, on the same or new files")
    add_recipe_arguments(parser)
    parser.add_argument("--out", metavar="DIR", help="write the result to this folder or URL")
    parser.add_argument("--as-of", type=iso_date, metavar="DATE", help='the day that "today" means')
    parser.add_argument(
        "--set",
        type=name_and_value,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a parameter, or a whole period as in last_month=2025-03; may be repeated",
    )
    parser.add_argument(
        "--repair",
        action="store_true",
        help="if a pipeline's inputs have drifted, mend its recipe and show the changes",
    )
    add_model_flag(parser)
    add_sandbox_flag(parser)
    add_budget_flags(parser)
    parser.set_defaults(handler=_rerun)


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recipe", metavar="RECIPE", help="a recipe file, or the folder that holds recipe.toml"
    )
    add_paths(parser, "*", " (default: the recipe's inputs)")
    add_reading_flags(parser)


def _rerun(args: argparse.Namespace) -> int:
    from ramify.cli.report import launch_and_report
    from ramify.dispatch.launches import launch_recipe
    from ramify.dispatch.places import Places

    with Places(print_notice) as places:
        launch = launch_recipe(
            args.recipe, files_from(args), places, values=dict(args.set), repair=args.repair, model=args.model
        )
        return launch_and_report(launch, places, as_json=args.json, budget=budget_from(args))
