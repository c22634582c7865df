"""Following `$ref`s, within a document and to the files beside it. Nothing is fetched."""

import posixpath
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ramify.errors import UsageError
from ramify.tools.openapi.fields import Node, mapping
from ramify.tools.openapi.parsing import parse_file

_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*:|//|\\\\")


class Unresolved(UsageError):
    """A `$ref` leads nowhere, or to the network."""


class References:
    def __init__(self, root: Node, file: Path | None) -> None:
        self._file = file and file.absolute()
        self.documents: dict[str, Any] = {"": root}
        """By their paths from the root's folder."""

    def canonical(self, reference: str, within: str = "") -> str:
        """The same text for every way to write it, as if in the root document."""
        file, _, pointer = reference.partition("#")
        if _ADDRESS.match(file):
            return reference
        file = posixpath.normpath(posixpath.join(posixpath.dirname(within), file)) if file else within
        return f"{'' if self._file and file == self._file.name else file}#{pointer}"

    def target(self, reference: str) -> Any:
        file, _, pointer = self.canonical(reference).partition("#")
        if _ADDRESS.match(file):
            raise Unresolved(f"the $ref {reference!r} is not fetched. Save that file beside the document.")
        if file not in self.documents:
            self.documents[file] = self._rebased(parse_file(self._beside(file)), file)
        node = self.documents[file]
        for part in unquote(pointer).removeprefix("/").split("/") if pointer else ():
            key = part.replace("~1", "/").replace("~0", "~")
            try:
                node = node[int(key)] if isinstance(node, list) else mapping(node)[key]
            except (LookupError, ValueError):
                raise Unresolved(f"the $ref {reference!r} leads nowhere. Correct it.") from None
        return node

    def followed(self, value: object) -> Node:
        """The object that it is or refers to. Fields beside a `$ref` win."""
        node, seen = mapping(value), set()
        while isinstance(reference := node.get("$ref"), str):
            if reference in seen:
                raise Unresolved(f"the $ref {reference!r} leads only to itself. Correct it.")
            seen.add(reference)
            node = mapping(self.target(reference)) | {k: v for k, v in node.items() if k != "$ref"}
        return node

    def _beside(self, name: str) -> Path:
        if self._file is None:
            raise UsageError(f"it refers to the file {name!r}. Give the document's path, not its content.")
        folder = self._file.parent.resolve()
        try:
            file = (folder / unquote(name)).resolve()
            if not file.is_relative_to(folder):
                raise UsageError(f"it refers to {name!r}, outside its folder. Move that file into {folder}.")
            if file.is_file():
                return file
        except (OSError, ValueError):
            pass
        raise UsageError(f"it refers to the file {name!r}, which is missing. Put it in {folder}.")

    def _rebased(self, node: Any, file: str) -> Any:
        if isinstance(node, list):
            return [self._rebased(item, file) for item in node]
        if not isinstance(node, dict):
            return node
        return {
            k: self.canonical(v, file) if k == "$ref" and isinstance(v, str) else self._rebased(v, file)
            for k, v in node.items()
        }
