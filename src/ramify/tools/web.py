"""What all HTTP calls that carry a secret to another party have in common."""

from collections.abc import AsyncIterable, AsyncIterator, Callable
from typing import Any

import httpx2

MOST_BYTES = 16 * 1024**2
MOST_REDIRECTS = 5
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def origin_of(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def client_for(url: httpx2.URL, **options: Any) -> httpx2.AsyncClient:
    """It limits only the time to connect, so the caller sets a deadline."""
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(None, connect=15),
        trust_env=not is_local(url),  # a proxy cannot reach this machine, and would see the secret
        **options,
    )


def is_local(url: httpx2.URL) -> bool:
    return url.host in _LOOPBACK


async def limited(pieces: AsyncIterable[bytes], failure: Callable[[str], Exception]) -> AsyncIterator[bytes]:
    size = 0
    async for piece in pieces:
        if (size := size + len(piece)) > MOST_BYTES:
            raise failure(f"sent more than {MOST_BYTES // 1024**2} MiB at once. Ask it for less.")
        yield piece
