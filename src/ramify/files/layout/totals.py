"""Sets rows of totals aside, so that they are not counted twice.

A label alone proves little: there is a company called Total. The sums of the rows above are the proof.
"""

import operator
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from ramify.files.columns import numbers
from ramify.files.columns.numbers import NumberFormat
from ramify.files.engine import Connection, literal
from ramify.files.layout.grid import kind_of, quote_row
from ramify.files.staging import Staged

_WORDS = (
    "(?:grand |sub-? ?|overall )?totals?|totaal|totale|totaux|totalt|sous-total|total général"
    "|sum|summe|summa|suma|somme|soma|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|razem|celkem"
    "|итого|всего|合计|合計|总计|總計|小计|小計|합계"
)
_BARE_LABEL = re.compile(rf"[*\s]*(?:{_WORDS}|average|mean)[\s:*]*", re.IGNORECASE)
_LABEL = rf"(?i)^[*\s]*(?:(?:{_WORDS})(?:[\s:*(,].*)?|.* (?:sub)?totals?:?|average|mean|all)\s*$"
_MAX_CANDIDATES = 5000
_LABEL_COLUMNS = 3
_COLUMNS_SUMMED = 12
_ROWS_QUOTED = 3


@dataclass
class _Candidate:
    place: int
    cells: list[str]
    is_at_end: bool = False
    adds_up: bool = False

    @property
    def label(self) -> str:
        return next((cell for cell in self.cells if cell), "")

    @property
    def is_mean(self) -> bool:
        return self.label.lower().strip("*: ") in ("average", "mean")

    @property
    def words(self) -> int:
        return sum(kind_of(cell) in ("text", "date") for cell in self.cells)

    @property
    def is_bare(self) -> bool:
        """Whether it holds nothing but its label and numbers."""
        return self.words <= 1 and any(map(numbers.is_number, self.cells))


def is_total_label(text: str) -> bool:
    return re.match(_LABEL, text) is not None


def has_a_total_label(texts: Collection[int]) -> str:
    """SQL for a staged row, of which only the columns at `texts` can hold a label."""
    if not texts:
        return "false"
    first = ", ".join(
        f"c{n}" if n in texts else f"CASE WHEN c{n} IS NOT NULL THEN '' END" for n in range(max(texts) + 1)
    )
    tests = [f"regexp_full_match(c{n}, {literal(f'(?i){_WORDS}')})" for n in texts if 0 < n < _LABEL_COLUMNS]
    return " OR ".join([f"regexp_matches(nullif(coalesce({first}), ''), {literal(_LABEL)})", *tests])


def set_totals_aside(connection: Connection, staged: Staged) -> None:
    candidates = _find_candidates(connection, staged)
    if not candidates:
        return
    _check_sums(connection, staged, candidates)
    words_per_row = _usual_words(connection, staged)
    verdicts = [(_judge(row, words_per_row, is_alone=len(candidates) == 1), row) for row in candidates]
    proven, likely, doubtful = (
        [row for verdict, row in verdicts if verdict == kind] for kind in ("proven", "likely", "doubtful")
    )
    table = staged.table
    if proven:
        table.notes.append(f"Set aside {_listed(proven)}.")
    if likely:
        table.warn(
            f"Set aside {_listed(likely)}, though the other rows do not add up to that. "
            "Pass --totals keep if it is data."
        )
    if doubtful:
        table.warn(f"Kept what may be {_listed(doubtful)}. Sums may count some things twice.")
    if places := [row.place for row in proven + likely]:
        connection.execute(f"DELETE FROM {staged.relation} WHERE rowid IN (SELECT unnest({places}))")


def _judge(
    row: _Candidate, usual_words: int, *, is_alone: bool
) -> Literal["proven", "likely", "doubtful", "data"]:
    is_sparse = row.words < usual_words
    if not is_total_label(row.label):
        # Either the label is further along, as one category among others, or there is none.
        sizes = [abs(numbers.to_float(cell, ".") or 100) for cell in row.cells if numbers.is_number(cell)]
        could_be_chance = row.words == 0 and len(sizes) == 1 and sizes[0] < 100
        if not row.adds_up:
            return "data"
        return (
            "proven" if row.is_at_end and (is_alone or row.words == 0) and not could_be_chance else "doubtful"
        )
    has_bare_label = _BARE_LABEL.fullmatch(row.label) is not None
    if row.adds_up and (row.is_bare or is_sparse or has_bare_label):
        return "proven"
    if not (row.is_bare or is_sparse):
        return "data"
    if row.is_mean and not is_sparse:
        return "doubtful"  # "Average" is also a rating.
    if row.is_at_end and (has_bare_label or is_sparse):
        return "likely"
    return "doubtful" if has_bare_label or is_sparse or row.is_at_end else "data"


def _listed(rows: list[_Candidate]) -> str:
    quoted = ", ".join(quote_row(row.cells) for row in rows[:_ROWS_QUOTED])
    more = ", …" if len(rows) > _ROWS_QUOTED else ""
    return f"{'a row' if len(rows) == 1 else f'{len(rows):,} rows'} of totals ({quoted}{more})"


