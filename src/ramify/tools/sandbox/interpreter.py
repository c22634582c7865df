"""Starting the confined process, giving it cells, and holding it to its limits."""

import asyncio
import contextlib
import json
import os
import secrets
import shutil
import signal
import site
import stat
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ramify.errors import UsageError
from ramify.kernel.errors import Rejected
from ramify.tools.sandbox import snapshots
from ramify.tools.sandbox.fonts import copy_font_list

ALLOW_UNCONFINED = "RAMIFY_ALLOW_UNCONFINED"

_START = "import sys; sys.path.insert(0, sys.argv[1]); from ramify.tools.sandbox.worker import main; main()"
_START_SECONDS = 60
_WATCH_SECONDS = 0.02 if sys.platform == "linux" else 0.25
_MOST_THREADS = 64 + 2 * (os.cpu_count() or 1)


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: int
    output: int
    file_mb: int = field(default=1024, repr=False)


class Interpreter:
    """Breaking a limit raises `Rejected`, and then it must be closed."""

    def __init__(self, limits: Limits, *, keeps_state: bool = True) -> None:
        self._limits, self._keeps_state = limits, keeps_state
        self._marker = secrets.token_hex(16).encode()
        self._scratch = Path(tempfile.mkdtemp(prefix="ramify-sandbox-")).resolve()
        self._process: asyncio.subprocess.Process | None = None

    async def start(
        self, read: Sequence[Path], write: Sequence[Path], links: Mapping[str, Path], state: Path | None
    ) -> None:
        allowed = os.environ.get(ALLOW_UNCONFINED) == "1"
        if os.name != "posix":
            raise UsageError("the sandbox needs Linux or macOS. On Windows, run Ramify in WSL.")
        for name, path in links.items():
            (self._scratch / name).symlink_to(path)
        if state is not None:
            shutil.copyfile(state, self._scratch / snapshots.FILE)
        (own := self._scratch / ".home").mkdir()
        threads = str(min(os.cpu_count() or 1, 4))
        environment = {"HOME": str(own), "TMPDIR": str(own), "MPLBACKEND": "agg", "OMP_NUM_THREADS": threads}
        environment["MPLCONFIGDIR"] = str(own)
        copy_font_list(own)
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-B", "-u", "-X", "utf8", "-c", _START, str(Path(__file__).parents[3])),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._scratch,
            env=environment,
            start_new_session=True,
        )
        libraries = _library_folders()
        setup = {
            "marker": self._marker.decode(),
            "path": libraries,
            "read": [*libraries, *_python_folders(), *map(str, read)],
            "write": [str(self._scratch), *map(str, write)],
            "memory": self._limits.memory_mb << 20,
            "largest_file": self._limits.file_mb << 20,
            "keeps_state": self._keeps_state,
            "restore": state is not None,
            "unconfined_will_do": allowed,
        }
        status, output = await self._exchange(setup, _START_SECONDS)
        if status == "unconfined":
            raise UsageError(
                f"this system cannot confine a model's Python: {output}. "
                f"To let that code do all that you can, pass --allow-unconfined or set {ALLOW_UNCONFINED}=1."
            )

    async def run(self, code: str, seconds: float | None = None) -> tuple[bool, str]:
        """Whether the cell ran to its end, and what it printed."""
        status, output = await self._exchange(code, seconds or self._limits.seconds)
        return status == "done", output

    def state(self) -> bytes:
        """The process is stopped between cells, so it cannot swap the file while this reads it."""
        path = self._scratch / snapshots.FILE
        with contextlib.suppress(OSError):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size <= 2 * snapshots.MOST_BYTES:
                return path.read_bytes()
        raise Rejected("the code damaged the interpreter's saved state")

    async def close(self) -> None:
        if self._process is not None:
            self._signal(signal.SIGKILL)
            await self._process.communicate()
        shutil.rmtree(self._scratch, ignore_errors=True)

    async def _exchange(self, request: object, seconds: float) -> tuple[str, str]:
        process = self._process
        assert process is not None and process.stdin is not None
        self._signal(signal.SIGCONT)
        process.stdin.write(json.dumps(request).encode() + b"\n")
        reading, loop = asyncio.create_task(self._read_output()), asyncio.get_running_loop()
        deadline = loop.time() + seconds
        try:
            while not (await asyncio.wait([reading], timeout=_WATCH_SECONDS))[0]:
                memory, threads = _usage(process.pid)
                if loop.time() > deadline:
                    raise Rejected(f"the code ran for more than {seconds:g} seconds")
                if memory > self._limits.memory_mb << 20:
                    raise Rejected(f"the code used more than {self._limits.memory_mb:,} MB of memory")
                if threads > _MOST_THREADS:
                    raise Rejected(f"the code started more than {_MOST_THREADS} threads")
            return reading.result()
        finally:
            self._signal(signal.SIGSTOP)  # so that nothing that it left running goes unwatched
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    async def _read_output(self) -> tuple[str, str]:
        """The status, and the output with its middle left out if it is too long."""
        assert self._process is not None and self._process.stdout is not None
        half, text, dropped = self._limits.output // 2, b"", 0
        while not (self._marker in text and text.endswith(b"\n")):
            if not (more := await self._process.stdout.read(1 << 16)):
                raise Rejected(f"the interpreter ended. {text[-500:].decode(errors='replace')}".strip())
            text += more
            if (excess := len(text) - 2 * half - 100) > 0:
                text, dropped = text[:half] + text[half + excess :], dropped + excess
        output, _, status = text.partition(self._marker)
        if dropped:
            output = (
                output[:half]
                + f"\n[{dropped:,} bytes of output are left out here.]\n".encode()
                + output[half:]
            )
        return status.decode(errors="replace").partition("\n")[0], output.decode(errors="replace").rstrip()

    def _signal(self, number: int) -> None:
        if self._process is not None and self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)


def _library_folders() -> list[str]:
    """The standard library and installed packages, but not the folders of the user's own projects."""
    standard = Path(sysconfig.get_path("stdlib"))
    installed = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    return [path for path in sys.path if path in installed or (path and Path(path).is_relative_to(standard))]


def _python_folders() -> list[str]:
    return [str(Path(prefix, name)) for prefix in {sys.prefix, sys.base_prefix} for name in ("lib", "share")]


def _usage(process: int) -> tuple[int, int]:
    """Its memory in bytes, and its threads."""
    try:
        if sys.platform == "linux":
            fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
            return int(fields[21]) * os.sysconf("SC_PAGE_SIZE"), int(fields[17])
        listed = subprocess.run(
            ["/bin/ps", "-o", "rss=", "-p", str(process)], capture_output=True, check=False
        )
        return int(listed.stdout) << 10, 0
    except (OSError, ValueError):
        return 0, 0
