"""Ramify with only its base dependencies, in a process from which every other package is hidden."""

import json
import os
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ramify.extras import EXTRAS

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
owners_of_modules = cache(packages_distributions)


def installed_by(lines, extras=("",), seen=None):
    seen = set() if seen is None else seen
    for one in map(Requirement, lines):
        name, wanted = canonicalize_name(one.name), ("", *sorted(one.extras))
        applies = one.marker is None or any(one.marker.evaluate({"extra": extra}) for extra in extras)
        if applies and (name, wanted) not in seen:
            seen.add((name, wanted))
            if name == "ramify":
                installed_by(
                    [x for extra in one.extras for x in PROJECT["optional-dependencies"][extra]], seen=seen
                )
            else:
                installed_by(requires(name) or [], wanted, seen)
    return {name for name, _ in seen}


def modules_of(distributions):
    owners = owners_of_modules().items()
    return {module for module, names in owners if distributions & set(map(canonicalize_name, names))}


@pytest.fixture(scope="module")
def hiding(tmp_path_factory):
    kept = modules_of(installed_by(PROJECT["dependencies"]) | {"pip", "ramify"})
    hidden = sorted(name for name in owners_of_modules() if name.isidentifier() and name not in kept)
    folder = tmp_path_factory.mktemp("base")
    (folder / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({hidden!r}))")
    return folder


@pytest.fixture
def base_python(hiding, tmp_path):
    def run(*arguments, **variables):
        path = os.pathsep.join(filter(None, [str(hiding), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path} | variables
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_the_extras_are_those_that_pip_knows_and_each_brings_its_modules():
    declared = PROJECT["optional-dependencies"]
    assert declared.keys() - {"all", "dev"} == EXTRAS.keys() == Requirement(declared["all"][0]).extras
    base = modules_of(installed_by(PROJECT["dependencies"]))
    for extra, modules in EXTRAS.items():
        tops = {module.partition(".")[0] for module in modules}
        assert tops <= modules_of(installed_by(declared[extra])) and not tops & base, extra


def test_the_base_install_builds_a_pipeline(base_python):
    replies = ROOT / "tests" / "examples" / "replies" / "customer_value.json"
    done = base_python(
        "-c",
        "import runpy, ramify.testing, ramify.models.registry as registry\n"
        f"registry.resolve_model = lambda spec=None: ramify.testing.ReplayModel({str(replies)!r})\n"
        f"runpy.run_path({str(EXAMPLES / 'customer_value.py')!r})",
    )
    assert done.returncode == 0 and "result.csv" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["tables", EXAMPLES / "shop"],
        ["rerun", EXAMPLES / "shop_pipeline", EXAMPLES / "shop", "--out", "out"],
        ["motion", "learn", EXAMPLES / "simulated_motion" / "labelled.csv", "--out", "kb"],
    ],
    ids=lambda command: command[0],
)
def test_the_base_install_runs(base_python, command):
    done = base_python("-m", "ramify", *command)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("automl", ["run", "Predict churn", EXAMPLES / "churn" / "customers.csv"]),
        ("hosted", ["run", "How many orders?", EXAMPLES / "shop", "--model", "m@http://127.0.0.1:9/v1"]),
        ("mcp", ["mcp"]),
        ("postgres", ["runs", "--store", "postgresql://127.0.0.1:9/runs"]),
        ("ray", ["run", "How many orders?", EXAMPLES / "shop", "--executor", "ray"]),
        ("research", ["run", "Who signed?", EXAMPLES / "contracts"]),
        ("s3", ["tables", "s3://lake/orders/"]),
        ("serve", ["serve", "--no-open"]),
    ],
)
def test_a_command_that_lacks_its_extra_says_how_to_install_it(base_python, extra, command):
    done = base_python("-m", "ramify", *command)
    assert done.returncode == 2 and f'pip install "ramify[{extra}]"' in done.stderr, done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("analysis", "from ramify.teams.data import team; ramify.run(team, NORMALITY, model=MODEL)"),
        ("a2a", "ramify.RemoteAgent('http://127.0.0.1:9')"),
        ("mcp", "ramify.run(ramify.Agent('a', 'b', tools=[ramify.McpServers(SERVERS)]), 'c', model=MODEL)"),
        ("telemetry", "ramify.run(ramify.Agent('a', 'b'), 'c', model=MODEL)"),
    ],
)
def test_a_program_that_lacks_an_extra_is_told_how_to_install_it(base_python, extra, code):
    start = "import ramify; MODEL = ramify.testing.ScriptedModel(lambda request: 'done')\n"
    start += (
        f"NORMALITY = ramify.Job(goal='Run a Shapiro-Wilk test.', paths=[{str(EXAMPLES / 'exports')!r}])\n"
    )
    start += "SERVERS = {'mcpServers': {'clock': {'command': 'absent'}}}\n"
    collector = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9"} if extra == "telemetry" else {}
    errors = base_python("-c", start + code, **collector).stderr
    assert f'pip install "ramify[{extra}]"' in errors and "ModuleNotFoundError" not in errors, errors


def test_without_its_extra_a_search_goes_by_words_and_says_so(base_python):
    assert base_python("-m", "ramify", "memory", "add", EXAMPLES / "chat.jsonl").returncode == 0
    done = base_python("-m", "ramify", "memory", "search", "greyhound", RAMIFY_EMBEDDING_MODEL="")
    assert "We adopted a greyhound" in done.stdout and 'pip install "ramify[search]"' in done.stderr


def test_the_doctor_lists_what_is_not_installed(base_python):
    report = json.loads(base_python("-m", "ramify", "doctor", "--json").stdout)
    assert report["ok"] and f"Not installed: {', '.join(EXTRAS)}." in report["checks"][-1]["detail"]
