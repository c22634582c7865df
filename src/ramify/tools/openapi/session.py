"""The calls of one API while an agent has it open: their connections, tokens and secrets."""

import asyncio
import base64
import re
import time
from dataclasses import replace
from urllib.parse import quote, urlencode, urljoin, urlsplit

from ramify.tools.mcp.secrecy import Secrets
from ramify.tools.openapi.credentials import Credential
from ramify.tools.openapi.document import Operation
from ramify.tools.openapi.errors import ApiFailed, ApiNotSetUp
from ramify.tools.openapi.fields import mapping, text
from ramify.tools.openapi.inputs import FORM
from ramify.tools.openapi.replies import Reply, Result
from ramify.tools.openapi.request import HEADER_VALUE, Request
from ramify.tools.openapi.styles import escaped
from ramify.tools.openapi.transport import UNKNOWN_FATE, Transport

_EARLY_SECONDS = 30


class Session:
    def __init__(self, title: str, timeout: float) -> None:
        self._title, self._timeout = title, timeout
        self._transport = Transport()
        self._hidden: set[str] = set()
        self._secrets = Secrets([], [], "")
        self._tokens: dict[tuple[str, ...], tuple[str, float]] = {}
        self._fetching = asyncio.Lock()

    async def call(self, operation: Operation, request: Request, credentials: list[Credential]) -> Result:
        try:
            async with asyncio.timeout(self._timeout):
                had_token = bool(self._tokens) and any("client_id" in one.parts for one in credentials)
                reply = await self._send(operation, request, credentials)
                if reply.status == 401 and had_token:
                    self._tokens.clear()
                    reply = await self._send(operation, request, credentials)
        except TimeoutError:
            fate = "" if operation.read_only else UNKNOWN_FATE
            raise ApiFailed(f"{self._title} did not answer within {self._timeout:g} seconds.{fate}") from None
        if reply.status >= 300 and reply.status != 304:
            raise reply.refusal(self._title, self._secrets)
        return reply.result(self._secrets)

    async def close(self) -> None:
        await self._transport.close()

    async def _send(self, operation: Operation, request: Request, credentials: list[Credential]) -> Reply:
        signed = request
        for credential in credentials:
            self._hide(*credential.variables)
            if "client_id" in credential.parts:
                value = f"Bearer {await self._token(credential, _token_url(credential, operation, request))}"
            else:
                value = self._value(credential)
            signed = _signed(signed, credential, value)
        return await self._transport.send(request, signed, self._secrets)

    def _value(self, credential: Credential) -> str:
        parts, kind = credential.parts, credential.scheme.kind
        if kind == "basic":
            login = parts["secret"] if "secret" in parts else f"{parts['username']}:{parts['password']}"
            user, _, password = login.partition(":")
            return self._basic(user, password)
        secret = parts["secret"].strip()
        self._hide(secret, secret.rpartition(" ")[2])
        return f"Bearer {re.sub(r'(?i)^bearer +', '', secret)}" if kind == "bearer" else secret

    def _basic(self, user: str, password: str) -> str:
        """Some APIs take their key as the user's name, with no password."""
        login = base64.b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
        self._hide(login, password or user)
        return f"Basic {login}"

    async def _token(self, credential: Credential, url: str) -> str:
        key = (url, credential.parts["client_id"], *credential.scopes)
        async with self._fetching:
            if key not in self._tokens or self._tokens[key][1] < time.monotonic():
                self._tokens[key] = await self._fetch_token(credential, url)
            return self._tokens[key][0]

    async def _fetch_token(self, credential: Credential, url: str) -> tuple[str, float]:
        """Servers must take a client in the header, and some take it only in the form."""
        client = {part: credential.parts[part].strip() for part in ("client_id", "client_secret")}
        self._hide(client["client_secret"])
        form = {"grant_type": "client_credentials"}
        form |= {"scope": " ".join(credential.scopes)} if credential.scopes else {}
        login = self._basic(*map(escaped, client.values()))
        for header, fields in (({"Authorization": login}, form), ({}, form | client)):
            headers = {"Accept": "application/json", "Content-Type": FORM, **header}
            request = Request(
                "POST", url, headers=headers, content=urlencode(fields, quote_via=quote).encode()
            )
            reply = await self._transport.send(request, request, self._secrets)
            if reply.status not in (400, 401):
                break
        if reply.status >= 300:
            refusal = reply.refusal(f"the token server of {self._title}", self._secrets)
            if reply.status in (400, 401):
                raise ApiNotSetUp(f"check the client_id and client_secret of {credential.name}: {refusal}")
            raise ApiFailed(str(refusal))
        granted = mapping(reply.value())
        if not (token := text(granted.get("access_token"))):
            raise ApiFailed(f"the token server of {self._title} sent no access_token. Check its address.")
        self._hide(token)
        seconds = text(granted.get("expires_in"))
        return token, time.monotonic() + (float(seconds) if seconds.isdecimal() else 3600) - _EARLY_SECONDS

    def _hide(self, *secrets: str) -> None:
        if not self._hidden.issuperset(secrets):
            self._hidden.update(secrets)
            self._secrets = Secrets([("credential", secret) for secret in self._hidden], [], "")


def _token_url(credential: Credential, operation: Operation, request: Request) -> str:
    """One that the document puts on the API's own host moves with `base_url`."""
    if "token_url" in credential.parts:
        return credential.parts["token_url"]
    try:
        named = urlsplit(credential.scheme.token_url)
        if named.netloc and named.netloc == urlsplit(operation.server).netloc:
            named = named._replace(scheme="", netloc="")
        return urljoin(request.address + "/", named.geturl())
    except ValueError:
        raise ApiNotSetUp(f"the tokenUrl of {credential.name} is not an address. Give a token_url.") from None


def _signed(request: Request, credential: Credential, value: str) -> Request:
    """A credential takes the place of any argument of its name."""
    place, name = credential.scheme.place, credential.scheme.name
    if not HEADER_VALUE.fullmatch(value) or (place == "cookie" and ";" in value):
        raise ApiNotSetUp(
            f"the secret for {credential.name} has a character that HTTP cannot carry. Paste it again."
        )
    if place == "header":
        others = {key: one for key, one in request.headers.items() if key.lower() != name.lower()}
        return replace(request, headers=others | {name: value})
    name = escaped(name)
    if place == "query":
        return replace(
            request, query=[*(one for one in request.query if one[0] != name), (name, escaped(value))]
        )
    return replace(request, cookies=[*(one for one in request.cookies if one[0] != name), (name, value)])
