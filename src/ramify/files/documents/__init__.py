"""Reading users' documents as blocks of text, each with its page and its headings."""

from ramify.files.documents.document import Block, Document, UnreadableDocument
from ramify.files.documents.opening import read_document, read_document_bytes

__all__ = ["Block", "Document", "UnreadableDocument", "read_document", "read_document_bytes"]
