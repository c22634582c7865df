"""Teams that misbehave, for the tests of the MCP server."""

import os
import sys
import time
from pathlib import Path

import ramify

print("printed at import")
os.write(1, b"written at import\n")


@ramify.task
async def noisy(goal: str) -> str:
    print("printed in a run", file=sys.__stdout__, flush=True)
    os.write(1, b"written in a run\n")
    if goal == "exit":
        sys.exit(3)
    if goal == "raise":
        raise KeyError("lost")
    return f"stdin held {sys.stdin.read()!r}"


@ramify.task
async def blocking(goal: str) -> str:
    """Holds up its event loop until the file named by the goal is there."""
    Path(f"{goal}.reached").touch()
    while not Path(goal).exists():
        time.sleep(0.02)
    return "released"


@ramify.task
async def long(goal: str) -> ramify.Answer:
    rows = [[number, "x" * int(goal), float("nan")] for number in range(120)]
    return ramify.Answer(text="Many.", table=ramify.ResultTable(columns=["n", "text", "odd"], rows=rows))


@ramify.task
async def model(job: ramify.Job) -> str:
    return ramify.current_model().name
