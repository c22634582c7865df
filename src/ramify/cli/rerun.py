"""`ramify rerun`: run a recipe again, with its checks, and mend a pipeline whose inputs have drifted."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.cli.flags import (
    Subparsers,
    absolute,
    add_budget_flags,
    add_command,
    add_model_flag,
    add_paths,
    budget_from,
    iso_date,
    place,
)
from ramify.cli.output import print_notice
from ramify.cli.tables import add_reading_flags, reading_from
from ramify.errors import UsageError

if TYPE_CHECKING:
    from ramify.answer import Job
    from ramify.dispatch.places import Places


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "rerun", "run a recipe again, on the same or new files")
    add_recipe_arguments(parser)
    parser.add_argument("--out", metavar="DIR", help="write the result to this folder or URL")
    parser.add_argument("--as-of", type=iso_date, metavar="DATE", help='the day that "today" means')
    parser.add_argument(
        "--set",
        type=_setting,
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
    add_budget_flags(parser)
    parser.set_defaults(handler=_rerun)


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recipe", metavar="RECIPE", help="a recipe file, or the folder that holds recipe.toml"
    )
    add_paths(parser, "*", " (default: the recipe's inputs)")
    add_reading_flags(parser)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE; write it like region=West")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise argparse.ArgumentTypeError(f"{text!a} is not valid UTF-8; retype it")
    return name.strip(), value


def _rerun(args: argparse.Namespace) -> int:
    from ramify.cli.report import run_and_report
    from ramify.dispatch.places import Places

    if args.repair:
        from ramify.teams.data.pipelines.repair.repairing import repair as task
    else:
        from ramify.recipes.rerunning import rerun as task

    with Places(print_notice) as places:
        job, file, labels = job_for(args, places)
        return run_and_report(
            task,
            job,
            file,
            dict(args.set),
            as_json=args.json,
            model=args.model,
            budget=budget_from(args),
            labels=labels,
            places=places,
        )


def job_for(args: argparse.Namespace, places: "Places") -> tuple["Job", Path, dict[str, str]]:
    """The job, the recipe's file, and the run's labels."""
    from ramify.answer import Job
    from ramify.dispatch.jobs import refuse_bad_job
    from ramify.files.remote.urls import is_url
    from ramify.recipes.recipe_file import RECIPE_NAME
    from ramify.recipes.rerunning import read_any

    if is_url(args.recipe):
        raise UsageError(
            "the recipe comes first, and must be a local file or folder: ramify rerun RECIPE [URL…]"
        )
    file = Path(absolute(args.recipe))
    if file.is_dir():
        file /= RECIPE_NAME
    recipe = read_any(file)
    paths = [place(path) for path in args.paths or recipe.inputs]
    cure = "Give the files after the recipe: ramify rerun RECIPE PATH…"
    if not paths:
        raise UsageError(f"{file} lists no inputs. {cure}")
    if missing := next((path for path in paths if not (is_url(path) or os.path.lexists(path))), None):
        raise UsageError(
            f"there is no file or folder {missing}. Check the path."
            if args.paths
            else f"the recipe's input {missing} is no longer there. {cure}"
        )
    job = Job.model_construct(
        goal=recipe.goal.strip() or file.name,
        out=places.out(None if args.out is None else place(args.out)),
        paths=places.paths(paths),
        as_of=args.as_of,
        reading=reading_from(args),
    )
    refuse_bad_job(job)
    return job, file, {"goal": job.goal, **({"out": job.out} if job.out else {})}
