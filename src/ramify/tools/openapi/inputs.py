"""What an operation takes: its parameters and its body, as the arguments of one tool."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from ramify.tools.openapi.fields import Node, brief, flag, mapping, text
from ramify.tools.openapi.keywords import LONGEST_NOTE, kinds_of
from ramify.tools.openapi.schemas import Schemas
from ramify.tools.openapi.views import Views

Encoding = Literal["json", "form", "multipart", "text", "binary"]

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

_PLACES = ("path", "query", "header", "cookie")
_OWN_HEADERS = re.compile(
    r"accept(-encoding)?|authorization|connection|content-(length|type)|cookie|host|transfer-encoding", re.I
)
_COLLECTIONS = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_PREFERENCE: tuple[Encoding, ...] = ("json", "form", "multipart", "text", "binary")
_FILE = {
    "description": "A file. Give its text, its base64, or the digest of one that a call returned.",
    "properties": {name: {"type": "string"} for name in ("name", "text", "base64", "digest")},
}


@dataclass(frozen=True, kw_only=True)
class Input:
    name: str
    """As it is sent."""
    place: str
    """`path`, `query`, `header`, `cookie`, `field` for one of the body's, or `body` for all of it."""
    schema: Node
    required: bool = False
    style: str = "form"
    explode: bool = True
    media: str = ""
    """The media type of a value that is sent whole."""
    is_file: bool = False


@dataclass(frozen=True)
class Body:
    media: str
    encoding: Encoding
    required: bool
    fields: dict[str, Input]


def is_json(media: str) -> bool:
    return bool(re.search(r"[/+]json\s*(;|$)", media, re.I))


def is_text(media: str) -> bool:
    return bool(re.search(r"^text/|[/+](xml|yaml|x-yaml|x-ndjson|jsonl|graphql|sql)\s*(;|$)", media, re.I))


class InputReader:
    def __init__(self, schemas: Schemas, views: Views) -> None:
        self._schemas, self._views = schemas, views
        self._file = schemas.define("File", _FILE)

    def parameters(self, declared: list[Node], path: str) -> list[Input]:
        """Those of the path come first, whether or not they are declared."""
        found = {(one.place, one.name): one for one in map(self._parameter, declared)}
        in_path = [
            found.get(("path", name)) or self._parameter({"in": "path", "name": name, "type": "string"})
            for name in dict.fromkeys(PLACEHOLDER.findall(path))
        ]
        others = [one for place in _PLACES[1:] for one in found.values() if one.place == place and one.name]
        return in_path + [one for one in others if one.place != "header" or _is_free_header(one.name)]

    def body(self, request: Node) -> tuple[Body | None, list[Input]]:
        """The fields of an object become arguments. Any other body is one argument."""
        content = {media.strip(): mapping(one) for media, one in mapping(request.get("content")).items()}
        if not content:
            return None, []
        schemas = {media: self._schemas.convert(one.get("schema")) for media, one in content.items()}
        encodings = {media: _encoding(media, self._schemas.resolved(schemas[media])) for media in content}
        media = min(content, key=lambda one: (_PREFERENCE.index(encodings[one]), one != "application/json"))
        encoding, required = encodings[media], flag(request.get("required"))
        schema = self._views.writable(self._schemas.resolved(schemas[media]))
        needed, styles = schema.get("required", ()), mapping(content[media].get("encoding"))
        fields = {
            name: self._field(name, field, name in needed, mapping(styles.get(name)), encoding)
            for name, field in schema.get("properties", {}).items()
        }
        if encoding in ("text", "binary"):
            schema = self._file if encoding == "binary" else {"type": "string", "description": media}
            fields = {}
        body = Body(media, encoding, required, fields)
        is_open = schema.keys() & {"anyOf", "allOf"} or schema.get("additionalProperties")
        if fields and not is_open and set(needed) <= fields.keys() and (required or not needed):
            return body, list(fields.values())
        if fields and encoding != "json":
            schema = schema | {"properties": {name: field.schema for name, field in fields.items()}}
        if encoding in ("form", "multipart"):
            schema = schema | {"type": "object"}
        schema = _described(schema, request) if "description" not in schema else schema
        whole = Input(name="body", place="body", schema=schema, required=required)
        return body, [replace(whole, is_file=encoding == "binary")]

    def _parameter(self, raw: Node) -> Input:
        place = text(raw.get("in")).lower()
        media, content = next(iter(mapping(raw.get("content")).items()), ("", None))
        if content is not None or "schema" in raw:
            written = mapping(content).get("schema", raw.get("schema"))
            style = text(raw.get("style")) or ("form" if place in ("query", "cookie") else "simple")
            explode = flag(raw.get("explode", style == "form"))
        else:
            written, (style, explode) = raw, swagger_style(raw)
        return Input(
            name=text(raw.get("name")),
            place=place,
            schema=self._views.writable(_described(self._schemas.convert(written), raw)),
            required=place == "path" or flag(raw.get("required")),
            style=style,
            explode=explode,
            media=media,
        )

    def _field(self, name: str, schema: Node, required: bool, style: Node, encoding: Encoding) -> Input:
        whole = self._schemas.resolved(schema)
        is_list = self._schemas.resolved(whole.get("items", {})).get("format") == "binary"
        is_file = encoding == "multipart" and (is_list or whole.get("format") == "binary")
        if is_file:
            schema = _described({"type": "array", "items": self._file} if is_list else self._file, whole)
        named = text(style.get("style"))
        return Input(
            name=name,
            place="field",
            schema=schema,
            required=required,
            style=named or "form",
            explode=flag(style.get("explode", named in ("", "form"))),
            media=text(style.get("contentType")).partition(",")[0],
            is_file=is_file,
        )


