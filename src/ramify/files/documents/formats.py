"""Tells a document's format. Its first bytes count for more than its name or its media type."""

import io
import re
import zipfile
from pathlib import PurePath
from typing import Literal

from ramify.files.documents.document import UnreadableDocument
from ramify.files.markup.recognising import starts_as_page

Format = Literal["PDF", "Word", "PowerPoint", "HTML", "Markdown", "text", "email", "mailbox"]

_SUFFIXES: dict[Format, set[str]] = {
    "PDF": {".pdf"},
    "Word": {".docx", ".docm", ".dotx"},
    "PowerPoint": {".pptx", ".pptm", ".ppsx"},
    "HTML": {".html", ".htm", ".xhtml"},
    "Markdown": {".md", ".markdown", ".mdx"},
    "text": {".txt", ".text", ".rst", ".tex", ".adoc", ".org"},
    "email": {".eml", ".mht", ".mhtml"},
    "mailbox": {".mbox"},
}
_TO_CONVERT = {".doc", ".ppt", ".pps", ".msg", ".rtf", ".odt", ".odp", ".pages", ".epub"}
_OFFICE = "application/vnd.openxmlformats-officedocument"
_MEDIA_TYPES: dict[str, Format] = {
    "application/pdf": "PDF",
    f"{_OFFICE}.wordprocessingml.document": "Word",
    f"{_OFFICE}.presentationml.presentation": "PowerPoint",
    "text/html": "HTML",
    "application/xhtml+xml": "HTML",
    "text/markdown": "Markdown",
    "message/rfc822": "email",
    "application/mbox": "mailbox",
}
_BINARY = ("PDF", "Word", "PowerPoint")
_WORKBOOK = "it is a workbook, not a document. Read it with `ramify tables`."
_CONVERT = "Save it as PDF, .docx or .pptx."
_OLD_OFFICE_STREAMS = {
    "__substg1.0_": "it is an Outlook .msg file. Save the message as .eml or PDF.",
    "EncryptedPackage": "it is protected by a password. Save a copy without one.",
    "PowerPoint Document": "it is in PowerPoint's old .ppt format. Save it as .pptx or PDF.",
    "WordDocument": "it is in Word's old .doc format. Save it as .docx or PDF.",
    "Workbook": _WORKBOOK,
}
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*")
_MAILBOX = re.compile(rb"From \S+ .*\d\d:\d\d.*\n[\w-]+:")
_EMAIL = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+?(?i:mime-version|message-id):")


def has_document_name(name: str) -> bool:
    """Also true of the formats that get a message on how to convert them."""
    return _by_name(name) is not None or PurePath(name).suffix.lower() in _TO_CONVERT


def format_of(data: bytes, name: str, media_type: str) -> tuple[Format, str | None]:
    """With a warning, if it is not what it claims to be."""
    if PurePath(name).name.startswith("~$") and len(data) < 1024:
        raise UnreadableDocument(
            "it is the lock file that Office keeps beside an open document. Give the document itself."
        )
    if not data or data.isspace():
        raise UnreadableDocument("it is empty. Download or save it again.")
    claimed = _MEDIA_TYPES.get(media_type) or _by_name(name)
    found = _by_content(data, claimed)
    if found is None and claimed in _BINARY:
        raise UnreadableDocument(
            f"it is not the {claimed} file that it claims to be. Download it again, or correct its extension."
        )
    if found and claimed and found != claimed and {found, claimed} != {"email", "mailbox"}:
        return (
            found,
            f"It is {found}, not {claimed}, and was read so. Correct its extension, or get it again.",
        )
    return found or claimed or "text", None


def _by_name(name: str) -> Format | None:
    suffix = PurePath(name).suffix.lower()
    return next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes), None)


def _by_content(data: bytes, claimed: Format | None) -> Format | None:
    start = data[:8192].removeprefix(b"\xef\xbb\xbf")
    if start.startswith(b"%PDF-") or (claimed == "PDF" and b"%PDF-" in start[:1024]):
        return "PDF"
    if start.startswith(b"PK\3\4"):
        return _of_archive(data)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        reasons = (why for stream, why in _OLD_OFFICE_STREAMS.items() if stream.encode("utf-16-le") in data)
        raise UnreadableDocument(next(reasons, f"it is in an old Office format. {_CONVERT}"))
    if start.startswith(b"{\\rtf"):
        raise UnreadableDocument(f"it is in Rich Text Format. {_CONVERT}")
    if _PICTURE.match(start):
        raise UnreadableDocument("it is a picture. Make a PDF of it with text recognition (OCR).")
    if claimed != "Markdown" and starts_as_page(start, is_workbook=False):
        return "HTML"
    if _MAILBOX.match(start):
        return "mailbox"
    return "email" if claimed is None and _EMAIL.match(start) else None


def _of_archive(data: bytes) -> Format:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        folders = {name.partition("/")[0] for name in archive.namelist()}
    if "[Content_Types].xml" not in folders or folders.isdisjoint({"word", "ppt", "xl"}):
        raise UnreadableDocument(
            "it is an archive, or in a format that is not read. Unpack it, or save it as PDF."
        )
    if "xl" in folders:
        raise UnreadableDocument(_WORKBOOK)
    return "Word" if "word" in folders else "PowerPoint"
