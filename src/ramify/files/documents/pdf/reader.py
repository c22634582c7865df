"""Reads a PDF, and names the pages that it cannot."""

import re
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ramify.files.documents.document import Document, Outline, UnreadableDocument, listed_pages
from ramify.files.documents.pdf.hyphens import Spelling
from ramify.files.documents.pdf.layout import grouped, in_reading_order, rows_of
from ramify.files.documents.pdf.lines import Line, lines_of
from ramify.files.documents.pdf.margins import without_running_lines
from ramify.files.documents.stated import ARXIV_ID, DOI, first_match, stated_authors, stated_title

_MAX_PAGES = 3000
_STAMP_CHARACTERS = 200
"""A scan may have this much real text, from a scanner's stamp or a footer."""
_OCR = "Run text recognition (OCR) on it, as with ocrmypdf."
_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd]")
_ARXIV_STAMP = re.compile(rf"arXiv:({ARXIV_ID}) +\[[\w.-]+\] +(\d\d? \w{{3}} \d{{4}})")
_DOI_LABEL = r"(?:doi:? ?|(?:doi:? ?)?https?://(?:dx\.)?doi\.org/)"
_REFERENCES = re.compile(r"[\d. ]*(references|bibliography|works cited|sources)", re.IGNORECASE)


def read_pdf(data: bytes) -> Document:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UnreadableDocument("it is protected by a password. Save a copy without one.") from error
        raise UnreadableDocument("it is a damaged PDF. Download or export it again.") from error
    pages: list[list[Line]] = []
    scanned, damaged, annotated, warnings = [], [], [], []
    with closing(pdf):
        if len(pdf) > _MAX_PAGES:
            raise UnreadableDocument(f"it has over {_MAX_PAGES:,} pages. Split it.")
        for number in range(1, len(pdf) + 1):
            lines = []
            try:
                with closing(pdf[number - 1]) as page:
                    lines = lines_of(page)
                    if _is_garbled(lines) or _is_scan(page, lines):
                        scanned.append(number)
                    if _has_added_text(page):
                        annotated.append(number)
            except pypdfium2.PdfiumError:
                damaged.append(number)
            pages.append([] if _is_garbled(lines) else lines)
        properties = {
            name: _property(pdf, name) for name in ("Title", "Author", "Subject", "CreationDate", "doi")
        }
        if pdf.get_formtype():
            warnings.append("What was typed into its form was not read. Print it to PDF to have that read.")
        if pdf.count_attachments():
            warnings.append("The files attached to it were not read. Save them beside it.")
    if scanned and all(number in scanned for number, lines in enumerate(pages, 1) if lines):
        raise UnreadableDocument(f"it is scanned, or its text is only drawn. {_OCR}")
    if damaged and not any(pages):
        raise UnreadableDocument("it is a damaged PDF. Download or export it again.")
    if scanned:
        warnings.append(f"Scans or pictures were not read on {listed_pages('page', scanned)}. {_OCR}")
    if damaged:
        warnings.append(f"It is damaged on {listed_pages('page', damaged)}. Download or export it again.")
    if annotated:
        where = listed_pages("page", annotated)
        warnings.append(f"Text boxes added to {where} were not read. Print it to PDF to have them read.")
    blocks = tuple(_outline_of(pages).blocks)
    return replace(_stated(properties, pages[0] if pages else []), blocks=blocks, warnings=tuple(warnings))


def _property(pdf: Any, name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeError:
        return ""


def _has_added_text(page: Any) -> bool:
    """What is typed onto a page in a viewer looks like the rest, but is kept apart from it."""
    import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

    kinds = set()
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        kinds.add(pdfium.FPDFAnnot_GetSubtype(annotation := pdfium.FPDFPage_GetAnnot(page, index)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return pdfium.FPDF_ANNOT_FREETEXT in kinds


def _is_garbled(lines: list[Line]) -> bool:
    text = "".join(line.text for line in lines)
    return 2 * len(_UNMAPPED.findall(text)) > len(text)


def _is_scan(page: Any, lines: list[Line]) -> bool:
    import pypdfium2

    if sum(len(line.text) for line in lines) > _STAMP_CHARACTERS:
        return False
    if not lines:
        return next(page.get_objects(), None) is not None
    covered = 0.0
    for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        covered += (right - left) * (top - bottom)
    has_body = sum(line.margin > 0.13 for line in lines) > 1
    return not has_body and bool(covered > 0.5 * page.get_width() * page.get_height())


def _outline_of(pages: list[list[Line]]) -> Outline:
    sizes: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines):
        sizes[line.size] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    pages = [in_reading_order(lines) for lines in without_running_lines(pages, body_size)]
    _mend_across_pages(pages)
    spelling, outline = Spelling(line.text for lines in pages for line in lines), Outline()
    for outline.page, lines in enumerate(pages, 1):
        for group in grouped(lines):
            text = spelling.joined(line.text for line in group)
            is_large = group[0].size > 1.14 * body_size and len(group) <= 3
            if rows := rows_of(group):
                outline.add_table(rows)
            elif is_large and re.search(r"[^\W\d]{2}", text) and not _ARXIV_STAMP.search(text):
                outline.add_heading(text, -round(group[0].size))
            else:
                outline.add_text(text)
    return outline


def _mend_across_pages(pages: list[list[Line]]) -> None:
    """The end of a broken word goes to the page on which the word starts."""
    for lines, following in pairwise(pages):
        if lines and following and re.search(r"[^\W\d]-$", lines[-1].text):
            first = following[0].pieces[0]
            end, _, rest = first.text.partition(" ")
            if end[0].islower() and rest:
                lines[-1].pieces[-1].text += f"\n{end}"
                first.text = rest


def _stated(properties: dict[str, str], first_page: list[Line]) -> Document:
    """A DOI in a sentence or among references is another work's. Its own is alone, or in a margin."""
    dois = set()
    for line in first_page:
        if _REFERENCES.fullmatch(line.text):
            break
        find = re.search if line.margin < 0.1 else re.fullmatch
        if found := find(rf"(?i){_DOI_LABEL}({DOI})", line.text):
            dois.add(found[1])
    stamp = next(filter(None, (_ARXIV_STAMP.fullmatch(line.text) for line in first_page)), None)
    created = re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", properties["CreationDate"])
    return Document(
        title=stated_title(properties["Title"]),
        authors=stated_authors([properties["Author"]]),
        date=stamp[2] if stamp else None,
        created="-".join(created.groups()) if created else None,
        doi=first_match(DOI, [properties["doi"], properties["Subject"], *(dois if len(dois) == 1 else ())]),
        arxiv_id=stamp[1] if stamp else None,
    )
