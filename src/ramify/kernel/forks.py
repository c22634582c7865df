"""A fork is a new run that starts with another's journal, in which one step is edited.

The steps above that one are left open. So a resume runs their code again, and it replays every other step
that is called as it was before.
"""

import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ramify.journal import events as ev
from ramify.journal.store import RunRecord, Store
from ramify.journal.writer import store_value

_Ending = ev.StepFinished | ev.StepFailed | ev.StepCancelled

FORKED_FROM = "forked from"
"""The label that holds the id of a fork's source."""


async def create_fork(
    store: Store,
    source: RunRecord,
    step: str,
    inputs: Mapping[str, str],
    output: str | None,
    labels: Mapping[str, str],
) -> RunRecord:
    """`inputs` and `output` are JSON texts."""
    fork = replace(
        source, id=secrets.token_hex(5), created=time.time(), labels=dict(labels), first_of_line=source.origin
    )
    artifacts: dict[str, bytes] = {}
    edit = ev.StepEdited(
        fork.created,
        step,
        {name: store_value(text, artifacts) for name, text in inputs.items()},
        None if output is None else store_value(output, artifacts),
    )
    events = [*_inherited(list(store.events(source.id)), step, fork), edit]
    with store.claim(fork.id):
        store.create(fork, {})
        store.share_artifacts(fork.id, source.id)
        await store.append(fork.id, events, artifacts)
    return fork


def _inherited(events: Sequence[ev.Event], edited: str, fork: RunRecord) -> Iterator[ev.Event]:
    """They cost the fork neither time nor tokens."""
    attempts = _attempts_that_lead_to(edited, events)
    last_ends = {one.step: one for one in events if isinstance(one, _Ending) and one.step in attempts}
    for event in events:
        if isinstance(event, ev.RunEnded):
            continue
        if isinstance(event, ev.AttemptFailed) and event.attempt >= attempts.get(
            event.step, event.attempt + 1
        ):
            continue
        if isinstance(event, ev.RunStarted):
            yield replace(event, at=fork.created, run=fork.id)
        elif not isinstance(event, _Ending):
            yield replace(event, at=fork.created)
        elif last_ends.get(event.step) is event:
            yield ev.StepCancelled(fork.created, event.step, {})
        else:
            yield replace(event, at=fork.created, usage={})


def _attempts_that_lead_to(edited: str, events: Sequence[ev.Event]) -> dict[str, int]:
    """For the step and each above it, the first attempt that has to be made again."""
    starts = {event.step: event for event in events if isinstance(event, ev.StepStarted)}
    attempts, start = {edited: 1}, starts[edited]
    while start.parent is not None:
        attempts[start.parent] = start.attempt
        start = starts[start.parent]
    return attempts
