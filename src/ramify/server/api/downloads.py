"""What a run has made: its files, its artifacts and its page to share. All are sent as attachments."""

import asyncio
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from ramify.dispatch.kept_files import file_as_written, files_of
from ramify.journal.store import JournalError
from ramify.journal.summary import RunSummary
from ramify.server.errors import NotFound
from ramify.server.services import Served
from ramify.server.sharing import shared_page

router = APIRouter(prefix="/api/runs/{run}", tags=["Downloads"])

_BYTES = "application/octet-stream"


@router.get("/files/{index}", response_class=FileResponse)
async def download_file(served: Served, run: str, index: Annotated[int, InPath(ge=0)]) -> Response:
    """By its place among the result's `files`, from 0. The `recipe` comes next, if it is not among them."""
    summary = served.reader.summary(run)
    names = files_of(summary)
    if index >= len(names):
        raise NotFound(f"that run has {len(names)} files.")
    file = file_as_written(summary, names[index])
    return FileResponse(file, media_type=_BYTES, filename=file.name)


@router.get("/files.zip", response_class=FileResponse)
async def download_all(served: Served, run: str) -> Response:
    summary = served.reader.summary(run)
    archive = await asyncio.to_thread(_zipped, summary)
    name, tidy = f"ramify-{summary.record.id}.zip", BackgroundTask(archive.unlink)
    return FileResponse(archive, media_type="application/zip", filename=name, background=tidy)


@router.get("/artifacts/{digest}", response_class=FileResponse)
async def download_artifact(
    served: Served, run: str, digest: Annotated[str, InPath(pattern="^[0-9a-f]{64}$")]
) -> Response:
    """An `Artifact`, or the value that an event gives as `artifact:DIGEST`."""
    served.reader.record(run)
    try:
        return FileResponse(served.store.file_path(digest), media_type=_BYTES, filename=digest[:12])
    except JournalError:
        try:
            return Response(served.store.read_artifact(digest), media_type=_BYTES)
        except JournalError as error:
            raise NotFound(str(error)) from None


@router.get("/page", response_class=FileResponse)
async def download_page(served: Served, run: str) -> Response:
    """What `ramify show --html` writes."""
    run = served.reader.record(run).id
    headers = {"content-disposition": f'attachment; filename="ramify-{run}.html"'}
    return Response(await asyncio.to_thread(shared_page, run), media_type=_BYTES, headers=headers)


def _zipped(summary: RunSummary) -> Path:
    out = Path(summary.record.labels.get("out", os.devnull))
    files = {Path(name): file_as_written(summary, name) for name in files_of(summary, with_steps=True)}
    with tempfile.NamedTemporaryFile(delete=False) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, file in files.items():
            inside = name.relative_to(out) if name.is_relative_to(out) else name.name
            archive.write(file, inside, zipfile.ZIP_DEFLATED, compresslevel=1)
    return Path(stream.name)
