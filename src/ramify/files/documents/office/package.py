"""Packs an Office file afresh, as a small and regular one that the libraries will open.

They unpack every part, films included, with no limit. They refuse strict files, templates, Word files with
macros, and links to parts that are missing or are spelled in another case.
"""

import io
import posixpath
import re
import zipfile
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from ramify.files.documents.document import UnreadableDocument

_MAX_UNPACKED_BYTES = 100 * 2**20
_STRICT = re.compile(rb"""(=["']http://)purl\.oclc\.org/ooxml/(\w+)/""")
_CONTENT_TYPES = "{http://schemas.openxmlformats.org/package/2006/content-types}"


def repacked(data: bytes, types: dict[str, str]) -> io.BytesIO:
    """`types` has the kinds of link to follow, and the content type of the part that each leads to."""
    source, room = zipfile.ZipFile(io.BytesIO(data)), _MAX_UNPACKED_BYTES
    members = {unquote(member.filename).lower(): member for member in source.infolist()}
    kinds = {kind.rpartition("/")[2]: kind for kind in types}

    def unpacked(part: str) -> bytes:
        nonlocal room
        if (room := room - (member := members[part]).file_size) < 0:
            raise UnreadableDocument(f"its text unpacks to over {_MAX_UNPACKED_BYTES // 2**20} MB. Split it.")
        if member.flag_bits & 1:
            raise UnreadableDocument("it is protected by a password. Save a copy without one.")
        with source.open(member) as stream:
            xml = stream.read(member.file_size)  # No more than it declares, if it lies.
        return _STRICT.sub(rb"\1schemas.openxmlformats.org/\2/2006/", xml)

    listed, waiting, seen = Element(f"{_CONTENT_TYPES}Types"), [""], set()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as target:
        while waiting:
            folder, name = posixpath.split(waiting.pop())
            if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in members:
                continue
            for link in [*(links := fromstring(unpacked(listing)))]:
                kind = kinds.get(link.get("Type", "").rpartition("/")[2])
                part = posixpath.join(folder, unquote(link.get("Target", "")).lower())
                if kind is None or (part := posixpath.normpath(part).lstrip("/")) not in members:
                    links.remove(link)
                    continue
                link.attrib.update(Type=kind, Target=f"/{part}")
                if part not in seen:
                    seen.add(part)
                    waiting.append(part)
                    target.writestr(part, unpacked(part))
                    SubElement(
                        listed, f"{_CONTENT_TYPES}Override", PartName=f"/{part}", ContentType=types[kind]
                    )
            target.writestr(listing, tostring(links))
        target.writestr("[Content_Types].xml", tostring(listed))
    return packed
