"""Where a remote agent is, and the token that may go there."""

import os
import re
from urllib.parse import urlsplit

from ramify.errors import UsageError

_CARD_PATH = "/.well-known/agent-card.json"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_TOKEN = re.compile(r"[!-~]+")


class Address:
    def __init__(self, url: str, token: str | None) -> None:
        _refuse_bad_url(url)
        if token is not None and not (isinstance(token, str) and _TOKEN.fullmatch(token.strip())):
            raise UsageError("a token must be ASCII text with no spaces, or ${NAME} to read a variable.")
        self.url = url.rstrip("/")
        self.card_url = self.url if urlsplit(url).path.endswith(".json") else self.url + _CARD_PATH
        self._token = token and token.strip()

    def token(self) -> str | None:
        """A variable is read only now, so that a replay does not need it."""
        named = _VARIABLE.fullmatch(self._token or "")
        if named is None:
            return self._token
        if not _TOKEN.fullmatch(value := os.environ.get(named[1], "").strip()):
            raise UsageError(
                f"the agent at {self.url} needs its token. Set {named[1]} to it, with no spaces."
            )
        return value


def _refuse_bad_url(url: object) -> None:
    """It is not repeated, since it may hold a secret."""
    try:
        parts = urlsplit(url) if isinstance(url, str) and not re.search(r"[\s\\]", url) else None
        is_web = parts and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise UsageError("a remote agent's url must be like https://agent.example.com.")
    assert parts is not None
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError(
            "a remote agent's url is recorded, so it may have no password and no ? or # part. "
            "Give a secret as its `token`."
        )
