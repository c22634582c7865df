"""What a new run may be given."""

import os

from fastapi import APIRouter

from ramify.answer import WebAccess
from ramify.dispatch.teams import GENERAL_LEAD, installed_teams
from ramify.models.hosted.endpoint import PROVIDERS, Endpoint
from ramify.models.registry import rungs_in
from ramify.models.weights.store import list_weights
from ramify.server import uploads
from ramify.server.services import Served
from ramify.server.views import View

router = APIRouter(tags=["Steering"])


class Choices(View):
    default_model: str
    fetched_models: list[str]
    """The embedded models that are on this machine."""
    providers: list[str]
    """The hosted providers for which the server has a key."""
    teams: list[str]
    upload_bytes: int
    upload_files: int
    web: WebAccess | None
    """What the server was started with."""


@router.get("/api/choices", include_in_schema=False)
async def get_choices(served: Served) -> Choices:
    names = [hosted.name if (hosted := Endpoint.parse(rung.strip())) else rung for rung in rungs_in(None)]
    return Choices(
        default_model=",".join(names),
        fetched_models=[str(one.name) for one in list_weights() if one.complete],
        providers=[name for name, one in PROVIDERS.items() if any(map(os.environ.get, one.key_variables))],
        teams=sorted([*installed_teams(), GENERAL_LEAD]),
        upload_bytes=uploads.MOST_BYTES,
        upload_files=uploads.MOST_FILES,
        web=served.runners.web,
    )