def _find_candidates(connection: Connection, staged: Staged) -> list[_Candidate]:
    """The rows labelled as totals, and a last row of numbers that has no label."""
    width = len(staged.origins) - staged.added_columns
    last = connection.execute(
        f"SELECT rowid, * FROM {staged.relation} ORDER BY rowid DESC LIMIT 20"
    ).fetchall()
    if width < 2 or len(last) < 2:
        return []
    found = connection.execute(
        f"""SELECT rowid, {_own_columns(staged)} FROM {staged.relation}
        WHERE {has_a_total_label(range(width))} OR (rowid = {last[0][0]} AND c0 IS NULL)
        ORDER BY rowid DESC LIMIT {_MAX_CANDIDATES}"""
    ).fetchall()
    candidates = [_Candidate(place, [(cell or "").strip() for cell in cells]) for place, *cells in found]
    for candidate, (place, *_) in zip(candidates, last[:-1], strict=False):
        if candidate.place != place:
            break
        candidate.is_at_end = True
    return [row for row in reversed(candidates) if row.words == 0 or any(map(is_total_label, row.cells))]


def _own_columns(staged: Staged) -> str:
    return ", ".join(f"c{n}" for n in range(len(staged.origins) - staged.added_columns))


def _usual_words(connection: Connection, staged: Staged) -> int:
    rows = connection.execute(f"SELECT {_own_columns(staged)} FROM {staged.relation} LIMIT 21").fetchall()
    counts = sorted(sum(kind_of((cell or "").strip()) in ("text", "date") for cell in row) for row in rows)
    return counts[len(counts) // 2]


def _check_sums(connection: Connection, staged: Staged, candidates: list[_Candidate]) -> None:
    """A row adds up if a number in it is the sum of all other rows, or of those since the last total."""
    positions = sorted(
        {n for row in candidates for n, cell in enumerate(row.cells) if numbers.is_number(cell)}
    )
    formats = {n: _format_of(connection, staged, n, candidates) for n in positions[-_COLUMNS_SUMMED:]}
    if not formats:
        return
    values = ["1", *(each.sql(f"trim(c{n})") for n, each in formats.items())]
    *sums, whole = _running_sums(connection, staged.relation, values, [row.place for row in candidates])
    previous = (0.0,) * len(values)
    for row, so_far in zip(candidates, sums, strict=True):
        since = tuple(now - before for now, before in zip(so_far, previous, strict=True))
        # One row equals its own sum, which proves something only beside a label.
        least_rows = 1 if is_total_label(row.label) and row.is_bare and not row.is_mean else 2
        row.adds_up = any(
            count >= least_rows
            and _matches(row.cells[n], each.decimal, *((total / count, 1) if row.is_mean else (total, count)))
            for count, *totals in (since, so_far, whole)
            for (n, each), total in zip(formats.items(), totals, strict=True)
        )
        is_all_zero = not any(whole[1:]) and not any(numbers.to_float(row.cells[n], ".") for n in formats)
        row.adds_up |= is_all_zero and _BARE_LABEL.fullmatch(row.label) is not None
        previous = so_far


def _running_sums(
    connection: Connection, relation: str, values: list[str], places: list[int]
) -> list[tuple[float, ...]]:
    """The sums of the values down to each place, and then to the end. The rows at the places do not count."""
    sums = ", ".join(f"coalesce(sum(({value})::DOUBLE), 0)" for value in values)
    found = connection.execute(
        f"""SELECT {_stretch_of_row(places, 0)}, {sums} FROM {relation}
        WHERE rowid NOT IN ({", ".join(map(str, places))}) GROUP BY 1"""
    ).fetchall()
    stretches = {number: totals for number, *totals in found}
    each = (tuple(stretches.get(number, [0.0] * len(values))) for number in range(len(places) + 1))
    return list(accumulate(each, lambda so_far, more: tuple(map(operator.add, so_far, more))))


def _stretch_of_row(places: list[int], first: int) -> str:
    """SQL that counts, by bisection, the places above a row."""
    if not places:
        return str(first)
    middle = len(places) // 2
    above, below = (
        _stretch_of_row(places[:middle], first),
        _stretch_of_row(places[middle + 1 :], first + middle + 1),
    )
    return f"CASE WHEN rowid < {places[middle]} THEN {above} ELSE {below} END"


def _format_of(connection: Connection, staged: Staged, position: int, rows: list[_Candidate]) -> NumberFormat:
    start = connection.execute(f"SELECT c{position} FROM {staged.relation} LIMIT 200").fetchall()
    cells = [*((cell or "").strip() for (cell,) in start), *(row.cells[position] for row in rows[:50])]
    decimal = numbers.decimal_shown_by(cells) or staged.decimal_hint or "."
    return NumberFormat.fitting(
        [cell for cell in cells if numbers.is_number(cell, decimal)], decimal, real=True
    )


def _matches(cell: str, decimal: str, total: float, count: float) -> bool:
    """Totals of rounded figures may be off by a little, but never by much of their size."""
    if not (stated := numbers.to_float(cell, decimal)):
        return False
    fraction = re.search(f"[{decimal}]([0-9]+)", cell)
    rounding = 10.0 ** -len(fraction[1] if fraction else "") * count / 2
    share = 0.002 if count > 1 else 0.05
    return abs(stated - total) <= max(min(rounding, abs(stated) * share), abs(stated) * 1e-9)
