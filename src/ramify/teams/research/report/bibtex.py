"""The cited papers as BibTeX, in UTF-8."""

import re
import unicodedata
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote

from ramify.teams.research.findings import Work
from ramify.teams.research.report.sources import web_address

# BibTeX counts a brace even after a backslash, so braces are given by name.
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_"}
    | {
        sign: f"\\text{name}{{}}"
        for sign, name in {
            "\\": "backslash",
            "{": "braceleft",
            "}": "braceright",
            "~": "asciitilde",
            "^": "asciicircum",
            "<": "less",
            ">": "greater",
            "|": "bar",
        }.items()
    }
)
_SMALL_WORDS = {"a", "an", "the", "on", "of", "in"}


def as_bibtex(works: list[Work]) -> str:
    """Empty when none of them is a paper. Two copies of one paper get one entry."""
    papers: dict[str, Work] = {}
    for work in works:
        if (
            work.doi
            or work.arxiv_id
            or (_authors(work) and work.date and not work.source.lower().endswith((".eml", ".mbox")))
        ):
            papers.setdefault((work.doi or "").lower() or work.arxiv_id or work.source, work)
    entries: dict[str, str] = {}
    for paper in papers.values():
        stem = _key(paper)
        key = next(key for key in chain([stem], (f"{stem}-{n}" for n in count(2))) if key not in entries)
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in _fields(paper).items() if value)
        entries[key] = f"@misc{{{key},\n{fields}}}\n"
    return "\n".join(entries.values())


def _fields(paper: Work) -> dict[str, str | None]:
    title = _latex(paper.title) or _latex(Path(paper.source).name)
    return {
        "author": " and ".join(map(_name, _authors(paper))),
        "title": f"{{{title}}}",  # the braces keep its capitals
        "year": _year(paper),
        "doi": _verbatim(paper.doi),
        "eprint": _verbatim(paper.arxiv_id),
        "archiveprefix": "arXiv" if paper.arxiv_id else None,
        "url": web_address(paper.source),
    }


def _authors(work: Work) -> list[str]:
    return [name for name in work.authors if any(map(str.isalnum, name))]


def _name(author: str) -> str:
    """In braces where BibTeX would split it in two, or refuse its commas."""
    name = _latex(author)
    is_whole = re.search(r"(?i)(?<!\S)and(?!\S)|^others$|,$", name) or name.count(",") > 2
    return f"{{{name}}}" if is_whole else name


def _year(paper: Work) -> str:
    found = re.search(r"(?<![0-9])[0-9]{4}", paper.date or "")
    return found[0] if found else ""


def _key(paper: Work) -> str:
    surname = _ascii_words(next(iter(_authors(paper)), "").partition(",")[0])[-1:]
    word = [word for word in _ascii_words(paper.title) if word not in _SMALL_WORDS][:1]
    return "".join([*surname, _year(paper), *word])[:60] or "paper"


def _ascii_words(text: str) -> list[str]:
    return re.findall(
        "[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    )


def _latex(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split()))).translate(_LATEX)


def _verbatim(text: str | None) -> str:
    """Styles set these fields as they stand, so a backslash would show."""
    return quote((text or "").strip(), safe="/:;()<>[]+", errors="backslashreplace")
