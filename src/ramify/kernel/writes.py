"""The arbiter of writes: of two branches that run at the same time, the first to write a place keeps it."""

import json
import math
from collections.abc import Iterable

from ramify.kernel.errors import Denied
from ramify.kernel.grants import real_path
from ramify.kernel.scope import digest
from ramify.kernel.step import Step


def claim_places(step: Step, places: Iterable[str]) -> None:
    """Raises `Denied`, and then claims none of them."""
    run = step.scope.run
    keys = {digest("write", str(real_path(place))): place for place in places}
    mine = list(step.lineage())[::-1]
    for key, place in keys.items():
        for ours, (theirs, name, ended) in zip(mine, _last_writer(step, key), strict=False):
            if ours.key != theirs:
                if step.origin is not None and (ours.scope.step is None or ours.scope.step.origin is None):
                    break  # they part above this worker's subtree, so the driver has judged it
                past = run.history.steps.get(ours.key)
                if ended > (past.began if past else ours.began):
                    raise Denied(
                        f"{name}, which ran at the same time as {ours.name}, wrote to {place} first, and the "
                        "first to write keeps it. Write somewhere else, or make one wait for the other."
                    )
                break
    for key in keys:
        run.writers[key] = mine
        step.scope.observe(key, json.dumps([(above.key, above.name) for above in mine]))


def _last_writer(step: Step, key: str) -> list[tuple[str, str, float]]:
    """The key, name and end of each step from the root down to the one that last wrote there."""
    run = step.scope.run
    if key in run.writers:
        return [(above.key, above.name, above.ended) for above in run.writers[key]]
    recorded = json.loads(run.history.observations.get(key, "[]"))
    return [(above, name, _recorded_end(step, above)) for above, name in recorded]


def _recorded_end(step: Step, key: str) -> float:
    run = step.scope.run
    outcome = run.history.steps[key].outcome
    return run.resumed_ends.get(key, math.inf) if outcome is None else outcome.at
