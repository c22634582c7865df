"""Parses in a process of its own, so that a library which crashes or hangs loses one file and no more.

A child is kept for the next file. It ends when its parent does.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from ramify.errors import RamifyError
from ramify.extras import require_extra
from ramify.files.documents.document import Document, UnreadableDocument
from ramify.files.documents.parsing import OVER_MEMORY, parse
from ramify.files.isolation import _resident_bytes

_SECONDS = 120.0
_MEMORY_BYTES = 2 * 2**30
_OVER_MEMORY_STATUS = 86
_POLL_SECONDS = 0.02
_READY = b"."
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; from ramify.files.documents.worker import serve; serve()"


class _Child:
    def __init__(self) -> None:
        command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self.process.stdin and self.process.stdout
        self._requests, self._replies = self.process.stdin, self.process.stdout
        if self._replies.read(len(_READY)) != _READY:
            self.close()
            raise RamifyError("The process that reads documents did not start. Install Ramify again.")

    def parse(self, *request: bytes | str) -> Document | UnreadableDocument:
        deadline = time.monotonic() + _SECONDS
        timer = threading.Timer(_SECONDS, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            reply: Document | UnreadableDocument = pickle.load(self._replies)
            return reply
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            if self.process.returncode == _OVER_MEMORY_STATUS:
                return UnreadableDocument(OVER_MEMORY)
            if time.monotonic() >= deadline:
                return UnreadableDocument(
                    f"it takes over {_SECONDS:g} s to read. Split it, or save it again."
                )
            return UnreadableDocument("it crashed the library that reads it. Save it again.")
        except BaseException:
            self.close()
            raise
        finally:
            timer.cancel()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


_idle: list[_Child] = []
_turns = threading.Semaphore(min(4, os.cpu_count() or 1))


def parse_in_child(data: bytes, name: str, content_type: str) -> Document:
    require_extra("research", "Reading a document")
    with _turns:
        child = _take_child()
        reply = child.parse(data, name, content_type)
        _idle.append(child)
    if isinstance(reply, UnreadableDocument):
        raise reply
    return reply


def _take_child() -> _Child:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.close()
        return child
    return _Child()


@atexit.register
def close_idle() -> None:
    while _idle:
        _idle.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def serve() -> None:
    """The child's side."""
    requests: queue.SimpleQueue[tuple[bytes, str, str]] = queue.SimpleQueue()
    busy = threading.Event()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def watch_memory() -> None:
        while busy.wait() and _resident_bytes() <= _MEMORY_BYTES:
            time.sleep(_POLL_SECONDS)
        os._exit(_OVER_MEMORY_STATUS)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(10_000)  # Pages with tags left open nest deeply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the replies.
    for job in (listen, watch_memory):
        threading.Thread(target=job, daemon=True).start()
    replies.write(_READY)
    while True:
        replies.flush()
        request = requests.get()
        busy.set()
        try:
            pickle.dump(parse(*request), replies)
        except UnreadableDocument as error:
            pickle.dump(error, replies)
        busy.clear()
