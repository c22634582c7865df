"""The HTTP application: the routes, their errors and their OpenAPI document."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ramify.errors import RamifyError, UsageError
from ramify.journal.store import RunInUse
from ramify.server import uploads
from ramify.server.a2a.offer import Offer
from ramify.server.a2a.routes import a2a_router
from ramify.server.api import choices, downloads, events, runs, steering
from ramify.server.api import uploads as upload_routes
from ramify.server.bundle import bundled_page
from ramify.server.errors import Conflict, NotFound, TooLarge
from ramify.server.services import Services
from ramify.server.views import View

_STATUSES = {NotFound: 404, Conflict: 409, RunInUse: 409, TooLarge: 413, UsageError: 400, RamifyError: 500}


class Problem(View):
    error: str
    """The cause and the cure."""


class _AsciiJson(JSONResponse):
    """A file's name may hold what UTF-8 cannot."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


def create_app(services: Services, offer: Offer | None = None) -> FastAPI:
    """It must be served behind a `Guard`."""
    app = FastAPI(
        title="Ramify",
        summary="Start, watch, steer and fork runs. `run` is a run's id, or the start of it.",
        version=version("ramify"),
        docs_url=None,  # those pages load their code from the internet
        redoc_url=None,
        lifespan=_lifespan,
        default_response_class=_AsciiJson,
        dependencies=[Depends(HTTPBearer(auto_error=False, description="What `ramify serve` prints"))],
        responses={"4XX": {"model": Problem, "description": "Refused"}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = services
    for routes in (choices, upload_routes, steering, runs, events, downloads):
        app.include_router(routes.router)
    app.include_router(a2a_router(services, offer or Offer()))
    app.get("/", include_in_schema=False)(_page)
    for kind in (RamifyError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    uploads.remove_unused({record.labels.get(uploads.LABEL, "") for record in services.store.records()})
    carrying_on = asyncio.create_task(services.runners.carry_on())
    try:
        yield
    finally:
        carrying_on.cancel()
        await services.runners.close()


async def _page() -> Response:
    html, policy = bundled_page()
    return HTMLResponse(html, headers={"content-security-policy": f"{policy}; frame-ancestors 'none'"})


async def _explain(request: Request, error: Exception) -> Response:
    error = error.__cause__ if isinstance(error.__cause__, TooLarge) else error
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5])
        return _AsciiJson({"error": f"{'; '.join(faults)}. See /openapi.json."}, 400)
    if isinstance(error, HTTPException):
        return _AsciiJson({"error": f"{error.detail}. See /openapi.json."}, error.status_code, error.headers)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return _AsciiJson({"error": str(error)}, status)
