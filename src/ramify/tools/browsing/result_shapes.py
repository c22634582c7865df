"""Finding titles, URLs and snippets in a search's result, which each service shapes in its own way."""

import json
import re
from collections.abc import Iterator, Mapping

from ramify.kernel.errors import Rejected
from ramify.tools.browsing.search import Hit, hits_from, one_line

Found = tuple[str, str, str]

_TITLES = ("title", "name", "headline")
_URLS = ("url", "link", "href", "uri")
_SNIPPETS = ("snippet", "description", "summary", "content", "highlights", "excerpt", "text", "body")
_ASIDES = re.compile(r"image|thumbnail|icon|related|parameters|metadata|pagination|^(ads|query)$", re.I)
_MOST_DEPTH = 8
_MOST_LINE = 10_000

_LABEL = re.compile(rf"[\W\d]{{0,12}}({'|'.join((*_TITLES, *_URLS, *_SNIPPETS))})\**:\**(.*)", re.I)
_LINK = re.compile(r"[\W\d]{0,12}?\[(.{1,300}?)\]\((https?://(?:[^\s()]|\([^\s()]*\))+)\)[\s*:–—-]*(.*)")
_BARE_URL = re.compile(r"[\s<*-]{0,12}(https?://[^\s>]+)>?")
_HEADING = re.compile(r"(?:#+ |\[?\d{1,3}[.)\]] )+(.+)")
_SAYS_NONE = re.compile(r"\b(no|0|zero) (\w+ ){0,2}(results?|match(es)?|hits)\b|nothing (was )?found", re.I)


def read_hits(result: object, sender: str) -> list[Hit]:
    """A result that cannot be read is refused, so that it never passes for a search that found nothing."""
    found = list(_found_in(result, 0))
    if not found and not _is_empty(result, 0):
        shown = one_line(result if isinstance(result, str) else json.dumps(result), 200)
        raise Rejected(f"{sender} gave no web addresses that can be read: {shown!r}. Check its settings.")
    return hits_from(found)


def fields_of(item: Mapping[str, object]) -> Found:
    fields = {name.lower(): value for name, value in item.items()}

    def first(names: tuple[str, ...]) -> str:
        return next(filter(None, (_as_text(fields.get(name)) for name in names)), "")

    return first(_TITLES), first(_URLS), first(_SNIPPETS)


def _as_text(value: object) -> str:
    return " ".join(one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str))


def _found_in(value: object, depth: int) -> Iterator[Found]:
    if depth > _MOST_DEPTH:
        return
    if isinstance(value, str):
        if documents := _json_documents(value):
            yield from _found_in(documents, depth + 1)
        else:
            yield from (found for found in map(fields_of, _records(value)) if found[1])
    elif isinstance(value, list):
        for item in value:
            yield from _found_in(item, depth + 1)
    elif isinstance(value, dict):
        found = fields_of(value)
        if found[1] and not isinstance(value.get("results"), list):
            yield found
            return
        inner = {name: one for name, one in value.items() if not _ASIDES.search(name)}
        nested = list(_found_in([one for one in inner.values() if not isinstance(one, str)], depth))
        yield from nested or _found_in([one for one in inner.values() if isinstance(one, str)], depth)


def _is_empty(value: object, depth: int) -> bool:
    if depth > _MOST_DEPTH:
        return False
    if isinstance(value, str):
        if documents := _json_documents(value):
            return _is_empty(documents[0], depth + 1)
        return not value.strip() or bool(_SAYS_NONE.search(value[:300]))
    if isinstance(value, dict) and not value.get("error"):
        parts = [one for name, one in value.items() if one != "" and not _ASIDES.search(name)]
        lists = [one for one in parts if isinstance(one, list)]
        return not any(lists) if lists else any(_is_empty(one, depth + 1) for one in parts)
    return value == []


def _json_documents(text: str) -> list[object]:
    """Some servers send a block of JSON for each hit, and the blocks arrive joined."""
    documents, at, decoder = [], 0, json.JSONDecoder()
    start = re.compile(r"\s*(?:```(?:json)?\s*)?(?=[\[{])")
    while opening := start.match(text, at):
        try:
            document, at = decoder.raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            break
        documents.append(document)
    return documents if text[at:].strip() in ("", "```") else []


def _records(text: str) -> Iterator[dict[str, str]]:
    """Labelled lines, numbered entries and Markdown links. A field that comes again begins the next hit."""
    record: dict[str, str] = {}
    for line in text.splitlines():
        line = line[:_MOST_LINE].strip()
        fields = _fields_in(line)
        if "body" in fields or not fields:
            if record and line.strip("-=_* "):
                record["body"] = f"{record.get('body', '')} {fields.get('body', line)}"[:_MOST_LINE]
            continue
        if "url" in record and fields.keys() & record.keys() & {"title", "url"}:
            yield record
            record = {}
        elif "url" not in record and "title" in fields:
            record = {}  # what came before was a heading of the whole list
        record = fields | record
    yield record


def _fields_in(line: str) -> dict[str, str]:
    if label := _LABEL.match(line):
        name, value = label[1].lower(), label[2].strip()
        if name in _URLS:
            link = _LINK.match(value)
            return {"url": link[2] if link else value.strip("<>")}
        return {"title" if name in _TITLES else name: value}
    if link := _LINK.match(line):
        return {"title": link[1].strip("*"), "url": link[2]} | ({"snippet": link[3]} if link[3] else {})
    if bare := _BARE_URL.fullmatch(line):
        return {"url": bare[1]}
    heading = _HEADING.match(line)
    return {"title": heading[1].strip("* ")} if heading else {}
