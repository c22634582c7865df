"""`ramify blame`: which of a run's steps helped, and which went wrong first."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_json
from ramify.plurals import counted

if TYPE_CHECKING:
    from rich.text import Text

    from ramify.improve.blame.verdict import Blame

_STYLES = {"helpful": "green", "neutral": "dim", "harmful": "red"}
_MOST_STEPS = 60


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "blame", "label a run's steps, and point at the first that went wrong")
    parser.add_argument("run", metavar="RUN", help="the run's id, or the start of it")
    parser.add_argument("--expected", metavar="TEXT", help="the words and numbers that a right answer holds")
    parser.add_argument("--against", metavar="RUN", help="a good run of the same goal")
    parser.add_argument(
        "--model",
        help="ask this model, such as local, about the replies that code cannot judge (default: none)",
    )
    parser.set_defaults(handler=_blame)


def _blame(args: argparse.Namespace) -> int:
    from ramify.cli.layout import print_lines, stdout_console
    from ramify.improve.blame.verdict import blame
    from ramify.journal.opening import open_store
    from ramify.models.selection import as_model

    model = None if args.model is None else as_model(args.model)
    with open_store() as store:
        found = blame(store, args.run, expected=args.expected, against=args.against, model=model)
    if args.json:
        print_json(asdict(found))
    else:
        print_lines(stdout_console(), [*_steps(found), *_conclusion(found, args)])
    return 0


def _steps(found: "Blame") -> Iterator["Text"]:
    from rich.text import Text

    from ramify.cli.layout import one_line

    most_telling = sorted(found.steps, key=lambda step: (step is not found.first, step.label != "harmful"))
    shown = {step.key for step in most_telling[:_MOST_STEPS]}
    for step in found.steps:
        if step.key in shown:
            did = one_line(f"{step.task}: {step.did}", 90)
            yield Text.assemble((step.label, _STYLES[step.label]), (f"  {step.key[:8]}  ", "dim"), did)
            reason = one_line(step.reason + " (mended)" * step.mended, 500)
            yield Text(f"{'':19}{reason}", "" if step.label == "harmful" else "dim")
    if more := len(found.steps) - len(shown):
        yield Text(f"... and {counted(more, 'more step')}, which --json lists", "dim")
    yield Text()


def _conclusion(found: "Blame", args: argparse.Namespace) -> Iterator["Text"]:
    from rich.text import Text

    from ramify.cli.layout import one_line

    yield Text(one_line(f"{found.why[0].upper()}{found.why[1:]}.", 500))
    if found.reviewed:
        yield Text(f"A model read {counted(found.reviewed, 'reply', 'replies')} that code could not judge.")
    if (first := found.first) is not None:
        verb = "went wrong" if first.certain else "seems to have gone wrong"
        mended = ", but the run mended that" * first.mended
        yield Text(one_line(f"Step {first.key[:8]}, in {first.task}, {verb} first{mended}:", 200), "bold")
        yield Text(f"  {one_line(first.reason, 500)}.")
        yield Text(f"`ramify show {found.run}` has every prompt and reply.", "dim")
    elif found.result == "wrong":
        yield Text(
            "I cannot tell which step went wrong: none that the result rests on shows a fault.", "bold"
        )
    else:
        yield Text("No step shows a fault.", "bold")
    unused = {"--expected TEXT": args.expected, "--against RUN": args.against, "--model local": args.model}
    flags = [flag for flag, value in unused.items() if value is None]
    if flags and found.result != "right" and (first is None or first.mended):
        lead = "To look further" if found.result == "wrong" else "If the answer is wrong"
        yield Text(f"{lead}, add {' or '.join(flags)}.")
