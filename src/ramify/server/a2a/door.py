"""The SDK's JSON-RPC dispatcher, for protocols 1.0 and 0.3, and the card that describes it."""

import asyncio
import logging
from importlib.metadata import version

from a2a import types
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from fastapi import Response
from fastapi.responses import JSONResponse

from ramify.server.a2a.handler import Handler
from ramify.server.a2a.offer import Offer
from ramify.server.services import Services

_LOGGERS_OF_BAD_REQUESTS = ("a2a.server.routes.jsonrpc_dispatcher", "a2a.compat.v0_3.jsonrpc_adapter")


class Door:
    def __init__(self, services: Services, offer: Offer) -> None:
        self._offer = offer
        self.call = JsonRpcDispatcher(Handler(services, offer.team), enable_v0_3_compat=True).handle_requests
        for name in _LOGGERS_OF_BAD_REQUESTS:
            logging.getLogger(name).addFilter(_is_our_fault)

    async def card(self, endpoint: str) -> Response:
        skills = await asyncio.to_thread(lambda: self._offer.skills)
        bearer = types.HTTPAuthSecurityScheme(scheme="bearer", description="What `ramify serve` prints")
        card = types.AgentCard(
            name=self._offer.name,
            description=self._offer.description,
            version=version("ramify"),
            supported_interfaces=[
                types.AgentInterface(url=endpoint, protocol_binding="JSONRPC", protocol_version=protocol)
                for protocol in ("1.0", "0.3")
            ],
            capabilities=types.AgentCapabilities(streaming=True, push_notifications=False),
            security_schemes={"token": types.SecurityScheme(http_auth_security_scheme=bearer)},
            security_requirements=[types.SecurityRequirement(schemes={"token": types.StringList()})],
            default_input_modes=["text/plain", "text/csv", "application/octet-stream"],
            default_output_modes=["text/plain", "application/json", "application/octet-stream"],
            skills=[
                types.AgentSkill(id=name, name=name, description=description, tags=[name])
                for name, description in skills.items()
            ],
        )
        return JSONResponse(agent_card_to_dict(card))


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The SDK logs a client's mistake with a traceback, though the client has been told of it."""
    return not str(record.msg).startswith(("Failed to", "Request Error"))
