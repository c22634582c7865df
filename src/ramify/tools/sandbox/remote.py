"""An interpreter on another node of a cluster, where some nodes are set aside for sandboxes."""

import asyncio
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ramify.errors import RamifyError
from ramify.kernel.placement import Remote, services
from ramify.tools.sandbox.interpreter import Interpreter, Limits


class _Hosted(Interpreter):
    async def start_from(
        self, read: Sequence[Path], write: Sequence[Path], links: Mapping[str, Path], state: bytes | None
    ) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "state")).write_bytes(state or b"")
            await self.start(read, write, links, None if state is None else file)


class RemoteInterpreter:
    def __init__(self, remote: Remote) -> None:
        self._remote, self._state = remote, b""

    async def start(
        self, read: Sequence[Path], write: Sequence[Path], links: Mapping[str, Path], state: Path | None
    ) -> None:
        await self._remote.call("start_from", read, write, links, state and state.read_bytes())

    async def run(self, code: str) -> tuple[bool, str]:
        outcome: tuple[bool, str] = await self._remote.call("run", code)
        self._state = await self._remote.call("state")
        return outcome

    def state(self) -> bytes:
        return self._state

    async def close(self) -> None:
        try:
            with suppress(RamifyError, TimeoutError):  # it may still be waiting for a node
                await asyncio.wait_for(self._remote.call("close"), 5)
        finally:
            self._remote.close()


async def new_interpreter(limits: Limits) -> Interpreter | RemoteInterpreter:
    shared = services.get()
    remote = await shared.in_own_process(partial(_Hosted, limits)) if shared else None
    return RemoteInterpreter(remote) if remote else Interpreter(limits)
