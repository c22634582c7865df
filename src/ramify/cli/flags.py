"""Flags that several commands share."""

import argparse
from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from ramify.answer import WebAccess
    from ramify.kernel.budget import Budget

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
_WITHOUT_A_JOURNAL = ("tables", "models", "tools", "lessons")
_FOR_THE_RUN = "Each is a total for the run. When one is spent the run pauses, and `resume` can raise it."


def add_command(subparsers: Subparsers, name: str, summary: str) -> argparse.ArgumentParser:
    """A command's parser, with `--json`."""
    parser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    if name not in _WITHOUT_A_JOURNAL:
        add_store_flag(parser)
    return parser


def add_store_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        metavar="URL",
        default=argparse.SUPPRESS,
        help="where the journal is: local (the default) or postgresql://…; also RAMIFY_STORE",
    )


def add_executor_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--executor",
        default=argparse.SUPPRESS,
        help="where tasks run: local (the default), ray, or ray://HOST:PORT; also RAMIFY_EXECUTOR",
    )


def add_action(
    actions: Subparsers, name: str, summary: str, handler: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    """An action of a command that has its own `--json`, which then counts on either side of the name."""
    action = actions.add_parser(name, help=summary, description=summary)
    action.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
    )
    action.set_defaults(handler=handler)
    return action


def add_model_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        help="local (the default), a GGUF file, a hub name, PROVIDER:MODEL, or a ladder such as SMALL,LARGE; "
        "also RAMIFY_MODEL",
    )


def add_budget_flags(
    parser: argparse.ArgumentParser,
    meaning: str = _FOR_THE_RUN,
) -> None:
    group = parser.add_argument_group("budget", meaning)
    group.add_argument(
        "--max-tokens", type=_limit, metavar="N", help="tokens in and out (default: 10 million)"
    )
    group.add_argument("--max-cost", type=_limit, metavar="DOLLARS", help="cost of a hosted model's calls")
    group.add_argument("--max-seconds", type=_limit, metavar="N", help="running time")
    group.add_argument("--max-calls", type=_limit, metavar="N", help="model calls (default: 250,000)")


def add_sandbox_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-unconfined",
        action="store_true",
        help="run a model's Python even where the system cannot confine it; it can then do all that you can",
    )


def add_web_flags(parser: argparse.ArgumentParser, *, has_mcp: bool) -> None:
    group = parser.add_argument_group("the web", "Research reads it only with one of these.")
    group.add_argument("--web", action="store_true", help="fetch the pages whose addresses are in the goal")
    by_mcp = ", or a tool of the --mcp servers" if has_mcp else ""
    group.add_argument(
        "--search",
        metavar="URL|mcp[:TOOL]" if has_mcp else "URL",
        help=f"also search the web, through this SearXNG instance{by_mcp}",
    )
    group.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="HOST",
        help="also fetch from this private host, such as localhost; it may be repeated",
    )


def web_from(args: argparse.Namespace) -> "WebAccess | None":
    from ramify.answer import WebAccess

    if not (args.web or args.search is not None or args.allow_host):
        return None
    return WebAccess.model_construct(search=args.search, hosts=args.allow_host)


def budget_from(args: argparse.Namespace) -> "Budget":
    from ramify.kernel.budget import Budget

    return Budget(tokens=args.max_tokens, cost=args.max_cost, seconds=args.max_seconds, calls=args.max_calls)


def add_paths(parser: argparse.ArgumentParser, count: str, default: str = "") -> None:
    """Paths and URLs. `main` takes those that follow a flag for paths, and repeats them in its errors."""
    meaning = f"files, folders of them, or postgresql:// and s3:// URLs{default}"
    parser.add_argument("paths", nargs=count, metavar="PATH", help=meaning)
    parse = parser.parse_known_args

    def parse_with_late_urls(*arguments: Any) -> tuple[argparse.Namespace, list[str]]:
        args, left_over = parse(*arguments)
        urls = [text for text in left_over if "://" in text and not text.startswith("-")]
        args.paths = [*args.paths, *urls]
        return args, [text.partition("://")[0] for text in left_over if text not in urls]

    parser.parse_known_args = parse_with_late_urls  # type: ignore[method-assign, assignment]


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a count; give a whole number, 1 or more")
    return min(int(text), 2**31)


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date; write it like 2025-03-31") from None


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE; write it like region=West")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise argparse.ArgumentTypeError(f"{text!a} is not valid UTF-8; retype it")
    return name.strip(), value


def _limit(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a limit; give a plain number, 0 or more")
