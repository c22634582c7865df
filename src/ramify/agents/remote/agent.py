"""`RemoteAgent`: a task whose work is done by an A2A agent elsewhere."""

import re
import sys
from typing import Annotated

from ramify.agents.briefing import as_data
from ramify.agents.remote.address import Address
from ramify.agents.remote.call import call
from ramify.agents.remote.member import DescribedByCard
from ramify.errors import UsageError
from ramify.extras import require_extra
from ramify.kernel.task import Task
from ramify.tools.functions import UNLISTED


class RemoteAgent(Task[..., str]):
    """A task that takes a goal, and optionally `material`, and gives the remote agent's reply as text.

    `url` is the agent's or its card's. `token` is a bearer token, or `${NAME}` for one in the environment.
    A lead knows it by its `name` and `description`, which by default come from the url and the card.
    """

    _acts = True

    def __init__(
        self,
        url: str,
        *,
        name: str | None = None,
        description: str | None = None,
        token: str | None = None,
        timeout: float | None = 600,
    ) -> None:
        require_extra("a2a", "A remote agent")
        self._address = address = Address(url, token)
        for option, text in (("name", name), ("description", description)):
            if text is not None and not (isinstance(text, str) and text.strip()):
                raise UsageError(f"a remote agent's {option} must be some text, not {text!r}.")
        name = name or "agent_" + re.sub(r"\W+", "_", address.url.partition("://")[2].split("/.well-")[0])

        async def body(goal: str, material: Annotated[dict[str, str] | None, UNLISTED] = None) -> str:
            if not isinstance(goal, str) or not goal.strip():
                raise UsageError(f"{name} needs a goal, as text, not {goal!r:.200}.")
            return await call(address, f"{as_data(material)}\n\n{goal}" if material else goal)

        defined_in = sys._getframe(1).f_globals
        body.__name__ = body.__qualname__ = name
        body.__doc__ = description or "A remote agent."
        body.__module__ = defined_in.get("__name__", "__main__")
        super().__init__(body, timeout=timeout)
        self.namespace = defined_in
        if description is None:
            self._as_tool = DescribedByCard(self, address)

    def __repr__(self) -> str:
        return f"<remote agent {self.name}>"

    def fingerprinted(self) -> tuple[object, ...]:
        """Not its token, so that a new one repeats no work."""
        return (*super().fingerprinted()[1:], self._address.url)
