"""An HTTP client that keeps to the grants, the token's origin and a size limit, at every redirect too."""

from collections.abc import AsyncIterator

import httpx2

from ramify.agents.remote.errors import RemoteFailed
from ramify.kernel.grants import Authority

MOST_BYTES = 16 * 1024**2
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def origin_of(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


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

    return httpx2.AsyncClient(
        headers={"accept-encoding": "identity"},  # or a small reply could unpack to any size
        timeout=httpx2.Timeout(None, connect=15),
        follow_redirects=True,
        max_redirects=5,
        event_hooks={"request": [before], "response": [after]},
        trust_env=home.host not in _LOOPBACK,  # a proxy cannot reach this machine, and would see the token
    )


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > MOST_BYTES:
                raise RemoteFailed(f"sent more than {MOST_BYTES // 1024**2} MiB at once. Ask it for less.")
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()
