"""What the environment says about the executor."""

import os

from ramify.errors import UsageError
from ramify.extras import require_extra


def chosen_cluster() -> str | None:
    """`ray`, or a `ray://` address. None to work in this process."""
    chosen = os.environ.get("RAMIFY_EXECUTOR", "").strip()
    if chosen in ("", "local"):
        return None
    if chosen != "ray" and not chosen.startswith("ray://"):
        raise UsageError("an executor is `local`, `ray`, or like ray://HOST:10001. Retype it.")
    require_extra("ray", "The ray executor")
    return chosen


def chosen_workers() -> int | None:
    if not (chosen := os.environ.get("RAMIFY_WORKERS", "").strip()):
        return None
    if not chosen.isdecimal() or not 0 < int(chosen) <= 100_000:
        raise UsageError(f"RAMIFY_WORKERS is {chosen!r}. Set it to a whole number, from 1 to 100,000.")
    return int(chosen)
