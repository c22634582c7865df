"""The official client, with errors that a person can act on, and the token hidden in all that comes back."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
from a2a import types
from a2a.client import A2ACardResolver, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.utils.errors import TaskNotFoundError

from ramify.agents.remote.address import Address
from ramify.agents.remote.errors import RemoteFailed, Unreachable
from ramify.agents.remote.replies import read_message, read_task
from ramify.agents.remote.standing import Standing
from ramify.agents.remote.web import guarded_client
from ramify.harmless import harmless
from ramify.kernel.errors import Denied
from ramify.kernel.grants import Authority
from ramify.tools.mcp.secrecy import Secrets
from ramify.tools.web import origin_of

_SECONDS_FOR_A_LOOK = 60


class Connection:
    def __init__(self, address: Address, authority: Authority) -> None:
        self._address, token = address, address.token()
        self._secrets = Secrets([("token", token)] if token else [], [], "")
        self._http = guarded_client(address.url, token, authority)
        self._client: Client | None = None

    async def description(self) -> str:
        with self._explained():
            card = await self._card()
        skills = (skill.description for skill in card.skills)
        return self._secrets.hide(" ".join(dict.fromkeys([card.description, *skills])))

    async def send(self, text: str, message_id: str, asked: Standing | None = None) -> Standing:
        message = types.Message(
            message_id=message_id,
            role=types.Role.ROLE_USER,
            parts=[types.Part(text=text)],
            task_id=asked.task if asked else "",
            context_id=asked.context if asked else "",
        )
        with self._explained():
            client = await self._connected()
            [reply] = [one async for one in client.send_message(types.SendMessageRequest(message=message))]
            is_task = reply.HasField("task")
            return self._hidden(read_task(reply.task) if is_task else read_message(reply.message))

    async def look(self, task: str) -> Standing:
        request = types.GetTaskRequest(id=task, history_length=1)
        with self._explained():
            client = await self._connected()
            try:
                found = await client.get_task(request, context=ClientCallContext(timeout=_SECONDS_FOR_A_LOOK))
            except TaskNotFoundError:
                return Standing(state="failed", text="has lost the task. It may have been restarted.")
            return self._hidden(read_task(found))

    async def cancel(self, task: str) -> None:
        with self._explained():
            await (await self._connected()).cancel_task(types.CancelTaskRequest(id=task))

    async def close(self) -> None:
        await self._http.aclose()

    async def _card(self) -> types.AgentCard:
        resolver = A2ACardResolver(self._http, self._address.card_url, "")
        return await resolver.get_agent_card(http_kwargs={"timeout": _SECONDS_FOR_A_LOOK})

    async def _connected(self) -> Client:
        if self._client is None:
            config = ClientConfig(
                streaming=False,
                polling=True,  # so that the task's id is in the journal before the work is done
                httpx_client=self._http,
                supported_protocol_bindings=["JSONRPC", "HTTP+JSON"],
            )
            self._client = ClientFactory(config).create(await self._card())
        return self._client

    def _hidden(self, standing: Standing) -> Standing:
        said = standing.model_dump(exclude={"state"})
        return standing.model_copy(update={name: self._secrets.hide(value) for name, value in said.items()})

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Denied as denial:
            raise Denied(self._secrets.hide(str(denial))) from None
        except Exception as error:  # a reply of the wrong shape raises all kinds in the SDK
            kind, problem = self._diagnose(error)
            raise kind(f"the agent at {self._address.url} {harmless(problem)}") from None

    def _diagnose(self, error: Exception) -> tuple[type[RemoteFailed], str]:
        cause = error.__cause__
        if isinstance(error, RemoteFailed):
            return RemoteFailed, str(error)
        if isinstance(cause, httpx2.TransportError):
            reason = self._quoted(str(cause) or type(cause).__name__)
            return Unreachable, f"cannot be reached ({reason}). Check the url, and that it is running."
        if not isinstance(cause, httpx2.HTTPStatusError):
            return RemoteFailed, f"refused the request or broke the protocol: {self._quoted(str(error))}"
        status, origin = cause.response.status_code, origin_of(cause.request.url)
        if status in (401, 403) and origin != origin_of(httpx2.URL(self._address.url)):
            return RemoteFailed, (
                f"leads to {self._quoted(origin)}, which wants a token. A token goes only to the url that "
                "you give, so give that one if you trust it."
            )
        if status in (401, 403):
            return RemoteFailed, f"refused the request (HTTP {status}). Check its `token`."
        if status == 429 or status >= 500:
            return Unreachable, f"is not working now (HTTP {status}). Try again later."
        return RemoteFailed, f"gave HTTP {status} for {self._quoted(cause.request.url.path)}. Check the url."

    def _quoted(self, text: str) -> str:
        return " ".join(self._secrets.hide(text).split())[:500]
