"""The pins, and installing Ramify as its users do."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PINS = (ROOT / "requirements.txt").read_text().splitlines()


def test_the_pins_are_exact_and_name_no_host_or_path():
    assert [line for line in PINS if not re.fullmatch(r"[\w.-]+==[\w.!+]+( ; [^/]+)?", line)] == []


def test_the_pins_satisfy_every_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = [(canonicalize_name(pin.name), str(pin.specifier)[2:]) for pin in map(Requirement, PINS)]
    declared = chain(project["dependencies"], *project["optional-dependencies"].values())
    for wanted in (one for one in map(Requirement, declared) if one.name != "ramify"):
        versions = [version for name, version in pinned if name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), (
            f"requirements.txt does not satisfy {wanted}. CONTRIBUTING.md says how to regenerate it."
        )


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_main_job(source, small_model, tmp_path):
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip = [programs / "python", "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("ramify-*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "--only-binary", ":all:", package], check=True, cwd=tmp_path)

    shutil.copytree(ROOT / "examples" / "shop", tmp_path / "shop")
    job = ["run", "How many orders are there?", "shop", "--model", small_model, "--json"]
    done = subprocess.run([programs / "ramify", *job], capture_output=True, text=True, cwd=tmp_path)
    # So small a model may well fail the checks, but the whole job must have run.
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    result = json.loads(done.stdout)
    assert result["status"] == ("done" if done.returncode == 0 else "failed")
    assert result["run"] and result["answer"] and result["usage"]["model_calls"] > 0
