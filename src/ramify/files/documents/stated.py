"""What a file states about itself, less the placeholders that programs leave there."""

import re
from collections.abc import Iterable

from ramify.files.documents.document import one_line

DOI = r"10\.\d{4,9}/[^\s\"]*[^\s\".,;)\]]"
ARXIV_ID = r"(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?"
_LONGEST = 1000
_NO_TITLE = re.compile(
    r"\(?(untitled( document)?|anonymous|(word )?document ?\d*|(powerpoint )?presentation ?\d*|slide 1)\)?"
    r"|microsoft (word|powerpoint) - .*|.*\.(docx?|pptx?|pdf|dvi|tex|indd|qxd|html?)|about:blank",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(
    r"\(?(anonymous|unknown|author|admin(istrator)?|owner|((microsoft office|windows) )?user|python-\w+)\)?",
    re.IGNORECASE,
)


def stated_title(text: str | None) -> str:
    title = one_line(text or "")[:_LONGEST]
    return "" if _NO_TITLE.fullmatch(title) else title


def stated_authors(fields: Iterable[str | None]) -> tuple[str, ...]:
    """Only a semicolon parts names, since a comma may be inside one."""
    names = (one_line(name)[:_LONGEST] for text in fields for name in (text or "").split(";"))
    return tuple(dict.fromkeys(name for name in names if name and not _NO_AUTHOR.fullmatch(name)))


def stated_date(text: str | None) -> str | None:
    return one_line(text or "")[:_LONGEST] or None


def first_match(pattern: str, fields: Iterable[str | None]) -> str | None:
    return next((found[0] for text in fields if (found := re.search(pattern, one_line(text or "")))), None)
