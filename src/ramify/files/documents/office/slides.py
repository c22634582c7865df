"""A PowerPoint file's slides, each under its title, and followed by its speaker's notes."""

from collections.abc import Iterator
from typing import Any

import pptx
from lxml import etree  # type: ignore[import-untyped]
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape
from pptx.table import Table

from ramify.files.documents.document import RAISED, Document, Outline, listed_pages
from ramify.files.documents.office.package import repacked
from ramify.files.documents.office.shared import Element, document_of, formula_of, keep_first_choices

_PARTS = {
    RELATIONSHIP_TYPE.OFFICE_DOCUMENT: CONTENT_TYPE.PML_PRESENTATION_MAIN,
    RELATIONSHIP_TYPE.CORE_PROPERTIES: CONTENT_TYPE.OPC_CORE_PROPERTIES,
    RELATIONSHIP_TYPE.SLIDE: CONTENT_TYPE.PML_SLIDE,
    RELATIONSHIP_TYPE.NOTES_SLIDE: CONTENT_TYPE.PML_NOTES_SLIDE,
    RELATIONSHIP_TYPE.DIAGRAM_DATA: CONTENT_TYPE.DML_DIAGRAM_DATA,
}
_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE}
_FURNITURE = {PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER}
_UNREAD = {"chart": "The charts", "oleObj": "The files embedded"}


def read_slides(data: bytes) -> Document:
    deck, outline = pptx.Presentation(repacked(data, _PARTS)), Outline()
    textless, warnings = [], []
    for outline.page, slide in enumerate(deck.slides, 1):
        before = len(outline.blocks)
        outline.close_headings()
        _read_shapes(slide, outline)
        for link in slide.part.rels.values():
            if link.reltype == RELATIONSHIP_TYPE.DIAGRAM_DATA:
                diagram = _simplified(parse_xml(link.target_part.blob))
                outline.add_text("\n".join(paragraph.text for paragraph in diagram.iter(qn("a:p"))))
        if len(outline.blocks) == before and _has(slide, "blip"):
            textless.append(outline.page)
        if slide.has_notes_slide:
            _read_shapes(slide.notes_slide, outline)
    if textless:
        warnings.append(f"There are only pictures on {listed_pages('slide', textless)}. They were not read.")
    for tag, what in _UNREAD.items():
        if numbers := [number for number, slide in enumerate(deck.slides, 1) if _has(slide, tag)]:
            warnings.append(f"{what} on {listed_pages('slide', numbers)} were not read.")
    return document_of(deck.core_properties, outline.blocks, warnings)


def _has(slide: Any, tag: str) -> bool:
    return slide.element.find(f".//{{*}}{tag}") is not None


def _simplified(root: Element) -> Element:
    """With formulas and raised figures as plain text, and without ink, on which the library fails."""
    keep_first_choices(root)
    etree.strip_elements(root, "{*}contentPart")
    for formula in root.findall(".//{*}p/{*}m"):
        paragraph = formula.getparent()
        paragraph.replace(formula, paragraph.add_r(formula_of(formula)))
    for style in root.iterfind(".//{*}r/{*}rPr[@baseline]"):
        if style.get("baseline")[:1] not in "0-":
            style.getparent().text = style.getparent().text.translate(RAISED)
    return root


def _read_shapes(slide: Any, outline: Outline) -> None:
    _simplified(slide.element)
    for shape in sorted(_shapes_of(slide), key=lambda shape: _role_of(shape) not in _TITLES):
        if getattr(shape, "has_table", False):
            outline.add_table(_rows_of(shape.table))
        elif shape.has_text_frame and _role_of(shape) in _TITLES:
            outline.add_heading(shape.text_frame.text, 1)
        elif shape.has_text_frame and not shape.element.xpath("*/p:cNvPr[@hidden='1']"):
            for paragraph in shape.text_frame.paragraphs:
                outline.add_text(paragraph.text)


def _shapes_of(group: Any) -> Iterator[Any]:
    for shape in group.shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes_of(shape)
        elif _role_of(shape) not in _FURNITURE:
            yield shape


def _role_of(shape: Any) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _rows_of(table: Table) -> list[list[str]]:
    """A cell that spans rows is repeated in each."""
    cells = [[*row.cells] for row in table.rows]
    rows = [[cell.text for cell in row] for row in cells]
    for top, row in enumerate(cells):
        for column, cell in enumerate(row):
            for below in rows[top + 1 : top + cell.span_height] if cell.is_merge_origin else ():
                below[column : column + 1] = [cell.text]
    return rows
