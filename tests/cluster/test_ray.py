import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import ramify
from ramify.cli.main import main
from ramify.journal import events as ev
from ramify.journal.opening import open_store
from ramify.testing import ScriptedModel, tool_call
from tests.cluster import team
from tests.cluster.team import Echo, marks
from tests.servers import RAY_SETTINGS

pytestmark = pytest.mark.usefixtures("cluster")


def journal(run):
    with open_store() as store:
        return [*store.events(run.id)]


def test_subtrees_run_on_both_nodes_and_the_run_reads_like_any_other(monkeypatch):
    heard = []
    run = ramify.run(
        team.survey, 6, model=Echo(), deps="key", budget=ramify.Budget(seconds=900), on_event=heard.append
    )
    assert [one.said for one in run.output] == [f"{number} key True" for number in range(6)]
    assert len({one.node for one in run.output}) == 2 and os.getpid() not in {
        one.process for one in run.output
    }
    assert run.output[5].chart.read_bytes() == b"5 key True"
    assert (run.usage.model_calls, run.usage.input_tokens) == (6, 42)
    assert Counter(node.name for node in run.tree.walk()) == {
        "survey": 1,
        "look": 6,
        "parrot": 6,
        "generate": 6,
    }
    assert heard == journal(run)
    monkeypatch.setenv("RAMIFY_EXECUTOR", "local")
    assert ramify.resume(run.id, model=Echo()).output == run.output and len(marks("calls")) == 6


def test_what_holds_for_a_run_holds_across_workers(monkeypatch, tmp_path):
    def outcome(folder):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        output = ramify.run(team.all_at_once, model=Echo(), on_question=lambda asked: "me").output
        output["plain"][2:4] = sorted(output["plain"][2:4])
        return output, marks("paid"), len(marks("calls"))

    spread = outcome("spread")
    monkeypatch.setenv("RAMIFY_EXECUTOR", "local")
    assert spread == outcome("alone")
    output, paid, calls = spread
    assert (paid, calls, output["raced"]) == (["7"], 6, ["None", "", ""])
    kinds = [text.partition(":")[0] for text in (*output["plain"], *output["limited"])]
    assert kinds == ["paid", "paid", "Denied", "saved", "Odd", "whome", "Denied", *["BudgetExceeded"] * 2]


def test_the_budget_is_spent_to_the_last_call_and_no_further():
    paused = ramify.run(team.crowd, 5, 60, model=Echo(), budget=ramify.Budget(calls=170, tokens=5000))
    assert (paused.status, [*paused.pauses]) == ("paused", ["budget-calls"])
    assert paused.usage.model_calls == len(marks("calls")) == 170
    done = ramify.resume(paused.id, model=Echo(), budget=ramify.Budget(calls=300))
    assert done.output == done.usage.model_calls == len(set(marks("calls"))) == len(marks("calls")) == 300


def test_questions_on_workers_pause_the_run_and_are_answered_in_any_order():
    paused = ramify.run(team.acts, ["ask a", "ask b", "plain"], model=Echo())
    ids = {text[-1]: name for name, text in paused.pauses.items()}
    assert sorted(ids) == ["a", "b"]
    done = ramify.resume(paused.id, answer={ids["a"]: "1", ids["b"]: "2"}, model=Echo())
    assert done.output == ["a1", "b2", "plain"] and len(marks("calls")) == 2


def test_writes_in_turn_a_slow_answer_and_a_runs_own_edit_are_as_on_one_machine():
    Path("notes.txt").touch()
    run = ramify.run(team.editing, Path("notes.txt"), on_question=lambda asked: time.sleep(3.5) or "yes")
    assert run.output == ["saved", "saved", "yes", ""]
    assert ramify.resume(run.id).output == run.output and marks("notes.txt") == ["more"]


def test_a_letter_cancels_a_branch_on_a_worker():
    started = []

    def cancel_the_hanging(event):
        started.append(event)
        if isinstance(event, ev.StepStarted) and event.name == "hang":
            open_store().post(started[0].run, event.step)

    run = ramify.run(team.acts, ["hang", "plain"], on_event=cancel_the_hanging)
    assert run.output == ["Rejected: the person cancelled hang.", "plain"]


def test_a_dead_workers_subtree_goes_on_from_the_journal():
    run = ramify.run(team.acts, ["die", "plain"], model=Echo(), budget=ramify.Budget(calls=2))
    assert run.output == ["before after", "plain"] and len(marks("died")) == 1
    assert marks("calls") == ["before", " after"] and run.usage.model_calls == 2


def test_a_once_call_caught_by_a_death_is_put_to_the_person():
    run = ramify.run(team.acts, ["pay fatal", "plain"])
    assert "may or may not have taken effect" in str(run.pauses) and marks("paid") == ["fatal"]


async def test_a_worker_that_was_cut_off_cannot_write_when_it_comes_back(monkeypatch):
    import ray

    from ramify.cluster.workers import Workers

    welcomed, welcome, spared = [], Workers._welcome, []
    monkeypatch.setattr(Workers, "_welcome", lambda self, one: welcomed.append(one) or welcome(self, one))
    monkeypatch.setattr(ray, "kill", spared.append)  # as when its node cannot be reached
    running = asyncio.create_task(ramify.arun(team.acts, ["die frozen", "plain"], model=Echo()))
    await team.until("died")
    while sum(one.load for one in welcomed) > 1:
        await asyncio.sleep(0.01)
    next(one for one in welcomed if one.load).peer.close()
    try:
        run = await running
        before = journal(run)
        with open_store() as store, store.claim(run.id):
            os.kill(int(marks("died")[0]), signal.SIGCONT)
            await team.until("calls", 3)
            await asyncio.wait_for(spared[0].collect.remote(), 30)  # its reply, that the journal refused it
        assert run.output == ["before after", "plain"] and journal(run) == before
    finally:
        monkeypatch.undo()
        for actor in spared:
            ray.kill(actor)


