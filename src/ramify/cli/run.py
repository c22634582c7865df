"""`ramify run`: give a goal and files to a team."""

import argparse
from typing import TYPE_CHECKING

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_command,
    add_executor_flag,
    add_model_flag,
    add_paths,
    add_sandbox_flag,
    add_web_flags,
    budget_from,
    iso_date,
    web_from,
)
from ramify.cli.output import print_notice, stdout_kept_clear
from ramify.cli.tables import add_reading_flags, reading_from
from ramify.folders import absolute

if TYPE_CHECKING:
    from ramify.dispatch.launches import Files


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "run", "reach a goal, such as the answer to a question about your files")
    parser.add_argument("goal", metavar="GOAL", help="what you want, in quotes")
    add_paths(parser, "*")
    add_model_flag(parser)
    parser.add_argument("--out", metavar="DIR", help="write the result and its recipe to this folder or URL")
    parser.add_argument("--after", metavar="RUN", help="follow up an earlier run, on its files and model")
    parser.add_argument("--as-of", type=iso_date, metavar="DATE", help='the day that "today" means')
    parser.add_argument(
        "--team", help="an installed team, a YAML file, or your own agent or task as module:object"
    )
    parser.add_argument(
        "--mcp", metavar="FILE", help="give the lead the MCP servers that this JSON file lists"
    )
    add_sandbox_flag(parser)
    add_executor_flag(parser)
    research = parser.add_argument_group("research", "Larger numbers find more, and cost more.")
    research.add_argument(
        "--depth", type=int, metavar="N", help="how many times a question may be split, from 0 to 4"
    )
    research.add_argument("--breadth", type=int, metavar="N", help="the most parts in one split, from 1 to 8")
    add_web_flags(parser, has_mcp=True)
    add_budget_flags(parser)
    add_reading_flags(parser)
    parser.set_defaults(handler=_run)


def files_from(args: argparse.Namespace) -> "Files":
    from ramify.dispatch.launches import Files

    return Files(paths=args.paths, out=args.out, as_of=args.as_of, reading=reading_from(args))


def _run(args: argparse.Namespace) -> int:
    from ramify.cli.report import launch_and_report
    from ramify.dispatch.launches import Research, launch_team
    from ramify.dispatch.places import Places

    mcp = None if args.mcp is None else absolute(args.mcp)
    with Places(print_notice) as places:
        with stdout_kept_clear(args.json):
            launch = launch_team(
                args.goal,
                files_from(args),
                places,
                team=args.team,
                model=args.model,
                after=args.after,
                mcp=mcp,
                research=Research(depth=args.depth, breadth=args.breadth, web=web_from(args)),
            )
        return launch_and_report(launch, places, as_json=args.json, budget=budget_from(args))
