"""A remote agent that was given no description, as its lead sees it: described by its card."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ramify.agents.remote.address import Address
from ramify.agents.remote.errors import Unreachable
from ramify.kernel.context import grants
from ramify.kernel.errors import Denied
from ramify.kernel.grants import Authority
from ramify.kernel.scope import current_place
from ramify.kernel.task import Task
from ramify.models.protocol import ToolSpec
from ramify.tools.functions import TaskTool

_LONGEST_DESCRIPTION = 600
_SECONDS_FOR_THE_CARD = 10


class DescribedByCard(TaskTool):
    def __init__(self, task: Task[..., Any], address: Address) -> None:
        super().__init__(task)
        self._plain, self._address = TaskTool(task), address

    @property
    def spec(self) -> ToolSpec:
        try:
            said = json.dumps(self._self_description(), ensure_ascii=False)
        except Denied:  # as any call of it will be
            return self._plain.spec
        return self._plain.spec.model_copy(update={"description": f"A remote agent. Its card says: {said}"})

    def _self_description(self) -> str:
        """It is fetched once in a run's life. A lead reads `spec` without awaiting, so that blocks."""
        scope, key = current_place("A remote agent")[0], f"agent card {self._address.url}"
        if key not in scope.run.resources:
            said = scope.run.history.observations.get(key)
            if said is None:
                grants().require_host(self._address.url)
                with ThreadPoolExecutor(1) as thread:
                    said = thread.submit(asyncio.run, _fetch(self._address, grants())).result()
                scope.observe(key, said)
            scope.run.resources[key] = said
        return str(scope.run.resources[key])


async def _fetch(address: Address, authority: Authority) -> str:
    from ramify.agents.remote.connection import Connection

    connection = Connection(address, authority)
    try:
        async with asyncio.timeout(_SECONDS_FOR_THE_CARD):
            return " ".join((await connection.description()).split())[:_LONGEST_DESCRIPTION]
    except TimeoutError:
        raise Unreachable(
            f"the agent at {address.url} did not send its card in {_SECONDS_FOR_THE_CARD} seconds. "
            "Try again, or give it a `description`."
        ) from None
    finally:
        await connection.close()
