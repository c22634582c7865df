"""The ways in which a document says that a caller proves who it is."""

import re
from dataclasses import dataclass
from typing import Literal

from ramify.tools.openapi.fields import Node, listed, mapping, text, texts
from ramify.tools.openapi.inputs import HEADER_NAME
from ramify.tools.openapi.references import References

Requirement = dict[str, list[str]]
"""Schemes that are all needed, each with its scopes."""

_PLACES = ("header", "query", "cookie")
_KEY_NAME = re.compile(r"(?:x-)?api[_-]?key", re.I)
_TOKEN_NOTE = re.compile(r"\W*(?:auth\w*|access|api|bearer|oauth2?) token", re.I)


@dataclass(frozen=True)
class Scheme:
    kind: Literal["key", "basic", "bearer", "unsupported"]
    place: str = "header"
    name: str = "Authorization"
    token_url: str = ""
    """Where OAuth 2's client credentials are exchanged for a token."""


class Security:
    def __init__(self, root: Node, references: References, operations: list[tuple[Node, list[Node]]]) -> None:
        """Each of the `operations` comes with its parameters, where some documents put their credentials."""
        declared = mapping(
            mapping(root.get("components")).get("securitySchemes") or root.get("securityDefinitions")
        )
        schemes = {name: _scheme(references.followed(raw)) for name, raw in declared.items()}
        self._everywhere = root.get("security")
        stated = [one for raw, _ in operations for one in listed(raw.get("security", self._everywhere))]
        self._is_ever_stated = bool(stated)
        schemes |= {name: Scheme("bearer") for one in stated for name in mapping(one) if name not in schemes}
        for parameter in (one for _, parameters in operations for one in parameters):
            place, name = text(parameter.get("in")), text(parameter.get("name"))
            is_key = _is_at(parameter, Scheme("key")) or (not declared and _KEY_NAME.fullmatch(name))
            if is_key and place in _PLACES and not any(_is_at(parameter, one) for one in schemes.values()):
                schemes.setdefault(name, Scheme("key", place, name))
        self.schemes = schemes or {"token": Scheme("bearer")}

    def requirements(self, operation: Node, parameters: list[Node]) -> list[Requirement]:
        """Any one of them is enough. If the document never states any, each scheme is welcome."""
        if stated := listed(operation.get("security", self._everywhere)):
            return [{name: texts(scopes) for name, scopes in mapping(one).items()} for one in stated]
        welcomes_all = "security" not in operation and not self._is_ever_stated
        welcome: list[Requirement] = [
            {name: []}
            for name, scheme in self.schemes.items()
            if welcomes_all or any(_is_at(one, scheme) for one in parameters)
        ]
        return [*welcome, {}]

    def is_credential(self, parameter: Node, requirements: list[Requirement]) -> bool:
        """Whether it only repeats a scheme, so that a model must not be asked for it."""
        schemes = [self.schemes[name] for requirement in requirements for name in requirement]
        if any(_is_at(parameter, scheme) for scheme in schemes):
            return True
        place, description = parameter.get("in"), text(parameter.get("description"))
        return (
            parameter.get("name") in ("token", "access_token")
            and (place == "header" or (place != "path" and bool(_TOKEN_NOTE.match(description))))
            and all(requirements)
            and any(scheme.kind == "bearer" for scheme in schemes)
        )


def _is_at(parameter: Node, scheme: Scheme) -> bool:
    return parameter.get("in") == scheme.place and text(parameter.get("name")).lower() == scheme.name.lower()


def _scheme(raw: Node) -> Scheme:
    kind, how = text(raw.get("type")).lower(), text(raw.get("scheme")).lower()
    place, name = text(raw.get("in")).lower(), text(raw.get("name"))
    if kind == "apikey" and name and place in _PLACES and (place != "header" or HEADER_NAME.fullmatch(name)):
        return Scheme("key", place, name)
    if kind == "basic" or (kind, how) == ("http", "basic"):
        return Scheme("basic")
    if kind in ("oauth2", "openidconnect") or (kind, how) == ("http", "bearer"):
        flow = raw if raw.get("flow") == "application" else mapping(raw.get("flows")).get("clientCredentials")
        return Scheme("bearer", token_url=text(mapping(flow).get("tokenUrl")))
    return Scheme("key") if kind == "http" and how != "digest" else Scheme("unsupported")
