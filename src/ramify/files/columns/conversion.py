"""Types staged tables: formats are chosen from a sample, then held against every row."""

import re
from collections import Counter
from dataclasses import dataclass, field

import duckdb

from ramify.files.columns import inference
from ramify.files.columns.dates import DateFormat
from ramify.files.columns.inference import MISSING, MISSING_TEXT, Choice, Habits
from ramify.files.columns.numbers import NumberFormat
from ramify.files.engine import Connection, identifier, literal
from ramify.files.names import unused_name
from ramify.files.reading import Reading
from ramify.files.schema import Column
from ramify.files.staging import GIVE_UP, Irregular, Origin, Staged

_SPACES = " \t\r\n\u00a0\u202f\u200b\ufeff"
_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 100_000
_MISFITS_SHOWN = 200
_ROUNDS = 4
_FEW_VALUES = 8
_TIDY = re.compile("[!-~](?:[ -~]*[!-~])?")
_COLUMNS_PER_STRIP = 200
_COLUMNS_PER_QUERY = 8
"""The time to plan a query grows with the square of its width."""


@dataclass
class _Plan:
    """What is to become of one staged column."""

    column: Column
    position: int
    origin: Origin
    sample: Counter[str]
    choice: Choice = field(default_factory=Choice)
    misfits: list[tuple[str, int]] = field(default_factory=list)
    misfit_count: int = 0
    fits_every_cell: inference.Format | None = None

    @property
    def text(self) -> str:
        return f"c{self.position}"

    @property
    def value(self) -> str:
        if chosen := self.choice.format:
            if chosen == self.fits_every_cell and _is_a_cast(chosen):
                return f"CAST({self.text} AS {chosen.type})"
            return chosen.sql(self.text)
        return _as_typed_by_hand(self.text) if self.origin is Origin.TYPED_BY_HAND else self.text

    @property
    def is_misfit(self) -> str:
        return f"({self.value}) IS NULL AND NOT {_is_one_of(self.text, MISSING)}"

    @property
    def value_or_give_up(self) -> str:
        """Of a cell that was not in the excerpt, and is not yet trimmed. Most take the first, quick case."""
        text, chosen = self.text, self.choice.format
        trimmed = _without_padding(text)
        if chosen:
            misfit = f"CASE WHEN NOT {_is_one_of(trimmed, MISSING)} THEN {GIVE_UP} END"
            quick = [chosen.sql(text)] * _is_a_cast(chosen)
            return f"coalesce({', '.join([*quick, chosen.sql(trimmed), misfit])})"
        tidy = [one for one in self.sample if _TIDY.fullmatch(one) and one.lower() not in MISSING_TEXT]
        if 0 < len(tidy) <= _FEW_VALUES:
            is_tidy = " OR ".join(f"{text} = {literal(one)}" for one in tidy)
        else:
            longest = max(map(len, MISSING_TEXT))
            is_tidy = f"strlen({text}) > {longest} AND regexp_full_match({text}, '{_TIDY.pattern}')"
        return f"CASE WHEN {is_tidy} THEN {text} ELSE {_as_typed_by_hand(trimmed)} END"


def _as_typed_by_hand(text: str) -> str:
    """Text that looks the same must compare equal, whichever keyboard or system it came from."""
    alike = f"nfc_normalize(replace(replace({text}, chr(160), ' '), chr(0), ''))"
    return (
        f"CASE WHEN {_is_one_of(text, MISSING_TEXT)} THEN NULL "
        f"WHEN {_is_ascii(text)} AND NOT contains({text}, chr(0)) THEN {text} ELSE {alike} END"
    )


def store_typed(connection: Connection, staged: list[Staged], reading: Reading) -> None:
    """Writes each table to the database `typed`, and completes its description."""
    plans = [_sample(connection, each) for each in staged]
    for each, columns in zip(staged, plans, strict=True):
        _settle(connection, each, columns, reading)
    _keep_keys_comparable(staged, plans)
    for each, columns in zip(staged, plans, strict=True):
        _store(connection, each, columns)


