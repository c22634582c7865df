import json
import signal
import threading

import httpx2
import pytest

from ramify.journal.sqlite import SqliteStore


def names(rows):
    return [(row["depth"], row["name"]) for row in rows]


def row_of(server, run, note):
    return server.until(lambda: next((row for row in server.rows(run) if row["note"] == note), None))


def question_of(server, run, text):
    def look():
        return next((one for one in server.get(f"runs/{run}")["questions"] if text in one["text"]), None)

    return server.until(look)


def stream(server, run, seen):
    """Adds each event to `seen`, going on from the last one there."""
    headers = {"authorization": f"Bearer {server.token}", "last-event-id": str(len(seen))}
    address = f"{server.address}/api/runs/{run}/events"
    with httpx2.stream("GET", address, headers=headers, timeout=90, trust_env=False) as reply:
        for line in reply.iter_lines():
            if line.startswith("id: "):
                assert int(line[4:]) == len(seen) + 1
            elif line.startswith("data: "):
                seen.append(json.loads(line[6:]))
    return reply.status_code


def test_a_run_has_the_same_result_as_on_the_command_line(server):
    run = server.begin("chorus", "one two")
    assert server.ended(run)["status"] == "done"
    result = server.get(f"runs/{run[:6]}/result")
    printed = json.loads(server.ramify("resume", run, "--json").stdout)
    assert result["answer"] == "ONE TWO"
    assert {**result, "usage": result["usage"].keys()} == {**printed, "usage": printed["usage"].keys()}


def test_rows_roll_up_and_fold(server):
    server.ended(run := server.begin("chorus", "one two"))
    rows = server.rows(run)
    assert names(rows) == [(0, "chorus"), (1, "shout"), (2, "generate"), (1, "shout"), (2, "generate")]
    assert [row["model_calls"] for row in rows] == [2, 1, 1, 1, 1]
    assert rows[0]["tokens"] == rows[1]["tokens"] + rows[3]["tokens"] > 0
    assert names(server.rows(run, depth=1, toggled=rows[3]["key"])) == names([*rows[:2], *rows[3:]])
    assert names(server.rows(run, offset=3, limit=1)) == [(1, "shout")]
    assert [row["key"] for row in server.rows(run, find=rows[4]["key"])] == [
        rows[at]["key"] for at in (0, 3, 4)
    ]
    call = server.get(f"runs/{run}/nodes/{rows[2]['key']}")["call"]
    assert (call["messages"][0]["content"], call["reply"]["message"]["content"]) == ("one", "ONE")


def test_a_backtracked_branch_stays_with_the_reason(server):
    server.ended(run := server.begin("drafts"))
    rows = server.rows(run)
    assert [row["is_backtracked"] for row in rows] == [False, True, True, False, False]
    assert rows[1]["rejection"] == "the first draft is never good"
    assert server.get(f"runs/{run}/nodes/{rows[0]['key']}")["checks"] == {"is_second": "it is a later draft"}


def test_the_tree_can_be_seen_as_it_stood_at_any_event(server):
    events = server.ended(run := server.begin("chorus", "one"))["events"]
    stages = [[row["status"] for row in server.rows(run, at=at)] for at in (events, 0, 2, 4, 5, 3)]
    assert stages == [
        ["done"] * 3,
        [],
        ["running"],
        ["running"] * 3,
        ["running", "running", "done"],
        ["running"] * 2,
    ]


def test_a_long_run_is_shown_before_it_is_all_read(server):
    run = json.loads(server.ramify("run", "3000", "--team", "sample_teams:wide", "--json").stdout)["run"]
    first = server.get(f"runs/{run}/nodes")
    assert (first["is_read"], len(first["rows"]), first["rows"][0]["status"]) == (False, 100, "unread")
    assert [row["note"] for row in server.rows(run, offset=2999)] == ["5996", "5998"]


@pytest.mark.parametrize("attended", [True, False])
def test_a_question_and_an_approval_are_answered(server, attended):
    run = server.begin("desk", attended=attended)
    asked = question_of(server, run, "colour")
    wrong = server.http.post(f"/api/runs/{run}/answers", json={"question": asked["id"], "text": "blue"})
    assert (wrong.status_code, wrong.json()["error"]) == (400, "answer with one of: red, green.")
    server.post(f"runs/{run}/answers", question=asked["id"], text="green")
    approval = question_of(server, run, "Allow refund(amount=5)?")
    server.post(f"runs/{run}/answers", question=approval["id"], text="yes" if attended else "no")
    server.until(lambda: server.get(f"runs/{run}")["status"] == "done")
    assert server.get(f"runs/{run}/result")["answer"] == (
        "green: refunded 5" if attended else "green: no refund"
    )
    late = server.http.post(f"/api/runs/{run}/answers", json={"question": asked["id"], "text": "red"})
    assert late.status_code == 409


def test_a_branch_of_a_run_from_the_command_line_is_cancelled(server):
    process = server.ramify("run", "left right", "--team", "sample_teams:gated", "--json", wait=False)
    listed = server.until(lambda: [one for one in server.get("runs")["runs"] if one["goal"] == "left right"])
    run = listed[0]["run"]
    server.post(f"runs/{run}/cancel", node=row_of(server, run, "waiting for left")["key"])
    (server.folder / "right").touch()
    assert (
        json.loads(process.communicate()[0])["answer"]
        == "BEFORE; the person cancelled gate.; right opened; AFTER"
    )


