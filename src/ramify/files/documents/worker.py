"""Parses in a process of its own, so that a library which crashes or hangs loses one file and no more.

A child is kept for the next file. It ends when its parent does.
"""

import atexit
import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import suppress

from ramify.errors import RamifyError
from ramify.extras import require_extra
from ramify.files.child_process import OVER_MEMORY_STATUS, READY, Child, resident_bytes
from ramify.files.documents.document import Document, UnreadableDocument
from ramify.files.documents.parsing import OVER_MEMORY, parse

_SECONDS = 120.0
_MEMORY_BYTES = 2 * 2**30
_POLL_SECONDS = 0.02


class _Child(Child):
    def __init__(self) -> None:
        super().__init__(__name__)
        if not self.became_ready():
            self.close()
            raise RamifyError("The process that reads documents did not start. Install Ramify again.")

    def parse(self, *request: bytes | str) -> Document | UnreadableDocument:
        deadline = time.monotonic() + _SECONDS
        timer = threading.Timer(_SECONDS, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(request, self.requests)
            self.requests.flush()
            reply: Document | UnreadableDocument = pickle.load(self.replies)
            return reply
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            if self.process.returncode == OVER_MEMORY_STATUS:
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
        while busy.wait() and resident_bytes() <= _MEMORY_BYTES:
            time.sleep(_POLL_SECONDS)
        os._exit(OVER_MEMORY_STATUS)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(10_000)  # Pages with tags left open nest deeply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the replies.
    for job in (listen, watch_memory):
        threading.Thread(target=job, daemon=True).start()
    replies.write(READY)
    while True:
        replies.flush()
        request = requests.get()
        busy.set()
        try:
            pickle.dump(parse(*request), replies)
        except UnreadableDocument as error:
            pickle.dump(error, replies)
        busy.clear()
