"""Emails and mailboxes. A message's text goes under its subject, and an attachment's under its name."""

import base64
import codecs
import email.policy
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from email.message import EmailMessage, MIMEPart
from email.utils import parsedate_to_datetime

from ramify.files.documents.document import Document, Outline, UnreadableDocument, one_line
from ramify.files.documents.formats import has_document_name
from ramify.files.documents.text import decoded, read_text
from ramify.files.documents.web_page import declared_charset, read_web_page

ReadPart = Callable[[bytes, str, str], Document]
"""Takes an attachment's bytes, name and content type."""

_SEPARATOR = re.compile(rb"^From \S+ .*\d\d:\d\d.*\n(?=[\w-]+:)", re.MULTILINE)
_POLICY = email.policy.default.clone(refold_source="none", utf8=True)
"""With both, an attached message keeps its headers' bytes."""
_SHOWN = ("From", "To", "Cc", "Date")
_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}


def read_email(data: bytes, read_part: ReadPart) -> Document:
    message = email.message_from_bytes(_from_first_header(data), policy=_POLICY)
    if not message.keys():
        raise UnreadableDocument("it has none of an email's headers. If it is text, name it .txt.")
    if message.get_content_type() in _ENCRYPTED:
        raise UnreadableDocument(
            "it is encrypted, or wrapped in a signature. Save the opened message as PDF."
        )
    outline, warnings = Outline(), []
    outline.add_heading(subject := _header(message, "Subject"), 1)
    outline.add_text("\n".join(f"{name}: {value}" for name in _SHOWN if (value := _header(message, name))))
    for part in _parts(message):
        name = one_line(part.get_filename() or "")
        try:
            inner = _read_part(part, name, read_part)
        except UnreadableDocument as error:
            warnings.append(f"Skipped the attachment {name or part.get_content_type()}: {error.reason}")
            continue
        above = (*outline.headings, f"Attachment: {name}") if name else outline.headings
        for block in inner.blocks:
            outline.add(replace(block, headings=(*above, *block.headings)))
        warnings += [f"{name or 'An attachment'}: {warning}" for warning in inner.warnings]
    if any("Boundary" in type(defect).__name__ for defect in message.defects):
        warnings.append("The message is cut short or damaged, so some of it may be missing. Save it again.")
    date = None
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(_header(message, "Date")).date().isoformat()
    authors = tuple(filter(None, [_header(message, "From")]))
    return Document(subject, tuple(outline.blocks), authors, date, warnings=tuple(warnings))


def read_mailbox(data: bytes, read_part: ReadPart) -> Document:
    outline, warnings = Outline(), []
    messages = filter(bytes.strip, _SEPARATOR.split(_from_first_header(data)))
    for number, message in enumerate(messages, 1):
        try:
            inner = read_part(re.sub(rb"(?m)^>(>*From )", rb"\1", message), "", "message/rfc822")
        except UnreadableDocument as error:
            warnings.append(f"Skipped message {number}: {error.reason}")
            continue
        for block in inner.blocks:
            outline.add(replace(block, headings=(f"Message {number}", *block.headings)))
        warnings += [f"Message {number}: {warning}" for warning in inner.warnings]
    if warnings and not outline.blocks:
        raise UnreadableDocument(f"none of its messages can be read. {warnings[0]}")
    return Document(blocks=tuple(outline.blocks), warnings=tuple(warnings))


def _from_first_header(data: bytes) -> bytes:
    if b"\0" in data[:4]:
        data = decoded(data, None).encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _header(message: EmailMessage, name: str) -> str:
    """The library fails on some addresses, and on bytes that are not UTF-8. So all are read as subjects."""
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    text = decoded(raw.encode(errors="surrogateescape"), message.get_content_charset())
    return one_line(str(email.policy.default.header_factory("subject", " ".join(text.split()))))


def _parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """Of alternatives, the last that has text: the plain one comes first, and is often a stub."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = [*part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        bodies = [
            each for each in inner if each.is_multipart() or each.get_content_subtype() in ("plain", "html")
        ]
        inner = next(([each] for each in reversed(bodies) if _has_text(each)), inner)
    for each in inner:
        yield from _parts(each)


def _has_text(part: MIMEPart) -> bool:
    """One that has attachments counts, so that they are read or named."""
    if part.get_content_maintype() != "text":
        return any(each.get_filename() and not _is_decoration(each) for each in part.walk()) or any(
            map(_has_text, part.iter_parts())
        )
    with suppress(UnreadableDocument):
        return bool(_read_body(part).blocks)
    return False


def _is_decoration(part: MIMEPart) -> bool:
    kind = part.get_content_type()
    is_placed = ("Content-ID" in part or "Content-Location" in part) and not part.is_attachment()
    return (kind.startswith("image/") and is_placed) or kind.endswith("-signature") or kind == "text/css"


def _read_body(part: MIMEPart) -> Document:
    data, charset = _bytes_of(part), part.get_content_charset()
    if part.get_content_type() == "text/html":
        return read_web_page(decoded(data, charset or declared_charset(data)))
    return read_text(decoded(data, charset))


def _bytes_of(part: MIMEPart) -> bytes:
    if isinstance(data := part.get_payload(decode=True), bytes):
        return data
    data = b"".join(each.as_bytes() for each in part.get_payload() if isinstance(each, MIMEPart))
    if str(part.get("Content-Transfer-Encoding")).strip().lower() == "base64":
        with suppress(ValueError):  # The library leaves an attached message encoded.
            return base64.b64decode(data)
    return data


def _read_part(part: MIMEPart, name: str, read_part: ReadPart) -> Document:
    kind, charset = part.get_content_type(), part.get_content_charset()
    if kind in ("message/rfc822", "message/global"):
        return read_part(_bytes_of(part), name, "message/rfc822")
    if _is_decoration(part):
        return Document()
    if not name and kind.startswith(("text/", "multipart/", "message/")):
        return _read_body(part)
    if not (has_document_name(name) or kind.startswith("text/") or kind == "application/pdf"):
        raise UnreadableDocument("it is not a format of document.")
    return read_part(_bytes_of(part), name, f"{kind}; charset={charset}" if charset else kind)
