"""The web as a source: the pages that a goal names, and those that a search finds."""

import os
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.answer import WebAccess
from ramify.files.documents import Document, UnreadableDocument, read_document_bytes
from ramify.files.documents.formats import Format, format_of
from ramify.files.documents.text import decoded
from ramify.files.documents.web_page import declared_charset
from ramify.folders import home_folder
from ramify.harmless import harmless
from ramify.kernel.context import off_the_loop
from ramify.recall.index import Entry, Index
from ramify.recall.passages.cutting import Passage, passages_of
from ramify.teams.research.findings import Work
from ramify.tools.browsing.addresses import urls_in
from ramify.tools.browsing.engines import search_engine
from ramify.tools.browsing.pages import Page, Web
from ramify.tools.browsing.search import one_line
from ramify.tools.mcp.errors import ServerFailed

MOST_NAMED = 20
PAGES_READ = 4
MOST_TRIED = 12
PASSAGES = 12
_SHORTLIST = 60
_EXTENSIONS: dict[Format, str] = {
    "PDF": ".pdf",
    "Word": ".docx",
    "PowerPoint": ".pptx",
    "HTML": ".html",
    "Markdown": ".md",
    "text": ".txt",
    "email": ".eml",
    "mailbox": ".mbox",
}


class Pages(BaseModel):
    passages: list[Passage] = []
    """The best first. Each one's source is the URL at which the redirects ended."""
    works: list[Work] = []
    warnings: list[str] = []


class NamedPages(BaseModel):
    files: dict[str, str] = {}
    """From a file's real path to its URL."""
    warnings: list[str] = []


class _Fetched(BaseModel):
    folder: str
    """A fork keeps its first run's, so that the steps which were given these files are replayed."""
    pages: list[Page]
    warnings: list[str]


@dataclass(frozen=True)
class _Read:
    page: Page
    document: Document


async def named_pages(goal: str, access: WebAccess) -> NamedPages:
    """The fetching is a step. The files are written each time, so a replay makes any that were removed."""
    if not (urls := urls_in(goal)):
        return NamedPages()
    fetched = await fetch_named_pages(urls, access)
    files = {
        await off_the_loop(_save, page, Path(fetched.folder, str(number))): page.url
        for number, page in enumerate(fetched.pages, 1)
    }
    return NamedPages(files=files, warnings=fetched.warnings)


@ramify.task
async def fetch_named_pages(urls: list[str], access: WebAccess) -> _Fetched:
    read, warnings = await _read_pages(urls[:MOST_NAMED], access, MOST_NAMED)
    if left_out := urls[MOST_NAMED:]:
        warnings.append(
            f"Only the goal's first {MOST_NAMED} addresses were fetched, not the other {len(left_out):,}. "
            "Save those pages, and give them as files."
        )
    folder = home_folder() / "research" / ramify.run_id() / "pages"
    return _Fetched(folder=str(folder), pages=[one.page for one in read], warnings=warnings)


@ramify.task
async def search_pages(query: str, access: WebAccess, mcp: str | None) -> Pages:
    if access.search is None:
        return Pages(warnings=["The web was not searched, as no engine is named. Name one with --search."])
    subject = f"The web search for {one_line(query, 100)!r}"
    try:
        async with search_engine(access.search, mcp).open() as search:
            hits = await search(query)
    except (ramify.Rejected, ramify.Denied, ServerFailed) as failure:
        return Pages(warnings=[f"{subject} failed: {failure}"])
    if not hits:
        return Pages(warnings=[f"{subject} found nothing."])
    read, warnings = await _read_pages([hit.url for hit in hits[:MOST_TRIED]], access, PAGES_READ)
    passages = await off_the_loop(_best_passages, query, read)
    quoted = [one for one in read if any(passage.source == one.page.url for passage in passages)]
    warnings += [f"{one.page.url}: {warning}" for one in read for warning in one.document.warnings]
    if read and not passages:
        warnings.append(f"{subject} gave only pages in which nothing matches it.")
    ramify.note(f"{len(passages)} passages from {len(quoted)} pages")
    return Pages(passages=passages, works=[*map(_work, quoted)], warnings=warnings)


async def _read_pages(urls: list[str], access: WebAccess, wanted: int) -> tuple[list[_Read], list[str]]:
    """The first that can be read, and why each one before them could not."""
    web = Web(private_hosts=access.hosts)

    async def read_page(url: str) -> _Read | str:
        try:
            page = await web.fetch(url)
            return _Read(page, await off_the_loop(_document, page))
        except UnreadableDocument as error:
            reason = error.reason
        except (ramify.Rejected, ramify.Denied) as refusal:
            reason = str(refusal)
        return harmless(f"Skipped {url[:500]}: {reason}")

    read: dict[str, _Read] = {}
    warnings, queue = [], iter(urls)
    while wave := [*islice(queue, wanted - len(read))]:
        for outcome in await ramify.map(read_page, wave):
            if isinstance(outcome, str):
                warnings.append(outcome)
            else:
                read.setdefault(outcome.page.url, outcome)
    return [*read.values()], warnings


def _document(page: Page) -> Document:
    declared = (page.media_type or "text/plain") + (f"; charset={page.charset}" if page.charset else "")
    return read_document_bytes(page.content.read_bytes(), declared, name=page.content.name)


def _save(page: Page, folder: Path) -> str:
    """A file has no headers, so the media type becomes its extension, and declared text becomes UTF-8."""
    data = page.content.read_bytes()
    kind, _ = format_of(data, page.content.name, page.media_type or "")
    if kind in ("HTML", "Markdown", "text") and page.charset:
        says_so_itself = kind == "HTML" and page.charset == (declared_charset(data) or "").lower()
        data = data if says_so_itself else decoded(data, page.charset).encode(errors="replace")
    path = folder / (page.content.name.removesuffix(_EXTENSIONS[kind])[:50] + _EXTENSIONS[kind])
    try:
        if not (path.is_file() and path.read_bytes() == data):
            folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise ramify.UsageError(f"cannot save {page.url} in {folder}: {error.strerror}.") from None
    return os.path.realpath(path)


def _best_passages(query: str, read: list[_Read]) -> list[Passage]:
    """Words make a shortlist, since embedding the whole of a long page would take minutes."""
    passages = [passage for one in read for passage in passages_of(one.document, one.page.url)]
    entries = [
        Entry(str(place), "\n".join([*dict.fromkeys([one.title, *one.headings]), one.text]), "passage")
        for place, one in enumerate(passages)
    ]
    with Index(None) as index:
        index.add(entries)
        by_words = [int(id) for id, _ in islice(index.scores(query, by_meaning=False).ranking(), _SHORTLIST)]
        openings = sorted(range(len(passages)), key=lambda place: passages[place].number)
        shortlist = [*dict.fromkeys([*by_words, *openings])][:_SHORTLIST]
    with Index(None) as index:
        index.add(entries[place] for place in reversed(shortlist))
        return [passages[int(hit.entry.id)] for hit in index.search(query, PASSAGES)]


def _work(read: _Read) -> Work:
    document = read.document
    return Work(
        source=read.page.url,
        title=document.title,
        authors=[*document.authors],
        date=document.date,
        doi=document.doi,
        arxiv_id=document.arxiv_id,
    )
