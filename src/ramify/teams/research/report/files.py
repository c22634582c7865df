"""Writing a report's files: all of them or none, and never over an input or a file of someone else's."""

import os
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from ramify.files.export import write_csv, write_result
from ramify.files.own_results import REPORT_RECORD
from ramify.files.placing import placing
from ramify.teams.research.findings import Report
from ramify.teams.research.report.bibtex import as_bibtex
from ramify.teams.research.report.markdown import as_markdown
from ramify.teams.research.report.outline import Outline
from ramify.teams.research.report.page import as_page
from ramify.teams.research.report.tables import CITATION_COLUMNS, citation_rows, value_rows


def write_report(report: Report, folder: Path, inputs: Sequence[Path]) -> list[Path]:
    """It replaces an earlier report. A name that is taken gets a number, as in `report-2.md`."""
    outline = Outline(report, folder)
    read = {path.resolve() for path in inputs} | {
        Path(one.claim.citation.source) for one in outline.citations.all
    }
    with placing(folder, REPORT_RECORD) as place:
        record = place.record
        earlier = {
            name for name in record.names() if record.is_unchanged(name) and record.folder / name not in read
        }
        for name in earlier:
            place.remove(name)

        def drafts(stem: str, *suffixes: str) -> list[Path]:
            stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
            choices = ([Path(one + suffix) for suffix in suffixes] for one in stems)
            free = (
                names
                for names in choices
                if all(n in earlier or not os.path.lexists(folder / n) for n in names)
            )
            return list(map(place.draft, next(free)))

        files = drafts("report", ".md", ".html")
        _write(files[0], as_markdown(outline))
        _write(files[1], as_page(outline))
        if (table := report.table) is not None and table.columns:
            stem = drafts("result", ".csv", ".xlsx")[0].stem
            files += write_result(table.columns, value_rows(table), place.drafts, stem, [])
            files += drafts("citations", ".csv")
            write_csv(CITATION_COLUMNS, citation_rows(table), files[-1])
        if references := as_bibtex(report.works):
            files += drafts("references", ".bib")
            _write(files[-1], references)
    return [folder / file.name for file in files]


def _write(file: Path, text: str) -> None:
    file.write_text(text, "utf-8", "backslashreplace", newline="\n")
