"""The report as one HTML file."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files

from ramify.files.writing.page import PAGE_END, page_start
from ramify.harmless import harmless
from ramify.teams.research.findings import Table
from ramify.teams.research.report.evidence import Cited, around_quote, statement_of
from ramify.teams.research.report.outline import (
    CONFLICTS,
    NOT_FOUND,
    NOT_SAID,
    WORKINGS,
    Outline,
    Section,
    is_its_quote,
)


def as_page(outline: Outline) -> str:
    return "\n".join(_parts(outline))


def _parts(outline: Outline) -> Iterator[str]:
    report = outline.report
    yield page_start(harmless(report.goal), (files(__package__) / "style.css").read_text("utf-8"))
    yield f'<h1 dir="auto">{_text(report.goal)}</h1><p class="answer" dir="auto">{_text(report.answer)}</p>'
    yield from (f'<p class="warning">{_text(warning)}</p>' for warning in report.warnings)
    if report.table is not None and report.table.columns:
        yield from _table(outline, report.table)
    for section in outline.sections:
        yield from _section(section)
    if report.workings:
        yield f"<h2>{WORKINGS}</h2>"
        yield from (f'<p dir="auto">{_text(text)}</p>' for text in report.workings)
    if outline.citations.all:
        yield '<h2 class="citations">Citations</h2>'
    yield from (_citation(outline, cited) for cited in outline.citations.all)
    yield PAGE_END


def _section(section: Section) -> Iterator[str]:
    yield f'<section class="level-{section.level}">'
    if section.question is not None:
        yield f'<h{section.level} dir="auto">{_text(section.question)}</h{section.level}>'
    if section.answer is not None:
        style = "missing" if section.answer == NOT_SAID else "found"
        yield f'<p class="{style}" dir="auto">{_text(section.answer)}</p>'
    if section.claims:
        yield _claims(section.claims)
    if section.conflicts:
        yield f'<div class="warning"><b>{CONFLICTS}</b>{_claims(section.conflicts)}</div>'
    yield "</section>"


def _claims(claims: list[Cited]) -> str:
    return f"<ul>{''.join(map(_claim, claims))}</ul>"


def _claim(cited: Cited) -> str:
    quote = f"<q>{_text(cited.claim.citation.quote)}</q>"
    if is_its_quote(cited):
        return f'<li dir="auto">{quote}{_mark(cited)}</li>'
    return f'<li dir="auto">{_text(cited.claim.text)}{_mark(cited)}<small>{quote}</small></li>'


def _table(outline: Outline, table: Table) -> Iterator[str]:
    heads = "".join(f'<th scope="col">{_text(name)}</th>' for name in table.columns)
    yield f'<div class="table" tabindex="0"><table><thead><tr>{heads}</tr></thead><tbody>'
    for row, cells in enumerate(table.rows):
        texts = (_cell(cell.value, outline.citations.of_cell(row, at)) for at, cell in enumerate(cells))
        yield f"<tr>{''.join(texts)}</tr>"
    yield "</tbody></table></div>"


def _cell(value: str | None, citations: list[Cited]) -> str:
    marks = "".join(
        f'<small class="conflict">Conflict: {_text(cited.claim.text)}{_mark(cited)}</small>'
        if cited.is_conflict
        else _mark(cited)
        for cited in citations
    )
    shown = f'<span class="missing">{NOT_FOUND}</span>' if value is None else _text(value)
    return f'<td dir="auto">{shown}{marks}</td>'


def _mark(cited: Cited) -> str:
    quote = _text(cited.claim.citation.quote)
    return f'&nbsp;<a class="mark" href="#citation-{cited.number}" title="{quote}">[{cited.number}]</a>'


def _citation(outline: Outline, cited: Cited) -> str:
    citation = cited.claim.citation
    place, link = _text(outline.sources.place(citation)), outline.sources.link(citation)
    where = place if link is None else f'<a href="{escape(link)}" rel="noreferrer">{place}</a>'
    about = '<span class="conflict">Conflict:</span> ' * cited.is_conflict
    if cited.is_conflict or cited.cell is not None:
        about = f"<p>{about}{_text(statement_of(cited, outline.report.table))}</p>"
    before, after = map(_text, around_quote(citation))
    return (
        f'<article id="citation-{cited.number}"><span class="number">[{cited.number}]</span>'
        f"<div><header><b>{_text(citation.title)}</b> {where}</header>{about}"
        f'<blockquote dir="auto">{before}<mark>{_text(citation.quote)}</mark>{after}</blockquote>'
        "</div></article>"
    )


def _text(text: str) -> str:
    return escape(harmless(text.replace("\f", "\n")))
