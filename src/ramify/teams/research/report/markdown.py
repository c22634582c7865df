"""The report as Markdown, with no HTML in it."""

from collections.abc import Iterator

from ramify.files.writing.markdown import prose
from ramify.teams.research.findings import Citation, Table
from ramify.teams.research.report.evidence import Cited, around_quote, statement_of
from ramify.teams.research.report.outline import (
    CONFLICTS,
    NOT_FOUND,
    WORKINGS,
    Outline,
    Section,
    is_its_quote,
)


def as_markdown(outline: Outline) -> str:
    return "\n\n".join(filter(None, _blocks(outline))) + "\n"


def _blocks(outline: Outline) -> Iterator[str]:
    report = outline.report
    yield f"# {prose(report.goal)}"
    yield from map(prose, report.answer.splitlines())
    yield from (f"> **Warning:** {prose(warning)}" for warning in report.warnings)
    if report.table is not None and report.table.columns:
        yield "\n".join(_table(outline, report.table))
    for section in outline.sections:
        yield from _section(section)
    if report.workings:
        yield f"## {WORKINGS}"
        yield from map(prose, report.workings)
    if outline.citations.all:
        yield "## Citations"
    for cited in outline.citations.all:
        yield from _citation(outline, cited)


def _section(section: Section) -> Iterator[str]:
    if section.question is not None:
        yield f"{'#' * section.level} {prose(section.question)}"
    yield prose(section.answer or "")
    yield "\n".join(map(_claim, section.claims))
    if section.conflicts:
        yield f"**{CONFLICTS}**"
        yield "\n".join(map(_claim, section.conflicts))


def _claim(cited: Cited) -> str:
    quote = f"“{prose(cited.claim.citation.quote)}”"
    if is_its_quote(cited):
        return f"- {quote} {_mark(cited)}"
    return f"- {prose(cited.claim.text)} {_mark(cited)}\n  > {quote}"


def _table(outline: Outline, table: Table) -> Iterator[str]:
    yield f"| {' | '.join(map(prose, table.columns))} |"
    yield "|" + "---|" * len(table.columns)
    for row, cells in enumerate(table.rows):
        texts = (_cell(cell.value, outline.citations.of_cell(row, at)) for at, cell in enumerate(cells))
        yield f"| {' | '.join(texts)} |"


def _cell(value: str | None, citations: list[Cited]) -> str:
    marks = (
        f"(**conflict:** {prose(cited.claim.text)} {_mark(cited)})" if cited.is_conflict else _mark(cited)
        for cited in citations
    )
    return " ".join([f"*{NOT_FOUND}*" if value is None else prose(value), *marks])


def _mark(cited: Cited) -> str:
    return f"[[{cited.number}]](#citation-{cited.number})"


def _citation(outline: Outline, cited: Cited) -> Iterator[str]:
    citation = cited.claim.citation
    place, link = prose(outline.sources.place(citation)), outline.sources.link(citation)
    yield f"### Citation {cited.number}"
    if cited.is_conflict or cited.cell is not None:
        yield "**Conflict:** " * cited.is_conflict + prose(statement_of(cited, outline.report.table))
    where = place if link is None else f"[{place}]({link.replace('&', '&amp;')})"
    yield f"{prose(citation.title)} ({where})" if citation.title.strip() else where
    yield f"> {_passage(citation)}"


def _passage(citation: Citation) -> str:
    """Bold that begins or ends in punctuation needs a space, or more punctuation, outside it."""
    before, after = around_quote(citation)
    gap = "" if after.startswith((*".,;:!?)",)) else " "
    return f"{prose(before)} **{prose(citation.quote)}**{gap}{prose(after)}".strip()
