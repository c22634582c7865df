"""`Catalogue`: tools and skills from many sources, found by what they do."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.errors import UsageError
from ramify.folders import absolute, home_folder
from ramify.recall.catalogue.cards import Card
from ramify.recall.catalogue.queries import queries_for
from ramify.tools.protocol import Tool

if TYPE_CHECKING:
    from ramify.recall.index import Index

_SOURCE_ENDINGS = (".json", ".yaml", ".yml", ".md")


@dataclass(frozen=True)
class FoundTool:
    tool: str
    owner: str
    description: str
    source: str
    score: float


@dataclass(frozen=True)
class Added:
    source: str
    owners: dict[str, int]
    """How many tools each has."""
    dropped: int
    warnings: list[str]


class Catalogue:
    """`path` is its file, by default the one that `ramify tools` keeps.

    Among an agent's tools, it lets the agent find and call what is in it. With `approval`, the person is
    asked before each call of a tool that is not marked as read-only.
    """

    acts = True

    def __init__(self, path: str | os.PathLike[str] | None = None, *, approval: bool = False) -> None:
        if not isinstance(approval, bool):
            raise UsageError(f"approval must be True or False, not {approval!r}.")
        self._path = None if path is None else Path(absolute(os.fspath(path)))
        if self._path is not None and (self._path.is_dir() or self._path.suffix in _SOURCE_ENDINGS):
            raise UsageError(f"a catalogue's path is its own file, like tools.db. Give {path} to its add().")
        self._approval = approval
        self._opened: dict[Path, Index] = {}

    def add(self, source: str | os.PathLike[str]) -> Added:
        """An MCP config, saved MCP tool lists, an OpenAPI document or a folder of skills.

        Adding one again brings it up to date. An MCP config's servers are started, to list their tools.
        """
        from ramify.recall.catalogue.entries import entries_of, id_under, source_id
        from ramify.recall.catalogue.sources import KINDS, read_source

        path = _source_path(source)
        contents, above = read_source(path), source_id(path)
        entries = {entry.id: entry for owner in contents.owners for entry in entries_of(owner, path)}
        kept = {id_under(above, name) for name in contents.failed}
        with self._index.transaction():
            owners = [entry.id for entry in self._index.derived_from(above) if entry.id not in kept]
            if not owners and not any(owner.cards for owner in contents.owners):
                raise UsageError("\n".join([f"{path} holds no tools. Name {KINDS}.", *contents.warnings]))
            gone = [one.id for id in owners for one in self._index.derived_from(id) if one.id not in entries]
            self._index.remove([*gone, *(id for id in owners if id not in entries)])
            self._index.add(entries.values())
        self._index.embed()
        counts = {owner.name: len({card.tool for card in owner.cards}) for owner in contents.owners}
        return Added(str(path), counts, len(gone), contents.warnings)

    def search(self, query: str, limit: int = 10) -> list[FoundTool]:
        """Best first. The first five have different owners, where that many match."""
        from ramify.recall.catalogue.ranking import ranked_cards

        if not isinstance(query, str) or not query.strip():
            raise UsageError("the query is empty. Say what you need done.")
        if not isinstance(limit, int) or limit < 1:
            raise UsageError(f"limit must be a whole number, 1 or more, not {limit!r}.")
        found = ranked_cards(self._index, queries_for(query), limit, spread=True)
        return [FoundTool(one.tool, one.owner, one.description, one.source, score) for one, score in found]

    def remove(self, source: str | os.PathLike[str]) -> int:
        """All that came from a source or else an owner of this name. Returns how many tools went."""
        from ramify.recall.catalogue.entries import TOOL, source_id

        name = os.fspath(source)
        with self._index.transaction():
            owners = [] if "://" in name else self._index.derived_from(source_id(_source_path(name)))
            if not (owners := owners or self._index.labelled(name)):
                shown = "that address" if "://" in name else repr(name)
                raise UsageError(f"the catalogue has no source or owner {shown}. See `ramify tools list`.")
            before = self._index.count(TOOL)
            self._index.remove([owner.id for owner in owners])
            return before - self._index.count(TOOL)

    def identity(self) -> str:
        """What is in it is left out, since what a search finds is in the journal."""
        return repr(("catalogue", self._path, self._approval))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sequence[Tool]]:
        from ramify.recall.catalogue.calling import CatalogueTools

        tools = CatalogueTools(lambda: self._index, self._path, self._approval)
        try:
            yield [tools]
        finally:
            await tools.close()

    @property
    def _index(self) -> "Index":
        """`RAMIFY_HOME` may change after an agent is declared."""
        from ramify.recall.index import Index

        path = self._path or home_folder() / "catalogue.db"
        if path not in self._opened:
            self._opened[path] = Index(path)
        return self._opened[path]


def first_cards(catalogue: Catalogue, limit: int | None) -> tuple[list[Card], int]:
    """In the order of their adding, and how many there are in all."""
    from ramify.recall.catalogue.entries import TOOL

    index = catalogue._index
    return [Card.read(entry.data) for entry in index.entries(TOOL, limit=limit)], index.count(TOOL)


def _source_path(source: str | os.PathLike[str]) -> Path:
    """A SKILL.md stands for its folder."""
    if "://" in (name := os.fspath(source)):
        raise UsageError(
            "a source is a file or a folder. Download a document, or put a server in an MCP config."
        )
    if "\0" in name:
        raise UsageError(f"{name!r} is not a path.")
    path = Path(absolute(name))
    path = path.parent if path.name.lower() == "skill.md" and not path.is_dir() else path
    return Path(os.path.realpath(path))
