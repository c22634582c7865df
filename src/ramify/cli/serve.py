"""`ramify serve`: the page, the HTTP API and the A2A agent."""

import argparse
import json

from ramify.cli.flags import Subparsers, add_command, add_sandbox_flag, add_web_flags, web_from
from ramify.cli.output import print_notice
from ramify.extras import require_extra


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "serve", "start, watch and steer runs in a browser, or over HTTP")
    parser.add_argument(
        "--port",
        type=_port,
        metavar="N",
        help="0 takes any free one (default: 7264, or the next that is free)",
    )
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--team",
        help="the one team that A2A clients get, named as for `ramify run` (default: the one that fits)",
    )
    add_sandbox_flag(parser)
    add_web_flags(parser, has_mcp=False)
    parser.set_defaults(handler=_serve)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; give a number from 0 to 65535")
    return int(text)


def _serve(args: argparse.Namespace) -> int:
    require_extra("serve", "`ramify serve`")
    from ramify.server.serving import serve

    def announce(address: str, token: str) -> None:
        page = f"{address}/?token={token}"
        print(
            json.dumps({"page": page, "address": address, "token": token}) if args.json else page, flush=True
        )
        print_notice("Ramify is at that address, for this machine only. Ctrl-C stops it.")

    try:
        serve(
            args.port, opens_browser=not args.no_open, announce=announce, team=args.team, web=web_from(args)
        )
    except KeyboardInterrupt:
        print_notice("Stopped. Any run that it had going carries on at the next `ramify serve`.")
    return 0
