import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ramify
from ramify.cli.main import main

TEAM = f"{__file__}:label"


@ramify.task
async def first_half(goal: str) -> str:
    with Path("begun").open("a") as begun:
        begun.write(f"{goal}\n")
    return goal.upper()


@ramify.task
async def label(job: ramify.Job) -> dict[str, str]:
    said = await first_half(job.goal)
    await asyncio.sleep(0)
    if job.goal == "ask":
        said = await ramify.consult("Which?")
    if job.goal == "exit":
        sys.exit(4)
    if job.goal == "leak":
        raise asyncio.CancelledError
    if job.goal.startswith("outage"):
        raise ramify.ModelError("the provider is down")
    if job.goal == "kill" and not Path("mended").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    if job.goal == "break" and not Path("mended").exists():
        raise ValueError("broken")
    return {"label": said + "".join(path.read_text() for path in job.paths)}


@pytest.fixture
def batch(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def batch(*lines, flags=(), team=TEAM):
        if lines:
            text = (line if isinstance(line, str) else json.dumps(line) for line in lines)
            Path("in.jsonl").write_text("\n".join(text))
        status = main(["batch", team, "in.jsonl", "--out", "out.jsonl", "--json", *flags])
        return status, json.loads(capsys.readouterr().out)

    return batch


def results():
    lines = [*map(json.loads, Path("out.jsonl").read_text("utf-8").splitlines())]
    assert len({line["id"] for line in lines}) == len(lines)
    return {line["id"]: line for line in lines}


def goals(*texts):
    return [{"goal": text} for text in texts]


def begun():
    return Path("begun").read_text().splitlines()


def test_each_input_gets_a_line_and_a_bad_one_fails_alone(batch):
    Path("note.txt").write_text("!")
    good, lost = ({"id": name, "goal": "a", "paths": [f"{name}.txt"]} for name in ("note", "lost"))
    status, said = batch(good, "{oops", "", lost, {"gaol": "b"}, *goals("break", "c", "c", "ask"))
    assert (status, said["done"], said["failed"], said["paused"]) == (1, 3, 4, 1)
    lines = results()
    assert lines["note"]["output"] == {"label": "A!"} and lines[7]["run"] != lines[8]["run"]
    assert "line 2: this is not JSON" in lines[2]["error"] and "lost.txt" in lines["lost"]["error"]
    assert lines[6]["error"] == "ValueError: broken" and "Which?" in lines[9]["error"]
    assert len({frozenset(line) for line in lines.values()}) == 1


def test_running_it_again_retries_only_what_did_not_finish(batch):
    assert batch(*goals("a", "break", "ask"))[0] == 1
    Path("mended").touch()
    assert batch()[0] == 3
    ramify.resume(results()[3]["run"], answer="that")
    status, said = batch(*goals("a", "break", "ask", "new"))
    assert (status, said["done"], said["kept"]) == (0, 4, 2)
    assert [results()[line]["output"]["label"] for line in (1, 2, 3, 4)] == ["A", "BREAK", "that", "NEW"]
    assert sorted(begun()) == ["a", "ask", "break", "new"]


def test_a_killed_batch_goes_on_and_read_no_further_than_it_had_room_for(batch):
    Path("in.jsonl").write_text("\n".join(map(json.dumps, goals("a", "kill", *"bcdefgh"))))
    command = [sys.executable, "-m", "ramify", "batch", TEAM, "in.jsonl", "--out", "out.jsonl"]
    assert subprocess.run([*command, "--concurrency", "1"]).returncode == -signal.SIGKILL
    assert begun() == ["a", "kill"]
    with Path("out.jsonl").open("a") as torn:
        torn.write('{"id": 2, "go')
    Path("mended").touch()
    assert batch()[0] == 0 and len(results()) == len(begun()) == 9


def test_a_team_that_exits_or_cancels_itself_fails_alone(batch):
    status, said = batch(*goals("exit", "leak", "a"))
    assert (status, said["failed"], said["done"]) == (1, 2, 1) and "exit(4)" in results()[1]["error"]


def test_failures_that_were_far_apart_are_no_outage_the_second_time(batch):
    lines = goals(*(text for n in range(25) for text in (f"outage {n}", str(n))))
    assert [batch(*lines, flags=["--concurrency", "1"])[1]["failed"] for _ in range(2)] == [25, 25]


def test_an_outage_stops_it(batch):
    status, said = batch(*goals(*(f"outage {n}" for n in range(100))), flags=["--concurrency", "2"])
    assert status == 1 and "20 inputs in a row: the provider is down" in said["answer"] and len(begun()) < 25


def test_it_never_adds_to_a_file_that_is_not_its_own(batch):
    Path("out.jsonl").write_text("mine")
    assert batch(*goals("a"))[0] == 2 and Path("out.jsonl").read_text() == "mine"
    Path("out.jsonl").unlink()
    assert batch()[0] == 0
    Path("out.jsonl").write_text(trimmed := '{"id": 1, "answer": "A"}\n')
    assert batch()[0] == 2 and Path("out.jsonl").read_text() == trimmed
    assert "already holds the results of" in batch(team=f"{__file__}:first_half")[1]["answer"]
    Path("out.jsonl").unlink()
    assert batch()[0] == 0 and begun() == ["a", "a"]


LINES = '{"goal": "café crème"}\r\n\r\n{"Goal": "b"},\r\n'


@pytest.mark.parametrize(
    "content",
    [
        *(LINES.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        LINES.replace("\r\n", "\r").encode(),
        json.dumps(goals("café crème", "b"), indent=2).encode(),
    ],
)
def test_inputs_are_read_as_people_save_them(batch, content):
    Path("in.jsonl").write_bytes(content)
    assert batch()[0] == 0
    assert sorted(line["goal"] for line in results().values()) == ["b", "café crème"]
