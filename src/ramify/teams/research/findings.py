"""What the team's members hand each other, and what a report is made from."""

from collections.abc import Iterator

from pydantic import BaseModel

from ramify.recall.passages.cutting import Passage


class Citation(BaseModel):
    source: str
    """A file's absolute path, or a page's URL."""
    title: str
    page: int | None
    quote: str
    """In the source's own spelling."""
    passage: str
    """The text around the quote, which it holds."""


class Claim(BaseModel):
    text: str
    """It may be the quote itself."""
    citation: Citation


class Work(BaseModel):
    """A cited document, as it describes itself."""

    source: str
    title: str
    authors: list[str] = []
    date: str | None = None
    doi: str | None = None
    arxiv_id: str | None = None


class Finding(BaseModel):
    question: str
    answer: str | None = None
    """None where the sources do not say."""
    claims: list[Claim] = []
    conflicts: list[Claim] = []
    """What other sources say instead."""
    parts: list["Finding"] = []
    gap: str | None = None
    """Why there is no answer, if more is known than that."""
    is_hopeless: bool = False
    """No split could help."""
    passages: list[Passage] = []
    """Those that its claims quote."""
    works: list[Work] = []
    """The pages that a search of the web found."""
    warnings: list[str] = []

    def walk(self) -> Iterator["Finding"]:
        """Its parts come first, as they were found first."""
        for part in self.parts:
            yield from part.walk()
        yield self


class Cell(BaseModel):
    value: str | None = None
    """None where it was not found."""
    citation: Citation | None = None
    """Every value has one, but for the name of a row that is a whole file, or that the goal gave."""
    conflicts: list[Claim] = []


class Table(BaseModel):
    columns: list[str]
    """The first names the row."""
    rows: list[list[Cell]]


class Report(BaseModel):
    goal: str
    answer: str
    """The short answer, or why there is none."""
    finding: Finding | None = None
    table: Table | None = None
    works: list[Work] = []
    warnings: list[str] = []
    workings: list[str] = []
    """How an answer that no quote supports was got from tables."""
    dropped: int = 0
    """Values that failed their check."""

    @property
    def is_answered(self) -> bool:
        return self.table is not None or (self.finding is not None and self.finding.answer is not None)

    def sources(self) -> list[str]:
        """Those that it cites."""
        parts = self.finding.walk() if self.finding else ()
        cited = [claim.citation for part in parts for claim in (*part.claims, *part.conflicts)]
        cells = [cell for row in self.table.rows for cell in row] if self.table else []
        cited += [cell.citation for cell in cells if cell.citation]
        return [*dict.fromkeys(citation.source for citation in cited)]
