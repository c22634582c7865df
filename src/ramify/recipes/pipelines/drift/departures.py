"""How a table departs from what is usual for it. What is certain stops the run, and what is likely warns."""

from collections.abc import Iterator

from ramify.files import QueryError
from ramify.files.engine import first_line, identifier, literal
from ramify.plurals import counted
from ramify.recipes.pipelines.drift.probe import Drift, Probe, some_of
from ramify.recipes.pipelines.drift.spelling import respelling_of
from ramify.recipes.pipelines.drift.swapped_dates import dates_in, seem_swapped
from ramify.recipes.pipelines.pipeline import Usual
from ramify.recipes.pipelines.rules import is_an_orphan

COPIES_COUNTED_UP_TO = 1_000_000
ENOUGH_ROWS = 5
_SAMPLE = 2000
_MOST_COMPARED = 5000
_FEW_ROWS = 1 / 3
_ROWS_TO_JUDGE_BY = 20
_ROW_LIMITS = {65_535, 65_536, 1_048_575, 1_048_576}
_MANY_COPIES = 0.02
_FAR_OFF, _OFF = 8, 3
"""Times the usual sizes."""
_IF_RIGHT = "If that is right, change usual.{} in the recipe."


def departures(probe: Probe, usual: Usual) -> list[Drift]:
    tests = (_rows, _copies, _cells, _categories, _matches, _dates)
    try:
        return [drift for test in tests for drift in test(probe, usual)] if probe.table.row_count else []
    except QueryError as error:
        return [probe.drift("error", "", f"cannot be compared with what is usual. {first_line(error)}")]


def copies_in(probe: Probe) -> int:
    [[different]] = probe.select(f"count(DISTINCT hash({', '.join(own_columns(probe))}))")
    return probe.table.row_count - int(different)


def own_columns(probe: Probe) -> list[str]:
    """Quoted, and without the one that says which of several files a row is from."""
    return [identifier(one.name) for one in probe.table.columns if one.name != "source_file"] or ["1"]