def _trimmed(staged: Staged, plans: list[_Plan]) -> str:
    """Some staged columns, with no stray spaces. Few cells have any, and trimming costs more than looking."""
    cells = [
        plan.text if plan.origin is Origin.READY else f"{_without_padding(plan.text)} AS {plan.text}"
        for plan in plans
    ]
    return f"(SELECT {', '.join(cells)} FROM {staged.relation})"


def _without_padding(text: str) -> str:
    return f"CASE WHEN {_may_be_padded(text)} THEN trim({text}, {literal(_SPACES)}) ELSE {text} END"


def _may_be_padded(text: str) -> str:
    """To pick out a character is slow, so that is left for text that is not ASCII."""
    spaces = literal(_SPACES)
    ends = " OR ".join(f"suffix({text}, {literal(space)})" for space in _SPACES if space.isascii())
    otherwise = f"contains({spaces}, {text}[1]) OR contains({spaces}, {text}[-1])"
    return f"CASE WHEN {_is_ascii(text)} THEN {text} < '!' OR {ends} ELSE {otherwise} END"


def _is_ascii(text: str) -> str:
    return f"strlen({text}) = length({text})"


def _is_a_cast(chosen: inference.Format) -> bool:
    """Whether all that it adds to DuckDB's own cast is a test of each cell."""
    if isinstance(chosen, NumberFormat):
        return chosen.is_plain
    return isinstance(chosen, DateFormat) and chosen.is_iso


def _is_one_of(text: str, spellings: tuple[str, ...]) -> str:
    longest = max(len(spelling.encode()) for spelling in spellings)
    return f"(strlen({text}) <= {longest} AND lower({text}) IN ({', '.join(map(literal, spellings))}))"


def _sample(connection: Connection, staged: Staged) -> list[_Plan]:
    [(row_count,)] = connection.execute(f"SELECT count(*) FROM {staged.relation}").fetchall()
    staged.table.row_count = row_count
    size = max(100, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(staged.origins)))
    cells = ", ".join(
        "NULL" if origin is Origin.READY else f"c{n}" for n, origin in enumerate(staged.origins)
    )
    # Rows are picked by a hash of their place, so that a sorted or periodic file is sampled fairly.
    picked = f"WHERE hash(rowid) % {row_count // size} = 0" if row_count >= 2 * size else ""
    rows = connection.execute(f"SELECT {cells} FROM {staged.relation} {picked}").fetchall()
    plans = []
    for n, (column, origin) in enumerate(zip(staged.table.columns, staged.origins, strict=True)):
        sample = Counter(row[n].strip(_SPACES) for row in rows if row[n] is not None)
        plan = _Plan(column, n, origin, sample)
        if picked and origin is not Origin.READY and all(map(inference.is_missing, sample)):
            has_value = f"NOT {_is_one_of(plan.text, MISSING)}"
            sparse = f"SELECT {plan.text} FROM {_trimmed(staged, [plan])} WHERE {has_value} LIMIT {size}"
            sample.update(text for (text,) in connection.execute(sparse).fetchall())
        plans.append(plan)
    return plans


def _settle(connection: Connection, staged: Staged, plans: list[_Plan], reading: Reading) -> None:
    """A value that does not fit joins the sample, and the format is chosen again: it may be the
    first fraction among whole numbers, or the first date that shows which part is the day."""
    open_plans = [plan for plan in plans if plan.origin is not Origin.READY]
    checked: dict[int, inference.Format | None] = {}
    for round_number in range(_ROUNDS + 1):
        if round_number < _ROUNDS:
            habits = _habits(staged, open_plans, reading)
            for plan in open_plans:
                plan.choice = inference.choose(plan.column.name, plan.sample, plan.origin, habits)
        changed = [plan for plan in open_plans if plan.choice.format != checked.get(plan.position)]
        checked.update({plan.position: plan.choice.format for plan in changed})
        _find_misfits(connection, staged, changed)
        if not _add_misfits_to_samples(changed, staged.table.row_count):
            return


