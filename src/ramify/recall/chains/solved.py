"""The chain of one solved run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ramify.errors import RamifyError, UsageError
from ramify.journal.store import RunRecord, Store
from ramify.journal.summary import summarise
from ramify.recall.chains.episodes import Call, Occurrence
from ramify.recall.chains.inference import infer
from ramify.recall.chains.judgement import guarded
from ramify.recall.chains.mining import Found
from ramify.recall.chains.reading import RecordedRun, is_refusal
from ramify.recall.chains.replay import replays

_MOST_CALLS = 200


def output_of(store: Store, record: RunRecord) -> object:
    """Raises `UsageError` unless the run solved its task."""
    summary = summarise(store, record)
    if summary.output is None:
        cure = (
            "Wait for it to end." if summary.status == "running" else f"Finish it: ramify resume {record.id}"
        )
        raise UsageError(f"run {record.id} has not solved its task (it is {summary.status}). {cure}")
    output: object = json.loads(summary.output)
    if is_refusal(output):
        raise UsageError(f"run {record.id} ended without a checked answer. Choose a run that has one.")
    return output


def solution(store: Store, record: RunRecord) -> Found:
    output_of(store, record)
    run = RecordedRun(store, record.id)
    agents = [*run.agents(nested=False)]
    if len(agents) != 1:
        raise UsageError(
            f"run {record.id} gave {len(agents) or 'no'} goals to agents, so its own code decided what was "
            "done. Choose a run of one agent on one goal, or reuse that code as it is."
        )
    episode = run.episode(agents[0], record.entry.module)
    made = sorted(_flattened(episode.calls), key=lambda call: call.began)
    if thinking := next((call.tool for call in made if call.obstacle == "used a model"), None):
        raise UsageError(
            f"run {record.id} called {thinking}, which needs a model, and a skill has none. "
            f"Run {thinking} on its own, and save that run."
        )
    calls = [call for call in made if call.obstacle is None]
    if not 1 <= len(calls) <= _MOST_CALLS:
        raise UsageError(
            f"run {record.id} finished {len(calls) or 'no'} tool calls, and a skill repeats 1 to "
            f"{_MOST_CALLS}. Choose another run."
        )
    if len({(call.tool, call.defined_at, call.server) for call in calls}) > len(
        {call.tool for call in calls}
    ):
        raise UsageError(f"run {record.id} used two tools of the same name. Rename one, and run it again.")
    failed = sum(call.obstacle == "failed" for call in made)
    occurrences = [Occurrence(replace(episode, calls=calls, left_out=episode.left_out + failed), calls)]
    chain = guarded(infer(occurrences), occurrences)
    if not replays(chain, calls):
        raise RamifyError(f"the calls of run {record.id} could not be reproduced. Choose another run.")
    return Found(chain, occurrences)


def _flattened(calls: Sequence[Call]) -> Iterator[Call]:
    for call in calls:
        yield from _flattened(call.inner) if call.obstacle == "delegated" else [call]
