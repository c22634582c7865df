"""The agent card and the JSON-RPC endpoint. The SDK takes a second to import, so their first request does."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response

from ramify.extras import require_extra
from ramify.server.a2a.offer import Offer
from ramify.server.services import Services

if TYPE_CHECKING:
    from ramify.server.a2a.door import Door


def a2a_router(services: Services, offer: Offer) -> APIRouter:
    router, opened = APIRouter(include_in_schema=False), list["Door"]()

    async def door() -> "Door":
        if not opened:
            require_extra("a2a", "The A2A agent")
            module = await asyncio.to_thread(importlib.import_module, "ramify.server.a2a.door")
            opened.append(module.Door(services, offer))
        return opened[0]

    @router.get("/.well-known/agent-card.json")
    async def get_agent_card(request: Request) -> Response:
        return await (await door()).card(str(request.url_for("call_agent")))

    @router.post("/a2a")
    async def call_agent(request: Request) -> Response:
        await request.body()  # here, one that is too long is refused as at any other route
        return await (await door()).call(request)

    return router
