"""Operations that a question names and its query lacks, and one that it does not ask for."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ramify.words import split

_ASKED: list[tuple[str, tuple[type[exp.Expr], ...]]] = [
    (r"^count\b|\bhow many\b.*\b(are there|do we have|exist)\b", (exp.Count, exp.Sum)),
    (r"\b(average|mean|avg)\b", (exp.Avg, exp.Div)),
    (r"\bsum of\b", (exp.Sum, exp.Add, exp.Count)),
    (
        r"(?<!at )\b(most|least|fewest|(high|low|larg|small|great|bigg|old|young|earli|long|short)est)\b",
        (exp.Order, exp.Max, exp.Min, exp.ArgMax, exp.ArgMin, exp.Mode, exp.Greatest, exp.Least, exp.All),
    ),
    (r"\b(maximum|minimum)\b", (exp.Order, exp.Max, exp.Min, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)),
    (r"\b(ascending|descending|alphabetical(ly)?|sorted|ordered by)\b", (exp.Order,)),
]
"""Words, and the operations of which a query that heeds them has at least one."""
_ANY_AVERAGE = (
    r"averag|mean|avg|typical|usual|\bper\b|rat(e|ing|io)|share|percent|%|proportion|fraction|best|worst"
    r"|how (long|old)|compare"
)
_OF_EACH = re.compile(
    r"\b(?:each|for every|(?:broken down|split|grouped) by) (?!(?:other|of|time|and|in|at)\b)\w+", re.I
)


def wrong_operations(question: str, context: str, tree: exp.Query) -> Iterator[str]:
    """`context` is the question with the earlier ones and the definitions."""
    names = {word for node in tree.find_all(exp.Column, exp.Table, exp.Literal) for word in split(node.name)}
    for words, operations in _ASKED:
        said = re.search(words, question, re.IGNORECASE)
        if said and not tree.find(*operations) and not _names_a_column(said[0], names):
            yield f"The question says {said[0].lower()!r}, and the query does not work that out."
    if tree.find(exp.Avg) and not re.search(_ANY_AVERAGE, context, re.IGNORECASE):
        yield "The query takes an average, and the question does not ask for one."
    if (said := _OF_EACH.search(question)) and _is_one_total(tree):
        yield f"The question says {said[0].lower()!r}, and the query gives one total for all."


def _is_one_total(tree: exp.Query) -> bool:
    """An average "for each" may well be one figure, and several totals may be one for each."""
    if not isinstance(tree, exp.Select) or len(tree.expressions) != 1 or tree.find(exp.Group, exp.Window):
        return False
    return isinstance(tree.expressions[0].unalias(), exp.Sum | exp.Count)


def _names_a_column(said: str, names: set[str]) -> bool:
    """As with `avg_price`, `max_speed` or `highest`, where the table has done the work."""
    word = said.lower()
    short = {"average": "avg", "mean": "avg"}.get(word, word[:3])
    return any(name in (word, short) or (len(name) > 3 and word.startswith(name)) for name in names)
