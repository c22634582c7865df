"""A run as one HTML file that needs no server."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ramify.dispatch.kept_files import file_as_written, files_of
from ramify.dispatch.results import result_of
from ramify.errors import RamifyError
from ramify.journal.opening import open_store
from ramify.journal.store import find_run
from ramify.journal.summary import summarise
from ramify.server.bundle import bundled_page
from ramify.server.errors import TooLarge
from ramify.server.outline import Folding, Outline
from ramify.server.sight import Sight

MOST_EVENTS = 50_000
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_LARGEST_PICTURE = 5_000_000


def shared_page(run: str) -> bytes:
    """It has the answer, the tree, every prompt and reply, and the pictures, but no other file."""
    with open_store() as store:
        record = find_run(store, run)
        if (events := store.count_events(record.id)) > MOST_EVENTS:
            raise TooLarge(
                f"run {record.id} has {events:,} events, and a page to share may have {MOST_EVENTS:,}. "
                "Look at it with `ramify serve`, or share `ramify show --json`."
            )
        outline = Outline(store, record.id)
        outline.advance(events)
        sight = Sight(store, summarise(store, record), outline, events)
        nodes = [sight.node(place.node.key).model_dump() for place in outline.rows(Folding())]
        pictures = {
            name: base64.b64encode(file.read_bytes()).decode()
            for name, file in _files(sight, nodes)
            if file.stat().st_size <= _LARGEST_PICTURE
        }
        shared = {
            "run": sight.run(),
            "result": result_of(sight.summary),
            "nodes": nodes,
            "pictures": pictures,
        }
        data = to_jsonable_python(shared | {"seconds": outline.tree.seconds}, inf_nan_mode="strings")
    return bundled_page(json.dumps(data, separators=(",", ":")))[0].encode()


def _files(sight: Sight, nodes: list[dict[str, Any]]) -> Iterator[tuple[str, Path]]:
    """The pictures that are still there, by their routes under the run's."""
    for index, name in enumerate(files_of(sight.summary)):
        with suppress(RamifyError):
            if name.lower().endswith(_PICTURES):
                yield f"files/{index}", file_as_written(sight.summary, name)
    values: list[object] = [*nodes]
    while values:
        value = values.pop()
        values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        if isinstance(value, dict) and value.keys() == {"name", "digest", "size"}:
            with suppress(RamifyError):
                if str(value["name"]).lower().endswith(_PICTURES) and str(value["digest"]).isalnum():
                    yield f"artifacts/{value['digest']}", sight.store.file_path(value["digest"])
