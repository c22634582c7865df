"""Plain text, and Markdown as it is shown."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from ramify.files.documents.document import Document, Outline, UnreadableDocument, cleaned
from ramify.files.documents.stated import (
    ARXIV_ID,
    DOI,
    first_match,
    stated_authors,
    stated_date,
    stated_title,
)
from ramify.files.documents.web_page import read_web_page
from ramify.files.reading import UnreadableFile
from ramify.files.text.encoding import decode_declared
from ramify.front_matter import split_front_matter

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_INLINE_TAG = re.compile(
    r"<!--|</?(a|abbr|b|br|code|del|div|em|font|i|img|ins|kbd|li|mark|p|s|small|span|strong|sub|sup|u|ul)[\s/>]"
)
_HIDING_TAG = re.compile(r"<(!(?=--)|(?:del|iframe|nav|s|script|select|style|svg|textarea|title)(?=[\s>]))")
_STATED = {"title", "author", "authors", "date", "doi", "arxiv", "arxiv_id", "eprint"}


def decoded(data: bytes, charset: str | None) -> str:
    is_seven_bit = (charset or "").lower() == "iso-2022-jp"  # It would pass for ASCII.
    try:
        return decode_declared(data, charset if is_seven_bit else None, charset)[0]
    except UnreadableFile as error:
        raise UnreadableDocument(
            "it is not text, nor a known format of document. Save it as PDF, .docx or UTF-8 text."
        ) from error


def read_text(text: str) -> Document:
    outline = Outline()
    for paragraph in re.split(r"\n\s*\n", cleaned(text)):
        outline.add_text(paragraph)
    return Document(blocks=tuple(outline.blocks))


def read_markdown(text: str) -> Document:
    """Front matter that says more than a citation does is kept, after the text."""
    text, rest = cleaned(text), Outline()
    fields: dict[str, list[str]] = {}
    matter = split_front_matter(text)
    if matter.fields and not matter.written.startswith("\n"):  # or else it is prose between two rules
        fields, text = {name.lower(): _texts_of(value) for name, value in matter.fields.items()}, matter.rest
        rest.add_text("" if fields.keys() <= _STATED else matter.written)

    def values(*names: str) -> list[str]:
        return [value for name in names for value in fields.get(name, [])]

    closed = {*re.findall(r"</(\w+)", text.lower()), *(["!"] if "-->" in text else [])}
    page = read_web_page(f"<body><main>{_renderer().render(text, {'closed': closed})}")
    return Document(
        blocks=(*page.blocks, *rest.blocks),
        title=stated_title(next(iter(values("title")), None)),
        authors=stated_authors(values("author", "authors")),
        date=stated_date(next(iter(values("date")), None)),
        doi=first_match(DOI, values("doi")),
        arxiv_id=first_match(ARXIV_ID, values("arxiv", "arxiv_id", "eprint")),
    )


def _texts_of(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    texts = (item.get("name") if isinstance(item, dict) else item for item in items)
    return [text for text in texts if isinstance(text, str)]


@cache
def _renderer() -> "MarkdownIt":
    """A `<placeholder>` within a line stays text, as does a tag left open that would hide what follows."""
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock, reference

    def markup(_: object, tokens: list["Token"], at: int, options: object, env: dict[str, set[str]]) -> str:
        text = tokens[at].content
        is_open = not {*_HIDING_TAG.findall(text.lower())} <= env["closed"]
        is_placeholder = tokens[at].type == "html_inline" and not _INLINE_TAG.match(text)
        return escape(text) if is_open or is_placeholder else text

    def link_definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
        return not is_footnote and reference(state, line, end, silent)

    renderer = MarkdownIt("js-default", {"html": True})
    renderer.add_render_rule("html_inline", markup)
    renderer.add_render_rule("html_block", markup)
    renderer.block.ruler.at("reference", link_definition)
    return renderer
