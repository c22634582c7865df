"""A Python process of Ramify's own, for work that may crash, hang or eat memory. Pickles go both ways."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

READY = b"."
OVER_MEMORY_STATUS = 86
_START = "import sys; sys.path[:] = sys.argv[1:]; from {} import serve; serve()"


class Child:
    """It calls `serve()` in the module, which writes `READY` once it can take work."""

    def __init__(self, module: str) -> None:
        command, pipe = [sys.executable, "-c", _START.format(module), *map(str, sys.path)], subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout

    def became_ready(self) -> bool:
        return self.replies.read(len(READY)) == READY

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.replies.close()
        with suppress(OSError):
            self.requests.close()


def resident_bytes() -> int:
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:  # Linux's `ru_maxrss` starts at the parent's, which may hold a model.
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
