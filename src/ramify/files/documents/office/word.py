"""A Word file's text with every tracked change accepted. A note or a text box follows its paragraph."""

import re
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.text.run import Run

from ramify.files.documents.document import RAISED, Document, Outline
from ramify.files.documents.office.numbering import Numbering
from ramify.files.documents.office.package import repacked
from ramify.files.documents.office.shared import Element, document_of
from ramify.files.documents.office.word_markup import is_on, simplified, value_of

_PARTS = {
    RELATIONSHIP_TYPE.OFFICE_DOCUMENT: CONTENT_TYPE.WML_DOCUMENT_MAIN,
    RELATIONSHIP_TYPE.CORE_PROPERTIES: CONTENT_TYPE.OPC_CORE_PROPERTIES,
    RELATIONSHIP_TYPE.STYLES: CONTENT_TYPE.WML_STYLES,
    RELATIONSHIP_TYPE.NUMBERING: CONTENT_TYPE.WML_NUMBERING,
    RELATIONSHIP_TYPE.FOOTNOTES: CONTENT_TYPE.WML_FOOTNOTES,
    RELATIONSHIP_TYPE.ENDNOTES: CONTENT_TYPE.WML_ENDNOTES,
}
_UNREAD = {
    "Its charts": ("{*}chart",),
    "Its SmartArt diagrams": ("{*}relIds",),
    "Files embedded in it": ("{*}altChunk", "{*}OLEObject"),
}
_PARAGRAPH, _RUN, _TABLE, _TEXT_BOX = map(qn, ("w:p", "w:r", "w:tbl", "w:txbxContent"))
_LEAVES = {qn("w:pPr"), qn("w:rPr"), qn("w:t")}
_BODY_LEVEL = 10
_MAX_SPAN = 64


def read_word(data: bytes) -> Document:
    file = docx.Document(repacked(data, _PARTS))
    reader, body = _Reader(file), simplified(file.element.body)
    warnings = [
        f"{what} were not read. Save it as PDF to have them read."
        for what, tags in _UNREAD.items()
        if next(body.iter(*tags), None) is not None
    ]
    reader.read(body)
    return document_of(file.core_properties, reader.outline.blocks, warnings)


class _Reader:
    """It works on the library's elements: its `Paragraph.style` and `Row.cells` search afresh each time."""

    def __init__(self, file: Any) -> None:
        self.outline, self._part = Outline(), file.part
        parts = {link.reltype: link.target_part for link in file.part.rels.values()}
        self._styles = {style.styleId: style for style in file.styles.element.style_lst}
        self._notes = {
            (f"{note.tag}Reference", note.get(qn("w:id"))): note
            for kind in parts.keys() & {RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES}
            for note in simplified(parse_xml(parts[kind].blob))
        }
        self._asides: list[Element] = []
        rules = parts.get(RELATIONSHIP_TYPE.NUMBERING)
        self._numbering = rules and Numbering(rules.element)

    def read(self, container: Element) -> None:
        for element in container:
            if element.tag == _TABLE:
                self._read_table(element)
            elif element.tag != _PARAGRAPH:
                self.read(element)
            elif (level := self._level_of(element)) < _BODY_LEVEL:
                self.outline.add_heading(self._text_of(element), level)
            else:
                self.outline.add_text(self._text_of(element))
            asides, self._asides = self._asides, []
            for aside in asides:
                self.read(aside)

    def _read_table(self, table: Element) -> None:
        if all(len(row.tc_lst) < 2 for row in table.tr_lst):
            self.read(table)  # A frame around prose.
            return
        rows: list[list[str]] = []
        for row in table.tr_lst:
            above, cells = rows[-1] if rows else [], [""] * min(row.grid_before, _MAX_SPAN)
            for cell in row.tc_lst:
                text = self._text_of_cell(cell)
                if cell.vMerge == "continue" and len(cells) < len(above):
                    text = above[len(cells)]
                cells += [text, *[""] * (min(cell.grid_span, _MAX_SPAN) - 1)]
            rows.append(cells)
        self.outline.add_table(rows, max(1, sum(is_on(row, "w:trPr/w:tblHeader") for row in table.tr_lst)))

    def _text_of_cell(self, cell: Element) -> str:
        return " ".join(
            self._text_of(each) if each.tag == _PARAGRAPH else self._text_of_cell(each) for each in cell
        )

    def _text_of(self, paragraph: Element) -> str:
        """With its number. That counts the paragraph, so each is asked about once."""
        lineage = self._lineage(paragraph)
        list_id, depth = (
            next(filter(None, (value_of(each, f"w:pPr/w:numPr/w:{name}") for each in lineage)), "0")
            for name in ("numId", "ilvl")
        )
        label = self._numbering and self._numbering.next_label(list_id, int(depth))
        text = self._text_within(paragraph)
        return f"{label} {text}" if label and text.strip() else text

    def _text_within(self, element: Element) -> str:
        if (tag := element.tag) in _LEAVES:
            return ""
        if tag == _RUN:
            if (run := Run(element, self._part)).font.hidden:
                return ""
            text = run.text + "".join(map(self._text_within, element))
            return text.translate(RAISED) if run.font.superscript else text
        aside = element if tag == _TEXT_BOX else self._notes.pop((tag, element.get(qn("w:id"))), None)
        if aside is None:
            return "".join(map(self._text_within, element))
        self._asides.append(aside)
        return ""

    def _level_of(self, paragraph: Element) -> int:
        """A style's name is English in every language's Word, though its id is not."""
        for element in self._lineage(paragraph):
            if found := re.fullmatch(r"title|heading (\d)", (value_of(element, "w:name") or "").lower()):
                return int(found[1] or 0)
            if level := value_of(element, "w:pPr/w:outlineLvl"):
                return int(level) + 1
        return _BODY_LEVEL

    def _lineage(self, paragraph: Element) -> list[Element]:
        """Itself, its style, the style that that is based on, and so on."""
        lineage, style_id = [paragraph], paragraph.style
        while (style := self._styles.get(style_id)) is not None and style not in lineage:
            lineage.append(style)
            style_id = style.basedOn_val
        return lineage
