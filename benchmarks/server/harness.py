"""A real `ramify serve` on a home of its own, and Chromium beside it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

from scripts.servers import NO_BROWSER, find_browser


class Server:
    def __init__(self) -> None:
        self._port = "0"
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "ramify", "serve", "--no-open", "--json", "--port", self._port]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self._process.stdout is not None
        said = json.loads(self._process.stdout.readline())
        self.page, self.address, self.token = said["page"], said["address"], said["token"]
        self._port = self.address.rpartition(":")[2]

    def stop(self, how: int = signal.SIGINT) -> None:
        self._process.send_signal(how)
        self._process.communicate()


@contextmanager
def fresh_home() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["RAMIFY_HOME"] = home
        yield


@contextmanager
def serving() -> Iterator[Server]:
    server = Server()
    try:
        yield server
    finally:
        server.stop()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        program = find_browser() or sys.exit(NO_BROWSER)
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
