import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx2
import pytest

HERE = Path(__file__).parent


def until(look, seconds=90):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return seen


class Server:
    """A real `ramify serve`, in a folder from which `sample_teams:NAME` can be named as a team."""

    until = staticmethod(until)

    def __init__(self, folder, *flags):
        self.folder, self.flags, self.port = folder, flags, 0
        self.home = folder / "home"
        self.environment = {name: value for name, value in os.environ.items() if name != "RAMIFY_MODEL"} | {
            "RAMIFY_HOME": str(self.home),
            "RAMIFY_CACHE": str(folder / "cache"),
            "PYTHONPATH": str(HERE),
        }
        self.start()

    def start(self):
        command = [sys.executable, "-m", "ramify", "serve", "--no-open", "--port", str(self.port), "--json"]
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [*command, *self.flags],
                cwd=self.folder,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        said = json.loads(self.process.stdout.readline())
        self.page, self.address, self.token = said["page"], said["address"], said["token"]
        self.port = int(self.address.rpartition(":")[2])
        headers = {"authorization": f"Bearer {self.token}"}
        self.http = httpx2.Client(base_url=self.address, headers=headers, timeout=90, trust_env=False)

    def stop(self, how=signal.SIGINT):
        self.http.close()
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(30)

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def get(self, route, **query):
        reply = self.http.get(f"/api/{route}", params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def post(self, route, **body):
        reply = self.http.post(f"/api/{route}", json=body)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def begin(self, team, goal="Go", **order):
        return self.post("runs", goal=goal, team=f"sample_teams:{team}", **order)["run"]

    def ended(self, run):
        return until(
            lambda: (seen := self.get(f"runs/{run}"))["status"] != "running" and seen["is_read"] and seen
        )

    def rows(self, run, **query):
        return until(lambda: (seen := self.get(f"runs/{run}/nodes", **query))["is_read"] and seen)["rows"]

    def python(self, *arguments, cwd):
        return subprocess.check_output([sys.executable, *arguments], cwd=cwd, env=self.environment, text=True)

    def ramify(self, *arguments, wait=True):
        """The command line, on the server's journal."""
        command = [sys.executable, "-m", "ramify", *map(str, arguments)]
        options = {"cwd": self.folder, "env": self.environment, "text": True, "stdin": subprocess.DEVNULL}
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        return subprocess.CompletedProcess(command, 0, *process.communicate()) if wait else process


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for all of a module's tests."""
    server = Server(tmp_path_factory.mktemp("served"))
    yield server
    assert server.stop() == 0
    assert "Traceback" not in server.log


@pytest.fixture
def start_server(tmp_path):
    """For a test that needs flags, or that stops its server."""
    servers = []

    def start(*flags):
        servers.append(Server(tmp_path, *flags))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
