"""Searching the tools and members that an agent was given."""

import hashlib
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ramify.errors import RamifyError
from ramify.folders import cache_folder
from ramify.kernel.errors import Rejected
from ramify.kernel.grants import Authority
from ramify.recall.catalogue.queries import queries_for
from ramify.recall.catalogue.texts import tool_text
from ramify.tools.protocol import Tool

if TYPE_CHECKING:
    from ramify.recall.index import Index


class OwnTools:
    """Their vectors are kept in the cache folder, in a file for each agent's name, and only ever added to."""

    def __init__(self, agent: str, tools: Mapping[str, Tool]) -> None:
        self._file, self._tools = cache_folder() / "tools" / f"{_digest(agent)}.db", tools

    def search(self, query: str, limit: int, authority: Authority) -> list[JsonValue]:
        """Those that are not granted were left out before."""
        from ramify.recall.catalogue.ranking import ranked_ids

        index = _index_of(self._file, tuple((id, text) for id, (_, text) in self._texts.items()))
        ids = ranked_ids(index, queries_for(query), 4 * limit, self._texts.__contains__)
        names = [*dict.fromkeys(self._texts[id][0] for id in ids)]
        return [*names[:limit]]

    def tool_for(self, found: JsonValue) -> Tool:
        if not isinstance(found, str) or found not in self._tools:
            raise Rejected(f"the tool {found} has gone since it was found. Start a new run.")
        return self._tools[found]

    @cached_property
    def _texts(self) -> dict[str, tuple[str, str]]:
        """Each tool's name and text, by a digest of both. A member is also found by each of its own tools."""
        texts = [
            (
                name,
                tool_text(
                    one.spec.name, one.spec.description, one.spec.parameters, getattr(one, "owner", "")
                ),
            )
            for name, tool in self._tools.items()
            for one in (tool, *getattr(getattr(tool, "task", None), "_callables", ()))
        ]
        return {_digest(f"{name} {text}"): (name, text) for name, text in texts}


@lru_cache(maxsize=8)
def _index_of(file: Path, texts: tuple[tuple[str, str], ...]) -> "Index":
    from ramify.recall.catalogue.entries import TOOL
    from ramify.recall.index import Entry, Index

    entries = [Entry(id, text, TOOL) for id, text in texts]
    try:
        index = Index(file)
        index.add(entries)
    except RamifyError:  # a cache that is damaged or cannot be written is done without
        index = Index(None)
        index.add(entries)
    return index


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
