"""What Word and PowerPoint files have in common: properties, formulas, and content in several versions."""

from collections.abc import Sequence
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from ramify.files.documents.document import Block, Document
from ramify.files.documents.stated import DOI, first_match, stated_authors, stated_title

Element = Any
"""lxml's, which has no types."""

_OPERANDS = {"num": "", "den": "/", "sup": "^", "sub": "_", "rad": "√"}


def document_of(properties: Any, blocks: Sequence[Block], warnings: Sequence[str]) -> Document:
    return Document(
        title=stated_title(properties.title),
        blocks=tuple(blocks),
        authors=stated_authors([properties.author]),
        created=properties.created and properties.created.date().isoformat(),
        doi=first_match(DOI, [properties.identifier]),
        warnings=tuple(warnings),
    )


def keep_first_choices(root: Element) -> None:
    """The libraries pass over all the versions. Those after the first say the same for older programs."""
    for choices in [*root.iter("{*}AlternateContent")]:
        del choices[1:]
    etree.strip_tags(root, "{*}AlternateContent", "{*}Choice", "{*}Fallback")


def formula_of(element: Element) -> str:
    """On one line, as in `(a+b)/2`."""
    tag, parts = etree.QName(element).localname, [*map(formula_of, element)]
    text = element.text or "" if tag == "t" else "".join(parts)
    if tag == "d":
        signs = {etree.QName(each).localname: "".join(each.values()) for each in element.iterfind("{*}dPr/*")}
        inside = signs.get("sepChr", "|").join(filter(None, parts))
        return f"{signs.get('begChr', '(')}{inside}{signs.get('endChr', ')')}"
    if tag == "naryPr":
        return next(("".join(sign.values()) for sign in element.iterfind("{*}chr")), "∫")
    if tag in _OPERANDS and text:
        return _OPERANDS[tag] + (text if text.replace(".", "").isalnum() else f"({text})")
    return text
