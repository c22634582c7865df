"""The documents of a job, as each step of the team reaches them."""

from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.files.documents import Block
from ramify.folders import cache_folder
from ramify.plurals import counted
from ramify.recall.passages import Collection, Passage
from ramify.recall.passages.quotes import QuoteFinder
from ramify.teams.research.findings import Citation, Work
from ramify.words import is_within, split

_MOST_NAMED = 50


class Sources(BaseModel):
    """It names the documents and holds none, so that it is cheap to give to every step."""

    roots: list[str]
    fingerprint: str
    """Of the files' content, so that a step is done again when one has changed."""
    urls: dict[str, str] = {}
    """For a page that was saved as a file, its URL."""
    web: ramify.WebAccess | None = None
    mcp: str | None = None

    @property
    def collection(self) -> Collection:
        return _collection(tuple(self.roots), cache_folder())

    def cite(self, quote: str, passage: Passage) -> Citation | None:
        """None unless the source has the quote. A page that a search found is known only by its passages."""
        if passage.source.startswith(("http://", "https://")):
            found = QuoteFinder(passage.source, [Block(passage.text)]).find(quote)
        else:
            found = self.collection.locate(quote, passage.source)
        if found is None:
            return None
        return Citation(
            source=self.urls.get(passage.source, passage.source),
            title=passage.title,
            page=passage.page,
            quote=quote,
            passage=passage.text,
        )

    def work(self, source: str) -> Work | None:
        file = next((file for file, url in self.urls.items() if url == source), source)
        if (document := self.collection.document(file)) is None:
            return None
        return Work.model_validate({**vars(document), "source": source})


class Opened(BaseModel):
    sources: Sources
    files: list[str]
    """Those that could be read."""
    warnings: list[str]


async def open_sources(job: ramify.Job) -> Opened:
    urls: dict[str, str] = {}
    warnings: list[str] = []
    if job.web is not None:
        from ramify.teams.research.web import named_pages

        named = await named_pages(" ".join([*(turn.goal for turn in job.earlier), job.goal]), job.web)
        urls, warnings = named.files, named.warnings
    opened = await open_documents(job.paths, urls)
    opened.warnings += warnings
    opened.sources.web, opened.sources.mcp = job.web, job.mcp
    if not opened.files and not (job.web and job.web.search):
        cure = "Put the pages' addresses in the goal, or add --search." if job.web else "Check the paths."
        raise ramify.UsageError(
            "\n".join(["There is no document that can be read.", *(opened.warnings or [cure])])
        )
    return opened


def files_meant(goal: str, files: list[str]) -> list[str]:
    """Those that the goal names, or else all. A one-word name counts only with its extension."""
    names = {file: Path(file).stem if len(split(Path(file).stem)) > 1 else Path(file).name for file in files}
    return [file for file, name in names.items() if is_within(name, goal)] or files


@ramify.task(name="list the works")
def works_of(cited: list[str], sources: Sources, searched: list[Work]) -> list[Work]:
    known = {work.source: work for work in searched}
    return [work for source in cited if (work := known.get(source) or sources.work(source))]


@ramify.task(name="open the documents")
def open_documents(paths: list[Path], urls: dict[str, str]) -> Opened:
    roots = sorted({*(str(path.resolve()) for path in paths), *urls})
    collection = _collection(tuple(roots), cache_folder())
    update = collection.update()
    collection.embed()
    by_reason: dict[str, list[str]] = {}
    for file, reason in update.skipped.items():
        by_reason.setdefault(reason, []).append(urls.get(file) or _short(file))
    problems = [f"Skipped {_listed(files)}: {reason}" for reason, files in by_reason.items()]
    problems += [
        f"{urls.get(file) or _short(file)}: {one}" for file, own in update.warnings.items() for one in own
    ]
    files = sorted([*update.read, *update.unchanged])
    ramify.note(f"{counted(len(files), 'document')}, {len(update.read):,} read afresh")
    sources = Sources(roots=roots, fingerprint=collection.fingerprint(), urls=urls)
    return Opened(sources=sources, files=files, warnings=[*update.notes, *problems])


@lru_cache(maxsize=4)
def _collection(roots: tuple[str, ...], cache: Path) -> Collection:
    return Collection(roots)


def _short(file: str) -> str:
    path, here = Path(file), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else file


def _listed(files: list[str]) -> str:
    more = f" and {len(files) - _MOST_NAMED:,} more" if len(files) > _MOST_NAMED else ""
    return ", ".join(files[:_MOST_NAMED]) + more
