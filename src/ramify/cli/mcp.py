"""`ramify mcp`: teams and recipes as the tools of an MCP server."""

import argparse

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_model_flag,
    add_sandbox_flag,
    add_store_flag,
    budget_from,
)
from ramify.extras import require_extra


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "mcp",
        help="offer teams and recipes as tools to an MCP client, such as Claude Desktop or Cursor",
        description="Offer teams and recipes as MCP tools, on stdin and stdout. The client starts this "
        "command, in a folder of its own choice, so give paths in full.",
    )
    parser.add_argument(
        "--team",
        action="append",
        default=[],
        help="also offer this team: a YAML file, or an agent or task as path/to/file.py:object; repeatable",
    )
    parser.add_argument(
        "--recipe", action="append", default=[], metavar="PATH", help="also offer this recipe; repeatable"
    )
    parser.add_argument(
        "--within",
        action="append",
        default=[],
        metavar="DIR",
        help="refuse paths outside this folder; repeatable (default: any path that you can use)",
    )
    add_model_flag(parser)
    add_sandbox_flag(parser)
    add_store_flag(parser)
    add_budget_flags(parser)
    parser.set_defaults(handler=_serve)


def _serve(args: argparse.Namespace) -> int:
    require_extra("mcp", "`ramify mcp`")
    from ramify.server.mcp.serving import serve

    serve(
        teams=args.team, recipes=args.recipe, within=args.within, model=args.model, budget=budget_from(args)
    )