def swagger_body(declared: list[Node], consumes: list[str]) -> Node:
    """Swagger 2's `body` or `formData` parameters, as OpenAPI 3's `requestBody`."""
    if whole := next((one for one in declared if one.get("in") == "body"), None):
        content = {media: {"schema": whole.get("schema")} for media in consumes or ["application/json"]}
        return whole | {"content": content}
    fields = {text(one.get("name")): one for one in declared if one.get("in") == "formData"}
    if not fields:
        return {}
    has_file = any(
        "file" in (one.get("type"), mapping(one.get("items")).get("type")) for one in fields.values()
    )
    required = [name for name, one in fields.items() if flag(one.get("required"))]
    styles: dict[str, Any] = {
        name: dict(zip(("style", "explode"), swagger_style(one), strict=True)) for name, one in fields.items()
    }
    media = MULTIPART if has_file or (MULTIPART in consumes and FORM not in consumes) else FORM
    form = {"schema": {"properties": fields, "required": required}, "encoding": styles}
    return {"required": bool(required), "content": {media: form}}


def swagger_style(parameter: Node) -> tuple[str, bool]:
    collection = text(parameter.get("collectionFormat"))
    return _COLLECTIONS.get(collection, "form"), collection == "multi"


def _encoding(media: str, schema: Node) -> Encoding:
    if media.lower().startswith(FORM):
        return "form"
    if media.lower().startswith(MULTIPART):
        return "multipart"
    is_structured = "properties" in schema or kinds_of(schema) not in ([], ["string"])
    if is_json(media) or (media in ("*/*", "application/*") and is_structured):
        return "json"
    return "text" if is_text(media) and schema.get("format") != "binary" else "binary"


def _described(schema: Node, owner: Node) -> Node:
    description = brief(owner.get("description"), LONGEST_NOTE)
    return schema | {"description": description} if description else schema


def _is_free_header(name: str) -> bool:
    return bool(HEADER_NAME.fullmatch(name)) and not _OWN_HEADERS.fullmatch(name)
