"""A driver's workers. Ray places them, and says when one is dead; its work then goes to another."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError

from ramify.cluster import actors
from ramify.cluster.peer import KillsWorkers, Peer, PeerLost
from ramify.cluster.services import AGENTS, DriverServices, WorkerServices
from ramify.cluster.settings import chosen_workers
from ramify.errors import RamifyError, UsageError

T = TypeVar("T")

_SECONDS_FOR_THE_REST, _SECONDS_BEFORE_A_WARNING = 5, 30
_FAILED_STARTS = 5
# Work that has lost two workers may be what kills them, so it goes to a spare one, where it has less company.
_LOSSES_TO_SUSPECT, _SPARES, _LOSSES_ALONE, _MOST_LOSSES = 2, 4, 2, 10


@dataclass(eq=False)
class Worker:
    peer: Peer = field(default_factory=Peer)
    name: str = field(default_factory=lambda: secrets.token_hex(8))
    load: int = 0
    had_company: bool = False


class Workers:
    """None is started until there is work for one."""

    def __init__(self) -> None:
        resources = ray.cluster_resources()
        self.count = chosen_workers() or max(int(resources.get(AGENTS, resources.get("CPU", 1))), 1)
        addresses = {name for name in resources if name.startswith("node:") and "__" not in name}
        self.are_on_several_machines = len(addresses) > 1
        self.surroundings = actors.Surroundings.here()
        self.services = DriverServices(self.surroundings, resources)
        self.ready: list[Worker] = []
        self._marks = {AGENTS: 1} if AGENTS in resources else {}
        self._spares: list[Worker] = []
        self._keepers: list[asyncio.Task[Any]] = []
        self._usable = asyncio.Event()
        self._failure: RamifyError | None = None

    async def perform(self, what: str, work: Callable[[Worker], Awaitable[T]]) -> T:
        """`work` is done again on another worker if it raises `PeerLost`."""
        losses = alone = 0
        while alone < _LOSSES_ALONE and losses < _MOST_LOSSES:
            is_suspect = losses >= _LOSSES_TO_SUSPECT
            worker = self._spare() if is_suspect else await self._least_busy()
            worker.load += 1
            worker.had_company = worker.load > 1
            try:
                return await work(worker)
            except PeerLost:
                losses, alone = losses + 1, alone + (is_suspect and not worker.had_company)
            finally:
                worker.load -= 1
        raise KillsWorkers(
            f"{losses} workers died while running {what}. It may crash, or use up their memory."
        )

    async def close(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)
        self.services.close()

    async def _least_busy(self) -> Worker:
        if not self._keepers:
            self._keepers += [asyncio.create_task(self._keep_one()) for _ in range(self.count)]
            self._keepers.append(asyncio.create_task(self._warn_of_waiting()))
        while True:
            await self._usable.wait()
            if alive := [worker for worker in self.ready if not worker.peer.lost.is_set()]:
                return min(alive, key=lambda worker: worker.load)
            if self._failure is not None:
                raise type(self._failure)(*self._failure.args)
            self._usable.clear()

    def _spare(self) -> Worker:
        self._spares = [worker for worker in self._spares if not worker.peer.lost.is_set()]
        if len(self._spares) < _SPARES and all(worker.load for worker in self._spares):
            self._spares.append(spare := Worker())
            self._keepers.append(asyncio.create_task(self._live(spare, is_spare=True)))
        return min(self._spares, key=lambda worker: worker.load)

    async def _warn_of_waiting(self) -> None:
        await asyncio.sleep(_SECONDS_BEFORE_A_WARNING)
        if not self.ready and self._failure is None:
            logging.getLogger("ramify").warning(
                "No worker has started yet. `ray status` shows what is in use."
            )

    async def _keep_one(self) -> None:
        failures, error = 0, None
        while failures < _FAILED_STARTS and not isinstance(error, UsageError):
            error = await self._live(Worker(), is_spare=False)
            failures = failures + 1 if error else 0
        self._failure = error
        self._usable.set()

    async def _live(self, worker: Worker, *, is_spare: bool) -> RamifyError | None:
        """It returns why the worker could not start, if it could not."""
        needs = {"num_cpus": 0} if is_spare else {"num_cpus": 1, "resources": self._marks}
        actor = actors.start(actors.Worker, scheduling_strategy="SPREAD", **needs)
        worker.peer.kept[DriverServices.KEY] = self.services
        try:
            refusal: UsageError | None = await actor.start.remote(self.surroundings, WorkerServices)
            if refusal is not None:
                return UsageError(f"a worker cannot start: {refusal}")
            if not is_spare:
                self._welcome(worker)
            await _carry_messages(worker.peer, actor)
            return None
        except (RayError, ConnectionError) as error:
            cause = str(error).strip().rpartition("\n")[2]
            return RamifyError(
                f"a worker cannot start: {cause} Check that Ramify is installed on every node."
            )
        finally:
            worker.peer.close()
            with suppress(ValueError):
                self.ready.remove(worker)
            with suppress(Exception):
                ray.kill(actor)

    def _welcome(self, worker: Worker) -> None:
        """The first to come waits a little for the rest, or it would be given everything."""
        self.ready.append(worker)
        if len(self.ready) == self.count:
            self._usable.set()
        elif len(self.ready) == 1:
            asyncio.get_running_loop().call_later(_SECONDS_FOR_THE_REST, self._usable.set)


async def _carry_messages(peer: Peer, actor: Any) -> None:
    """Until the peer is lost."""

    async def send() -> None:
        while True:
            await actor.deliver.remote(await peer.outgoing())

    async def fetch() -> None:
        while True:
            peer.receive(await actor.collect.remote())

    ways: list[asyncio.Task[Any]] = [asyncio.create_task(way) for way in (send(), fetch(), peer.lost.wait())]
    try:
        await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for way in ways:
            way.cancel()
        for error in await asyncio.gather(*ways, return_exceptions=True):
            is_a_death = isinstance(error, RayError) and not isinstance(error, RayTaskError)
            if isinstance(error, Exception) and not is_a_death:
                logging.getLogger("ramify").error("A worker is given up.", exc_info=error)
