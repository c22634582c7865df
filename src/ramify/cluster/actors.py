"""The Ray actors that Ramify starts: a worker, and a host for a model or a sandbox."""

import asyncio
import inspect
import os
import re
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import ray

from ramify.cluster.peer import Peer, portable
from ramify.errors import UsageError
from ramify.kernel.collector import relaxed_collector
from ramify.kernel.placement import Services, services

_FOLDERS = ("RAMIFY_HOME", "RAMIFY_CACHE")

_REFUSED_FOR_GOOD = re.compile("authentication failed|no password supplied|pg_hba|does not exist")


@dataclass(frozen=True)
class Surroundings:
    """What a process on the cluster takes from the one that started it."""

    version: str
    folder: str
    import_paths: list[str]
    variables: dict[str, str]

    @classmethod
    def here(cls) -> Self:
        ours = {name: value for name, value in os.environ.items() if name.startswith("RAMIFY_")}
        paths = [str(Path(path).absolute()) for path in sys.path]
        return cls(version("ramify"), str(Path.cwd()), paths, ours | {"RAMIFY_EXECUTOR": "local"})

    def adopt(self) -> None:
        """A folder that the node lacks is left to the node's own settings."""
        if version("ramify") != self.version:
            raise UsageError(f"a node has Ramify {version('ramify')}. Install {self.version} on every node.")
        for name, value in self.variables.items():
            if name not in _FOLDERS or Path(value).parent.is_dir():
                os.environ[name] = value
        if Path(self.folder).is_dir():
            os.chdir(self.folder)
        sys.path += [path for path in self.import_paths if path not in sys.path]
        sys.stdout = sys.stderr


class Worker:
    async def start(self, surroundings: Surroundings, make: Callable[[Peer], Services]) -> UsageError | None:
        try:
            surroundings.adopt()
            await reach_the_journal()
        except UsageError as error:
            return error
        self._peer, self._collector = Peer(patience=None), relaxed_collector()
        self._services = make(self._peer)
        self._collector.__enter__()
        return None

    async def deliver(self, messages: list[bytes]) -> None:
        services.set(self._services)
        self._peer.receive(messages)

    async def collect(self) -> list[bytes]:
        return await self._peer.outgoing()


class Host:
    def __init__(self, surroundings: Surroundings, make: Callable[[], object] = object) -> None:
        surroundings.adopt()
        self._held = make()

    async def call(self, callee: str | Callable[..., Awaitable[Any]], *args: object) -> tuple[Any, Any]:
        """A function, or a method of what it holds. An error is returned, as Ray would wrap one."""
        try:
            result = (getattr(self._held, callee) if isinstance(callee, str) else callee)(*args)
            return await result if inspect.isawaitable(result) else result, None
        except Exception as error:
            return None, portable(error)


def start(kind: type, *args: object, **options: object) -> Any:
    return ray.remote(kind).options(**options).remote(*args)


async def call_host(host: Any, *args: object) -> Any:
    pending = host.call.remote(*args)
    try:
        result, error = await pending
    except asyncio.CancelledError:
        ray.cancel(pending)
        raise
    if error is not None:
        raise error
    return result


async def reach_the_journal() -> None:
    """The driver has reached it, so it may only be restarting."""
    from ramify.journal.opening import open_store
    from ramify.journal.postgres.database import PATIENCE

    given_up = time.monotonic() + PATIENCE
    while True:
        try:
            return open_store().close()
        except UsageError as error:
            if time.monotonic() > given_up or _REFUSED_FOR_GOOD.search(str(error)):
                raise
        await asyncio.sleep(0.2)
