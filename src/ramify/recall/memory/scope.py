"""`Memory`: all that is remembered for one user."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ramify.errors import UsageError
from ramify.kernel.blocking import wait_for
from ramify.recall.index import Entry, Index
from ramify.recall.memory.facts import names_in
from ramify.recall.memory.reader import BackgroundReader, delete_runs, read_unread
from ramify.recall.memory.recollection import Recollection, recollection
from ramify.recall.memory.retrieval import recall
from ramify.recall.memory.transcript import said
from ramify.recall.memory.turns import PRIVATE, UNREAD, Said, add_turns, find_turn
from ramify.recall.scopes import checked_scope, open_scope

if TYPE_CHECKING:
    from ramify.models.protocol import Model


class Memory:
    """With a `model`, facts are drawn in the background from whatever is added. See docs/memory.md."""

    def __init__(self, scope: str = "default", *, model: "str | Model | None" = None) -> None:
        self.scope, self._model = checked_scope(scope), model

    def __repr__(self) -> str:
        return f"Memory({self.scope!r})"

    def add(
        self,
        text: str,
        *,
        id: str | None = None,
        speaker: str | None = None,
        time: datetime | str | None = None,
    ) -> str:
        """Keep something that was said, by default now. Returns its id."""
        turn = said(text, id, speaker, time or datetime.now().astimezone())
        add_all(self, [turn])
        return turn.id

    def search(self, query: str, limit: int = 10, *, rerank: bool = False) -> list[Recollection]:
        """Best first. A fact that is superseded gives way to the one that is in force."""
        if not isinstance(query, str) or not query.strip():
            raise UsageError("the query is empty. Say what to look for.")
        if not isinstance(limit, int) or limit < 1:
            raise UsageError(f"limit must be a whole number, 1 or more, not {limit!r}.")
        hits = recall(self._index, query, limit, date.today(), rerank)
        return [recollection(self._index, hit.entry, round(hit.score, 4)) for hit in hits]

    def extract(self) -> int:
        """Have the model read all that it has not, and wait. Returns how many facts this call drew."""
        return wait_for(read_unread(self._index, self._model))

    def forget(self, *ids: str) -> int:
        """Remove these, and all that was drawn from them. Returns how many memories went."""
        index = self._index
        with index.transaction():
            found = {id: _find(index, str(id)) for id in ids}
            if unknown := [id for id, entry in found.items() if entry is None]:
                raise UsageError(
                    f"the scope {self.scope!r} has no memory {unknown[0]!r}, so nothing was forgotten. "
                    "A search shows each memory's id."
                )
            entries = [entry for entry in found.values() if entry]
            beside = {
                id
                for entry in entries
                if entry.kind == "turn"
                for fact in index.derived_from(entry.id)
                for id in fact.sources
            }
            count = index.remove(entry.id for entry in entries)
            cited = {id for entry in entries for id in names_in(entry, "turns")}
            index.add(
                replace(turn, labels=(*turn.labels, PRIVATE)) for id in cited if (turn := index.get(id))
            )
            # Their facts went too, as the model read them together.
            index.add(
                replace(turn, labels=(*turn.labels, UNREAD)) for id in beside if (turn := index.get(id))
            )
        return self._scrubbed(count)

    def forget_all(self) -> int:
        return self._scrubbed(self._index.clear())

    def export(self) -> list[Recollection]:
        """Everything, superseded facts too, in the order of adding."""
        return [recollection(self._index, entry) for entry in self._index.entries()]

    @cached_property
    def _index(self) -> Index:
        return open_scope("memory", self.scope)

    @cached_property
    def _reader(self) -> BackgroundReader | None:
        return None if self._model is None else BackgroundReader(self._index, self._model)

    def _scrubbed(self, count: int) -> int:
        self._index.scrub()
        delete_runs(self._index)
        return count


def _find(index: Index, id: str) -> Entry | None:
    drawn = index.get(id)
    return find_turn(index, id) or (drawn if drawn and drawn.kind != "turn" else None)


def add_all(memory: Memory, turns: Iterable[Said]) -> int:
    count = add_turns(memory._index, turns)
    if memory._reader is not None:
        memory._reader.wake()
    return count


def index_of(memory: Memory) -> Index:
    return memory._index
