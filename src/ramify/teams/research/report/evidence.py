"""A report's citations, each once, in the order that gives them their numbers."""

from dataclasses import dataclass

from ramify.answer import Evidence
from ramify.teams.research.findings import Cell, Citation, Claim, Report, Table

_Position = tuple[int, int]


@dataclass
class Cited:
    number: int
    claim: Claim
    is_conflict: bool
    cell: _Position | None


class Citations:
    def __init__(self, report: Report) -> None:
        self.all: list[Cited] = []
        self._known: dict[tuple[object, ...], Cited] = {}
        self._by_cell: dict[_Position | None, list[Cited]] = {}
        for finding in report.finding.walk() if report.finding else ():
            self._add(finding.claims, False)
            self._add(finding.conflicts, True)
        if report.table is not None:
            self._add_cells(report.table)

    def of_claims(self, claims: list[Claim], *, are_conflicts: bool = False) -> list[Cited]:
        keys = dict.fromkeys(_key(claim, are_conflicts, None) for claim in claims)
        return [self._known[key] for key in keys]

    def of_cell(self, row: int, column: int) -> list[Cited]:
        """What supports its value, and then what conflicts with it."""
        return self._by_cell.get((row, column), [])

    def _add_cells(self, table: Table) -> None:
        for row, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                if cell.value is not None and cell.citation is not None:
                    self._add([Claim(text=cell.value, citation=cell.citation)], False, (row, column))
                self._add(cell.conflicts, True, (row, column))

    def _add(self, claims: list[Claim], are_conflicts: bool, cell: _Position | None = None) -> None:
        for claim in claims:
            if (key := _key(claim, are_conflicts, cell)) not in self._known:
                self._known[key] = cited = Cited(len(self.all) + 1, claim, are_conflicts, cell)
                self.all.append(cited)
                self._by_cell.setdefault(cell, []).append(cited)


def evidence_of(report: Report) -> list[Evidence]:
    return [
        Evidence(
            kind="conflict" if cited.is_conflict else "quote",
            text=statement_of(cited, report.table),
            cell=cited.cell,
            **cited.claim.citation.model_dump(exclude={"title"}),
        )
        for cited in Citations(report).all
    ]


def statement_of(cited: Cited, table: Table | None) -> str:
    if cited.cell is None or table is None:
        return cited.claim.text
    row, column = cited.cell
    return f"{name_of_row(table.rows[row], row)}, {table.columns[column]}: {cited.claim.text}"


def name_of_row(cells: list[Cell], row: int) -> str:
    return cells[0].value or f"Row {row + 1}"


def around_quote(citation: Citation) -> tuple[str, str]:
    """The passage before the quote, and after it."""
    before, found, after = citation.passage.partition(citation.quote or "\0")
    return (before, after) if found else ("", "")


def _key(claim: Claim, is_conflict: bool, cell: _Position | None) -> tuple[object, ...]:
    citation = claim.citation
    return claim.text, citation.source, citation.page, citation.quote, is_conflict, cell
