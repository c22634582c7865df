"""Whether a job is the motion team's. It is a plain rule, so that choosing a team costs no model call."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import ramify

MANIFEST = "knowledge.json"
"""The file that marks a folder as a knowledge base."""

ASKS_FOR_LABELS = re.compile(
    r"^\W*((please|can you|could you|tell me|show me) )*("
    r"what\b.{0,40}\b(doing|did\b.{0,40}\bdo)\b(\W*$| here| in th| during th)|"
    r"(label|classify|recogni[sz]e|segment|annotate)\b|"
    r"(identify|name)\b.{0,40}\b(activit|movement|motion|exercise|doing))",
    re.IGNORECASE,
)


def knowledge_bases(paths: Iterable[Path]) -> list[Path]:
    """Those that are named, or that lie directly in a folder that is."""
    paths = [path.parent if path.name == MANIFEST else path for path in paths]
    marks = [mark for path in paths for mark in (path / MANIFEST, *sorted(path.glob(f"*/{MANIFEST}")))]
    return list(
        dict.fromkeys(
            mark.parent for mark in marks if mark.exists() and any(mark.parent.glob("arrays-*.npz"))
        )
    )


def fits(job: ramify.Job) -> Literal["only", "none"]:
    bases = knowledge_bases(job.paths)
    if any(base in job.paths or base / MANIFEST in job.paths for base in bases):
        return "only"
    if not job.paths or not (bases or ASKS_FOR_LABELS.search(job.goal)):
        return "none"
    from ramify.teams.motion.recordings import looks_like_recordings

    return "only" if looks_like_recordings(job.paths) else "none"
