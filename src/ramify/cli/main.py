"""The `ramify` command: parses the arguments, and turns expected failures into messages."""

import argparse
import importlib
import io
import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from ramify.cli.output import print_json, print_notice, result_object
from ramify.errors import RamifyError, UsageError

# Each is a module of this package with `add_parser(subparsers)`. Heavy imports belong in its handler.
COMMANDS = [
    *("run", "rerun", "recipe", "batch", "resume", "fork", "runs", "show", "serve", "mcp"),
    *("tables", "motion", "memory", "lessons", "tools", "skills", "models", "doctor"),
    *("evaluate", "blame", "tune", "export"),
]
_REST_OF_A_URL = re.compile(r"://.*?(?=['\"] (\(choose from|is not) [^@]*\Z|\Z)", re.DOTALL)
"""argparse repeats what it cannot take, which may hold a password."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # or each new flag could break a shortened old one

    def error(self, message: str) -> NoReturn:
        message = _REST_OF_A_URL.sub("://…", message)
        raise UsageError(f"{message}\nSee `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ramify",
        description="Give it a goal and your files. Get the answer, the evidence and a recipe.",
        epilog='example: ramify run "Which region sold most in 2025?" sales.csv',
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in COMMANDS:
        importlib.import_module(f"ramify.cli.{command}").add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run_and_explain(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more at exit, so give it somewhere to.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    if argv is None and status in (3, 130) and threading.active_count() > 1:
        os._exit(status)  # a cancelled step may be stuck in a thread, and Python would wait for it
    return status


def _run_and_explain(arguments: list[str]) -> int:
    try:
        return _run_command(arguments)
    except RamifyError as error:
        message, status = str(error), 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        message, status = "interrupted", 130
    print_notice(f"ramify: {message}")
    if "--json" in arguments:
        print_json(result_object(answer=message))
    return status


def _run_command(arguments: list[str]) -> int:
    parser = build_parser()
    args, left_over = parser.parse_known_args(arguments)
    if "paths" in args and not any(argument.startswith("-") for argument in left_over):
        # argparse stops collecting paths at the first flag, as in `run GOAL --json PATH`.
        args.paths += [Path(argument) for argument in left_over]
    elif left_over:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    if args.version:
        from importlib.metadata import version

        print(f"ramify {version('ramify')}")
        return 0
    if "handler" not in args:
        parser.print_help(sys.stderr)
        return 2
    if getattr(args, "allow_unconfined", False):
        os.environ["RAMIFY_ALLOW_UNCONFINED"] = "1"
    with _flags_as_variables(args):
        status: int = args.handler(args)
    return status


@contextmanager
def _flags_as_variables(args: argparse.Namespace) -> Iterator[None]:
    """So that they reach all of Ramify, and the processes that it starts."""
    given = {f"RAMIFY_{flag.upper()}": getattr(args, flag) for flag in ("store", "executor") if flag in args}
    before = {name: os.environ.get(name) for name in given}
    os.environ.update(given)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
