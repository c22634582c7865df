"""The zip archive of an Office file: its parts, the links between them, and its properties."""

import io
import posixpath
import zipfile
from collections.abc import Iterator, Sequence
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from ramify.files.documents.document import Block, Document, UnreadableDocument
from ramify.files.documents.stated import DOI, first_match, stated_authors, stated_title

_MAX_UNPACKED_BYTES = 100 * 2**20


class Package:
    """Only XML is unpacked, so films and pictures count towards no limit."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {member.filename.lower(): member for member in self._archive.infolist()}
        self._room = _MAX_UNPACKED_BYTES
        self.main = self.linked("", "officeDocument")[0]

    def xml(self, part: str) -> Element:
        """Namespaces are dropped, since strict files have others. A link's id becomes `r:id`."""
        member = self._members[part.lower()]
        self._room -= member.file_size
        if self._room < 0:
            raise UnreadableDocument(f"its text unpacks to over {_MAX_UNPACKED_BYTES // 2**20} MB. Split it.")
        if member.flag_bits & 1:
            raise UnreadableDocument("it is protected by a password. Save a copy without one.")
        with self._archive.open(member) as stream:
            root = fromstring(stream.read(member.file_size))  # No more than it declares, if it lies.
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {
                ("r:" if "relationships}" in name else "") + name.rpartition("}")[2]: value
                for name, value in element.attrib.items()
            }
        for choices in root.iter("AlternateContent"):
            del choices[1:]  # The rest say the same for older programs.
        return root

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the part that each id stands for."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for link in self.xml(listing) if listing.lower() in self._members else ():
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if target.lower() in self._members:
                links[link.get("Id", "")] = (link.get("Type", "").rpartition("/")[2], target)
        return links

    def linked(self, part: str, kind: str) -> list[str]:
        return [target for found, target in self.links(part).values() if found == kind]

    def document(self, blocks: Sequence[Block], warnings: Sequence[str]) -> Document:
        core = next(map(self.xml, self.linked("", "core-properties")), Element(""))
        return Document(
            title=stated_title(core.findtext("title")),
            blocks=tuple(blocks),
            authors=stated_authors([core.findtext("creator")]),
            created=first_match(r"\d{4}-\d\d-\d\d", [core.findtext("created")]),
            doi=first_match(DOI, [core.findtext("identifier")]),
            warnings=tuple(warnings),
        )


def outermost(element: Element, *tags: str) -> Iterator[Element]:
    for child in element:
        if child.tag in tags:
            yield child
        else:
            yield from outermost(child, *tags)


def value_of(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val", "")


def is_on(element: Element, path: str) -> bool:
    return value_of(element, path) not in (None, "0", "false", "off")