def size_of(probe: Probe, column: str) -> tuple[float, float] | None:
    """Eight in ten of its values lie between these, if zeros are left out. A large table is sampled."""
    own = identifier(column)
    numbered = (
        f"SELECT CAST({own} AS DOUBLE) AS size, row_number() OVER () AS n FROM {identifier(probe.name)}"
    )
    sql = f"SELECT size FROM ({numbered}) WHERE size <> 0 AND isfinite(size) ORDER BY hash(n) LIMIT {_SAMPLE}"
    sizes = sorted(float(str(size)) for [size] in probe.rows(sql, _SAMPLE).rows)
    return (sizes[len(sizes) // 10], sizes[-1 - len(sizes) // 10]) if sizes else None


def _rows(probe: Probe, usual: Usual) -> Iterator[Drift]:
    rows = probe.table.row_count
    if usual.rows is None or rows == usual.rows:
        return
    if rows in _ROW_LIMITS:
        text = f"has {rows:,} rows, which is all that a spreadsheet holds. It may be cut short."
        yield probe.drift("rows", "", text, stops=False)
    elif usual.rows >= _ROWS_TO_JUDGE_BY and rows < _FEW_ROWS * usual.rows:
        text = f"has {counted(rows, 'row')}, where it usually has about {usual.rows:,}. It may be cut short."
        yield probe.drift("rows", "", text, stops=False)


def _copies(probe: Probe, usual: Usual) -> Iterator[Drift]:
    if usual.distinct and probe.table.row_count <= COPIES_COUNTED_UP_TO:
        copies = copies_in(probe)
        if copies > max(_MANY_COPIES * probe.table.row_count, 1):
            text = f"has {copies:,} rows that are copies of others, where it usually has none."
            yield probe.drift("distinct", "", text, stops=False)


def _cells(probe: Probe, usual: Usual) -> Iterator[Drift]:
    conditions = [f"{identifier(column)} IS NULL" for column in usual.filled]
    for column, (low, high) in usual.sizes.items():
        own = identifier(column)
        unsigned = f"abs({own})" if low > 0 else f"-abs({own})" if high < 0 else own
        conditions += [
            f"{own} <> 0",
            f"{own} <> 0 AND {_beyond(own, low, high, _OFF)}",
            f"{own} <> 0 AND {_beyond(unsigned, low, high, _FAR_OFF)}",
        ]
    counts, rows = iter(probe.counts(conditions)), probe.table.row_count
    for column, share in usual.filled.items():
        if (stops := _shortfall(empty := next(counts), rows, share)) is not None:
            text = f"is empty in {empty:,} of {counted(rows, 'row')}, where {_usually(share)}."
            yield _departure(probe, "filled", column, text, stops)
    for column, (low, high) in usual.sizes.items():
        values, off, far_off = next(counts), next(counts), next(counts)
        stops = far_off > values / 2 and far_off >= ENOUGH_ROWS
        if (stops or (off > values / 4 and off > 1)) and (now := size_of(probe, column)):
            text = (
                f"is mostly from {now[0]:,.10g} to {now[1]:,.10g}, where it is usually from {low:,.10g} to "
                f"{high:,.10g}. Its unit may have changed."
            )
            yield _departure(probe, "sizes", column, text, stops)


def _beyond(value: str, low: float, high: float, times: int) -> str:
    least, most = min(low / times, low * times), max(high / times, high * times)
    return f"{value} NOT BETWEEN {least:e} AND {most:e}"


def _shortfall(lacking: int, rows: int, share: float) -> bool | None:
    """Whether so many rows without something stop the run. None if they are not even worth a warning."""
    expected = share * rows
    lost = expected - (rows - lacking)
    if share == 1:
        return lost > rows / 5 and lost >= 3 if lacking else None
    if lost < max(expected / 4, 3 * (expected * (1 - share)) ** 0.5, ENOUGH_ROWS):
        return None
    return lost > 0.9 * expected and expected >= _ROWS_TO_JUDGE_BY


def _usually(share: float) -> str:
    return "usually none is" if share == 1 else f"usually {1 - share:.0%} are"


def _matches(probe: Probe, usual: Usual) -> Iterator[Drift]:
    for column, (target, share) in usual.matches.items():
        orphan = is_an_orphan(column, target)
        orphans, rows = probe.counts([orphan, f"{identifier(column)} IS NOT NULL"])
        if (stops := _shortfall(orphans, rows, share)) is not None:
            examples = some_of(probe.tally(identifier(column), orphan, 3))
            text = (
                f"is not in {target} in {orphans:,} of {counted(rows, 'row')}, such as {examples}, where "
                + ("it usually always is." if share == 1 else f"usually {share:.0%} are found.")
            )
            yield _departure(probe, "matches", column, text, stops)


def _categories(probe: Probe, usual: Usual) -> Iterator[Drift]:
    for column in dict.fromkeys([*usual.values, *usual.tested]):
        tested = usual.tested.get(column, [])
        known = list(dict.fromkeys([*usual.values.get(column, []), *tested]))
        is_listed = column in usual.values
        new, gone = new_and_gone(probe, column, known, column in usual.any_case, only_alike=not is_listed)
        respelt = {value: old for value in new if (old := respelling_of(value, known)) in tested}
        lost = [value for value in gone if value in tested]
        if respelt:
            sought = dict.fromkeys(respelt.values())
            text = f"has {some_of(respelt)}, where a step looks for {some_of(sought)}."
            yield _departure(probe, "values", column, text, True)
        elif new and lost:
            text = (
                f"has no {some_of(lost)}, which a step looks for, and has {some_of(new)}, which it never had."
            )
            yield _departure(probe, "values", column, text, True)
        elif new:
            text = f"has {some_of(new)}, which it never had. Check that the steps treat that rightly."
            yield probe.drift("values", column, text, stops=False)
        elif lost and not is_listed:
            yield probe.drift(
                "values", column, f"has no {some_of(lost)}, which a step looks for.", stops=False
            )


def new_and_gone(
    probe: Probe, column: str, known: list[str], any_case: bool, *, only_alike: bool = False
) -> tuple[list[str], list[str]]:
    """The values that are not known, and the known ones that are not there.

    Of a column that has many, `only_alike` takes just those in another case, or a slip for one that is gone.
    """
    own, fold = f"CAST({identifier(column)} AS VARCHAR)", str.lower if any_case else str
    alike = f"lower({own}) IN ({', '.join(f'lower({literal(one)})' for one in known) or 'NULL'})"
    found = probe.tally(own, alike if only_alike else "true")
    were, are = set(map(fold, known)), set(map(fold, found))
    new, gone = (
        [one for one in found if fold(one) not in were],
        [one for one in known if fold(one) not in are],
    )
    if only_alike and gone:
        new += [one for one in probe.tally(own, f"NOT {alike}", _MOST_COMPARED) if respelling_of(one, gone)]
    return new, gone


def _dates(probe: Probe, usual: Usual) -> Iterator[Drift]:
    for column, habit in usual.dates.items():
        if seem_swapped(days := dates_in(probe, column), habit):
            example = next(day for day in days if day.month != day.day <= 12)
            other = example.replace(month=example.day, day=example.month)
            text = f"seems to have its days and months swapped, as in {example} for {other}."
            yield _departure(probe, "dates", column, text, True)


def _departure(probe: Probe, field: str, column: str, text: str, stops: bool) -> Drift:
    return probe.drift(field, column, f"{text} {_IF_RIGHT.format(field)}" if stops else text, stops=stops)
