"""Lets in only the holder of the token, and no web page but Ramify's own."""

import os
import re
import secrets
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ramify.errors import UsageError
from ramify.server.errors import TooLarge
from ramify.server.marks import server_folder

LONGEST_BODY = 16 * 1024**2
"""Uploads have a limit of their own."""
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.I)
_TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)
_TOO_LONG = f"a request may have {LONGEST_BODY // 1024**2} MiB. Send files as an upload."
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


def load_token() -> str:
    """It is kept, so that an open page still works after a restart."""
    if given := os.environ.get("RAMIFY_TOKEN"):
        if not _TOKEN.fullmatch(given):
            raise UsageError("RAMIFY_TOKEN must be 16 to 200 letters, digits, dots, dashes or underscores.")
        return given
    file = server_folder() / "token"
    if not (file.exists() and _TOKEN.fullmatch(file.read_text("ascii", "replace"))):
        file.touch(0o600)
        file.write_text(secrets.token_urlsafe(24))
    return file.read_text()


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token
        self.ticket: str | None = secrets.token_urlsafe(24)
        """Good for one visit. Other users can see the command that opens a browser, so that has no token."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        is_upload = scope.get("method") == "PUT" and scope["path"].startswith("/api/uploads/")
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > LONGEST_BODY:
                raise TooLarge(_TOO_LONG)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        respond = self._turned_away(HTTPConnection(scope), is_upload) or self._app
        await respond(scope, receive if is_upload else receive_within_limit, send_with_headers)

    def _turned_away(self, request: HTTPConnection, is_upload: bool) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _LOOPBACK.fullmatch(host):
            return _refusal(403, "this server answers only to 127.0.0.1 and localhost.")
        if origin is not None and origin.lower() != f"http://{host.lower()}":
            return _refusal(403, "another web page may not use this server.")
        if self.ticket and _are_equal(request.query_params.get("ticket", ""), self.ticket):
            self.ticket = None
            return RedirectResponse(f"/?token={quote(self._token)}", 303)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if not _are_equal(given, self._token):
            cure = (
                "Open the whole address that `ramify serve` printed, or send `Authorization: Bearer TOKEN`."
            )
            return _refusal(401, f"the token is missing or wrong. {cure}", {"www-authenticate": "Bearer"})
        if not is_upload and int(request.headers.get("content-length", 0)) > LONGEST_BODY:
            return _refusal(413, _TOO_LONG)
        return None


def _are_equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, headers)
