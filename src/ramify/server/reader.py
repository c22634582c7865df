"""The server's reading of the journal. A long run is read a slice at a time, so that no request waits."""

import asyncio
import contextlib
from dataclasses import replace

from ramify.errors import UsageError
from ramify.journal.store import JournalError, RunRecord, Store, find_run
from ramify.journal.summary import RunSummary, summarise
from ramify.journal.tree import Usage
from ramify.server import views
from ramify.server.errors import NotFound
from ramify.server.outline import Folding, Outline
from ramify.server.sight import Sight, listed

_EVENTS_IN_A_SLICE = 400
_MOST_NODES_HELD = 500_000
_MOST_OUTLINES_HELD = 200


class Reader:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._outlines: dict[tuple[str, bool], Outline] = {}
        """By run, and by whether it is a replay. The least recently used is first."""
        self._goals: dict[Outline, int] = {}
        self._catching_up: asyncio.Task[None] | None = None
        self._listed: dict[str, tuple[int, views.ListedRun]] = {}

    def record(self, run: str) -> RunRecord:
        try:
            return find_run(self.store, run)
        except UsageError as error:
            raise NotFound(str(error)) from None

    def summary(self, run: str) -> RunSummary:
        """Its usage is complete only if it has ended."""
        return summarise(self.store, self.record(run), Usage())

    def runs(self, limit: int) -> list[views.ListedRun]:
        return [self._listing(record) for record in self.store.records(limit=limit)]

    def glance(self, run: str, at: int | None = None) -> Sight:
        """What can be seen at once. The rest is read in the background."""
        record = self.record(run)
        summary = summarise(self.store, record, unended := Usage())
        events = self.store.count_events(record.id)
        events = events if at is None else min(at, events)
        outline = self._outline(record.id, events, is_replay=at is not None)
        self._goals[outline] = events
        self._read_slice(outline)
        if self._goals and (self._catching_up is None or self._catching_up.done()):
            self._catching_up = asyncio.create_task(self._catch_up())
        if summary.usage is unended:
            summary = replace(summary, usage=outline.tree.usage)
        return Sight(self.store, summary, outline, events, is_replay=at is not None)

    async def study(self, run: str, at: int | None = None) -> Sight:
        """As `glance`, once all that the journal holds now has been read."""
        sight = self.glance(run, at)
        if sight.is_read:
            return sight
        while not sight.is_read and sight.outline in self._goals:
            await asyncio.sleep(0.01)
        return self.glance(run, at)

    def forget(self, run: str) -> None:
        for is_replay in (False, True):
            if outline := self._outlines.pop((run, is_replay), None):
                self._goals.pop(outline, None)

    def _listing(self, record: RunRecord) -> views.ListedRun:
        events = self.store.count_events(record.id)
        seen, listing = self._listed.get(record.id, (-1, None))
        if listing is None or seen != events or listing.status in ("running", "interrupted"):
            listing = listed(summarise(self.store, record, Usage()))
            self._listed[record.id] = events, listing
        return listing

    def _outline(self, run: str, events: int, *, is_replay: bool) -> Outline:
        outline = self._outlines.pop((run, is_replay), None)
        if outline is not None and outline.events_read > events:
            self._goals.pop(outline, None)
            outline = None
        held = self._outlines
        while (
            len(held) >= _MOST_OUTLINES_HELD
            or sum(len(one.places) for one in held.values()) > _MOST_NODES_HELD
        ):
            del held[next(iter(held))]
        held[run, is_replay] = outline = outline or Outline(self.store, run)
        return outline

    def _read_slice(self, outline: Outline) -> None:
        goal, before = self._goals.pop(outline), outline.events_read
        outline.advance(min(goal - before, _EVENTS_IN_A_SLICE))
        if before < outline.events_read < goal:
            self._goals[outline] = goal

    async def _catch_up(self) -> None:
        while self._goals:
            with contextlib.suppress(JournalError):  # the run was deleted, or a request will report it
                self._read_slice(outline := next(iter(self._goals)))
                if outline not in self._goals:
                    outline.rows(Folding())
            await asyncio.sleep(0)
