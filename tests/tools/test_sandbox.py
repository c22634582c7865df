import os
import socket
import sys

import pytest

import ramify
from ramify.testing import ScriptedModel, tool_call
from ramify.tools.sandbox import interpreter

pytestmark = pytest.mark.skipif(sys.platform not in ("linux", "darwin"), reason="the sandbox is for Unix")


def outputs(*cells, grants=None, **options):
    agent = ramify.Agent("coder", "Codes.", tools=[ramify.Sandbox(**options)], grants=grants, max_turns=40)
    model = ScriptedModel([*(tool_call("python", code=code) for code in cells), "done"])
    ramify.run(agent, "go", model=model)
    return [request.messages[-1].content for request in model.requests[1:]]


def test_it_keeps_state_and_has_real_libraries():
    assert outputs(
        "import numpy as np, duckdb, asyncio\nx = np.arange(4)",
        "print(x.sum()); duckdb.sql('select 42').fetchall()",
        "y = 1\n1 / 0",
        "asyncio.run(asyncio.sleep(0, y))",
        "def (",
    )[:4] == [
        "(It printed nothing.)",
        "6\n[(42,)]",
        "Error: line 2: 1 / 0\nZeroDivisionError: division by zero",
        "1",
    ]


def test_it_reaches_only_the_granted_paths(tmp_path):
    for name in ("in", "out"):
        (tmp_path / name).mkdir()
    (data := tmp_path / "in" / "a.txt").write_text("open")
    (secret := tmp_path / "secret").write_text("hidden")
    (tmp_path / "in" / "link").symlink_to(secret)
    mode = secret.stat().st_mode
    allowed, _, *refused = outputs(
        "import os, shutil\nshutil.copy('in/a.txt', 'out/b.txt')\nopen('in/a.txt').read()",
        f"os.chmod({str(secret)!r}, 0)",
        f"open({str(secret)!r}).read()",
        "open('in/link').read()",
        f"os.listdir({str(tmp_path)!r})",
        "open('in/a.txt', 'w')",
        "os.truncate('in/a.txt', 0)",
        "os.remove('in/a.txt')",
        f"os.symlink({str(secret)!r}, 'out/trap')",
        f"open({os.environ['RAMIFY_HOME'] + '/journal/journal.sqlite'!r})",
        read=tmp_path / "in",
        write=tmp_path / "out",
    )
    assert allowed == (tmp_path / "out" / "b.txt").read_text() == data.read_text() == "open"
    assert all("PermissionError" in output for output in refused), refused
    assert secret.stat().st_mode == mode


def test_it_has_no_network_no_secrets_and_no_processes(monkeypatch):
    monkeypatch.setenv("API_KEY", "hunter2")
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment, *refused = outputs(
            "import os, socket, subprocess\ndict(os.environ)",
            f"socket.create_connection({server.getsockname()})",
            "socket.socket(socket.AF_UNIX).bind('own.sock')",
            "os.fork()",
            "subprocess.run(['true'])",
            "os.kill(os.getppid(), 0)",
        )
    assert "hunter2" not in environment
    assert "MPLBACKEND" in environment
    assert all("PermissionError" in output for output in refused), refused


@pytest.mark.parametrize(
    ("code", "limits", "complaint"),
    [
        ("while True: pass", {"timeout": 1}, "more than 1 seconds"),
        ("import time\nbig = b'x' * (400 << 20)\ntime.sleep(9)", {"memory_mb": 200}, "more than 200 MB"),
        (
            "import threading, time\nthreading.stack_size(1 << 17)\n"
            "for _ in range(2000): threading.Thread(target=time.sleep, args=[9]).start()\ntime.sleep(9)",
            {},
            "threads",
        ),
        ("import os; os._exit(1)", {}, "the interpreter ended"),
    ],
)
def test_a_broken_limit_costs_only_that_cell(code, limits, complaint):
    _, broken, after = outputs("x = 1", f"x = 2\n{code}", "x", **limits)
    assert complaint in broken
    assert after == "1"


def test_output_is_limited():
    (output,) = outputs("print('start' + 'x' * 10_000_000 + 'end')", output_bytes=1000)
    assert (output[:5], output[-3:]) == ("start", "end")
    assert "bytes of output are left out" in output
    assert len(output) < 1200


def test_state_survives_a_resume_without_running_code_again(tmp_path):
    first = """
import random, math
secret, rate = random.random(), 2
def scaled(): return rate * math.floor(2.5)
class Box: size = 3
box, live = Box(), (n for n in range(3))
with open('notes.txt', 'w') as file: file.write('kept')
with open('out/log', 'a') as file: file.write('ran')
print(secret)
"""
    second = "rate = 5\nprint(secret); print(scaled(), isinstance(box, Box), open('notes.txt').read())"
    agent = ramify.Agent("coder", "Codes.", tools=[ramify.Sandbox(write=tmp_path / "out")])
    script = [
        tool_call("python", code=first),
        ramify.ModelError("down"),
        tool_call("python", code=second),
        "done",
    ]
    model = ScriptedModel(script)
    failed = ramify.run(agent, "go", model=model, check=False)
    ramify.resume(failed.id, agent, model=model)
    secret, warning = model.requests[1].messages[-1].content.split("\n")
    assert warning.endswith("restarts: live]")
    assert model.requests[-1].messages[-1].content == f"{secret}\n10 True kept"
    assert (tmp_path / "out" / "log").read_text() == "ran"


def test_grants_from_above_hold_it_too(tmp_path):
    (output,) = outputs("1", write=tmp_path / "out", grants=ramify.Grants(write=[]))
    assert "coder may not write" in output
    assert not (tmp_path / "out").exists()


def test_where_it_cannot_be_confined_it_refuses_unless_told_otherwise(monkeypatch):
    monkeypatch.setattr(
        interpreter, "_START", interpreter._START.replace("; main()", "; sys.platform = 'plan9'; main()")
    )
    monkeypatch.setenv("RAMIFY_ALLOW_UNCONFINED", "")
    with pytest.raises(ramify.UsageError, match=r"cannot confine.*--allow-unconfined"):
        outputs("1")
    monkeypatch.setenv("RAMIFY_ALLOW_UNCONFINED", "1")
    assert outputs("1") == ["1"]


def test_a_state_that_will_not_load_costs_the_variables_and_says_so():
    odd = "import os\nos.mkdir('d'); os.chdir('d')\n"
    odd += "class Odd:\n    def __reduce__(self): return int, ('x',)\nodd = Odd()"
    after = outputs(odd, "os._exit(1)", "import os; os.path.basename(os.getcwd())")[-1]
    assert after.startswith("[The interpreter was restarted, and its variables are lost")
    assert after.endswith("\nd")


def test_files_that_it_writes_do_not_make_a_resume_start_again(tmp_path):
    agent = ramify.Agent("coder", "Codes.", tools=[ramify.Sandbox(read=tmp_path, write=tmp_path / "out")])
    model = ScriptedModel([tool_call("python", code="open('out/a', 'w')"), ramify.ModelError("down"), "done"])
    failed = ramify.run(agent, "go", model=model, check=False)
    assert ramify.resume(failed.id, agent, model=model).output == "done"
    assert model.requests[1] == model.requests[2]
