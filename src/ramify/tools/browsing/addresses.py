"""Which URLs are plain web addresses, and which IP addresses are the public internet's."""

import re
from collections import Counter
from ipaddress import IPv4Address, IPv6Address, ip_network

import httpx2

from ramify.errors import UsageError
from ramify.kernel.errors import Rejected

Address = IPv4Address | IPv6Address

_HOST = re.compile(rb"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]+")
_MOST_CHARACTERS = 8000
_WRITTEN = re.compile(r"""(?i)https?://(?:(?![,;]https?://)[^\s<>"`“”‘’«»—…。，、；！？（）「」])+""")
_OPENERS = {")": "(", "]": "[", "}": "{"}
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")

# Spelled out, because `is_global` differs between patch releases of Python, and holds for multicast.
_NOT_PUBLIC = {
    "loopback": "127.0.0.0/8 ::1/128",
    "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 168.63.129.16/32",  # the last is Azure's own
    "link-local": "169.254.0.0/16 fe80::/10",
    "carrier-grade NAT": "100.64.0.0/10",
    "multicast": "224.0.0.0/4 ff00::/8",
    "reserved": "0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 "
    "203.0.113.0/24 240.0.0.0/4 2001::/23 2001:db8::/32 3fff::/20",
}
_NETWORKS = [(ip_network(one), kind) for kind, listed in _NOT_PUBLIC.items() for one in listed.split()]


def restricted_kind(address: Address) -> str | None:
    """Such as "loopback", or None for a public address. IPv6 that carries IPv4 is judged as that."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    kind = next((kind for network, kind in _NETWORKS if address in network), None)
    return kind or ("reserved" if address.version == 6 and address not in _GLOBAL_UNICAST else None)


def web_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """The URL in one spelling, without its fragment. A refusal never repeats a password."""
    if len(text) > _MOST_CHARACTERS:
        raise Rejected(f"the address is longer than {_MOST_CHARACTERS:,} characters. Give a shorter one.")
    shown = ascii(("..." + text[text.rindex("@") :] if "@" in text else text)[:200])
    malformed = Rejected(f"{shown} is not a web address. Write it like https://example.com/page.")
    try:
        url = httpx2.URL(text.strip()) if base is None else base.join(text.strip())
        url = url.copy_with(fragment=None, raw_path=url.raw_path)
        usable = url.scheme in ("http", "https") and url.host and _HOST.fullmatch(url.raw_host)
    except (httpx2.InvalidURL, ValueError):
        raise malformed from None
    if not usable or not (url.port is None or 0 < url.port < 2**16):
        raise malformed
    if url.userinfo:
        raise Rejected(f"the address of {host_of(url)} holds a user name or a password. Leave that out.")
    return url


def urls_in(text: str) -> list[str]:
    """As people write them, without the brackets and the punctuation around them. None comes twice."""
    urls, at = [], 0
    while found := _WRITTEN.search(text, at):
        written = _before_stray_bracket(found[0])
        urls.append(written.rstrip(".,;:!?'*"))
        at = found.start() + len(written)
    return [url for url in dict.fromkeys(urls) if not url.endswith("://")]


def _before_stray_bracket(text: str) -> str:
    opened: Counter[str] = Counter()
    for place, character in enumerate(text):
        opened[_OPENERS.get(character, character)] += -1 if character in _OPENERS else 1
        if character in _OPENERS and opened[_OPENERS[character]] < 0:
            return text[:place]
    return text


def exact_host(name: str) -> str:
    """A host that a person names, in the spelling that is compared."""
    bare = name.strip()
    try:
        url = web_url(f"http://[{bare}]" if bare.count(":") > 1 and "[" not in bare else f"http://{bare}")
    except Rejected:
        url = None
    if url is None or re.search(r"[/?#]|^[^:]*:[^:]*$|\]:", bare):
        shown = ascii(bare.rpartition("@")[2].partition("?")[0][:100])
        raise UsageError(
            f"{shown} is not a host's exact name. Write it like wiki.internal or 10.0.0.5, "
            "with no scheme, port, path or *."
        )
    return host_of(url).lower().rstrip(".")


def host_of(url: httpx2.URL) -> str:
    """In ASCII, as it is looked up and as a certificate has it."""
    return url.raw_host.decode()
