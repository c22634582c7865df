"""Rewrites what python-docx would pass over as the plain paragraphs and runs that it reads."""

from docx.oxml import OxmlElement
from docx.oxml.ns import nsmap, qn
from lxml import etree  # type: ignore[import-untyped]

from ramify.files.documents.office.shared import Element, formula_of, keep_first_choices

_SYMBOLS = {
    "Symbol": dict(zip("abdglmpsDSW-\xa3\xb0\xb1\xb3\xb4\xb9\xbb", "αβδγλμπσΔΣΩ−≤°±≥×≠≈", strict=True)),
    "Wingdings": dict(zip("o\xa8\xe0\xfb\xfc\xfd\xfe", "☐☐→✗✓☒☑", strict=True)),
}


def simplified(root: Element) -> Element:
    keep_first_choices(root)
    _accept_changes(root)
    etree.strip_elements(root, qn("w:rt"), qn("w:sdtPr"), qn("w:sdtEndPr"))
    etree.strip_tags(root, *map(qn, ("w:sdt", "w:sdtContent", "w:customXml", "w:ins", "w:moveTo")))
    for formula in [*root.iter(qn("m:oMath"))]:
        run = OxmlElement("w:r")
        run.text = formula_of(formula)
        formula.getparent().replace(formula, run)
    for symbol in [*root.iter(qn("w:sym"))]:
        code, text = int(symbol.get(qn("w:char"), "0"), 16), OxmlElement("w:t")
        text.text = _SYMBOLS.get(symbol.get(qn("w:font")), {}).get(chr(code % 256), "\ufffd")
        symbol.getparent().replace(symbol, text)
    for line_break in root.iter(qn("w:br")):
        line_break.attrib.clear()  # A page's end parts words too.
    return root


def _accept_changes(root: Element) -> None:
    """A paragraph whose end was deleted runs on into the next."""
    gone = ("w:del", "w:moveFrom")
    unended = {
        mark.getparent().getparent() for tag in gone for mark in root.iterfind(f".//w:pPr/w:rPr/{tag}", nsmap)
    }
    for row in root.findall(".//w:trPr/w:del/../..", nsmap):
        row.getparent().remove(row)
    etree.strip_elements(root, *map(qn, gone))
    for paragraph in [each for each in root.iter(qn("w:p")) if each.pPr in unended]:
        paragraph.remove(paragraph.pPr)
        following = next(paragraph.itersiblings(qn("w:p"), qn("w:tbl"), qn("w:sdt")), None)
        if following is not None and following.tag == paragraph.tag:
            following[:0] = [*paragraph]


def value_of(element: Element, path: str) -> str | None:
    found = element.find(path, nsmap)
    return None if found is None else found.get(qn("w:val"), "")


def is_on(element: Element, path: str) -> bool:
    return value_of(element, path) not in (None, "0", "false", "off")
