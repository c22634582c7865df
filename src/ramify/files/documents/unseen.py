"""Takes out of a web page what is not its text: scripts, navigation, and whatever is hidden or struck out."""

import re
from typing import Any

from ramify.files.markup.visible_text import classes_of, is_hidden

Element = Any
"""lxml's, which has no types."""

_TAGS = {
    *("script", "style", "title", "template", "noscript", "svg", "iframe", "select", "textarea", "xml"),
    *("nav", "dialog", "del", "s", "strike", "annotation", "rp", "rt"),
}
_CONTENT = ("main", "article", "section", "blockquote", "figure")
_ROLES = {"navigation", "menu", "menubar", "search", "contentinfo", "dialog", "doc-noteref"}
_CLASSES = {
    *("nav", "navbar", "navbox", "breadcrumb", "breadcrumbs", "pagination", "headerlink", "mw-editsection"),
    *("sr-only", "visually-hidden", "skip-link"),
}
_OUT_OF_SIGHT = re.compile(
    r"(?<![\w-])(?:opacity\s*:\s*0(?![.\d])|(?:left|top|text-indent)\s*:\s*-\d{4})", re.I
)
_NO_SIZE = re.compile(r"font-size\s*:\s*0(?![.\d])", re.IGNORECASE)
_MAY_HAVE_SIZE = ".//*[@class or contains(@style, 'font-size')]"


def remove_unseen(root: Element) -> None:
    """What wraps the main content stays, since pages hide it only until their scripts have run."""
    hiding = _hiding_selectors("".join(map(_rules_of, root.iter("style"))))
    mains = [*root.iter("main", "body")]
    kept = {root, *mains, *(outer for main in mains for outer in main.iterancestors())}
    for element in [each for each in root.iter() if each not in kept and _is_unseen(each, hiding)]:
        element.clear(keep_tail=True)
        element.tag = "td" if element.tag in ("td", "th") else "span"


def _is_unseen(element: Element, hiding: set[str]) -> bool:
    if element.tag == "footer" and next(element.iterancestors(*_CONTENT), None) is None:
        return True
    if element.tag in _TAGS or not (attributes := dict(element.attrib)):
        return element.tag in _TAGS
    if attributes.get("hidden") == "until-found":  # A folded section, which a search opens.
        del attributes["hidden"]
    classes, style = classes_of(attributes), attributes.get("style", "")
    names = [f"#{attributes.get('id', '').lower()}", *(f".{name}" for name in classes)]
    return (
        is_hidden(attributes)
        or attributes.get("role") in _ROLES
        or not _CLASSES.isdisjoint(classes)
        or ("display" not in style and any(name in hiding or element.tag + name in hiding for name in names))
        or _OUT_OF_SIGHT.search(style) is not None
        # Emails give it to wrappers, whose children have a size of their own.
        or (_NO_SIZE.search(style) is not None and not element.xpath(_MAY_HAVE_SIZE))
    )


def _rules_of(style: Element) -> str:
    is_limited = style.get("media", "").strip().lower() not in ("", "all", "screen")
    if is_limited or next(style.iterancestors("noscript", "template"), None) is not None:
        return f"@media {{{style.text or ''}}}"
    return style.text or ""


def _hiding_selectors(sheet: str) -> set[str]:
    """Of the rules that always hold, and that no other undoes, as `.tab.open` may undo `.tab`."""
    hiding: set[str] = set()
    showing: set[str] = set()
    opened: list[str] = []
    pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet).lower())
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2])
        elif opened:
            selectors = {selector.strip() for selector in opened.pop().split(",")}
            if is_hidden({"style": text}):
                hiding |= set() if opened else selectors
            elif "display" in text:
                last = [re.split(r"[\s>+~]", selector)[-1] for selector in selectors]
                showing |= {*selectors, *re.findall(r"[.#][\w-]+", " ".join(last))}
    return hiding - showing
