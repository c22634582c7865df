"""Testing a contract's rules with few scans. A rule's own query runs only to name its offenders."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ramify.files import QueryError
from ramify.files.engine import first_line, identifier
from ramify.recipes.pipelines.drift.probe import OFFENDERS_SHOWN, Drift, Probe
from ramify.recipes.pipelines.rules import Rule

_SORTED_ROWS = range(1_000_000, 30_000_000)


def broken_rules(probe: Probe, rules: Sequence[Rule], key: Sequence[str]) -> Iterator[Drift]:
    held: set[Rule] = set()
    with suppress(QueryError):  # the rule at fault then says so itself
        plain = [rule for rule in rules if rule.where]
        counts = probe.counts([rule.where for rule in plain])
        held |= {rule for rule, count in zip(plain, counts, strict=True) if not count}
        held |= {rule for rule in rules if rule.kind == "key" and is_plainly_unique(probe, key)}
        held |= {rule for rule in rules if rule.proof and probe.rows(rule.proof, 1).rows == [[True]]}
    for rule in (rule for rule in rules if rule not in held):
        try:
            found = probe.rows(f"SELECT * FROM (\n{rule.sql}\n) ORDER BY 1", OFFENDERS_SHOWN)
        except QueryError as error:
            text = f"the {rule.kind} rule of {probe.name} cannot be tested. {first_line(error)}"
            yield Drift(kind="error", table=probe.name, column=rule.column, text=text)
            return
        if found.row_count:
            shown, more = (str(row[0])[:80] for row in found.rows), found.row_count - len(found.rows)
            text = f"{rule.fault}: {', '.join(shown)}{f', and {more:,} more' * bool(more)}."
            yield Drift(kind=rule.kind, table=probe.name, column=rule.column, text=text)


def is_plainly_unique(probe: Probe, columns: Sequence[str]) -> bool:
    """False leaves it open. To sort a large table's hashes is far quicker than to group its rows."""
    if probe.table.row_count not in _SORTED_ROWS:
        return False
    listed = ", ".join(map(identifier, columns))
    hashes = probe.database.array(f"SELECT hash({listed}) FROM {identifier(probe.table.name)}")
    hashes.sort()
    return not (hashes[1:] == hashes[:-1]).any()
