"""The server on stdin and stdout, from its start to the end of the process."""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn, TextIO

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ramify.kernel.budget import Budget
from ramify.models.registry import resolve_model
from ramify.server.mcp.beginnings import Beginnings
from ramify.server.mcp.bounds import Bounds
from ramify.server.mcp.calls import Calls
from ramify.server.mcp.offers import gather_offers
from ramify.server.mcp.replies import MOST_ROWS
from ramify.server.mcp.worker import Worker

_INSTRUCTIONS = (
    "Ramify works on files on the person's machine, and checks its answers. Give absolute paths. A call can "
    f"take minutes; if one times out, call `resume`. A table is cut to {MOST_ROWS} rows. Pass on a result's "
    "warnings, and when there is no checked answer, say so and do not guess."
)


def serve(
    *, teams: Sequence[str], recipes: Sequence[str], within: Sequence[str], model: str | None, budget: Budget
) -> NoReturn:
    requests, responses = _take_the_streams()
    bounds = Bounds(within, budget)
    beginnings, worker = Beginnings(gather_offers(teams, recipes), bounds, resolve_model(model)), Worker()

    def end(status: int) -> NoReturn:
        worker.stop()
        os._exit(status)  # a cancelled step may be stuck in a thread, and Python would wait for it

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: end(128 + caught))
    if requests.isatty():
        print("Waiting for an MCP client on stdin. Ctrl-C stops it.", file=sys.stderr)
    try:
        asyncio.new_event_loop().run_until_complete(_speak(_server(beginnings, worker), requests, responses))
    except* BrokenPipeError:
        end(141)
    end(0)


def _take_the_streams() -> tuple[TextIO, TextIO]:
    """The SDK would do this only once it is serving, and a team may print as it is imported."""
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, responses


def _server(beginnings: Beginnings, worker: Worker) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[offer.tool for offer in beginnings.offers.values()])

    folders = ", ".join(map(str, beginnings.bounds.folders))
    return Server(
        "ramify",
        version=version("ramify"),
        instructions=_INSTRUCTIONS + (f" Paths must be within: {folders}" if folders else ""),
        on_list_tools=list_tools,
        on_call_tool=Calls(beginnings, worker).take,
    )


async def _speak(server: Server[Any], requests: TextIO, responses: TextIO) -> None:
    async with stdio_server(anyio.wrap_file(requests), anyio.wrap_file(responses)) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