def _habits(staged: Staged, plans: list[_Plan], reading: Reading) -> Habits:
    written = [plan.sample for plan in plans if plan.origin is Origin.TYPED_BY_HAND]
    decimals = {inference.decimal_shown_by(sample) for sample in written} - {None}
    orders = {inference.order_shown_by(plan.sample) for plan in plans} - {None}
    return Habits(
        reading,
        decimal=decimals.pop() if len(decimals) == 1 else None,
        order=orders.pop() if len(orders) == 1 else None,
        decimal_hint=staged.decimal_hint,
    )


def _find_misfits(connection: Connection, staged: Staged, plans: list[_Plan]) -> None:
    for plan in plans:
        plan.misfits, plan.misfit_count = [], 0
    typed = [plan for plan in plans if plan.choice.format]
    found: list[list[int]] = []
    for start in range(0, len(typed), _COLUMNS_PER_QUERY):
        batch = typed[start : start + _COLUMNS_PER_QUERY]
        cells = ", ".join(
            f"CASE WHEN ({one.value}) IS NULL THEN {one.text} END AS {one.text}" for one in batch
        )
        counts = ", ".join(
            f"[count({plan.text}), count(CASE WHEN NOT {_is_one_of(plan.text, MISSING)} THEN 1 END)]"
            for plan in batch
        )
        sql = f"SELECT {counts} FROM (SELECT {cells} FROM {_trimmed(staged, batch)})"
        found += connection.execute(sql).fetchall()[0]
    for plan, (unread, count) in zip(typed, found, strict=True):
        plan.fits_every_cell = None if unread else plan.choice.format
        if count:
            plan.misfit_count = count
            plan.misfits = connection.execute(
                f"""SELECT {plan.text}, count(*) FROM {_trimmed(staged, [plan])} WHERE {plan.is_misfit}
                GROUP BY 1 ORDER BY 2 DESC, hash({plan.text}) LIMIT {_MISFITS_SHOWN}"""
            ).fetchall()


def _add_misfits_to_samples(plans: list[_Plan], row_count: int) -> bool:
    """Returns whether any was new. They are weighed by their share of the whole column."""
    any_new = False
    for plan in plans:
        scale = min(1.0, plan.sample.total() / max(row_count, 1))
        new = [(text, count) for text, count in plan.misfits if text not in plan.sample]
        for text, count in new[: max(20, round(plan.misfit_count * scale))]:
            plan.sample[text] = max(1, round(count * scale))
            any_new = True
    return any_new


def _keep_keys_comparable(staged: list[Staged], plans: list[list[_Plan]]) -> None:
    """Where one side of a declared key has to stay text, so does the other."""
    by_name = {
        (each.table.name, plan.column.name): plan
        for each, columns in zip(staged, plans, strict=True)
        for plan in columns
    }
    pairs = [
        (by_name[each.table.name, own], by_name[key.table, other])
        for each in staged
        for key in each.table.foreign_keys
        for own, other in zip(key.columns, key.references, strict=True)
    ]
    for pair in pairs * 2:
        for plan, partner in (pair, pair[::-1]):
            if plan.choice.format is None and not any(plan.sample):
                plan.choice = Choice(partner.choice.format)
            elif plan.choice.format and (
                partner.misfit_count or (not partner.choice.format and any(partner.sample))
            ):
                for each in pair:
                    each.choice, each.misfit_count = Choice(), 0


