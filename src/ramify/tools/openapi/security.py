"""The ways in which a document says that a caller proves who it is."""

import re
from dataclasses import dataclass
from typing import Literal

from ramify.tools.openapi.fields import Node, listed, mapping, text, texts
from ramify.tools.openapi.references import References

Requirement = dict[str, list[str]]
"""Schemes that are all needed, each with its scopes."""

_TOKEN_NOTE = re.compile(r"\W*(?:auth\w*|access|api|bearer|oauth2?) token", re.I)


@dataclass(frozen=True)
class Scheme:
    kind: Literal["key", "basic", "bearer", "unsupported"]
    place: str = "header"
    name: str = "Authorization"
    token_url: str = ""
    """Where OAuth 2's client credentials are exchanged for a token."""


class Security:
    def __init__(self, root: Node, references: References) -> None:
        declared = mapping(root.get("components")).get("securitySchemes") or root.get("securityDefinitions")
        self.schemes = {name: _scheme(references.followed(raw)) for name, raw in mapping(declared).items()}
        self.schemes = self.schemes or {"token": Scheme("bearer")}
        self._everywhere = root.get("security")

    def requirements(
        self, operation: Node, parameters: list[Node], is_ever_stated: bool
    ) -> list[Requirement]:
        """Any one of them is enough. If the document never states any, each scheme is welcome."""
        stated = operation.get("security", self._everywhere)
        if not stated and any(self._is_at(one, Scheme("key")) for one in parameters):
            self.schemes.setdefault("Authorization", Scheme("key"))
            return [{"Authorization": []}, *({name: []} for name in self.schemes), {}]
        if stated is None and not is_ever_stated:
            return [*({name: []} for name in self.schemes), {}]
        found = [{name: texts(scopes) for name, scopes in mapping(one).items()} for one in listed(stated)]
        for name in (name for requirement in found for name in requirement):
            self.schemes.setdefault(name, Scheme("bearer"))
        return found or [{}]

    def is_credential(self, parameter: Node, requirements: list[Requirement]) -> bool:
        """Whether it only repeats a scheme, so that a model must not be asked for it."""
        schemes = [self.schemes[name] for requirement in requirements for name in requirement]
        is_token = parameter.get("name") in ("token", "access_token") and parameter.get("in") != "path"
        if is_token and all(requirements) and any(scheme.kind == "bearer" for scheme in schemes):
            return parameter.get("in") == "header" or bool(
                _TOKEN_NOTE.match(text(parameter.get("description")))
            )
        return any(self._is_at(parameter, scheme) for scheme in schemes)

    @staticmethod
    def _is_at(parameter: Node, scheme: Scheme) -> bool:
        return (
            parameter.get("in") == scheme.place and text(parameter.get("name")).lower() == scheme.name.lower()
        )


def _scheme(raw: Node) -> Scheme:
    kind, how = text(raw.get("type")).lower(), text(raw.get("scheme")).lower()
    place, name = text(raw.get("in")).lower(), text(raw.get("name"))
    if kind == "apikey" and name and place in ("header", "query", "cookie"):
        return Scheme("key", place, name)
    if kind == "basic" or (kind, how) == ("http", "basic"):
        return Scheme("basic")
    if kind in ("oauth2", "openidconnect") or (kind, how) == ("http", "bearer"):
        flow = raw if raw.get("flow") == "application" else mapping(raw.get("flows")).get("clientCredentials")
        return Scheme("bearer", token_url=text(mapping(flow).get("tokenUrl")))
    return Scheme("key") if kind == "http" and how != "digest" else Scheme("unsupported")
