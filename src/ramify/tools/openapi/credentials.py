"""Which secrets a call is made with, from what the program gave or from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from ramify.errors import UsageError
from ramify.kernel.errors import Denied
from ramify.tools.mcp.variables import Variables
from ramify.tools.openapi.document import Api, Operation
from ramify.tools.openapi.errors import ApiNotSetUp
from ramify.tools.openapi.names import variable_name
from ramify.tools.openapi.security import Scheme
from ramify.tools.openapi.servers import checked_address

Auth: TypeAlias = str | Mapping[str, str | Mapping[str, str]]

_LOGIN = {"username", "password"}
_CLIENT = {"client_id", "client_secret"}


@dataclass(frozen=True)
class Credential:
    name: str
    scheme: Scheme
    scopes: list[str]
    parts: dict[str, str] = field(repr=False)
    """A `secret`, a login or a client."""
    variables: list[str] = field(repr=False)
    """The values that were filled into a key, as in `Token key=${KEY}`."""


class Credentials:
    """Variables are read at each call, so that a replay needs none."""

    def __init__(self, api: Api, auth: Auth | None) -> None:
        self._api = api
        if isinstance(auth, str):
            if len(api.schemes) > 1:
                raise UsageError(f"{api.title} has several schemes. {self._how_to_name()}")
            auth = dict.fromkeys(api.schemes, auth)
        if auth is not None and not isinstance(auth, Mapping):
            raise UsageError(f"auth must be a secret, or secrets by scheme. {self._how_to_name()}")
        self._given = None if auth is None else {name: self._parts(name, one) for name, one in auth.items()}

    def for_operation(self, operation: Operation) -> list[Credential]:
        """Those of the first requirement that can be met. Going without comes last."""
        known = self._from_environment() if self._given is None else self._given
        for requirement in sorted(operation.security, key=lambda schemes: not schemes):
            if requirement.keys() <= known.keys():
                return [self._filled(name, scopes, known[name]) for name, scopes in requirement.items()]
        ways = ", or ".join(" and ".join(map(self._source, one)) for one in operation.security)
        # With credentials for its other operations, an agent may find another way.
        raise (Denied if known else ApiNotSetUp)(
            f"{operation.spec.name} of {self._api.title} needs credentials: {ways}."
        )

    def _parts(self, name: str, given: object) -> dict[str, str]:
        if (scheme := self._api.schemes.get(name)) is None:
            raise UsageError(f"auth names a scheme that {self._api.title} lacks. {self._how_to_name()}")
        if scheme.kind == "unsupported":
            raise UsageError(f"Ramify cannot use the scheme {name}. Use another, or a proxy that adds it.")
        if isinstance(given, str) and given.strip():
            return {"secret": given}
        if isinstance(given, Mapping) and all(isinstance(value, str) for value in given.values()):
            if scheme.kind == "basic" and given.keys() == _LOGIN:
                return dict(given)
            if scheme.kind == "bearer" and given.keys() - {"token_url"} == _CLIENT:
                if "token_url" in given or not scheme.token_url:
                    checked_address(given.get("token_url"), f"the token_url of {name}")
                return dict(given)
        forms = {"basic": ", or a username and a password", "bearer": ", or a client_id and a client_secret"}
        raise UsageError(f"the auth for {name} must be text that is not empty{forms.get(scheme.kind, '')}.")

    def _from_environment(self) -> dict[str, dict[str, str]]:
        found = {}
        for name, scheme in self._api.schemes.items():
            variable = variable_name(self._api.title, name)
            client = {part: f"{variable}_{part.upper()}" for part in _CLIENT}
            if scheme.kind != "unsupported" and os.environ.get(variable):
                found[name] = {"secret": f"${{{variable}}}"}
            elif scheme.token_url and all(map(os.environ.get, client.values())):
                found[name] = {part: f"${{{one}}}" for part, one in client.items()}
        return found

    def _filled(self, name: str, scopes: list[str], parts: dict[str, str]) -> Credential:
        variables = Variables(Path.cwd(), if_unset="Set it.")
        try:
            filled = {part: variables.fill(value).strip("\r\n") for part, value in parts.items()}
        except UsageError as error:
            raise ApiNotSetUp(f"the auth for {name} of {self._api.title}: {error}") from None
        scheme = self._api.schemes[name]
        keys = [value.strip() for value in variables.used.values() if scheme.kind == "key"]
        return Credential(name, scheme, scopes, filled, keys)

    def _source(self, name: str) -> str:
        scheme, variable = self._api.schemes[name], variable_name(self._api.title, name)
        if scheme.kind == "unsupported":
            return f"{name}, which Ramify cannot use"
        if self._given is not None:
            return f"give {name} in `auth`"
        client = f" (or {variable}_CLIENT_ID and {variable}_CLIENT_SECRET)" if scheme.token_url else ""
        return f"set {variable}{' to user:password' if scheme.kind == 'basic' else client}"

    def _how_to_name(self) -> str:
        names = list(self._api.schemes)
        return f"Write auth={{{names[0]!r}: …}}. Its schemes are: {', '.join(names)}."
