"""Finding the few tables that a question is about, in a heap of reports that no keys join.

Their names share most words, so code can only make a shortlist. A small model picks from that.
"""

import math
from string import ascii_uppercase

import ramify
from ramify.files.names import names_a_key
from ramify.teams.data.catalogue import Catalogue, TableFacts
from ramify.teams.data.grounding.schema import by_relevance
from ramify.teams.data.grounding.values import Match, match_values
from ramify.teams.data.inputs import Inputs
from ramify.words import split

_A_HEAP = 12
_SHORTLIST = 8
_COLUMNS_SHOWN = 5
_WORTH_SHOWING = 0.2
_ASK = "Which table holds the figures that answer the question? Reply with its letter."


@ramify.task(name="find the tables")
async def narrow(inputs: Inputs, question: str) -> Inputs:
    """Unchanged if the tables are few, or are a database."""
    lines = await shortlist(inputs, question)
    if not lines:
        return inputs
    names = dict(zip(ascii_uppercase, lines, strict=False))
    listing = "\n".join(f"{letter}. {lines[name]}" for letter, name in names.items())
    prompt = ramify.Message(role="user", content=f"Question: {question}\n\nTables:\n{listing}\n\n{_ASK}")
    reply = await ramify.generate(
        ramify.Request(messages=[prompt], prefill="Table", max_tokens=1, logprobs=True)
    )
    odds = {
        names[text.strip()]: math.exp(logprob)
        for token in reply.tokens
        for text, logprob in {**token.alternatives, token.text: token.logprob}.items()
        if text.strip() in names
    }
    chosen = [name for name in lines if name in odds and odds[name] >= _WORTH_SHOWING * max(odds.values())]
    ramify.note(", ".join(chosen))
    return inputs.model_copy(update={"only": chosen})


@ramify.task
def shortlist(inputs: Inputs, question: str) -> dict[str, str]:
    """A line about each of the likeliest tables."""
    with inputs.open() as (database, catalogue):
        if len(catalogue.tables) <= _A_HEAP or _is_a_database(catalogue):
            return {}
        matches = match_values(database, catalogue, question)
        likeliest = by_relevance(catalogue, question, matches)[:_SHORTLIST]
        return {table.name: _line(table, matches) for table in likeliest}


def _is_a_database(catalogue: Catalogue) -> bool:
    keys = (name for link in catalogue.links for name in (*link.columns, *link.references))
    return any(table.key for table in catalogue.tables) or any(map(names_a_key, keys))


def _line(table: TableFacts, matches: list[Match]) -> str:
    columns = ", ".join(column.name[:30] for column in table.columns[:_COLUMNS_SHOWN])
    held = ", ".join(dict.fromkeys(repr(one.value[:40]) for one in matches if one.table == table.name))
    return " ".join(
        f"{table.title[:90] or ' '.join(split(table.name))} "
        f"({columns}){f', with {held}' * bool(held)}".split()
    )
