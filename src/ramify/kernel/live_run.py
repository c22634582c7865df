"""The state that all steps of a run share while this process owns it."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ramify.journal.events import Event, SettingChosen
from ramify.journal.store import RunRecord, Store
from ramify.journal.writer import Writer
from ramify.kernel.budget import Pool
from ramify.kernel.deadline import Deadline
from ramify.kernel.executor import Executor
from ramify.kernel.fingerprint import Fingerprints
from ramify.kernel.history import History
from ramify.kernel.mailbox import Mailbox
from ramify.kernel.placement import Placer
from ramify.kernel.registry import TASK_PREFIX, find_task
from ramify.kernel.scope import Scope

if TYPE_CHECKING:
    from ramify.kernel.questions import Answerer
    from ramify.kernel.step import Step

Listener = Callable[[Event], object]


class LiveRun:
    def __init__(
        self,
        record: RunRecord,
        store: Store,
        history: History,
        *,
        limits: Mapping[str, float],
        executor: Executor,
        deps: object,
        resources: Mapping[str, object],
        listener: Listener | None,
        person: "Answerer | None",
        answers: Mapping[str, str],
        checking: bool,
    ) -> None:
        self.record = record
        self.store = store
        self.history = history
        self.executor = executor
        self.deps = deps
        self.resources: dict[str, Any] = dict(resources)
        """Live objects that higher layers keep for the length of the run."""
        self.settings = dict(history.settings)
        self.pool = Pool("the run's budget", limits, history.spent)
        self.fingerprints = Fingerprints()
        self.writer = Writer(store, record.id, self._on_commit, self.stop_unrecorded)
        self.loop = asyncio.get_running_loop()
        self.thread = threading.get_ident()
        self.stopping = asyncio.Event()
        """Set when the run is being unwound. From then on no step starts and no failure is recorded."""
        self.pauses: dict[object, tuple[str, str]] = {}
        """The id and the reason of the pause that each paused step is waiting in."""
        self.person = person
        self.persons_turn = asyncio.Lock()
        self.answers = answers
        """What this resume was given for the open questions, by their ids."""
        self.checking = checking
        self.deadlines: list[Deadline] = []
        self.writers: dict[str, list[Step]] = {}
        """For each place that a tool has written to, that tool's step and those above it."""
        self.resumed_ends: dict[str, float] = {}
        """When each step that an earlier process began has ended in this one."""
        self.stall_check: asyncio.TimerHandle | None = None
        self.placer: Placer | None = None
        self.stalled: set[Step] = set()
        """Steps on workers, all of whose branches are paused."""
        self.journal_error: Exception | None = None
        self.top = Scope(self, None, 1, None)
        self.mailbox = Mailbox(self)
        self._listener = listener

    @property
    def has_a_listener(self) -> bool:
        return self._listener is not None

    def add_event(self, event: Event) -> None:
        """Queue an event from any thread."""
        if threading.get_ident() == self.thread:
            self.writer.add(event)
        else:
            self.loop.call_soon_threadsafe(self.writer.add, event)

    def choose_setting(self, name: str, value: str) -> None:
        if self.settings.get(name) != value:
            self.settings[name] = value
            self.add_event(SettingChosen(time.time(), name, value))

    def still_holds(self, relied_on: Mapping[str, str]) -> bool:
        """Whether the tasks and settings that a recorded step relied on are as they were."""
        return all(self._current(name) == value for name, value in relied_on.items())

    def _current(self, name: str) -> str | None:
        if not name.startswith(TASK_PREFIX):
            return self.settings.get(name)
        task = find_task(name)
        return None if task is None else self.fingerprints.of(task)

    def _on_commit(self, events: Sequence[Event]) -> None:
        if self.placer is None:  # or else it announces them, in order with the workers'
            self.announce(events)

    def announce(self, events: Sequence[Event]) -> None:
        if self._listener is None:
            return
        try:
            for event in events:
                self._listener(event)
        except Exception:
            self._listener = None
            logging.getLogger("ramify").exception("on_event raised, so it gets no more of this run's events")

    def stop_unrecorded(self, error: Exception) -> None:
        self.journal_error = error
        self.stopping.set()
