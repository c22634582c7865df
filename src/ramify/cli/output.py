"""Writing to the two streams: results to stdout, everything else to stderr."""

import json
import sys
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import Any

from ramify.harmless import harmless


def print_json(value: Any) -> None:
    """Print one JSON value. It is ASCII, so it is intact whatever the encoding of stdout."""
    json.dump(value, sys.stdout, indent=2)
    print()


def print_notice(text: str) -> None:
    print(f"{harmless(text)}\n", end="", file=sys.stderr, flush=True)  # one write, so threads cannot split it


def result_object(**known: Any) -> dict[str, Any]:
    """The `--json` object of a run, with every field present."""
    usage = {"model_calls": 0, "input_tokens": 0, "output_tokens": 0, "cached_tokens": 0}
    return {
        "run": None,
        "status": "failed",
        "answer": "",
        "table": None,
        "evidence": [],
        "checks": [],
        "warnings": [],
        "files": [],
        "recipe": None,
        "usage": {**usage, "cost": 0.0, "seconds": 0.0},
        **known,
    }


def stdout_kept_clear(as_json: bool) -> AbstractContextManager[object]:
    """With `--json`, send whatever a user's code prints to stderr."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()
