"""A catalogue as an agent has it: finding what is granted, and starting only what a call needs."""

import asyncio
import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ramify.errors import UsageError
from ramify.kernel.context import off_the_loop
from ramify.kernel.errors import Denied, Rejected
from ramify.kernel.grants import Authority
from ramify.models.protocol import ToolSpec
from ramify.recall.catalogue.cards import Card
from ramify.recall.catalogue.queries import queries_for
from ramify.recall.catalogue.servers import server_of
from ramify.recall.catalogue.skills import reading_step
from ramify.tools.mcp.toolset import Link, Listed, ServerTool
from ramify.tools.openapi.errors import ApiNotSetUp
from ramify.tools.protocol import Tool, safe_name

if TYPE_CHECKING:
    from ramify.recall.index import Index

_PREFACES = {"saved": "(It cannot be called.) ", "skill": "Read the instructions of this skill: "}


class CatalogueTools:
    """It stands among an agent's tools, and the agent's search takes its place."""

    ordered = True

    def __init__(self, index: Callable[[], "Index"], path: Path | None, approval: bool) -> None:
        self._index, self._approval = index, approval
        name = f"catalogue_{hashlib.sha256(os.fsencode(path)).hexdigest()[:6]}" if path else "catalogue"
        self.spec = ToolSpec(name=name, description="", parameters={"type": "object", "properties": {}})
        self.returns: dict[str, JsonValue] = {}
        self._found: dict[tuple[str, str, str], Tool] = {}
        self._links: dict[tuple[str, str], Link] = {}
        self._apis: dict[str, dict[str, Tool]] = {}
        self._opened, self._opening = AsyncExitStack(), asyncio.Lock()

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        raise UsageError("a catalogue is not called. Put it among the tools of an agent.")

    def search(self, query: str, limit: int, authority: Authority) -> list[JsonValue]:
        """A tool that cannot be called keeps its place only if it is the best."""
        from ramify.recall.catalogue.ranking import ranked_cards

        index = self._index()

        def is_granted(id: str) -> bool:
            if not authority.allows_tool(safe_name(id.rpartition("\n")[2])):
                return False
            return (entry := index.get(id)) is not None and _is_in_reach(Card.read(entry.data), authority)

        hits = ranked_cards(index, queries_for(query), 4 * limit, spread=False, allow=is_granted)
        cards = [card for card, _ in hits]
        cards[1:] = sorted(cards[1:], key=lambda card: card.kind == "saved")
        return [card.model_dump(exclude_none=True) for card in cards[:limit]]

    def tool_for(self, found: JsonValue) -> Tool:
        card = Card.read(found)
        return self._found.setdefault((card.source, card.owner, card.tool), _FoundTool(card, self))

    async def make_call(self, card: Card, arguments: Mapping[str, JsonValue]) -> JsonValue:
        if card.kind == "saved":
            raise Rejected(
                f"{card.tool} cannot be called: it is from a saved list, with no launch settings. "
                f"To call it, the person must add an MCP config for {card.owner} to the catalogue."
            )
        if card.kind == "skill":
            return await reading_step(safe_name(card.tool))(
                str(card.folder), str(arguments.get("file") or "")
            )
        try:
            tool = self._server_tool(card) if card.kind == "mcp" else await self._operation(card)
        except UsageError as error:  # one stale source should not end a run that can do without it
            raise Rejected(str(error)) from None
        try:
            return await tool.call(arguments)
        except ApiNotSetUp as error:
            raise Rejected(str(error)) from None

    async def close(self) -> None:
        async with self._opened:
            await asyncio.gather(*(link.close() for link in self._links.values()))

    def _server_tool(self, card: Card) -> Tool:
        if (card.source, card.owner) not in self._links:
            self._links[card.source, card.owner] = Link(server_of(card))
        link = self._links[card.source, card.owner]
        if not link.server.offers(card.tool):
            raise UsageError(f"{card.source} now leaves out {card.tool}. Add that file again.")
        listed = Listed(
            name=card.tool,
            description=card.description,
            parameters=card.parameters,
            returns=card.returns,
            read_only=card.read_only,
        )
        return ServerTool(link, listed, False, self._approval)

    async def _operation(self, card: Card) -> Tool:
        from ramify.tools.openapi.toolset import OpenApi

        async with self._opening:
            if card.source not in self._apis:
                api = await off_the_loop(OpenApi, card.source, approval=self._approval)
                tools = await self._opened.enter_async_context(api.open())
                self._apis[card.source] = {tool.spec.name: tool for tool in tools}
        if card.tool not in self._apis[card.source]:
            raise UsageError(f"{card.source} no longer has {card.tool}. Add that file again.")
        return self._apis[card.source][card.tool]


class _FoundTool:
    def __init__(self, card: Card, catalogue: CatalogueTools) -> None:
        self._card, self._catalogue = card, catalogue
        description = _PREFACES.get(card.kind, "") + card.description
        self.spec = ToolSpec(name=safe_name(card.tool), description=description, parameters=card.parameters)
        self.returns, self.ordered, self.owner = card.returns or {}, not card.read_only, card.owner

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        return await self._catalogue.make_call(self._card, arguments)


def _is_in_reach(card: Card, authority: Authority) -> bool:
    try:
        if card.kind == "skill":
            authority.require_read(str(card.folder))
        elif host := _host_of(card):
            authority.require_host(host)
    except Denied:
        return False
    return True


def _host_of(card: Card) -> str | None:
    from ramify.tools.openapi.names import variable_name

    chosen = os.environ.get(variable_name(card.owner, "base url")) if card.kind == "openapi" else None
    return chosen or card.host
