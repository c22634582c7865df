"""Sending files, and seeing how they are read."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Header, Request
from pydantic import Field

from ramify.server import uploads
from ramify.server.orders import Strict
from ramify.server.previews import Preview, preview_of
from ramify.server.views import View

router = APIRouter(prefix="/api/uploads", tags=["Uploads"])

_RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


class Upload(View):
    upload: str
    files: dict[str, int]
    """Their sizes in bytes, by name."""


class Reading(Strict):
    reading: dict[str, str] = Field(default_factory=dict)
    """Overrides, such as `{"dates": "dmy"}`."""


@router.post("", status_code=201)
async def create_upload() -> Upload:
    """An empty folder to put files in."""
    return Upload(upload=uploads.new_upload(), files={})


@router.get("/{upload}")
async def get_upload(upload: str) -> Upload:
    return Upload(upload=upload, files=uploads.sizes_in(upload))


@router.put("/{upload}/files/{name:path}", status_code=204, openapi_extra=_RAW_BODY)
async def put_file(
    upload: str,
    name: str,
    request: Request,
    content_length: Annotated[int, Header(include_in_schema=False)] = 0,
) -> None:
    """The body is the file. Its name may have folders in it. An upload may have 2 GiB in 2,000 files."""
    await uploads.receive(upload, name, request.stream(), content_length)


@router.delete("/{upload}/files/{name:path}", status_code=204)
async def delete_file(upload: str, name: str) -> None:
    uploads.remove(upload, name)


@router.post("/{upload}/preview", include_in_schema=False)
async def preview_files(upload: str, given: Reading | None = None) -> Preview:
    """The tables, as `ramify tables --json` has them, and the documents."""
    return await asyncio.to_thread(preview_of, uploads.folder_of(upload), (given or Reading()).reading)
