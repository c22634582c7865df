"""A web page's text as a reader sees it. Nothing is fetched, and nothing is run."""

import re
from collections import defaultdict
from typing import Any

from ramify.files.documents.document import Document, Outline, UnreadableDocument
from ramify.files.documents.stated import (
    ARXIV_ID,
    DOI,
    first_match,
    stated_authors,
    stated_date,
    stated_title,
)
from ramify.files.documents.unseen import Element, remove_unseen
from ramify.files.markup.elements import Cell, PageTable, TableRow, holds_data
from ramify.files.markup.parser import _CHARSET, _span
from ramify.files.markup.spans import Room, lay_out
from ramify.files.markup.visible_text import VisibleText

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *("dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main"),
    *("ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul", *_HEADINGS),
}
_DATES = ("citation_publication_date", "citation_date", "dc.date", "article:published_time", "date")


def declared_charset(data: bytes) -> str | None:
    found = _CHARSET.search(data, 0, 2**14)
    return found[1].decode() if found else None


def read_web_page(text: str) -> Document:
    from lxml import etree  # type: ignore[import-untyped]

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser shows what follows these tags, and the library drops it.
    text = re.sub(r"(?i)</(?:body|html)\s*>", "", text)
    root = etree.fromstring(text.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise UnreadableDocument("its markup is damaged, or nested too deeply. Print the page to PDF.")
    if root is None:
        return Document()
    meta: dict[str, list[str]] = defaultdict(list)
    for tag in root.iter("meta"):
        meta[(tag.get("name") or tag.get("property") or "").lower()].append(tag.get("content") or "")
    titles = [*meta["citation_title"], *meta["og:title"], root.findtext("head/title")]
    remove_unseen(root)
    page = _Page()
    page.read(root)
    page.end_paragraph()
    return Document(
        title=next(filter(None, map(stated_title, titles)), ""),
        blocks=tuple(page.outline.blocks),
        authors=stated_authors(meta["citation_author"] or meta["dc.creator"] or meta["author"]),
        date=stated_date(next((date for name in _DATES for date in meta[name]), None)),
        doi=first_match(DOI, [*meta["citation_doi"], *meta["dc.identifier"], *meta["prism.doi"]]),
        arxiv_id=first_match(ARXIV_ID, meta["citation_arxiv_id"]),
    )


class _Page:
    def __init__(self) -> None:
        self.outline, self._text, self._room = Outline(), VisibleText(), Room()
        self._number = ""

    def read(self, element: Element) -> None:
        tag = element.tag
        if tag in _BLOCKS:
            self.end_paragraph()
        if tag in _HEADINGS and next(element.iter("p", "table"), None) is None:
            self.outline.add_heading(_text_of(element).finish(), int(tag[1]))
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self.outline.add_text("".join(element.itertext()))
        elif not (tag == "table" and self._read_table(element)):
            self._read_children(element)
        if tag in _BLOCKS:
            self.end_paragraph()

    def end_paragraph(self) -> None:
        if text := self._text.finish():
            self.outline.add_text(self._number + text)
            self._number = ""
        self._text = VisibleText()

    def _read_children(self, element: Element) -> None:
        is_numbered = (
            element.tag == "ol" and element.get("type", "1") == "1" and element.get("reversed") is None
        )
        number = _span(element.get("start"), 10**9) if is_numbered else 0
        self._text.start(element.tag, _link_of(element))
        self._text.add(element.text or "")
        for child in element:
            if is_numbered and child.tag == "li":
                number = _span(child.get("value") or str(number), 10**9)
                self._number, number = f"{number}. ", number + 1
            self.read(child)
            if is_numbered:
                self._number = ""
            self._text.add(child.tail or "")
        self._text.end(element.tag)

    def _read_table(self, element: Element) -> bool:
        """False for one that only lays the page out, or has text outside its cells."""
        if element.get("role") == "presentation" or any(
            True for _ in element.iterdescendants("table", *_HEADINGS)
        ):
            return False
        table = PageTable("", is_furniture=False, is_hidden=False, rows=[*map(_row_of, element.iter("tr"))])
        inside = sum(
            len(_letters(cell))
            for cell in element.iter("td", "th", "caption")
            if cell.getparent().tag == "tr" or cell.tag == "caption"
        )
        if inside != len(_letters(element)) or not holds_data(table, is_export=False):
            return False
        for caption in element.iter("caption"):
            self.outline.add_text(_text_of(caption).finish())
        lines = lay_out(table.rows, self._room)
        header_rows = next(
            (n for n, row in enumerate(row for row in table.rows if row.filled) if not row.is_header), 1
        )
        self.outline.add_table(
            [[cell.text if cell else "" for cell in line] for line in lines], header_rows or 1
        )
        return True


def _letters(element: Element) -> str:
    return "".join("".join(element.itertext()).split())


def _row_of(element: Element) -> TableRow:
    row = TableRow(0, element.getparent().tag, is_hidden=False)
    for cell in element.iter("td", "th"):
        rows, columns = (_span(cell.get(name), 1000) or 1 for name in ("rowspan", "colspan"))
        row.cells.append(Cell(cell.tag == "th", rows, columns, _text_of(cell).finish()))
    return row


def _text_of(element: Element, text: VisibleText | None = None) -> VisibleText:
    text = text or VisibleText()
    text.start(element.tag, _link_of(element))
    text.add(element.text or "")
    for child in element:
        _text_of(child, text).add(child.tail or "")
    text.end(element.tag)
    return text


def _link_of(element: Element) -> dict[str, Any]:
    """Classes are left out: in prose, a `reference` is often a link whose words belong to the sentence."""
    return {"href": element.get("href", "")} if element.tag == "a" else {}
