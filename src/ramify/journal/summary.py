"""How a run stands, read without resuming it."""

import math
from dataclasses import dataclass, field

from ramify.journal.events import RunEnded, RunStatus
from ramify.journal.store import RunRecord, Store, read_stored
from ramify.journal.tree import Tree, Usage


@dataclass(frozen=True)
class RunSummary:
    record: RunRecord
    status: RunStatus
    usage: Usage
    output: str | None = None
    """JSON text, if the run is done."""
    error: str | None = None
    pauses: dict[str, str] = field(default_factory=dict)
    ended: float = math.inf


def summarise(store: Store, record: RunRecord, usage_so_far: Usage | None = None) -> RunSummary:
    """The usage of a run that has not ended is added up from all its events, unless it is given."""
    claimed = store.is_claimed(record.id)  # asked first, or a run that is just ending would be "interrupted"
    last = store.last_event(record.id)
    if not isinstance(last, RunEnded):
        usage = usage_so_far or Tree(store.events(record.id)).usage
        return RunSummary(record, "running" if claimed else "interrupted", usage)
    output = None if last.output is None else read_stored(store, last.output)
    usage = Usage.from_counters(last.usage)
    return RunSummary(record, last.status, usage, output, last.error, last.pauses, last.at)
