"""Rows that name one entity become one. Values that differ are kept, as conflicts."""

from collections import defaultdict

from ramify.teams.research.answers import agree
from ramify.teams.research.findings import Claim
from ramify.teams.research.wide.rows import Row
from ramify.words import split

_LEGAL_FORMS = {
    word: names.split()[0]
    for names in (
        "ltd limited",
        "inc incorporated",
        "corp corporation",
        "llc",
        "plc",
        "gmbh",
        "ag",
        "sa",
        "bv",
    )
    for word in names.split()
}
_TRIMMINGS = frozenset([*_LEGAL_FORMS, *split("the Co Mr Mrs Ms Dr")])


def merged(rows: list[Row]) -> list[Row]:
    """A short name joins the one longer name that starts or ends with it. Different titles stay apart."""
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[(row.file,) if row.file else _words(row)].append(row)
    longer = defaultdict(set)
    for key in groups:
        for count in range(1, len(key)):
            longer[key[:count]].add(key)
            longer[key[-count:]].add(key)
    for key in sorted(groups, key=len):
        is_in_passing = not any(row.title for row in groups[key])
        if is_in_passing and len(longer[key]) == 1 and not key[-1].isdigit():
            [whole] = longer[key]
            is_numbered = any(word.isdigit() or len(word) == 1 for word in whole if word not in key)
            read = {passage for row in groups[key] for passage in row.read}
            is_listed_beside = any(read.intersection(row.read) for row in groups[whole])
            if not is_numbered and not is_listed_beside:
                groups[whole] += groups.pop(key)
    return [row for group in groups.values() for row in _joined(group)]


def absorb(row: Row, other: Row) -> None:
    row.read += other.read
    row.dropped += other.dropped
    for field, cell in other.cells.items():
        own = row.cells.setdefault(field, cell)
        said = [str(own.value), *(one.text for one in own.conflicts)]
        if cell.citation and not any(agree(str(cell.value), value) for value in said):
            own.conflicts = [*own.conflicts, Claim(text=str(cell.value), citation=cell.citation)]


def _joined(group: list[Row]) -> list[Row]:
    """Names with different brackets or legal forms stay apart, and one with neither joins the first."""
    rows: dict[str, Row] = {}
    for row in sorted(group, key=lambda row: (row.title is None, not _qualifier(row))):
        qualifier = _qualifier(row) or ("" if row.title else next(iter(rows), ""))
        if not row.title and [*rows] == [""]:
            qualifier = ""
        if (first := rows.setdefault(qualifier, row)) is not row:
            absorb(first, row)
    for row in rows.values() if len(rows) > 1 else ():
        row.name.value = row.title if "(" in (row.title or "") else row.name.value
    return [*rows.values()]


def _qualifier(row: Row) -> str:
    forms = (_LEGAL_FORMS[word] for word in split(str(row.name.value).lower()) if word in _LEGAL_FORMS)
    return (row.title or "").partition("(")[2] or next(forms, "")


def _words(row: Row) -> tuple[str, ...]:
    words = split(str(row.name.value).lower())
    return tuple(word for word in words if word not in _TRIMMINGS) or (str(row.name.value),)
