"""How a request gets to its host: the one lookup of the name, the check of its answer, and the proxy."""

import asyncio
import socket
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

import httpx2

from ramify.kernel.context import grants
from ramify.kernel.errors import Denied, Rejected
from ramify.kernel.grants import Grants
from ramify.tools.browsing.addresses import Address, host_of, restricted_kind
from ramify.tools.web import is_local, origin_of


@dataclass(frozen=True)
class Route:
    url: httpx2.URL
    addresses: tuple[Address, ...] = ()
    """The only ones that may be connected to. There are none where a proxy does the connecting."""
    proxy: str | None = None


async def route_to(
    url: httpx2.URL, private_hosts: Collection[str] = (), *, named_by_user: bool = False
) -> Route:
    """Raises `Denied` unless the grants allow the host, and it is public or has been named.

    One of `private_hosts` must be in the topmost `hosts` grant too, where there is one.
    """
    grants().require_host(origin_of(url))
    host, proxy = host_of(url), _proxy_for(url)
    is_listed = host.lower().rstrip(".") in private_hosts
    with_list = grants().narrowed("the web", Grants(hosts=private_hosts), {})
    trusted = named_by_user or (is_listed and with_list.names_host(origin_of(url)))
    if trusted and proxy:
        return Route(url, proxy=proxy)
    addresses = await _look_up(host)
    cure = (
        f"To allow it, put its exact name in the topmost grants: Grants(hosts=['*', {host!r}])."
        if is_listed
        else f"If you trust it, allow it with --allow-host {host}"
    )
    if not addresses:
        if proxy:
            raise Denied(f"{host} has no address here, so the proxy might reach a private one. {cure}")
        raise Rejected(f"no address was found for {host}. Check its spelling, and the network.")
    for address in () if trusted else addresses:
        if kind := restricted_kind(address):
            raise Denied(f"{host} is at a {kind} address ({address}), not on the public web. {cure}")
    return Route(url, proxy=proxy) if proxy else Route(url, addresses)


async def _look_up(host: str) -> tuple[Address, ...]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return ()
    return tuple(dict.fromkeys(ip_address(place[0]) for *_, place in found))


def _proxy_for(url: httpx2.URL) -> str | None:
    """The client cannot choose for itself, since it is given an address and NO_PROXY lists names."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_local(url) or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
