"""`ramify tools`: add to the catalogue of tools and skills, search it, list it and remove from it."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict

from ramify.cli.flags import Subparsers, add_action, add_command, count
from ramify.cli.output import print_json, print_notice
from ramify.harmless import harmless
from ramify.plurals import counted

_LISTED = 100
_EMPTY = "The catalogue is empty. `ramify tools add SOURCE` fills it."


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "tools", "keep a catalogue of tools and skills, and search it")
    parser.add_argument("--limit", type=count, metavar="N", help="show at most N tools")
    parser.set_defaults(handler=_list)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")

    add_action(actions, "add", "add sources, or bring them up to date", _add).add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="an MCP config, saved MCP tool lists, an OpenAPI document or a folder of skills",
    )
    search = add_action(actions, "search", "find the tools for a task", _search)
    search.add_argument("query", nargs="+", metavar="QUERY", help="what you need done")
    listing = add_action(actions, "list", "list the tools (the default)", _list)
    for action, usual in ((search, "10"), (listing, f"{_LISTED}, or all with --json")):
        about = f"show at most N tools (default: {usual})"
        action.add_argument("--limit", type=count, default=argparse.SUPPRESS, metavar="N", help=about)
    add_action(actions, "remove", "remove a source or an owner, with its tools", _remove).add_argument(
        "source", metavar="SOURCE", help="a path that was added, or an owner's name"
    )


def _add(args: argparse.Namespace) -> int:
    """A source that cannot be read does not keep the others out."""
    from ramify.errors import UsageError
    from ramify.recall.catalogue.catalogue import Catalogue

    catalogue, added, refusals = Catalogue(), [], []
    for source in args.sources:
        try:
            added.append(one := catalogue.add(source))
        except UsageError as error:
            refusals.append(str(error))
            continue
        for warning in one.warnings:
            print_notice(f"warning: {warning}")
        if not args.json:
            tools, owners = counted(sum(one.owners.values()), "tool"), counted(len(one.owners), "owner")
            dropped = f", and dropped {one.dropped:,} that had gone" if one.dropped else ""
            print(harmless(f"Added {tools} of {owners} from {one.source}{dropped}."))
    if refusals:
        raise UsageError("\n".join(refusals))
    if args.json:
        total = sum(sum(one.owners.values()) for one in added)
        print_json({"tools": total, "sources": [*map(asdict, added)]})
    return 0


def _search(args: argparse.Namespace) -> int:
    from ramify.recall.catalogue.catalogue import Catalogue, first_cards

    catalogue = Catalogue()
    found = catalogue.search(" ".join(args.query), args.limit or 10)
    if not found:
        print_notice("No tool matches. Try other words." if first_cards(catalogue, 1)[1] else _EMPTY)
    if args.json:
        print_json({"results": [asdict(one) | {"score": round(one.score, 4)} for one in found]})
    elif found:
        _print_rows([(f"{one.score:.2f}", one.tool, one.owner, one.description) for one in found], "score")
    return 0


def _list(args: argparse.Namespace) -> int:
    from ramify.recall.catalogue.catalogue import Catalogue, first_cards

    cards, total = first_cards(Catalogue(), args.limit or (None if args.json else _LISTED))
    if args.json:
        fields = {"tool", "owner", "description", "source", "kind"}
        print_json({"total": total, "results": [card.model_dump(include=fields) for card in cards]})
    elif cards:
        _print_rows([(card.kind, card.tool, card.owner, card.description) for card in cards], "kind")
        if total > len(cards):
            print_notice(f"These are {len(cards):,} of {total:,}. For more, raise --limit.")
    else:
        print(_EMPTY)
    return 0


def _remove(args: argparse.Namespace) -> int:
    from ramify.recall.catalogue.catalogue import Catalogue

    removed = Catalogue().remove(args.source)
    if args.json:
        print_json({"removed": [args.source], "tools": removed})
    else:
        print(f"Removed {counted(removed, 'tool')}.")
    return 0


def _print_rows(rows: Sequence[tuple[str, str, str, str]], first: str) -> None:
    from ramify.cli.layout import grid, one_line, print_lines, stdout_console

    console = stdout_console()
    names = [(one, one_line(tool, 64), one_line(owner, 40)) for one, tool, owner, _ in rows]
    taken = sum(max(map(len, column)) + 2 for column in zip(*names, (first, "tool", "owner"), strict=True))
    cells = [
        (*named, one_line(row[3], max(console.width - taken, 30)))
        for named, row in zip(names, rows, strict=True)
    ]
    print_lines(console, grid(console, (first, "tool", "owner", "description"), cells, [False] * 4))
