"""An OpenAPI 3 or Swagger 2 document, read as a list of operations."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import JsonValue

from ramify.errors import UsageError
from ramify.models.protocol import ToolSpec
from ramify.tools.openapi.fields import Node, brief, flag, listed, mapping, text, texts
from ramify.tools.openapi.inputs import Body, Input, InputReader, is_json, swagger_body
from ramify.tools.openapi.names import Names, operation_name, plain_name
from ramify.tools.openapi.parsing import as_json, parse_file
from ramify.tools.openapi.references import References
from ramify.tools.openapi.schemas import Schemas
from ramify.tools.openapi.security import Requirement, Scheme, Security
from ramify.tools.openapi.servers import server_of
from ramify.tools.openapi.views import Views

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_LONGEST_DESCRIPTION = 500


@dataclass(frozen=True, kw_only=True)
class Operation:
    spec: ToolSpec
    returns: dict[str, JsonValue]
    method: str
    """In capitals."""
    path: str
    tags: list[str]
    server: str
    inputs: dict[str, Input] = field(repr=False)
    """By the name of their argument."""
    body: Body | None = field(repr=False)
    accepts: str
    security: list[Requirement]
    full_schema: Callable[[], Node] = field(repr=False, compare=False)
    """What arguments are checked against, of which `spec` may show less."""

    @property
    def read_only(self) -> bool:
        return self.method in ("GET", "HEAD")


@dataclass(frozen=True, kw_only=True)
class Api:
    title: str
    description: str
    operations: list[Operation] = field(repr=False)
    schemes: dict[str, Scheme]
    warnings: list[str]
    digest: str


def is_openapi(parsed: object) -> bool:
    return isinstance(parsed, Mapping) and any(text(parsed.get(key)) for key in ("openapi", "swagger"))


def read_api(path: Path) -> Api:
    parsed = parse_file(path)
    try:
        return _read(parsed, path)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def api_from(document: Mapping[str, Any]) -> Api:
    try:
        return _read(as_json(dict(document)), None)
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"the document is not JSON: {error}. Give the path of its file.") from None
    except UsageError as error:
        raise UsageError(f"the document: {error}") from None


def _read(root: Any, file: Path | None) -> Api:
    if not is_openapi(root):
        raise UsageError(
            "this is not an OpenAPI document. One has `openapi: 3.…` or `swagger: '2.0'` at its top."
        )
    if (version := text(root.get("openapi") or root.get("swagger")))[:1] not in ("2", "3"):
        raise UsageError(f"its version is {version!r}. Convert it to OpenAPI 3 or Swagger 2.")
    try:
        return _Reader(root, file).api()
    except RecursionError:
        raise UsageError("its schemas are nested too deeply. Give the inner ones names, and $refs.") from None


class _Entry(NamedTuple):
    method: str
    path: str
    item: Node
    """What the operations on its path share."""
    raw: Node
    parameters: list[Node]


class _Reader:
    def __init__(self, root: Node, file: Path | None) -> None:
        self._root, self._file = root, file
        self._references = References(root, file)
        self._schemas = Schemas(self._references)
        self._views = Views(self._schemas)
        self._inputs = InputReader(self._schemas, self._views)

    def api(self) -> Api:
        entries = list(self._entries())
        if not entries:
            raise UsageError("it has no operation. List some under `paths`.")
        security = Security(self._root, self._references, [(one.raw, one.parameters) for one in entries])
        names = Names()
        operations = [self._operation(entry, names, security) for entry in entries]
        info = mapping(self._root.get("info"))
        return Api(
            title=brief(info.get("title"), 200) or (self._file.stem if self._file else "API"),
            description=brief(info.get("description") or info.get("summary"), 4 * _LONGEST_DESCRIPTION),
            operations=operations,
            schemes=security.schemes,
            warnings=list(self._schemas.warnings),
            digest=hashlib.sha256(json.dumps(self._references.documents).encode()).hexdigest(),
        )

    def _entries(self) -> Iterator[_Entry]:
        followed = self._references.followed
        for path, written in followed(self._root.get("paths")).items():
            item = {} if path.startswith("x-") else followed(written)
            for method in item:
                if method.lower() in _METHODS and isinstance(item[method], dict):
                    raw = followed(item[method])
                    both = map(followed, listed(item.get("parameters")) + listed(raw.get("parameters")))
                    parameters = {_identity(one): one for one in both}
                    yield _Entry(method.upper(), path, item, raw, list(parameters.values()))

    def _operation(self, entry: _Entry, names: Names, security: Security) -> Operation:
        method, path, item, raw, declared = entry
        followed = self._references.followed
        name = names.take(
            plain_name(text(raw.get("operationId"))) or operation_name(method, path), method.lower()
        )
        requirements = security.requirements(raw, declared)
        declared = [one for one in declared if not security.is_credential(one, requirements)]
        consumes = texts(raw.get("consumes", self._root.get("consumes")))
        body, in_body = self._inputs.body(
            followed(raw.get("requestBody")) or swagger_body(declared, consumes)
        )
        arguments = Names()
        inputs = {
            arguments.take(one.name, "body" if one.place == "field" else one.place): one
            for one in self._inputs.parameters(declared, path) + in_body
        }
        schema = _arguments(inputs)
        accepts, result = self._result(raw)
        return Operation(
            spec=ToolSpec(
                name=name,
                description=_description(raw, item) or f"{method} {path}",
                parameters=self._views.compact(schema),
            ),
            returns=self._views.outline(self._schemas.convert(result)),
            method=method,
            path=path,
            tags=texts(raw.get("tags")),
            server=server_of(self._root, item, raw),
            inputs=inputs,
            body=body,
            accepts=accepts,
            security=requirements,
            full_schema=partial(self._views.in_full, schema),
        )

    def _result(self, raw: Node) -> tuple[str, object]:
        """The media type to ask for, and the schema of a success in JSON."""
        responses = mapping(raw.get("responses"))
        status = min((code for code in responses if code.startswith("2")), default="default")
        response = self._references.followed(responses.get(status))
        produces = texts(raw.get("produces", self._root.get("produces"))) or ["application/json"]
        content = mapping(response.get("content")) or dict.fromkeys(
            produces * ("schema" in response), response
        )
        media = next(filter(is_json, content), "*/*")
        schema = mapping(content.get(media)).get("schema")
        is_file = mapping(schema).get("type") == "file" or mapping(schema).get("format") == "binary"
        return media, None if is_file or status == "default" else schema


def _identity(parameter: Node) -> tuple[str, str]:
    place, name = text(parameter.get("in")), text(parameter.get("name"))
    return place, name.lower() if place == "header" else name


def _arguments(inputs: dict[str, Input]) -> Node:
    required = [name for name, one in inputs.items() if one.required and "default" not in one.schema]
    return {
        "type": "object",
        "properties": {name: one.schema for name, one in inputs.items()},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _description(raw: Node, item: Node) -> str:
    summary = brief(raw.get("summary") or item.get("summary"), _LONGEST_DESCRIPTION // 2).rstrip(".")
    detail = brief(raw.get("description"), _LONGEST_DESCRIPTION - len(summary))
    whole = detail if detail.lower().startswith(summary.lower()) else f"{summary}. {detail}".strip()
    return f"Deprecated. {whole}".strip() if flag(raw.get("deprecated")) else whole
