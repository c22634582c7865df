"""A Word file's text with every tracked change accepted. A note or a text box follows its paragraph."""

import re
from xml.etree.ElementTree import Element

from ramify.files.documents.document import RAISED, Document, Outline
from ramify.files.documents.office.numbering import Numbering
from ramify.files.documents.office.package import Package, is_on, outermost, value_of

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_IN_FORMULAS = {"den": "/", "sup": "^", "sub": "_"}
_UNREAD = {"del", "moveFrom", "pPr", "rPr", "rt"}
_BODY_LEVEL = 10
_MAX_SPAN = 64


def read_word(data: bytes) -> Document:
    package = Package(data)
    reader, body = _Reader(package), package.xml(package.main)
    reader.read(body)
    unread = {"chart": "Its charts", "relIds": "Its SmartArt diagrams", "altChunk": "Files embedded in it"}
    warnings = [
        f"{what} were not read. Save it as PDF to have them read."
        for tag, what in unread.items()
        if body.find(f".//{tag}") is not None
    ]
    return package.document(reader.outline.blocks, warnings)


class _Reader:
    def __init__(self, package: Package) -> None:
        def listed(kind: str) -> list[Element]:
            return [
                each
                for part in package.linked(package.main, f"{kind}s")
                for each in package.xml(part).iter(kind)
            ]

        self.outline = Outline()
        self._styles = {style.get("styleId"): style for style in listed("style")}
        self._notes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in listed(kind)
        }
        self._asides: list[Element] = []
        self._numbering = Numbering(
            next(map(package.xml, package.linked(package.main, "numbering")), Element(""))
        )

    def read(self, container: Element) -> None:
        text = ""
        for element in outermost(container, "p", "tbl"):
            if element.tag == "tbl":
                self.outline.add_text(text)
                self._read_table(element)
            else:
                text += self._text_of(element)
                if element.find("pPr/rPr/del") is not None:
                    continue  # Its end was deleted, so it runs on into the next.
                text = self._labelled(element, text)
                if (level := self._level_of(element)) < _BODY_LEVEL:
                    self.outline.add_heading(text, level)
                else:
                    self.outline.add_text(text)
            text, asides, self._asides = "", self._asides, []
            for aside in asides:
                self.read(aside)
        self.outline.add_text(text)

    def _read_table(self, table: Element) -> None:
        written = [row for row in outermost(table, "tr") if row.find("trPr/del") is None]
        if all(len([*outermost(row, "tc")]) < 2 for row in written):
            for row in written:
                self.read(row)  # A frame around prose.
            return
        rows: list[list[str]] = []
        for row in written:
            above = rows[-1] if rows else []
            cells = [""] * min(int(value_of(row, "trPr/gridBefore") or 0), _MAX_SPAN)
            for cell in outermost(row, "tc"):
                text = " ".join(self._labelled(each, self._text_of(each)) for each in outermost(cell, "p"))
                if value_of(cell, "tcPr/vMerge") in ("", "continue") and len(cells) < len(above):
                    text = above[len(cells)]
                cells += [text, *[""] * (min(int(value_of(cell, "tcPr/gridSpan") or 1), _MAX_SPAN) - 1)]
            rows.append(cells)
        self.outline.add_table(rows, max(1, sum(is_on(row, "trPr/tblHeader") for row in written)))

    def _text_of(self, element: Element) -> str:
        tag = element.tag
        if tag in _UNREAD or (tag == "r" and is_on(element, "rPr/vanish")):
            return ""
        if tag == "t":
            return element.text or ""
        if tag == "txbxContent":
            self._asides.append(element)
            return ""
        if (note := self._notes.pop((tag, element.get("id")), None)) is not None:
            self._asides.append(note)
        text = _MARKS.get(tag) or "".join(map(self._text_of, element))
        if tag == "r" and value_of(element, "rPr/vertAlign") == "superscript":
            return text.translate(RAISED)
        return _IN_FORMULAS.get(tag, "") + text if text else ""

    def _label_of(self, paragraph: Element) -> str:
        """It counts the paragraph, so each is asked about once."""
        lineage = self._lineage(paragraph)
        list_id, depth = (
            next(filter(None, (value_of(each, f"pPr/numPr/{name}") for each in lineage)), "0")
            for name in ("numId", "ilvl")
        )
        return self._numbering.next_label(list_id, int(depth))

    def _labelled(self, paragraph: Element, text: str) -> str:
        is_gone = paragraph.find("pPr/rPr/del") is not None or paragraph.find("pPr/rPr/moveFrom") is not None
        label = "" if is_gone else self._label_of(paragraph)
        return f"{label} {text}" if label and text.strip() else text

    def _level_of(self, paragraph: Element) -> int:
        """A style's name is English in every language's Word, though its id is not."""
        for element in self._lineage(paragraph):
            if found := re.fullmatch(r"title|heading (\d)", (value_of(element, "name") or "").lower()):
                return int(found[1] or 0)
            if level := value_of(element, "pPr/outlineLvl"):
                return int(level) + 1
        return _BODY_LEVEL

    def _lineage(self, paragraph: Element) -> list[Element]:
        """Itself, its style, the style that that is based on, and so on."""
        lineage, style_id = [paragraph], value_of(paragraph, "pPr/pStyle")
        while (style := self._styles.get(style_id)) is not None and style not in lineage:
            lineage.append(style)
            style_id = value_of(style, "basedOn")
        return lineage
