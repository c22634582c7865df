"""A category whose values are spelt in a new way."""

from ramify.files.engine import literal
from ramify.recipes.pipelines import Contract
from ramify.recipes.pipelines.drift.departures import new_and_gone
from ramify.recipes.pipelines.drift.probe import Drift, some_of
from ramify.recipes.pipelines.drift.spelling import letters, respelling_of
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.changes import Finding, Mend, replacing
from ramify.teams.data.pipelines.repair.patient import Patient

_MOST_NEW = 40
_MEAN_THE_SAME = ({"true", "yes", "y", "t", "1"}, {"false", "no", "n", "f", "0"})


def find_respelt(patient: Patient, drift: Drift, source: str, contract: Contract) -> Finding:
    """Code settles what it can. A model is then asked about one new value at a time."""
    column, usual = drift.column, contract.usual
    listed = [*contract.allowed.get(column, []), *usual.values.get(column, [])]
    known = [one for one in dict.fromkeys([*listed, *usual.tested.get(column, [])]) if isinstance(one, str)]
    probe, any_case = patient.probe(source), column in usual.any_case
    new, gone = new_and_gone(probe, column, known, any_case, only_alike=not listed)
    if not (known and 0 < len(new) <= _MOST_NEW):
        return Finding(drift)
    near = {value: old for value in new if (old := respelling_of(value, known))}
    certain = {value: old for value, old in near.items() if letters(value) == letters(old) or old in gone}
    short = {value: old for value in new if drift.stops and (old := _short_or_long(value, gone))}
    if pairs := certain or near or (short if len(set(short.values())) == len(short) else {}):
        return Finding(drift, [patient.change(respelling(source, column, pairs, is_a_guess=not certain))])
    value = new[0]
    mends = [respelling(source, column, {value: old}, is_a_guess=True) for old in gone if drift.stops]
    question = (
        f"In the column {column} of the table {source}, the value {value[:100]!r} has appeared, and "
        f"{', '.join(repr(one) for one in gone)} no longer {'does' if len(gone) == 1 else 'do'}. "
        f"Which old value means the same as {value[:100]!r}?"
    )
    return Finding(drift, list(map(patient.change, mends)), question)


def respelling(source: str, column: str, pairs: dict[str, str], *, is_a_guess: bool) -> Mend:
    own = written(column)
    cases = "".join(f"\n    WHEN {literal(new)} THEN {literal(old)}" for new, old in pairs.items())
    sql = replacing(source, column, f"CASE {own}{cases}\n    ELSE {own}\n  END")
    about = f"{source}.{column} now has {some_of(pairs)} for {some_of(pairs.values())}."
    return Mend(source, "respelt", sql, about, is_a_guess, next(iter(pairs.values())))


def _short_or_long(value: str, gone: list[str]) -> str | None:
    """As `F` is for `female`, or `yes` for `true`."""

    def is_for(short: str, long: str) -> bool:
        is_a_start = 0 < len(short) <= 4 and long.startswith(short) and short.isalpha()
        return is_a_start or any({short, long} <= words for words in _MEAN_THE_SAME)

    found = [old for old in gone if is_for(*sorted((letters(value), letters(old)), key=len))]
    return found[0] if len(found) == 1 else None
