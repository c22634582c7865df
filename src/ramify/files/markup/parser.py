"""Gathers a page's tables. As in a browser, the end tags of cells and rows may be missing."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

from ramify.files.markup.elements import Cell, PageTable, TableRow, WebPage, holds_data
from ramify.files.markup.visible_text import Attributes, Extent, VisibleText, classes_of, is_hidden
from ramify.files.reading import UnreadableFile
from ramify.files.text.encoding import decode_declared

MAX_PAGE_BYTES = 32 * 2**20
TOO_LARGE = "Save the table that you need as CSV or .xlsx."
_MAX_TABLES = 500
_MAX_DEPTH = 100
_MAX_COLUMN_SPAN = 1000
_MAX_ROW_SPAN = 65534
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_GROUPS = {"thead", "tbody", "tfoot"}
_NOT_TEXT = {"script", "style", "template", "svg", "select", "textarea", "xml"}
_FURNITURE_ROLES = {"presentation", "none", "navigation", "menu", "menubar"}
_FURNITURE_CLASSES = {
    *("nav", "navbar", "navbox", "navbox-inner", "navigation", "menu", "sidebar", "toc"),
    *("breadcrumb", "breadcrumbs", "pager", "pagination"),
}
_CHARSET = re.compile(
    rb"""<(?:meta|\?xml)\b[^<>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE
)
_DECLARED_WITHIN_BYTES = 2**14


def read_page(path: Path, encoding: str | None, *, is_export: bool) -> tuple[WebPage, str | None]:
    """The page, and a note on its encoding."""
    if path.stat().st_size > MAX_PAGE_BYTES:
        raise UnreadableFile(f"it is a web page of over {MAX_PAGE_BYTES // 2**20} MB. {TOO_LARGE}")
    data = path.read_bytes()
    declared = _CHARSET.search(data, 0, _DECLARED_WITHIN_BYTES)
    text, note = decode_declared(data, encoding, declared[1].decode() if declared else None)
    return parse_page(text, is_export=is_export), note


def parse_page(text: str, *, is_export: bool = False) -> WebPage:
    parser = _Parser(is_export)
    try:
        # Not `close`: on tags that never end it takes quadratic time. The space flushes the last text.
        parser.feed(text + " ")
    except ValueError as error:  # A character reference of thousands of digits.
        raise UnreadableFile("it is a damaged web page. Save it again.") from error
    return parser.finish()


@dataclass
class _OpenTable:
    table: PageTable
    place: int
    group: int = 0
    group_tag: str = "tbody"
    row: TableRow | None = None
    cell: Cell | None = None
    """`None` while `text` is that of the caption."""
    text: VisibleText | None = None

    def start_group(self, tag: str) -> None:
        self.end_row()
        self.group, self.group_tag = self.group + 1, tag

    def start_row(self, attributes: Attributes) -> TableRow:
        self.end_row()
        self.row = TableRow(self.group, self.group_tag, is_hidden(attributes))
        self.table.rows.append(self.row)
        return self.row

    def start_cell(self, tag: str, attributes: Attributes) -> None:
        self.end_cell()
        row = self.row or self.start_row({})
        self.cell, self.text = Cell(tag == "th"), VisibleText()
        if attributes:
            self.cell.rows = _span(attributes.get("rowspan"), _MAX_ROW_SPAN) or _MAX_ROW_SPAN
            self.cell.columns = _span(attributes.get("colspan"), _MAX_COLUMN_SPAN) or 1
        if not is_hidden(attributes):
            row.cells.append(self.cell)

    def end_row(self) -> None:
        self.end_cell()
        self.row = None

    def end_cell(self) -> None:
        if self.text and self.cell:
            self.cell.text = self.text.finish()
            self.cell.is_link, self.cell.has_picture = not self.text.has_unlinked_text, self.text.has_picture
        elif self.text:
            self.table.caption = self.text.finish()
        self.cell = self.text = None


