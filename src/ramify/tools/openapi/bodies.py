"""A request's body as bytes. A file in it comes from the arguments or from an artifact, never from a path."""

import base64
import hashlib
import json
import mimetypes
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ramify.kernel.artifact import Artifact
from ramify.kernel.errors import Rejected
from ramify.tools.openapi.inputs import FORM, MULTIPART, Body, Input, is_json
from ramify.tools.openapi.styles import as_pairs, as_text, escaped

_BYTES = "application/octet-stream"
_JSON = "application/json"


def encoded(body: Body, value: Any, files: Mapping[str, Artifact]) -> tuple[str, bytes]:
    """Its media type and its content. `files` are those that may be sent, by digest."""
    if body.encoding == "json":
        return _exact(body.media, _JSON), json.dumps(value, ensure_ascii=False).encode()
    if body.encoding == "text":
        return _exact(body.media, "text/plain"), value.encode()
    if body.encoding == "binary":
        name, content = _file(value, files)
        return _exact(body.media, _media_of(name)), content
    fields = [
        (body.fields.get(name) or Input(name=name, place="field", schema={}), item)
        for name, item in value.items()
        if item is not None
    ]
    if body.encoding == "form":
        return FORM, "&".join(f"{k}={v}" for field, item in fields for k, v in _in_form(field, item)).encode()
    parts = [part for field, item in fields for part in _parts(field, item, files)]
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    opening = f"--{boundary}".encode()
    content = b"".join(opening + b"\r\n" + part + b"\r\n" for part in parts) + opening + b"--\r\n"
    return f"{MULTIPART}; boundary={boundary}", content


def _in_form(field: Input, value: Any) -> list[tuple[str, str]]:
    if isinstance(value, dict) and field.style == "form" and field.explode:
        return [(escaped(field.name), escaped(as_text(value)))]
    return as_pairs(field, value)


def _parts(field: Input, value: Any, files: Mapping[str, Artifact]) -> Iterator[bytes]:
    items = value if isinstance(value, list) else [value]
    if field.is_file:
        for name, content in (_file(item, files) for item in items):
            yield _part(field.name, content, _exact(field.media, _media_of(name)), name)
    elif is_json(field.media) or any(isinstance(item, dict | list) for item in items):
        yield _part(field.name, json.dumps(value, ensure_ascii=False).encode(), _exact(field.media, _JSON))
    else:
        for name, item in as_pairs(field, value, str):
            yield _part(name, item.encode(), _exact(field.media, ""))


def _part(name: str, content: bytes, media: str, file_name: str = "") -> bytes:
    named = f'name="{_quoted(name)}"' + (f'; filename="{_quoted(file_name)}"' if file_name else "")
    typed = f"Content-Type: {media}\r\n" if media else ""
    return f"Content-Disposition: form-data; {named}\r\n{typed}\r\n".encode() + content


def _quoted(name: str) -> str:
    return re.sub(r'[\x00-\x1f"\\]', lambda found: escaped(found[0]), name)


def _file(value: Mapping[str, Any], files: Mapping[str, Artifact]) -> tuple[str, bytes]:
    name = re.split(r"[/\\]", value.get("name", ""))[-1]
    match [key for key in ("text", "base64", "digest") if key in value]:
        case ["text"]:
            return name or "file.txt", value["text"].encode()
        case ["base64"]:
            try:
                return name or "file", base64.b64decode("".join(value["base64"].split()), validate=True)
            except ValueError:
                raise Rejected("the file's base64 is not valid. For text, give `text`.") from None
        case ["digest"] if file := files.get(value["digest"]):
            return name or file.name or "file", file.read_bytes()
        case ["digest"]:
            raise Rejected("no call has returned a file with that digest. Give its `text` or `base64`.")
    raise Rejected("a file needs one of `text`, `base64` and `digest`. Nothing is read from a path.")


def _media_of(name: str) -> str:
    return mimetypes.guess_type(name)[0] or _BYTES


def _exact(declared: str, otherwise: str) -> str:
    return declared if re.fullmatch(r"[\w.+-]+/[\w.+-]+( ?;[ -~]*)?", declared, re.ASCII) else otherwise
