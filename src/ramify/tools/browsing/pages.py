"""`Web`: leave to fetch pages."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote

from pydantic import BaseModel

from ramify.kernel.artifact import Artifact
from ramify.kernel.context import off_the_loop
from ramify.kernel.errors import Denied, Rejected
from ramify.kernel.live import Live
from ramify.kernel.scope import current_place
from ramify.kernel.task import tool
from ramify.tools.browsing.addresses import exact_host, host_of, web_url
from ramify.tools.browsing.pacing import Allowance, checked_timeout
from ramify.tools.browsing.robots import Robots
from ramify.tools.browsing.visitor import Reply, Visitor

_MEDIA_TYPE = re.compile(r"[\w.+-]{1,127}/[\w.+-]{1,127}", re.ASCII)
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w.:+-]{1,40})", re.ASCII)


class Page(BaseModel):
    url: str
    """Where the redirects ended."""
    media_type: str | None
    charset: str | None
    """Like the media type, it is what the server said, in lower case."""
    content: Artifact


class Web:
    """Only code that is handed one can fetch. `timeout` is each page's seconds on the network."""

    def __init__(self, *, private_hosts: Iterable[str] = (), timeout: float = 30) -> None:
        self.private_hosts = frozenset(map(exact_host, private_hosts))
        self.timeout = checked_timeout(timeout)

    async def fetch(self, url: str) -> Page:
        """One step, named `fetch_page`. Raises `Denied` if a rule forbids it, and `Rejected` if it fails."""
        address = str(web_url(url))  # before the step, so that a password never reaches the journal
        return await _fetch(address, self)


@dataclass
class _Visit:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    outcome: Page | Denied | Rejected | None = None


@tool(name="fetch_page", effect="pure")
async def _fetch(url: str, web: Live[Web]) -> Page:
    """Steps of one run that have the same leave share one request, and its failure."""
    scope, _ = current_place("The web")
    leave = (scope.step and scope.step.authority, web.private_hosts, web.timeout)
    visit: _Visit = scope.run.resources.setdefault(__name__, {}).setdefault((url, leave), _Visit())
    async with visit.turn:
        if visit.outcome is None:
            try:
                visit.outcome = await _download(url, web)
            except (Denied, Rejected) as failure:
                visit.outcome = failure
    if isinstance(visit.outcome, Page):
        return visit.outcome
    raise type(visit.outcome)(str(visit.outcome))


async def _download(url: str, web: Web) -> Page:
    admit = partial(Robots.of_run().admit, seconds=web.timeout, private_hosts=web.private_hosts)
    reply = await Visitor.of_run().follow(
        web_url(url), Allowance(web.timeout), web.private_hosts, admit=admit
    )
    if not reply.response.is_success:
        raise Rejected(f"{reply.url} answered {reply.status}. {_cure(reply)}")
    keep = partial(Artifact.from_bytes, reply.content, _file_name(reply))
    declared = reply.response.headers.get("content-type", "").lower()
    media_type, charset = _MEDIA_TYPE.match(declared), _CHARSET.search(declared)
    return Page(
        url=str(reply.url),
        media_type=media_type[0] if media_type else None,
        charset=charset[1] if charset else None,
        content=await off_the_loop(keep),
    )


def _file_name(reply: Reply) -> str:
    last = unquote(reply.url.raw_path.decode().partition("?")[0].rpartition("/")[2])
    return re.sub(r"[^\w.-]", "_", last)[-100:].strip(".") or host_of(reply.url).replace(":", "_")


def _cure(reply: Reply) -> str:
    code = reply.response.status_code
    if reply.wait:
        return f"It asks for a wait of {reply.wait:.0f} seconds. Try again then."
    if code in (401, 402, 403):
        return "If you can open the page, save it and give it as a file."
    return "Try again later." if code == 429 or code >= 500 else "Check the address, or use another source."