class _Parser(HTMLParser):
    def __init__(self, is_export: bool) -> None:
        super().__init__()
        self._is_export = is_export
        self._page = WebPage()
        self._found: dict[int, PageTable] = {}
        self._started = 0
        self._open: list[_OpenTable] = []
        self._not_text: Extent | None = None
        self._navigation: Extent | None = None
        self._heading: VisibleText | None = None
        self._last_heading = ""
        self._has_main_heading = False

    def finish(self) -> WebPage:
        while self._open:
            self._open[-1].table.is_cut_off = True
            self._end_table()
        self._page.tables = [self._found[place] for place in sorted(self._found)]
        return self._page

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._not_text:
            self._not_text.enter(tag)
            return
        attributes = dict(attrs)
        if self._navigation:
            self._navigation.enter(tag)
        elif tag == "nav" or (tag == "div" and attributes.get("role") == "navigation"):
            self._navigation = Extent(tag)
        if tag in _NOT_TEXT:
            self._not_text = Extent(tag)
        elif tag == "table":
            self._start_table(attributes)
        elif tag == "html":
            self._page.language = (attributes.get("lang") or "").lower()
        elif not (self._open and self._start_part_of_table(self._open[-1], tag, attributes)):
            self._start_text(tag, attributes)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag != "table":
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._not_text:
            if self._not_text.ends_with(tag):
                self._not_text = None
            return
        if self._navigation and self._navigation.ends_with(tag):
            self._navigation = None
        if tag in _HEADINGS or tag == "title":
            self._end_heading(tag)
        if self._open and tag == "table":
            self._end_table()
        elif self._open and tag in _GROUPS:
            self._open[-1].start_group("tbody")
        elif self._open and tag == "tr":
            self._open[-1].end_row()
        elif self._open and tag in ("td", "th", "caption"):
            self._open[-1].end_cell()
        else:
            for text in self._texts():
                text.end(tag)

    def handle_data(self, data: str) -> None:
        if not self._not_text:
            for text in self._texts():
                text.add(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """The library fails an assertion on `<![word]>`, which browsers take for a comment."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _texts(self) -> list[VisibleText]:
        return [text for text in (self._heading, self._open[-1].text if self._open else None) if text]

    def _start_text(self, tag: str, attributes: Attributes) -> None:
        for text in self._texts():
            text.start(tag, attributes)
        if tag in _HEADINGS or tag == "title":
            self._heading = VisibleText()
        is_field = tag == "input" and (attributes.get("type") or "text").lower() in ("text", "password")
        if self._open and (is_field or (tag in _HEADINGS and not self._is_export)):
            self._open[-1].table.frames_content = True

    def _end_heading(self, tag: str) -> None:
        if self._heading and not self._navigation:
            text = self._heading.finish()
            if tag in ("title", "h1") and text and not self._has_main_heading:
                self._page.title, self._has_main_heading = text, tag == "h1"
            if tag != "title":
                self._last_heading = text
        self._heading = None

    def _start_part_of_table(self, current: _OpenTable, tag: str, attributes: Attributes) -> bool:
        if tag in ("td", "th"):
            current.start_cell(tag, attributes)
        elif tag == "tr":
            current.start_row(attributes)
        elif tag in _GROUPS:
            current.start_group(tag)
        elif tag == "caption":
            current.end_row()
            current.text = VisibleText()
        else:
            return False
        return True

    def _start_table(self, attributes: Attributes) -> None:
        self._end_heading("")
        if self._open and not self._open[-1].text:
            self._end_table()
        if len(self._open) >= _MAX_DEPTH:
            raise UnreadableFile(f"its tables are nested over {_MAX_DEPTH} deep. {TOO_LARGE}")
        is_furniture = (
            self._navigation is not None
            or attributes.get("role") in _FURNITURE_ROLES
            or not _FURNITURE_CLASSES.isdisjoint(classes_of(attributes))
            or "navigation" in (attributes.get("summary") or "").lower().split()[:1]
        )
        self._started += 1
        self._open.append(
            _OpenTable(PageTable(self._last_heading, is_furniture, is_hidden(attributes)), self._started)
        )

    def _end_table(self) -> None:
        ended = self._open.pop()
        ended.end_row()
        table, outer = ended.table, self._open[-1] if self._open else None
        if is_data := holds_data(table, is_export=self._is_export and not outer):
            self._found[ended.place] = table
            if len(self._found) > _MAX_TABLES:
                raise UnreadableFile(f"it is a web page of over {_MAX_TABLES} tables. {TOO_LARGE}")
        else:
            self._page.other_tables += 1
        if outer and (is_data or table.frames_content):
            outer.table.frames_content = True
        elif outer and outer.text:
            outer.text.add(f" {' '.join(cell.text for row in table.rows for cell in row.cells)} ")


def _span(value: str | None, most: int) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", value or "")
    return min(int(digits[1]), most) if digits else 1