def test_a_stopped_run_is_resumed(server):
    run = server.begin("gated", "later")
    row_of(server, run, "waiting for later")
    assert server.http.post(f"/api/runs/{run}/resume").status_code == 409
    assert server.http.delete(f"/api/runs/{run}").status_code == 409
    server.post(f"runs/{run}/cancel")
    assert server.ended(run)["pauses"] == {"stopped": "the person stopped it"}
    (server.folder / "later").touch()
    server.post(f"runs/{run}/resume")
    assert server.ended(run)["usage"]["model_calls"] == 2
    assert server.http.delete(f"/api/runs/{run}").status_code == 204
    assert server.http.get(f"/api/runs/{run}").status_code == 404


def test_a_spent_budget_is_raised(server):
    run = server.begin("chorus", "a b c", budget={"calls": 2})
    paused = server.ended(run)
    assert (list(paused["pauses"]), paused["limits"]["calls"]) == (["budget-calls"], 2)
    server.post(f"runs/{run}/resume", budget={"calls": 3})
    assert server.ended(run)["status"] == "done"


def test_a_fork_is_compared_with_its_source(server):
    server.ended(run := server.begin("chorus", "one two"))
    fork = server.post(f"runs/{run}/forks", node=server.rows(run)[2]["key"], output="uno")["run"]
    assert server.ended(fork)["forked_from"] == run
    assert server.get(f"runs/{fork}/result")["answer"] == "uno TWO"
    marks = [(row["is_edited"], row["is_inherited"]) for row in server.rows(fork)]
    assert marks == [(False, False), (False, False), (True, False), (False, True), (False, True)]
    pairs = server.get(f"runs/{run}/comparison/{fork}")["pairs"]
    assert [(pair["left"]["note"], pair["right"]["note"], pair["is_same"]) for pair in pairs] == [
        ("ONE TWO", "uno TWO", False),
        ("ONE", "uno", False),
        ("ONE", "uno", False),
        ("TWO", "TWO", True),
    ]


def test_a_script_from_another_folder_is_resumed_in_that_folder(server, tmp_path):
    (tmp_path / "word.txt").write_text("here")
    (tmp_path / "script.py").write_text(
        "import pathlib, ramify\n"
        "@ramify.task\n"
        "async def read() -> str:\n"
        "    return await ramify.consult('Go on?') + pathlib.Path('word.txt').read_text()\n"
        "print(ramify.run(read).id)\n"
    )
    run = server.python("script.py", cwd=tmp_path).strip()
    server.post(f"runs/{run}/answers", question=question_of(server, run, "Go on?")["id"], text="yes, ")
    server.ended(run)
    assert server.get(f"runs/{run}/result")["answer"] == "yes,here"


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ({"goal": " "}, "the goal is empty"),
        ({"goal": "Go", "team": "nobody"}, "there is no team called 'nobody'"),
        ({"goal": "Go", "model": "what is this"}, "Cannot tell which model"),
        ({"goal": "Go", "paths": ["missing.csv"]}, "missing.csv"),
        ({"goal": "Go", "budget": {"calls": -1}}, "body.budget.calls"),
        ({"goal": "Go", "gaol": 1}, "body.gaol"),
        ({"goal": "Go", "upload": "../.."}, "no such upload"),
        ({"goal": "\ud800"}, "nicode"),
    ],
)
def test_a_bad_order_is_explained(server, order, message):
    reply = server.http.post(
        "/api/runs", content=json.dumps(order), headers={"content-type": "application/json"}
    )
    assert reply.status_code == 400
    assert message in reply.json()["error"]


def test_the_stream_goes_on_from_the_last_event_seen(server):
    server.ended(run := server.begin("chorus", "one"))
    whole = []
    stream(server, run, whole)
    assert [event["type"] for event in (whole[0], whole[-1])] == ["RunStarted", "RunEnded"]
    stream(server, run, part := whole[:3])
    assert part == whole
    assert stream(server, run, whole) == 204


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_runs_and_their_streams_carry_on_after_a_restart(start_server, how):
    server = start_server()
    seen = {server.begin("gated", "door"): [] for _ in range(5)}
    asking = server.begin("desk", attended=True)

    def follow(run):
        try:
            stream(server, run, seen[run])
        except httpx2.TransportError:
            assert how == signal.SIGKILL

    threads = [threading.Thread(target=follow, args=[run]) for run in seen]
    for thread in threads:
        thread.start()
    server.until(lambda: all(any(one["type"] == "Noted" for one in events) for events in seen.values()))
    server.stop(how)
    for thread in threads:
        thread.join()
    server.start()
    question_of(server, asking, "colour")
    assert server.get(f"runs/{asking}")["status"] == "running"
    (server.folder / "door").touch()
    with SqliteStore(server.home) as store:
        for run, events in seen.items():
            stream(server, run, events)
            assert events == [{"type": type(one).__name__, **vars(one)} for one in store.events(run)]
            assert (events[-1]["status"], events[-1]["usage"]["calls"]) == ("done", 2)
    assert "Traceback" not in server.log


def test_the_openapi_document_has_the_routes(server):
    document = server.http.get("/openapi.json").json()
    assert document["paths"]["/api/runs"]["post"]["operationId"] == "start_run"
    assert (
        "text/event-stream"
        in document["paths"]["/api/runs/{run}/events"]["get"]["responses"]["200"]["content"]
    )
    assert document["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"