def test_a_task_that_would_differ_on_a_worker_stays_and_says_why(caplog):
    assert ramify.run(team.homebodies).output == [
        f"{os.getpid()} {one}" for one in ["calm"] * 4 + ["cross"] * 2
    ]
    assert "inner stays on the driver: it is not defined at the top level" in caplog.text
    assert "its argument 'given' does not come back" in caplog.text


def test_deps_that_cannot_travel_and_a_local_journal_are_refused_before_a_run_begins(monkeypatch):
    with pytest.raises(ramify.UsageError, match="cannot be sent to workers"):
        ramify.run(team.survey, 2, deps=threading.Lock())
    assert open_store().records() == []
    monkeypatch.delenv("RAMIFY_STORE")
    with pytest.raises(ramify.UsageError, match="--store postgresql"):
        ramify.run(team.survey, 2)


def test_a_providers_limit_on_requests_is_for_the_whole_cluster(monkeypatch):
    at_once, seen, pair = [], [], threading.Barrier(2)

    class Provider(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            at_once.append(1)
            pair.wait(30)
            time.sleep(0.1)  # room for a third to come
            seen.append(len(at_once))
            choice = {"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}
            reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
            body = json.dumps(reply).encode()
            at_once.pop()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("RAMIFY_CONCURRENCY", "2")
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run = ramify.run(team.words, 12, model=f"m@http://127.0.0.1:{server.server_port}/v1")
        server.shutdown()
    assert run.output == ["ok"] * 12 and max(seen) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_an_embedded_model_is_loaded_by_one_process_for_prompts_that_start_alike(small_model):
    holders = set()

    def look_for_weights(event):
        if isinstance(event, ev.StepFinished) and not holders:
            for maps in Path("/proc").glob("[0-9]*/maps"):
                try:
                    name = maps.with_name("cmdline").read_text()
                    if name.startswith("ray::") and "xllamacpp" in maps.read_text():
                        holders.add((maps.parent.name, name.split("\0")[0].partition(".")[0].strip()))
                except OSError:
                    continue

    first, *rest = ramify.run(team.words, 4, model=small_model, on_event=look_for_weights).output
    assert first and rest == [first] * 3
    assert [name for _, name in holders] == ["ray::Host"]


def test_sandboxes_run_on_the_nodes_that_are_meant_for_them(monkeypatch):
    def script(request):
        done = [one.content for one in request.messages if one.role == "tool"]
        if len(done) == 2:
            return done[-1]
        code = "print(x, os.getppid())" if done else "import os; x = 42"
        return tool_call("python", code=code)

    model = ScriptedModel(lambda request: team.mark("workers", os.getpid()) or script(request))
    outputs = ramify.run(team.coders, model=model).output
    values, parents = zip(*(text.rsplit(maxsplit=1) for text in outputs), strict=True)
    assert values == ("42", "42") and set(parents).isdisjoint([*marks("workers"), str(os.getpid())])


@pytest.mark.slow
def test_an_input_that_kills_workers_fails_alone(capsys):
    Path("in.jsonl").write_text("".join(f'{{"goal": "{goal}"}}\n' for goal in ["poison", *"abcdefg"]))
    assert main(["batch", "tests.cluster.team:shout", "in.jsonl", "--out", "out.jsonl"]) == 1
    first, *rest = sorted(map(json.loads, marks("out.jsonl")), key=lambda line: line["id"])
    assert "workers died while running this input" in first["error"]
    assert [line["answer"][0] for line in rest] == [*"ABCDEFG"]


def test_a_batch_is_spread_through_a_ray_address(cluster):
    Path("in.jsonl").write_text("".join(f'{{"goal": "{goal}"}}\n' for goal in "abcdef"))
    command = ["batch", f"{team.__file__}:shout", "in.jsonl", "--out", "out.jsonl", "--executor", cluster[1]]
    done = subprocess.run(
        [sys.executable, "-m", "ramify", *command, "--json"], capture_output=True, text=True
    )
    assert done.returncode == 0 and json.loads(done.stdout)["done"] == 6, done.stderr
    letters, processes = zip(
        *(json.loads(line)["answer"].split() for line in marks("out.jsonl")), strict=True
    )
    assert sorted(letters) == [*"ABCDEF"] and len(set(processes)) == 2


SCRIPT = """
import os, ramify

@ramify.task
def process(number: int) -> int:
    return os.getpid()

@ramify.task
async def lead() -> list[int]:
    return await ramify.map(process, range(4))

print(len({os.getpid(), *ramify.run(lead).output}))
"""


def test_a_plain_script_gets_a_cluster_of_its_own(monkeypatch):
    for variable in ("RAY_ADDRESS", *RAY_SETTINGS):
        monkeypatch.delenv(variable)
    monkeypatch.setenv("RAMIFY_WORKERS", "1")
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
