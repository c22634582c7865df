"""What a finished run hands back: its answer, its result and its files."""

import json
import mimetypes
from pathlib import Path

from a2a import types
from a2a.helpers import new_data_part

from ramify.dispatch.citations import citation_lines
from ramify.dispatch.kept_files import file_as_written, files_of
from ramify.dispatch.results import result_of
from ramify.errors import UsageError
from ramify.journal.summary import RunSummary

MOST_FILE_BYTES = 8 * 1024**2
"""For all of a task's files together."""


def text_part(text: str) -> types.Part:
    """A file's name, and so an error, may hold what UTF-8 cannot."""
    return types.Part(text=_valid(text))


def artifacts_of(summary: RunSummary) -> list[types.Artifact]:
    """A run with no checked answer has only its result, which says what was tried."""
    result = result_of(summary)
    data = new_data_part(json.loads(result.model_dump_json()), "application/json")
    data.metadata.update({"ramify": "result"})
    whole = types.Artifact(artifact_id="result", name="result", parts=[data])
    if result.status != "done":
        return [whole]
    answer = types.Artifact(artifact_id="answer", name="answer", parts=[text_part(result.answer)])
    quotes = "\n".join(citation_lines(result.evidence))
    citations = types.Artifact(artifact_id="citations", name="citations", parts=[text_part(quotes)])
    return [answer, *([citations] if quotes else []), whole, *_files(summary)]


def _files(summary: RunSummary) -> list[types.Artifact]:
    run, out = summary.record.id, summary.record.labels.get("out")
    artifacts, room = [], MOST_FILE_BYTES
    for index, path in enumerate(map(Path, files_of(summary, with_steps=True))):
        name = _valid(path.relative_to(out).as_posix() if out and path.is_relative_to(out) else path.name)
        try:
            with file_as_written(summary, str(path)).open("rb") as stream:
                content = stream.read(room + 1)
        except (UsageError, OSError):
            part = text_part(f"{name} is left out: it has been changed or removed since the run.")
        else:
            if len(content) > room:
                limit = f"a task's files may have {MOST_FILE_BYTES // 1024**2} MiB"
                part = text_part(f"{name} is left out: {limit}. It is in /api/runs/{run}/files.zip.")
            else:
                room -= len(content)
                media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
                part = types.Part(raw=content, filename=name, media_type=media_type)
        artifacts.append(types.Artifact(artifact_id=f"file-{index}", name=name, parts=[part]))
    return artifacts


def _valid(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
