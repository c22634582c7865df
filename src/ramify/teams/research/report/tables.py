"""A table's rows for files: the values alone, and where each came from."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from ramify.teams.research.findings import Table
from ramify.teams.research.report.evidence import name_of_row
from ramify.teams.research.report.outline import NOT_FOUND

CITATION_COLUMNS = ["row", "column", "value", "source", "page", "quote"]
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,6})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def value_rows(table: Table) -> list[tuple[object, ...]]:
    columns = (_typed([cell.value for cell in cells]) for cells in zip(*table.rows, strict=True))
    return list(zip(*columns, strict=True))


def citation_rows(table: Table) -> list[list[object]]:
    rows: list[list[object]] = []
    for at, cells in enumerate(table.rows):
        for column, cell in zip(table.columns, cells, strict=True):
            found = None if cell.value is None else cell.citation
            where = [found.source, found.page, found.quote] if found else [None] * 3
            rows.append(
                [name_of_row(cells, at), column, NOT_FOUND if cell.value is None else cell.value, *where]
            )
    return rows


def _typed(values: list[str | None]) -> list[object]:
    """Columns of plain numbers and ISO dates get their type in the workbook. The CSV's text is the same."""
    found = [value for value in values if value is not None]
    if all(map(_NUMBER.fullmatch, found)):
        return [None if value is None else Decimal(value) for value in values]
    if all(map(_DATE.fullmatch, found)):
        with suppress(ValueError):
            return [None if value is None else date.fromisoformat(value) for value in values]
    return [*values]
