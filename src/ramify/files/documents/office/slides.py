"""A PowerPoint file's slides, each under its title, and followed by its speaker's notes."""

from xml.etree.ElementTree import Element

from ramify.files.documents.document import RAISED, Document, Outline, listed_pages
from ramify.files.documents.office.package import Package, outermost

_TITLES = {"title", "ctrTitle"}
_FURNITURE = {"sldNum", "dt", "ftr", "hdr", "sldImg"}


def read_slides(data: bytes) -> Document:
    package, outline = Package(data), Outline()
    parts = package.links(package.main)
    textless, charted = [], []
    for number, listed in enumerate(package.xml(package.main).findall("sldIdLst/sldId"), 1):
        part, before = parts[listed.attrib["r:id"]][1], len(outline.blocks)
        outline.page = number
        outline.close_headings()
        _read_shapes(slide := package.xml(part), outline)
        for kind, target in package.links(part).values():
            if kind == "diagramData":
                outline.add_text(_text_of(package.xml(target)))
            elif kind == "chart" and number not in charted:
                charted.append(number)
        if len(outline.blocks) == before and slide.find(".//blip") is not None:
            textless.append(number)
        for notes in package.linked(part, "notesSlide"):
            _read_shapes(package.xml(notes), outline)
    warnings = []
    if textless:
        warnings.append(f"There are only pictures on {listed_pages('slide', textless)}. They were not read.")
    if charted:
        warnings.append(f"The charts on {listed_pages('slide', charted)} were not read.")
    return package.document(outline.blocks, warnings)


def _read_shapes(slide: Element, outline: Outline) -> None:
    shapes = [shape for shape in outermost(slide, "sp", "tbl") if _role_of(shape) not in _FURNITURE]
    for shape in sorted(shapes, key=lambda shape: _role_of(shape) not in _TITLES):
        if shape.tag == "tbl":
            outline.add_table(_rows_of(shape))
        elif _role_of(shape) in _TITLES:
            outline.add_heading(_text_of(shape), 1)
        elif shape.find("nvSpPr/cNvPr[@hidden='1']") is None:
            for paragraph in shape.iter("p"):
                outline.add_text(_text_of(paragraph))


def _role_of(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else placeholder.get("type")


def _rows_of(table: Element) -> list[list[str]]:
    rows: list[list[str]] = []
    for row in table.iter("tr"):
        above = dict(enumerate(rows[-1] if rows else []))
        cells = enumerate(row.iter("tc"))
        rows.append(
            [above.get(n, "") if cell.get("vMerge") in ("1", "true") else _text_of(cell) for n, cell in cells]
        )
    return rows


def _text_of(element: Element) -> str:
    return "\n".join("".join(map(_text_of_run, paragraph)) for paragraph in element.iter("p"))


def _text_of_run(run: Element) -> str:
    text = "\n" if run.tag == "br" else "".join(each.text or "" for each in run.iter("t"))
    is_raised = any(each.get("baseline", "0")[:1] not in "0-" for each in run.iter("rPr"))
    return text.translate(RAISED) if is_raised else text
