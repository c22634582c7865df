"""Tells web pages from other files, and those with tables from those without, at little cost."""

import re
from pathlib import Path

from ramify.files.reading import UnreadableFile

_PROLOGUE = rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\s|<\?xml[^>]*>|<!--(?>.*?-->))*+"
_PAGE = re.compile(_PROLOGUE + rb"<(!doctype\s+html|html|table|meta|head|body)[\s>]", re.I | re.S)
_FRAGMENT = re.compile(
    _PROLOGUE + rb"<(style|script|link|title|div|span|center|font|h\d|p|br?)\b", re.I | re.S
)
_OWN_REPORT = re.compile(rb'<meta name="generator" content="Ramify\b')
_START_BYTES = 2**12
_SEARCHED_BYTES = 2**25


def starts_as_page(start: bytes, *, is_workbook: bool) -> bool:
    """A cell of a CSV file may hold `<b>`, but a workbook that starts so is no workbook."""
    text = start.replace(b"\0", b"")
    return bool(_PAGE.match(text) or (is_workbook and _FRAGMENT.match(text)))


def may_hold_table(page: Path) -> bool:
    """Ramify's own reports do not: what they show is a result, not data."""
    try:
        with page.open("rb") as file:
            data = file.read(_SEARCHED_BYTES)
    except OSError:
        return True  # Whoever reads it says why it cannot be read.
    return not _OWN_REPORT.search(data, 0, _START_BYTES) and b"<table" in data.replace(b"\0", b"").lower()


def holds_table(page: Path) -> bool:
    from ramify.files.markup.parser import read_page

    try:
        return may_hold_table(page) and bool(read_page(page, None, is_export=False)[0].tables)
    except (OSError, UnreadableFile):
        return True
