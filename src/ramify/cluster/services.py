"""What a cluster's processes share: limits on requests, a process for models on each node, and sandboxes."""

import asyncio
import itertools
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ramify.cluster import actors
from ramify.cluster.peer import Peer
from ramify.errors import ModelError, RamifyError
from ramify.kernel.placement import Remote, Services
from ramify.kernel.scope import digest
from ramify.models.hosted.network_loop import run_on_network_loop
from ramify.models.hosted.slots import slots_at

AGENTS, MODELS, SANDBOXES = "ramify_agents", "ramify_models", "ramify_sandboxes"
"""Ray resources. If any node has one, only such nodes do that job."""
_WORTH_THE_QUEUE = 4
"""With more of a process's calls waiting at a node, it is quicker for the next node to read the prefix."""


class _Common(Services):
    def __init__(self, surroundings: actors.Surroundings) -> None:
        self._surroundings = surroundings
        self._hosts: dict[str, Any] = {}
        self._waiting: Counter[str] = Counter()

    async def model_hosts(self) -> list[str]:
        raise NotImplementedError

    async def has_sandbox_nodes(self) -> bool:
        raise NotImplementedError

    async def on_a_node(self, affinity: str, function: Callable[..., Awaitable[Any]], *args: Any) -> Any:
        for _ in range(3):
            names = [*self._hosts] or await self.model_hosts()
            for new in names - self._hosts.keys():
                with suppress(ValueError):  # its node is gone
                    self._hosts[new] = await asyncio.to_thread(ray.get_actor, new)
            if name := host_for(affinity, {name: self._waiting[name] for name in self._hosts}):
                self._waiting[name] += 1
                try:
                    return await actors.call_host(self._hosts[name], function, *args)
                except RayError:
                    self._hosts.pop(name, None)
                finally:
                    self._waiting[name] -= 1
        raise ModelError("no node could run the embedded model. Check that they have the memory for it.")

    async def in_own_process(self, make: Callable[[], object]) -> Remote | None:
        if not await self.has_sandbox_nodes():
            return None
        return _Hosted(
            actors.start(actors.Host, self._surroundings, make, num_cpus=0, resources={SANDBOXES: 1})
        )


def host_for(affinity: str, waiting: Mapping[str, int]) -> str | None:
    """Every process ranks the hosts alike for an affinity, and losing one moves only what it had."""
    ranked = sorted(waiting, key=lambda name: digest(affinity, name))
    return min(ranked, key=lambda name: waiting[name] // _WORTH_THE_QUEUE, default=None)


@dataclass
class _Hosted:
    host: Any

    async def call(self, method: str, *args: Any) -> Any:
        try:
            return await actors.call_host(self.host, method, *args)
        except RayError:
            raise RamifyError("the sandbox's node was lost. Run the code again.") from None

    def close(self) -> None:
        ray.kill(self.host)


class DriverServices(_Common):
    KEY = "services"

    def __init__(self, surroundings: actors.Surroundings, resources: Mapping[str, float]) -> None:
        super().__init__(surroundings)
        self._resources, self._name = resources, f"ramify-{secrets.token_hex(6)}"
        self._started: dict[str, Any] = {}

    async def with_slot(self, address: str, count: int, work: Callable[[], Awaitable[Any]]) -> Any:
        async with slots_at(asyncio.get_running_loop(), address, count):
            return await work()

    async def model_hosts(self) -> list[str]:
        nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        marked = [node for node in nodes if MODELS in node["Resources"]]
        able = marked or [node for node in nodes if "CPU" in node["Resources"]]
        names = {f"{self._name}-{node['NodeID']}": node["NodeID"] for node in able}
        for name in names.keys() - self._started.keys():
            there = NodeAffinitySchedulingStrategy(names[name], soft=False)
            options = {"name": name, "num_cpus": 0, "max_restarts": -1, "max_task_retries": 1}
            self._started[name] = actors.start(
                actors.Host, self._surroundings, scheduling_strategy=there, **options
            )
        return [*names]

    async def has_sandbox_nodes(self) -> bool:
        return SANDBOXES in self._resources

    def close(self) -> None:
        for host in self._started.values():
            with suppress(Exception):
                ray.kill(host)


class WorkerServices(_Common):
    def __init__(self, driver: Peer) -> None:
        super().__init__(actors.Surroundings.here())
        self._driver, self._loop = driver, asyncio.get_running_loop()
        self._tickets = itertools.count()

    async def with_slot(self, address: str, count: int, work: Callable[[], Awaitable[Any]]) -> Any:
        ticket, granted = f"slot {next(self._tickets)}", asyncio.Event()
        loop = asyncio.get_running_loop()

        async def hold() -> None:
            self._driver.kept[ticket] = lambda: loop.call_soon_threadsafe(granted.set)
            try:
                await self._driver.call(_hold_slot, address, count, ticket)
            finally:
                del self._driver.kept[ticket]

        holding = asyncio.run_coroutine_threadsafe(hold(), self._loop)
        try:
            await granted.wait()
            return await work()
        finally:
            holding.cancel()

    async def model_hosts(self) -> list[str]:
        return await self._driver.call(_model_hosts)

    async def has_sandbox_nodes(self) -> bool:
        return await self._driver.call(_has_sandbox_nodes)


async def _hold_slot(worker: Peer, address: str, count: int, ticket: str) -> None:
    """Until it is cancelled, as it is when the worker is lost."""
    loop = asyncio.get_running_loop()

    async def hold() -> None:
        loop.call_soon_threadsafe(worker.tell, _grant_slot, ticket)
        await asyncio.Event().wait()

    await run_on_network_loop(_services(worker).with_slot(address, count, hold))


def _grant_slot(driver: Peer, ticket: str) -> None:
    if grant := driver.kept.get(ticket):
        grant()


async def _model_hosts(worker: Peer) -> list[str]:
    return await _services(worker).model_hosts()


async def _has_sandbox_nodes(worker: Peer) -> bool:
    return await _services(worker).has_sandbox_nodes()


def _services(worker: Peer) -> DriverServices:
    own: DriverServices = worker.kept[DriverServices.KEY]
    return own
