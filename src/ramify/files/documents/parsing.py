"""From bytes to a document, in this process."""

from dataclasses import replace
from email.message import Message
from pathlib import PurePath

from ramify.files.documents.document import Document, UnreadableDocument, one_line
from ramify.files.documents.formats import Format, format_of
from ramify.files.documents.mail import read_email, read_mailbox
from ramify.files.documents.pdf.reader import read_pdf
from ramify.files.documents.text import decoded, read_markdown, read_text
from ramify.files.documents.web_page import declared_charset, read_web_page
from ramify.files.reading import UnreadableFile

OVER_MEMORY = "it takes too much memory to read. Split it, or save it again."
_MAX_TEXT_BYTES = 32 * 2**20
_MAX_DEPTH = 5


def parse(data: bytes, name: str, content_type: str, depth: int = 0) -> Document:
    """`depth` counts the emails that it is inside. Whatever a library raises becomes a refusal."""
    if depth > _MAX_DEPTH:
        raise UnreadableDocument(f"it is inside over {_MAX_DEPTH} other messages. Save it on its own.")
    header = Message()
    header["Content-Type"] = content_type
    try:
        kind, warning = format_of(data, name, header.get_content_type())
        document = _read(kind, data, header.get_content_charset(), depth)
    except UnreadableDocument:
        raise
    except UnreadableFile as error:
        raise UnreadableDocument(str(error)) from error
    except MemoryError as error:
        raise UnreadableDocument(OVER_MEMORY) from error
    except Exception as error:
        cause = one_line(str(error))[:200] or type(error).__name__
        raise UnreadableDocument(f"it is damaged ({cause}). Download or save it again.") from error
    if not document.blocks:
        cure = (
            "If scripts make the page, print it to PDF."
            if kind == "HTML"
            else "If it is a scan, run OCR on it."
        )
        raise UnreadableDocument(f"it has no text. {cure}")
    first = document.blocks[0]
    return replace(
        document,
        title=document.title or (first.text if first.kind == "heading" else one_line(PurePath(name).stem)),
        warnings=(*filter(None, [warning]), *document.warnings),
    )


def _read(kind: Format, data: bytes, charset: str | None, depth: int) -> Document:
    def read_part(data: bytes, name: str, content_type: str) -> Document:
        return parse(data, name, content_type, depth + 1)

    match kind:
        case "PDF":
            return read_pdf(data)
        case "Word":
            from ramify.files.documents.office.word import read_word

            return read_word(data)
        case "PowerPoint":
            from ramify.files.documents.office.slides import read_slides

            return read_slides(data)
        case "email":
            return read_email(data, read_part)
        case "mailbox":
            return read_mailbox(data, read_part)
    if len(data) > _MAX_TEXT_BYTES:
        raise UnreadableDocument(f"it is over {_MAX_TEXT_BYTES // 2**20} MB of {kind}. Split it.")
    if kind == "HTML":
        return read_web_page(decoded(data, charset or declared_charset(data)))
    return (read_markdown if kind == "Markdown" else read_text)(decoded(data, charset))
