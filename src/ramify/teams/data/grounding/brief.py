"""Everything that the writer of a query is told, and that its query is then held to."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

import ramify
from ramify.files import Database
from ramify.recall.experience.corrections import bears_on, is_overruled, things
from ramify.recipes import Condition, Period, find_periods
from ramify.teams.data.catalogue import Catalogue, TableFacts, literal, quoted
from ramify.teams.data.grounding.conditions import find_conditions
from ramify.teams.data.grounding.definitions import (
    defines_term_of,
    excluded_part,
    sentences,
    taking_in,
    without_exclusion,
)
from ramify.teams.data.grounding.lists import (
    days_named,
    order_hints,
    partial_matches,
    the_list,
    where_named,
    with_places,
)
from ramify.teams.data.grounding.schema import describe, spelt
from ramify.teams.data.grounding.unmatched import unmatched_words
from ramify.teams.data.grounding.values import Match, match_values
from ramify.teams.data.grounding.years import year_hints
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.rope import Rope
from ramify.words import NUMBERS, mention, squash, stems

_PLACES_FOR_A_PHRASE = 2
_EXAMPLES_OF_A_LIST = 8


class Brief(BaseModel):
    question: str
    context: str
    """The question with those that it follows, and the definitions that they use."""
    today: date
    schema_text: str
    stable: bool
    """Whether `schema_text` is the same for every question about these files."""
    hints: list[str]
    definitions: list[str]
    matches: list[Match]
    exclusions: list[Match]
    """Values that a definition leaves out."""
    conditions: list[Condition]
    periods: list[Period]
    unmatched: list[str]
    is_a_list: bool = False
    """There is one short table, and the places of its rows may be asked about."""


@ramify.task
def ground(inputs: Inputs, question: str, earlier: list[str], today: date, rope: Rope) -> Brief:
    ramify.note("reading the files")
    with inputs.open() as (database, catalogue):
        brief = brief_for(
            database, catalogue, question, earlier, today, rope, as_list=True, corrections=inputs.corrections
        )
    found = ", ".join(dict.fromkeys(literal(match.value) for match in brief.matches))
    ramify.note(
        f"tables: {len(catalogue.tables)}, links: {len(catalogue.links)}"
        + (f", values: {found}" if found else "")
    )
    return brief


def brief_for(
    database: Database,
    catalogue: Catalogue,
    question: str,
    earlier: list[str],
    today: date,
    rope: Rope,
    *,
    as_list: bool = False,
    corrections: Sequence[str] = (),
) -> Brief:
    """With `as_list`, a short table is read like a list."""
    asked = " ".join([*earlier, question])
    notes = [note for note in sentences(database.definitions) if not is_overruled(note, corrections)]
    definitions = [sentence for sentence in notes if defines_term_of(sentence, asked)][:4]
    corrected = [text for text in corrections if bears_on(text, asked)]
    definitions = [taking_in(sentence, things(corrected, "includes")) for sentence in definitions] + corrected
    matches = _likeliest(catalogue, question, match_values(database, catalogue, question))
    listed = the_list(catalogue) if as_list else None
    if listed:
        matches = [*where_named(question, matches), *days_named(database, listed, question)]
    left_out = match_values(database, catalogue, " ; ".join(map(excluded_part, definitions)))
    exclusions = [
        match
        for match in _likeliest(catalogue, " ".join(definitions), left_out)
        if not stems(match.phrase) & stems(asked)
    ]

    context = " ".join([asked, *definitions])
    shown = with_places(listed) if listed and rope.led else catalogue
    examples = max(rope.examples, _EXAMPLES_OF_A_LIST * bool(listed))
    schema_text, stable = describe(shown, context, matches + exclusions, rope.schema_room, examples)
    told = definitions
    if rope.led:  # code adds the exclusions itself: a small model loses its way over them
        told = [without_exclusion(text, [match.phrase for match in exclusions]) for text in definitions]
        strange = stems(" ".join(unmatched_words(asked, [*catalogue.names(), *definitions])))
        told += [note for note in notes if stems(note) & strange][:2]
        told += year_hints(catalogue, question, context)
    elif notes:
        amended = (taking_in(note, things(corrected, "includes")) for note in notes)
        schema_text += "".join(f"\n-- {note}" for note in amended)[: rope.schema_room // 3]

    columns = {squash(name) for name in catalogue.names()}  # "last year" may be one
    periods = [period for period in find_periods(question, today) if squash(period.phrase) not in columns]
    conditions = find_conditions(question, matches, periods, catalogue.names())
    conditions += [
        Condition(phrase=f"leaving out {match.phrase}", any_of=[match.value]) for match in exclusions
    ]
    hints = [
        *(f"{spelt(m.table)}.{spelt(m.column)} has the value {literal(m.value)}." for m in matches),
        *(f"{period.phrase} is BETWEEN '{period.first}' AND '{period.last}'." for period in periods),
        *told,
    ]
    unmatched = unmatched_words(question, [*catalogue.names(), *notes, *(match.phrase for match in matches)])
    if listed:
        partly = partial_matches(listed, question, unmatched)
        unmatched = [word for word in unmatched if word not in " ".join(partly).split()]
        hints += partly.values()
        hints += (
            order_hints(listed, question, [*partly, *(match.phrase for match in matches)])
            if not periods and _is_in_order(database, listed)
            else []
        )
    return Brief(
        question=question,
        context=context,
        today=today,
        schema_text=schema_text,
        stable=stable,
        hints=list(dict.fromkeys(hints)),
        definitions=definitions,
        matches=matches,
        exclusions=exclusions,
        conditions=conditions,
        unmatched=unmatched,
        is_a_list=listed is not None,
        periods=[*periods, *(period for goal in earlier for period in find_periods(goal, today))],
    )


def _is_in_order(database: Database, table: TableFacts) -> bool:
    """Where dates jump about, "the last" is the latest, and not the last row."""
    dates = [quoted(column.name) for column in table.columns if column.kind in ("date", "timestamp")]
    if not dates:
        return True
    rows = database.query(f"SELECT {dates[0]} FROM {quoted(table.name)}").rows
    days = [str(day) for [day] in rows if day is not None]
    return days == sorted(days)


def _likeliest(catalogue: Catalogue, text: str, matches: list[Match]) -> list[Match]:
    """Without words that only name a table or a column, and with each phrase in its likeliest columns."""
    said = stems(text)
    names = stems(" ".join([*catalogue.names(), *NUMBERS]))
    kept: list[Match] = []
    for match in sorted(matches, key=lambda m: -mention(m.column, said) - mention(m.table, said)):
        only_a_name = match.phrase.islower() and stems(match.phrase) <= names
        if not only_a_name and sum(other.phrase == match.phrase for other in kept) < _PLACES_FOR_A_PHRASE:
            kept.append(match)
    return kept[:8]