def _report_made_up_names(staged: Staged, plans: list[_Plan]) -> None:
    written = {plan.column.name: " ".join(staged.header[plan.position].split()) for plan in plans}
    if any(staged.header) and (made_up := [repr(name) for name in written if name != written[name]]):
        more = f" and {len(made_up) - 5} more" if len(made_up) > 5 else ""
        staged.table.notes.append(f"Empty or repeated column names became {', '.join(made_up[:5])}{more}.")


def _store(connection: Connection, staged: Staged, plans: list[_Plan]) -> None:
    table = staged.table
    kept = [plan for plan in plans if staged.header[plan.position] or any(plan.sample)] or plans
    _report_made_up_names(staged, kept)
    selected = {plan.column.name: (plan, plan.value) for plan in kept}
    for plan in kept:
        subject = f"Column {plan.column.name!r}"
        table.notes += [f"{subject} {note}" for note in plan.choice.notes]
        for warning in plan.choice.warnings:
            table.warn(f"{subject} {warning}")
        markers = (
            MISSING if plan.choice.format else MISSING_TEXT if plan.origin is Origin.TYPED_BY_HAND else ()
        )
        if blanks := sorted(text for text in plan.sample if text and text.lower() in markers):
            table.notes.append(f"{subject} has {', '.join(map(repr, blanks))}, read as no value.")
        if plan.misfit_count and plan.choice.format:
            keeper = unused_name(f"{plan.column.name}_unparsed", selected)
            selected[keeper] = plan, f"CASE WHEN {plan.is_misfit} THEN {plan.text} END"
            examples = ", ".join(repr(text[:40]) for text, _ in plan.misfits[:3])
            values = "1 value that is" if plan.misfit_count == 1 else f"{plan.misfit_count:,} values that are"
            table.warn(
                f"{subject} has {values} not {plan.choice.format.type} ({examples}): "
                f"empty there, and kept as written in {keeper!r}."
            )
    target = f"typed.main.{identifier(table.name)}"
    if staged.whole:
        rows = staged.whole([plan.position for plan in plans if not plan.choice.format])
        table.row_count = _create_in_one_pass(connection, target, rows, kept)
    else:
        _create(connection, target, staged, selected)
    description = connection.execute(f"SELECT * FROM {target} LIMIT 0").description
    table.columns = [Column(name=column[0], type=str(column[1])) for column in description]


def _create_in_one_pass(connection: Connection, target: str, rows: str, plans: list[_Plan]) -> int:
    """Gives the number of rows."""
    if any(plan.misfit_count for plan in plans) or len(plans) > _COLUMNS_PER_STRIP:
        raise Irregular
    cells = ", ".join(f"{plan.value_or_give_up} AS {identifier(plan.column.name)}" for plan in plans)
    try:
        [(count,)] = connection.execute(f"CREATE TABLE {target} AS SELECT {cells} FROM {rows}").fetchall()
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        raise Irregular from error
    return int(count)


def _create(
    connection: Connection, target: str, staged: Staged, columns: dict[str, tuple[_Plan, str]]
) -> None:
    """A very wide table is converted in strips, which are then laid side by side."""
    names, selects = list(columns), []
    for start in range(0, len(names), _COLUMNS_PER_STRIP):
        strip = {name: columns[name] for name in names[start : start + _COLUMNS_PER_STRIP]}
        cells = ", ".join(f"{value} AS {identifier(name)}" for name, (_, value) in strip.items())
        sources = {plan.position: plan for plan, _ in strip.values()}
        selects.append(f"SELECT {cells} FROM {_trimmed(staged, list(sources.values()))}")
    if len(selects) == 1:
        connection.execute(f"CREATE TABLE {target} AS {selects[0]}")
        return
    for number, select in enumerate(selects):
        connection.execute(f"CREATE OR REPLACE TEMP TABLE strip_{number} AS {select}")
    strips = " POSITIONAL JOIN ".join(f"strip_{number}" for number in range(len(selects)))
    connection.execute(f"CREATE TABLE {target} AS SELECT * FROM {strips}")
