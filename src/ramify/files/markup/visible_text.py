"""The text of a cell or a heading as a reader takes it: no footnote marks, and nothing hidden."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

Attributes = Mapping[str, str | None]

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_BREAKS = {"br", "hr", "p", "div", "li", "dd", "dt", "ul", "ol", "table", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNREAD_CLASSES = {
    *("sortkey", "sort-key", "reference", "footnote-ref", "footnote-reference", "headerlink"),
    *("navbar", "mw-editsection", "mw-collapsible-toggle"),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|(?<!backface-)visibility\s*:\s*hidden", re.IGNORECASE)
_MARK = re.compile(r"(\[[^\]]{1,30}\]|\(\w{1,2}\)|[*†‡§¶#,\s])+")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_BREAK = "\x1e"


@dataclass(slots=True)
class Extent:
    """An element that is open. Only its own tag is counted, so that unclosed others do not matter."""

    tag: str
    depth: int = 1

    def enter(self, tag: str) -> None:
        self.depth += tag == self.tag

    def ends_with(self, tag: str) -> bool:
        self.depth -= tag == self.tag
        return self.depth == 0


def is_hidden(attributes: Attributes) -> bool:
    return "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style") or "") is not None


def classes_of(attributes: Attributes) -> list[str]:
    return (attributes.get("class") or "").lower().split()


class VisibleText:
    def __init__(self) -> None:
        self.has_picture = False
        self.has_unlinked_text = False
        self._parts: list[str] = []
        self._picture_text = ""
        self._unread: Extent | None = None
        self._raised_from: int | None = None
        self._raised_is_link = False
        self._is_in_link = False

    def start(self, tag: str, attributes: Attributes) -> None:
        if self._unread:
            self._unread.enter(tag)
        elif attributes and _is_unread(attributes):
            self._unread = None if tag in _VOID else Extent(tag)
        elif tag in _BREAKS:
            self._parts.append(_BREAK)
        elif tag == "sup" and self._raised_from is None:
            self._raised_from, self._raised_is_link = len(self._parts), False
        elif tag == "a" and "href" in attributes:
            self._is_in_link = True
            self._raised_is_link = "#" in (attributes["href"] or "")
        elif tag == "img":
            self.has_picture = True
            self._picture_text = self._picture_text or attributes.get("alt") or ""

    def end(self, tag: str) -> None:
        if self._unread:
            if self._unread.ends_with(tag):
                self._unread = None
        elif tag in _BREAKS:
            self._parts.append(_BREAK)
        elif tag == "sup":
            self._lower()
        elif tag == "a":
            self._is_in_link = False

    def add(self, text: str) -> None:
        if not self._unread:
            self._parts.append(text)
            if not (self._is_in_link or self.has_unlinked_text):
                self.has_unlinked_text = any(map(str.isalnum, text))

    def finish(self) -> str:
        """Lines are joined with a space, unless that would make one number of `1` and `250`."""
        self._lower()
        lines = (" ".join(line.split()) for line in "".join(self._parts).translate(_INVISIBLE).split(_BREAK))
        text = "\n".join(filter(None, lines))
        return re.sub(r"(?<!\d)\n|\n(?!\d)", " ", text) if text else " ".join(self._picture_text.split())

    def _lower(self) -> None:
        """Raised text that is no footnote mark stays raised: 10 to the 6th is not 106."""
        if (start := self._raised_from) is None:
            return
        text = "".join(self._parts[start:]).strip()
        follows_number = start > 0 and self._parts[start - 1].rstrip()[-1:].isdigit()
        is_letter_mark = follows_number and len(text) == 1 and text.isalpha()
        is_mark = self._raised_is_link or is_letter_mark or _MARK.fullmatch(text)
        self._parts[start:] = [] if is_mark else [text.translate(_RAISED)]
        self._raised_from = None


def _is_unread(attributes: Attributes) -> bool:
    is_mark = attributes.get("role") == "doc-noteref"
    return is_mark or is_hidden(attributes) or not _UNREAD_CLASSES.isdisjoint(classes_of(attributes))
