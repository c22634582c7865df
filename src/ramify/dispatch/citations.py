"""An answer's citations, which every door numbers alike: by their place among the evidence with a quote."""

from collections.abc import Iterator, Sequence

from ramify.answer import Evidence

NOT_FOUND = "not found"


def numbered(evidence: Sequence[Evidence]) -> Iterator[tuple[int, Evidence]]:
    return enumerate((item for item in evidence if item.quote is not None), 1)


def cites_cells(evidence: Sequence[Evidence]) -> bool:
    """In such a table, an empty cell is one that the sources do not fill."""
    return any(item.cell is not None for _, item in numbered(evidence))


def claim_of(item: Evidence) -> str:
    """Empty where it would repeat the quote."""
    return "" if item.text.split() == (item.quote or "").split() else item.text


def place_of(source: str | None, page: int | None) -> str:
    return ", ".join(filter(None, [source, None if page is None else f"page {page}"]))


def citation_lines(evidence: Sequence[Evidence]) -> Iterator[str]:
    """One line each, so that a quote cannot pass for another line of a reply."""
    for number, item in numbered(evidence):
        conflict = "Conflict:" * (item.kind == "conflict")
        place = place_of(item.source, item.page)
        yield " ".join(
            f'[{number}] {conflict} {claim_of(item)} "{item.quote}" {place and f"({place})"}'.split()
        )
