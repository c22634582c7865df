"""Real processes: killed, interrupted, run side by side, and short of disk."""

import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ramify
from ramify.journal.sqlite import SqliteStore
from ramify.journal.tree import Tree

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
RAMIFY = [sys.executable, "-m", "ramify"]
START = ["run", "6", "--team", "crash_team:team", "--json"]
ANSWER = "right 200, right 200, right 300000, right 200, right 400, right 400"

WAITING_TEAM = """
import asyncio, pathlib, sys, time, ramify

def wait_for_go():
    print("waiting", file=sys.stderr, flush=True)
    while not pathlib.Path("go").exists():
        time.sleep(0.01)
    return "went"

@ramify.task
def plain(goal: str) -> str:
    return wait_for_go()

@ramify.task
async def threaded(goal: str) -> str:
    return await asyncio.to_thread(wait_for_go)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("crash_team.py"), tmp_path)
    (tmp_path / "waiting.py").write_text(WAITING_TEAM)
    (tmp_path / "effects.log").touch()
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start():
    started = []

    def start(*command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(process):
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return json.loads(output)


def wait_until_blocked(process):
    assert any("waiting" in line for line in process.stderr)


def next_command():
    with SqliteStore() as store:
        records = store.records()
    return ["resume", records[0].id, "--json"] if records else START


def effects():
    return Path("effects.log").read_text().splitlines()


def finished_tools():
    with SqliteStore() as store:
        store.verify()
        roots = [Tree(store.events(record.id)).root for record in store.records()]
    nodes = [node for root in roots if root for node in root.walk()]
    ended = [node for node in nodes if node.kind == "tool" and node.status in ("done", "failed")]
    return {f"did {node.name} {node.stored_inputs['n']}" for node in ended}


def crash_until_done(start, crash):
    """Returns the number of kills. No step may be done again once it was committed or its caller saw it."""
    for kills in range(100):
        finished, already = finished_tools(), len(effects())
        process = crash(next_command())
        process.wait(120)
        assert not finished & set(effects()[already:])
        if process.returncode != -signal.SIGKILL:
            assert finish(process)["answer"] == ANSWER
            lines = effects()
            for index, line in enumerate(lines):
                assert not line.startswith("saw") or line.replace("saw", "did") not in lines[index:]
            return kills
    raise AssertionError("the run makes no progress")


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 30))])
def test_a_run_killed_at_any_line_finishes_the_same_and_repeats_no_finished_step(start, seed):
    rng, longest = random.Random(seed), itertools.count(5000, 100)  # each resume has more to replay

    def crash(command):
        return start(sys.executable, "crash_team.py", str(rng.randint(1, next(longest))), *command)

    assert crash_until_done(start, crash) >= 1


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 15))])
def test_a_run_killed_from_outside_even_within_a_commit_finishes_the_same(start, seed):
    rng = random.Random(seed)

    def crash(command):
        target = len(effects()) + rng.randint(1, 24)
        process = start(*RAMIFY, *command)
        while len(effects()) < target and process.poll() is None:
            time.sleep(0.0005)
        process.kill()
        return process

    crash_until_done(start, crash)


def test_runs_share_a_new_home(start):
    results = [finish(process) for process in [start(*RAMIFY, *START) for _ in range(3)]]
    assert [result["answer"] for result in results] == [ANSWER] * 3
    assert len({result["run"] for result in results}) == 3


@pytest.mark.parametrize("team", ["plain", "threaded"])
def test_ctrl_c_does_not_wait_for_a_blocking_function(start, team):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start(*RAMIFY, "run", "x", "--team", f"waiting:{team}", "--json", preexec_fn=hear_interrupts)
    wait_until_blocked(process)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    run = json.loads(output)["run"]
    assert process.returncode == 130
    assert f"ramify resume {run}" in errors and "Traceback" not in errors


def test_ctrl_c_is_heard_when_the_system_hands_it_to_another_thread(tmp_path):
    script = tmp_path / "signalled.py"
    script.write_text(
        "import signal, sys, threading, ramify\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "@ramify.task\n"
        "def block() -> None:\n"
        "    main, idle = threading.main_thread().ident, 0\n"
        "    while idle < 20:\n"
        "        threading.Event().wait(0.005)\n"
        "        idle = idle + 1 if sys._current_frames()[main].f_code.co_name == 'select' else 0\n"
        "    signal.pthread_kill(threading.get_ident(), signal.SIGINT)\n"
        "    threading.Event().wait()\n"
        "ramify.run(block)\n"
    )
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert "KeyboardInterrupt" in ended.stderr


def test_a_run_has_one_owner_until_that_process_dies(start):
    first = start(*RAMIFY, "run", "x", "--team", "waiting:plain")
    wait_until_blocked(first)
    first.kill()
    first.wait()
    command = next_command()
    owner = start(*RAMIFY, *command)
    wait_until_blocked(owner)
    with pytest.raises(ramify.UsageError, match="still going"):
        ramify.resume(command[1])
    with SqliteStore() as store, pytest.raises(ramify.UsageError, match="still going"):
        store.delete(command[1])
    Path("go").touch()
    assert finish(owner)["answer"] == "went"


def test_a_disk_that_takes_no_more_gives_a_clear_error_and_a_run_that_can_be_resumed(start):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    process = start(*RAMIFY, *START, preexec_fn=limit_files)
    output, errors = process.communicate(timeout=60)
    run = json.loads(output)["run"]
    assert process.returncode == 1
    assert "full" in errors and f"ramify resume {run}" in errors and "Traceback" not in errors
    assert crash_until_done(start, lambda command: start(*RAMIFY, *command)) == 0


SCRIPT = """
import pathlib, ramify

class Missing(Exception):
    pass

@ramify.tool
def first(names: set[str]) -> int:
    print("first ran")
    return len(names)

@ramify.task
async def main(name: str) -> str:
    count = await first({"a", "b", "c", "d"})
    if not pathlib.Path(name).exists():
        raise Missing(name)
    return f"{count} {pathlib.Path(name).read_text()}"
"""
GUARDED = 'if __name__ == "__main__":\n    ramify.run(main, "input.txt")'


@pytest.mark.parametrize(
    ("ending", "launch"),
    [
        (GUARDED, ["kit/job.py"]),
        ('ramify.run(main, "input.txt")\nprint("after the run")', ["kit/job.py"]),
        (f"from . import sibling\n{GUARDED}", ["-m", "kit.job"]),
        ("", ["-c", "import kit.job, ramify; ramify.run(kit.job.main, 'input.txt')"]),
    ],
    ids=["script", "unguarded script", "python -m", "module"],
)
def test_resume_finds_the_code_and_the_folder_from_elsewhere(start, tmp_path, ending, launch):
    Path("kit").mkdir()
    Path("kit/sibling.py").touch()
    Path("kit/job.py").write_text(SCRIPT + ending)
    output, errors = start(sys.executable, *launch).communicate(timeout=60)
    assert output == "first ran\n" and "Missing" in errors
    Path("input.txt").write_text("found")
    resumed = start(*RAMIFY, *next_command(), cwd=tmp_path.parent)
    output, errors = resumed.communicate(timeout=60)
    assert json.loads(output)["answer"] == "4 found"
    assert "first ran" not in errors and "after the run" not in errors


def test_a_task_from_a_notebook_must_be_passed_to_resume(start):
    start(sys.executable, "-c", SCRIPT + GUARDED).wait(60)
    with pytest.raises(ramify.UsageError, match=r"defined interactively.*ramify\.resume\("):
        ramify.resume(next_command()[1])
