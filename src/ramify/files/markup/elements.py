"""A page's tables as they are written, and which of them hold data."""

import re
from dataclasses import dataclass, field

_PROSE_CHARACTERS = 300
_MOSTLY = 0.8


@dataclass(slots=True)
class Cell:
    is_header: bool
    rows: int = 1
    columns: int = 1
    text: str = ""
    is_link: bool = False
    has_picture: bool = False


@dataclass(slots=True)
class TableRow:
    group: int
    """Which `thead`, `tbody` or `tfoot` it is in. A cell spans rows of one group only."""
    group_tag: str
    is_hidden: bool
    cells: list[Cell] = field(default_factory=list)

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.text]

    @property
    def is_header(self) -> bool:
        return self.group_tag == "thead" or all(cell.is_header for cell in self.filled)


@dataclass
class PageTable:
    heading: str
    """The nearest one above it."""
    is_furniture: bool
    """The page says that it is there for layout or navigation."""
    is_hidden: bool
    caption: str = ""
    rows: list[TableRow] = field(default_factory=list)
    frames_content: bool = False
    """It has a heading, a field to type in or a table of data inside it."""
    is_cut_off: bool = False


@dataclass
class WebPage:
    title: str = ""
    language: str = ""
    tables: list[PageTable] = field(default_factory=list)
    """Those that hold data."""
    other_tables: int = 0


def holds_data(table: PageTable, *, is_export: bool) -> bool:
    """An export has no menus, so there even one column or one row counts."""
    rows = [row for row in table.rows if row.filled]
    wide = [row for row in rows if len(row.filled) > 1]
    if table.is_furniture or not rows:
        return False
    top = (wide or rows)[0]
    if top.is_header and top is not rows[-1] and (len(wide) > 1 or not table.frames_content):
        return True
    if table.frames_content:
        return False
    if is_export:
        return True
    if len(wide) < 2 or 2 * len(wide) < len(rows):
        return False
    cells = [cell for row in rows for cell in row.filled if re.search(r"\w", cell.text)]
    prose = sum(len(cell.text) for cell in cells if len(cell.text) > _PROSE_CHARACTERS)
    is_prose = len(rows) < 5 and prose > _MOSTLY * sum(len(cell.text) for cell in cells)
    is_menu = sum(cell.is_link for cell in cells) >= _MOSTLY * len(cells)
    return bool(table.caption) or not (is_prose or is_menu)
