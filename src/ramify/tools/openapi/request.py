"""From a call's arguments to its request, before any credential is added."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from ramify.kernel.artifact import Artifact
from ramify.kernel.errors import Rejected
from ramify.tools.openapi.bodies import encoded
from ramify.tools.openapi.document import Operation
from ramify.tools.openapi.inputs import PLACEHOLDER
from ramify.tools.openapi.styles import Pairs, as_pairs, in_header, in_path

HEADER_VALUE = re.compile(r"[\t -~]*")

_PLAIN_IN_URL = "/%:@!$&'()*+,;=?"


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    query: Pairs = field(default_factory=list)
    """Escaped, as the cookies are."""
    cookies: Pairs = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    content: bytes | None = None
    address: str = ""
    """That of the API."""


def request_for(
    operation: Operation, address: str, arguments: Mapping[str, Any], files: Mapping[str, Artifact]
) -> Request:
    given = [(name, operation.inputs[name], value) for name, value in arguments.items()]
    accepts = operation.accepts if HEADER_VALUE.fullmatch(operation.accepts) else "*/*"
    headers = {"Accept": accepts if accepts == "*/*" else f"{accepts}, */*;q=0.5"}
    for name, one, value in given:
        if one.place == "header":
            headers[one.name] = in_header(one, value).strip(" \t")
            if not HEADER_VALUE.fullmatch(headers[one.name]):
                raise Rejected(f"{name} goes in a header, so it must be ASCII text on one line.")
    fields = {one.name: value for _, one, value in given if one.place == "field"}
    whole = [value for _, one, value in given if one.place == "body"]
    content = None
    if operation.body and (whole or fields or operation.body.required):
        headers["Content-Type"], content = encoded(operation.body, whole[0] if whole else fields, files)
    query, cookies = (
        [pair for _, one, value in given if one.place == place for pair in as_pairs(one, value)]
        for place in ("query", "cookie")
    )
    path = _filled(operation.path, {one.name: in_path(one, v) for _, one, v in given if one.place == "path"})
    return Request(operation.method, address + path, query, cookies, headers, content, address)


def _filled(template: str, values: Mapping[str, str]) -> str:
    """Documents tell operations on one path apart by a `#` part, which is not sent."""
    segments = []
    for segment in template.partition("#")[0].removeprefix("/").split("/"):
        pieces = PLACEHOLDER.split(segment)
        filled = "".join(
            values.get(piece, "") if index % 2 else quote(piece, safe=_PLAIN_IN_URL)
            for index, piece in enumerate(pieces)
        )
        # A server may decode %2F before it resolves the dots, or ignore what follows a semicolon.
        steps = {step.partition(";")[0] for step in re.split(r"[/\\]", unquote(filled.partition("?")[0]))}
        if len(pieces) > 1 and (not filled or steps & {".", ".."}):
            raise Rejected(
                f"{pieces[1]} goes in the path, so it cannot be empty or hold `.` or `..` as a step."
            )
        segments.append(filled)
    return "/" + "/".join(segments)
