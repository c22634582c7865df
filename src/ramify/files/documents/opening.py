"""Reads a document from a file or from bytes, within the limits."""

import stat
from pathlib import Path

from ramify.files.documents.document import Document, UnreadableDocument
from ramify.files.documents.worker import parse_in_child
from ramify.folders import absolute

MAX_BYTES = 200 * 2**20
_TOO_LARGE = f"it is over {MAX_BYTES // 2**20} MB. Split it."


def read_document(path: str | Path) -> Document:
    try:
        return parse_in_child(contents_of(Path(absolute(path))), Path(path).name, "")
    except UnreadableDocument as error:
        raise UnreadableDocument(error.reason, str(path)) from None


def read_document_bytes(data: bytes, media_type: str = "", *, name: str = "") -> Document:
    """`media_type` may be a whole Content-Type header. `name` is a file's name or a URL."""
    try:
        if len(data) > MAX_BYTES:
            raise UnreadableDocument(_TOO_LARGE)
        return parse_in_child(data, name, media_type)
    except UnreadableDocument as error:
        raise UnreadableDocument(error.reason, name or error.name) from None


def contents_of(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableDocument("it is not an ordinary file. Give a document's path.")
        if status.st_size > MAX_BYTES:
            raise UnreadableDocument(_TOO_LARGE)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableDocument(f"{error.strerror}. Check its path and its permissions.") from error
