"""The recurring chains in a journal."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from ramify.journal.events import RunEnded
from ramify.journal.store import JournalError, RunRecord, Store, read_stored
from ramify.kernel.forks import FORKED_FROM
from ramify.recall.chains.chain import Chain
from ramify.recall.chains.episodes import Episode
from ramify.recall.chains.mining import LEAST_SUPPORT, Found, mine
from ramify.recall.chains.reading import RecordedRun, is_refusal

_SECONDS = 2.0
"""For reading, and again for mining."""
_MOST_EVENTS = 50_000
_MOST_CALLS = 3000
"""Of one agent."""
_MOST_REMEMBERED = 10_000
_agents_in: dict[tuple[str, float], frozenset[str]] = {}
"""By a run's id and the time of its end, so that a run of other agents is read only once."""


def find_chains(
    store: Store, agent_name: str | None, *, most_runs: int = 200, scope: str | None = None
) -> list[Chain]:
    """Those of this agent, or of all, the longest first. It blocks, for a few seconds at most.

    A chain may hold a value from its runs. So with `scope`, only runs with that scope of experience count.
    """
    return [found.chain for found in recurring(store, agent_name, most_runs=most_runs, scope=scope)]


def recurring(
    store: Store,
    agent_name: str | None,
    *,
    most_runs: int = 200,
    seconds: float = _SECONDS,
    scope: str | None = None,
) -> list[Found]:
    episodes: dict[str, list[Episode]] = defaultdict(list)
    calls: Counter[str] = Counter()
    deadline = time.monotonic() + seconds
    for record in store.records(limit=most_runs):
        if time.monotonic() > deadline:
            break
        try:
            for episode in _episodes_in(store, record, agent_name, scope):
                calls[episode.agent] += len(episode.calls)
                if episode.calls and calls[episode.agent] <= _MOST_CALLS:
                    episodes[episode.agent].append(episode)
                if time.monotonic() > deadline:
                    break
        except JournalError:  # it was deleted meanwhile
            continue
    deadline = time.monotonic() + seconds
    found = [one for own in episodes.values() if len(own) >= LEAST_SUPPORT for one in mine(own, deadline)]
    return sorted(found, key=lambda one: (-len(one.chain.steps), -one.chain.support))


def _episodes_in(
    store: Store, record: RunRecord, agent_name: str | None, scope: str | None
) -> Iterator[Episode]:
    """A fork repeats its source, and a person has changed it, so it is no evidence."""
    end = None if FORKED_FROM in record.labels else store.last_event(record.id)
    if not isinstance(end, RunEnded) or end.output is None:
        return
    known = _agents_in.get((record.id, end.at))
    if known is not None and not (agent_name in known if agent_name else known):
        return
    run, agents = None, []
    if store.count_events(record.id) <= _MOST_EVENTS and not is_refusal(
        json.loads(read_stored(store, end.output))
    ):
        run = RecordedRun(store, record.id)
        agents = [*run.agents()]
    if len(_agents_in) > _MOST_REMEMBERED:
        _agents_in.clear()
    _agents_in[record.id, end.at] = frozenset(agent.name for agent in agents)
    for agent in reversed(agents):
        if run is not None and agent_name in (None, agent.name) and scope in (None, run.scope_of(agent)):
            yield run.episode(agent, record.entry.module)
