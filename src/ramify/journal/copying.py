"""Copying a run from one store to another."""

from itertools import islice

from ramify.errors import UsageError
from ramify.journal.store import RunRecord, Store

_AT_ONCE = 2000


async def copy_run(record: RunRecord, source: Store, target: Store) -> int:
    """It returns how many events it added. A copy that is behind, or was cut off, is brought up to date."""
    run = record.id
    with source.claim(run), target.claim(run):
        there = next((one for one in target.records(run) if one.id == run), None)
        if there is None:
            target.create(record, {})
        had = target.count_events(run)
        shared = min(had, source.count_events(run))
        ours, theirs = (
            [*store.events(run, max(shared - 1, 0), min(shared, 1))] for store in (source, target)
        )
        if there not in (None, record) or ours != theirs:
            raise UsageError(
                f"run {run} has gone on differently in the two stores. Delete one of them first."
            )
        await _copy_artifacts(run, source, target)
        added = 0
        while events := [*source.events(run, had + added, _AT_ONCE)]:
            await target.append(run, events, {})
            added += len(events)
    return added


async def _copy_artifacts(run: str, source: Store, target: Store) -> None:
    there = target.artifacts(run)
    missing = {digest: is_file for digest, is_file in source.artifacts(run).items() if digest not in there}
    for digest in filter(missing.get, missing):
        with source.file_path(digest).open("rb") as content:
            target.add_file(run, content)
    small = (digest for digest, is_file in missing.items() if not is_file)
    while digests := [*islice(small, 100)]:
        await target.append(run, [], {digest: source.read_artifact(digest) for digest in digests})
