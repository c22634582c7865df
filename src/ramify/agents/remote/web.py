"""An HTTP client that keeps to the grants, the token's origin and a size limit, at every redirect too."""

from collections.abc import AsyncIterator

import httpx2

from ramify.agents.remote.errors import RemoteFailed
from ramify.kernel.grants import Authority
from ramify.tools.web import MOST_REDIRECTS, client_for, limited, origin_of


def guarded_client(url: str, token: str | None, authority: Authority) -> httpx2.AsyncClient:
    home = httpx2.URL(url)

    async def before(request: httpx2.Request) -> None:
        authority.require_host(origin_of(request.url))
        request.headers.pop("authorization", None)
        if token and origin_of(request.url) == origin_of(home):
            request.headers["authorization"] = f"Bearer {token}"

    async def after(response: httpx2.Response) -> None:
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise RemoteFailed("sent a compressed reply, though it was asked not to. Tell whoever runs it.")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream)

    return client_for(
        home,
        headers={"accept-encoding": "identity"},  # or a small reply could unpack to any size
        follow_redirects=True,
        max_redirects=MOST_REDIRECTS,
        event_hooks={"request": [before], "response": [after]},
    )


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    def __aiter__(self) -> AsyncIterator[bytes]:
        return limited(self._stream, RemoteFailed)

    async def aclose(self) -> None:
        await self._stream.aclose()
