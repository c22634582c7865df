"""Starting the servers of an MCP config: all of them to list their tools, or one for a call."""

import asyncio
from dataclasses import replace
from pathlib import Path

from ramify.errors import RamifyError, UsageError
from ramify.extras import require_extra
from ramify.kernel.blocking import wait_for
from ramify.recall.catalogue.cards import Card, Contents, Owner
from ramify.tools.mcp.config import Server, read_each_server
from ramify.tools.mcp.toolset import tools_of

_AT_ONCE = 4


def list_servers(config: Path) -> Contents:
    outcomes = wait_for(_list_all(read_each_server(config), config))
    owners = [one for one in outcomes.values() if isinstance(one, Owner)]
    failures = {name: str(one) for name, one in outcomes.items() if not isinstance(one, Owner)}
    if not owners:
        reasons = "\n".join(failures.values()) or 'every MCP server is disabled. Remove "disabled" from one.'
        raise UsageError(f"{config}: {reasons}")
    return Contents(owners, [*failures.values()], [*failures])


def server_of(card: Card) -> Server:
    """With its settings as they are now. Relative paths in its arguments mean what they did at `add`."""
    server = read_each_server(Path(card.source)).get(card.owner)
    if isinstance(server, UsageError):
        raise server
    if server is None:
        raise UsageError(f"{card.source} no longer has the server {card.owner!r}. Add that file again.")
    if server.cwd is None and card.folder is not None and Path(card.folder).is_dir():
        return replace(server, cwd=card.folder)
    return server


async def _list_all(servers: dict[str, Server | UsageError], config: Path) -> dict[str, Owner | RamifyError]:
    turns = asyncio.Semaphore(_AT_ONCE)

    async def outcome(server: Server | UsageError) -> Owner | RamifyError:
        if isinstance(server, UsageError):
            return server
        try:
            async with turns:
                return await _list(server, config)
        except RamifyError as error:
            return error

    return dict(zip(servers, await asyncio.gather(*map(outcome, servers.values())), strict=True))


async def _list(server: Server, config: Path) -> Owner:
    require_extra("mcp", "An MCP server")
    from ramify.tools.mcp.connection import Connection

    connection = Connection(server)
    try:
        tools = await tools_of(server, connection)
    finally:
        await connection.close()
    cards = [
        Card(
            kind="mcp",
            source=str(config),
            owner=server.name,
            tool=tool.name,
            host=server.secrets.hide(server.host),
            folder=str(Path.cwd()),
            **tool.model_dump(exclude={"name"}),
        )
        for tool in tools
    ]
    return Owner(server.name, server.secrets.hide(server.description), cards)
