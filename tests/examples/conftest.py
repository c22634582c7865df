"""Examples run here on replies that the embedded model really gave.

After changing an example or a prompt, record again: `RAMIFY_RECORD=1 pytest tests/examples`. Only the prompts
that changed go to the model.
"""

import json
import os
import runpy
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from ramify.cli.main import main
from ramify.models import registry
from ramify.testing import ReplayModel

EXAMPLES = Path(__file__).parents[2] / "examples"
REPLIES = Path(__file__).parent / "replies"
REAL_CACHE = os.environ.get("RAMIFY_CACHE")


@pytest.fixture
def replaying(monkeypatch: pytest.MonkeyPatch) -> Iterator[Callable[[str], None]]:
    """`replaying("name")` puts replies/name.json in the place of every model."""
    recording = bool(os.environ.get("RAMIFY_RECORD"))
    if recording:
        monkeypatch.delenv("RAMIFY_CACHE", raising=False)
        if REAL_CACHE:
            monkeypatch.setenv("RAMIFY_CACHE", REAL_CACHE)
    embedded, models = registry.resolve_model("local") if recording else None, {}

    def replay(name: str) -> None:
        file = REPLIES / f"{name}.json"
        models[file] = ReplayModel(file, fallback=embedded)
        monkeypatch.setattr(registry, "resolve_model", lambda spec=None: models[file])

    yield replay
    for file, model in models.items() if recording else ():
        model.save(file)


@pytest.fixture
def run_example(replaying, monkeypatch, capsys) -> Callable[..., str]:
    """`run_example("name.py", *arguments)` runs that script in examples/, and returns what it printed."""

    def run(script: str, *arguments: str) -> str:
        replaying(Path(script).stem)
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def run_command(replaying, capsys) -> Callable[..., dict]:
    """`run_command("name", goal, *paths)` gives the object that `ramify run --json` prints."""

    def run(name: str, *arguments: object) -> dict:
        replaying(name)
        assert main(["run", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run
