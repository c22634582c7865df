"""`ramify motion`: learn activities from labelled recordings, label new ones, and measure how well."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import Subparsers, add_budget_flags, add_command, add_model_flag, budget_from
from ramify.cli.tables import add_reading_flags, reading_from
from ramify.errors import UsageError
from ramify.folders import absolute

if TYPE_CHECKING:
    from ramify.kernel.task import Task

_LAYOUT_FLAGS = {
    "rate": ("HZ", "samples in a second; it replaces a time column"),
    "time_column": ("NAME", "the column of times"),
    "label_column": ("NAME", "the column of activities"),
    "subject_column": ("NAME", "the column that says who wore the device"),
    "recording_column": ("NAME", "the column that tells recordings apart"),
    "subject": ("NAME", "who wore the device, in all these files"),
    "acc_unit": ("g|m/s2|mg", "the unit of acceleration"),
    "gyro_unit": ("rad/s|deg/s", "the unit of rotation"),
    "time_unit": ("s|ms|us|ns", "the unit of the time column"),
}


def add_parser(subparsers: Subparsers) -> None:
    summary = "name the activities in motion sensor recordings, and say why"
    group = subparsers.add_parser("motion", help=summary, description=f"{summary.capitalize()}.")
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    learn = add_command(commands, "learn", "build a knowledge base from labelled recordings, with no model")
    learn.add_argument("--out", required=True, metavar="KB", help="the knowledge base's folder")
    learn.add_argument(
        "--add", action="store_true", help="add activities, subjects, sensors or corrections to it"
    )
    learn.add_argument("--replace", action="store_true", help="drop what it holds now")
    learn.add_argument(
        "--slow-down", action="store_true", help="with --add, lower its rate to these recordings'"
    )
    learn.set_defaults(handler=_learn)

    label = add_command(commands, "label", "cut recordings into segments, and name each one's activity")
    label.add_argument("--kb", required=True, help="the knowledge base")
    label.add_argument("--out", metavar="DIR", help="write segments.csv and report.html to this folder")
    label.set_defaults(handler=_label, labels=None)

    evaluate = add_command(commands, "evaluate", "score labelled recordings of subjects that are held out")
    evaluate.add_argument("--kb", help="score against this knowledge base, and keep the model's result in it")
    evaluate.set_defaults(handler=_evaluate)

    for parser in (learn, evaluate):
        parser.add_argument(
            "--labels", metavar="FILE", help="intervals, in the columns start, end and activity"
        )
        parser.add_argument(
            "--window", type=float, metavar="SECONDS", help="a window's length (default: 2.56)"
        )
    for parser, most in ((label, 20), (evaluate, 30)):
        _add_review_flags(parser, most)
    for parser in (learn, label, evaluate):
        parser.add_argument("paths", nargs="+", metavar="PATH", help="recordings, or folders of them")
        _add_layout_flags(parser)


def _add_review_flags(parser: argparse.ArgumentParser, most: int) -> None:
    parser.add_argument(
        "--agents",
        choices=["always", "doubtful", "never"],
        default="doubtful",
        help="when a model reviews the evidence (default: doubtful)",
    )
    parser.add_argument(
        "--max-reviews", type=int, metavar="N", help=f"how many, the most doubtful first (default: {most})"
    )
    parser.add_argument(
        "--orientation",
        choices=["auto", "same", "any"],
        default="auto",
        help="whether the device is worn the same way round as in the examples (default: auto)",
    )
    add_model_flag(parser)
    add_budget_flags(parser)


def _add_layout_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("recordings", "Each of these is worked out unless you give it.")
    group.add_argument(
        "--channels",
        action="append",
        default=[],
        metavar="SENSOR=X,Y,Z",
        help="a sensor's columns, as in acc=a,b,c",
    )
    group.add_argument("--place", help="where the device was worn, as the knowledge base names it")
    for name, (metavar, meaning) in _LAYOUT_FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    add_reading_flags(parser)


def _learn(args: argparse.Namespace) -> int:
    from ramify.teams.motion.inputs import Inputs
    from ramify.teams.motion.learning import learn

    return _run(
        args,
        learn,
        Inputs(**_given(args)),
        absolute(args.out),
        args.add,
        args.replace,
        args.slow_down,
        args.window,
    )


def _label(args: argparse.Namespace) -> int:
    from ramify.teams.motion.inputs import Unlabelled
    from ramify.teams.motion.labelling import label

    inputs = Unlabelled(**_given(args), knowledge_base=Path(absolute(args.kb)), orientation=args.orientation)
    return _run(args, label, inputs, args.agents, args.max_reviews, args.out and absolute(args.out))


def _evaluate(args: argparse.Namespace) -> int:
    from ramify.teams.motion.evaluation import Labelled, evaluate

    base = None if args.kb is None else Path(absolute(args.kb))
    inputs = Labelled(**_given(args), knowledge_base=base, orientation=args.orientation, window=args.window)
    return _run(args, evaluate, inputs, args.agents, args.max_reviews)


def _given(args: argparse.Namespace) -> dict[str, Any]:
    from ramify.dispatch.jobs import refuse_bad_paths
    from ramify.teams.motion.recordings import Layout

    paths = [Path(absolute(path)) for path in args.paths]
    labels = None if args.labels is None else Path(absolute(args.labels))
    out = getattr(args, "out", None)
    refuse_bad_paths([*paths, *([labels] if labels else [])], None if out is None else absolute(out))
    if odd := [text for text in args.channels if "=" not in text]:
        raise UsageError(
            f"--channels cannot be {odd[0]!r}. Write the sensor and its columns, as in acc=ax,ay,az."
        )
    channels = {
        name: columns.split(",") for name, _, columns in (text.partition("=") for text in args.channels)
    }
    overrides = {name: getattr(args, name) for name in _LAYOUT_FLAGS}
    layout = Layout(**overrides, channels=channels, reading=reading_from(args))
    return {"paths": paths, "labels": labels, "place": args.place, "layout": layout}


def _run(args: argparse.Namespace, task: "Task[..., Any]", *arguments: object) -> int:
    from ramify.cli.report import launch_and_report
    from ramify.dispatch.launches import Launch

    labels = {"goal": f"{task.name}: {', '.join(Path(path).name for path in args.paths)}"}
    if getattr(args, "out", None):
        labels["out"] = absolute(args.out)
    model, budget = (args.model, budget_from(args)) if "model" in args else (None, None)
    return launch_and_report(Launch(task, arguments, model, labels), None, as_json=args.json, budget=budget)
