"""`Web`: leave to fetch pages."""

import re
from contextvars import ContextVar
from functools import partial
from urllib.parse import unquote

from pydantic import BaseModel

from ramify.kernel.artifact import Artifact
from ramify.kernel.errors import Rejected
from ramify.kernel.scope import current_place
from ramify.kernel.task import tool
from ramify.tools.browsing.addresses import host_of, web_url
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

    def __init__(self, *, timeout: float = 30) -> None:
        self.timeout = checked_timeout(timeout)

    async def fetch(self, url: str) -> Page:
        """One step, named `fetch_page`. Raises `Denied` if a rule forbids it, and `Rejected` if it fails."""
        address = str(web_url(url))  # before the step, so that a password never reaches the journal
        token = _given.set(self)
        try:
            return await _fetch(address)
        finally:
            _given.reset(token)


_given: ContextVar[Web] = ContextVar("ramify_web")


@tool(name="fetch_page", effect="pure")
async def _fetch(url: str) -> Page:
    seconds = _given.get().timeout
    admit = partial(Robots.of_run().admit, seconds=seconds)
    reply = await Visitor.of_run().follow(web_url(url), Allowance(seconds), admit=admit)
    if not reply.response.is_success:
        raise Rejected(f"{reply.url} answered {reply.status}. {_cure(reply)}")
    keep = partial(Artifact.from_bytes, reply.content, _file_name(reply))
    declared = reply.response.headers.get("content-type", "").lower()
    media_type, charset = _MEDIA_TYPE.match(declared), _CHARSET.search(declared)
    return Page(
        url=str(reply.url),
        media_type=media_type[0] if media_type else None,
        charset=charset[1] if charset else None,
        content=await current_place("The web")[0].run.executor.run(keep),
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
