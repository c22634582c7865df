"""`ramify run`: give a goal and files to a team."""

import argparse

from ramify.cli.flags import (
    Subparsers,
    absolute,
    add_budget_flags,
    add_command,
    add_model_flag,
    add_paths,
    add_sandbox_flag,
    budget_from,
    iso_date,
    place,
)
from ramify.cli.output import print_notice, stdout_kept_clear
from ramify.cli.tables import add_reading_flags, reading_from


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
    add_budget_flags(parser)
    add_reading_flags(parser)
    parser.set_defaults(handler=_run)


def _run(args: argparse.Namespace) -> int:
    from ramify.answer import Job
    from ramify.cli.report import run_and_report
    from ramify.dispatch.jobs import follow_up, refuse_bad_job
    from ramify.dispatch.places import Places
    from ramify.dispatch.teams import choose_team, load_team, team_argument

    with Places(print_notice) as places:
        job = Job.model_construct(
            goal=args.goal,
            out=places.out(None if args.out is None else place(args.out)),
            paths=places.paths([place(path) for path in args.paths]),
            as_of=args.as_of,
            mcp=None if args.mcp is None else absolute(args.mcp),
            reading=reading_from(args),
        )
        name, model = args.team, args.model
        if args.after is not None:
            earlier = follow_up(args.after, job)
            if not job.paths:
                places.hold_sources(earlier.labels)
            job, name, model = earlier.job, name or earlier.team, model or earlier.model
        refuse_bad_job(job)
        labels = {
            "goal": job.goal,
            **({"out": job.out} if job.out else {}),
            **({} if name else {"chosen": "by fit"}),
        }
        with stdout_kept_clear(args.json):
            labels["team"] = name or choose_team(job)
            team = load_team(labels["team"])
        argument = team_argument(team, job)
        return run_and_report(
            team,
            argument,
            as_json=args.json,
            model=model,
            budget=budget_from(args),
            labels=labels,
            places=places,
        )
