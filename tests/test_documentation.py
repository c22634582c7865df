import re
import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLES = [
    pytest.param(code, id=f"{page} {number}")
    for page in (
        "kernel.md",
        "cli.md",
        "agents.md",
        "catalogue.md",
        "experience.md",
        "memory.md",
        "openapi.md",
        "planning.md",
        "tools.md",
        "web.md",
        "faults.md",
        "migrating.md",
        "motion.md",
    )
    for number, (_, code) in enumerate(
        re.findall(r"(?ms)^(`{3,})python\n(.*?)^\1$", (DOCS / page).read_text("utf-8"))
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_the_example_runs_and_its_assertions_hold(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "example.py"
    script.write_text(code, "utf-8")
    assert "ramify" in runpy.run_path(str(script), run_name="example")
