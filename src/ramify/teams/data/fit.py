"""Signs, in their words alone, that a query does not fit its question. They lower its weight, no more."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ramify.teams.data.catalogue import ColumnFacts
from ramify.teams.data.mending.draft import Draft, conjuncts
from ramify.teams.data.operations import wrong_operations
from ramify.words import A_COUNT, FUNCTION_WORDS, count_of, fold, split, stem, stems

_A_NAME = re.compile(r"^(in |at |for |on )?(who|which|where)\b", re.I)
_WHICH = re.compile(
    r"^(?:\w+ )?(?:which|what|who)(?: is| was)?(?: the)?(?: only| first| last| next| \w+est)? (\w+)", re.I
)
_A_LIMIT = re.compile(
    rf"\b(?:(?:(?:more|fewer|less) than|at (?:least|most)|exactly) {A_COUNT}|"
    rf"{A_COUNT} or (?:more|fewer|less))"
    r"(?= [a-z]+s\b)(?! (days|weeks|months|years|hours|minutes))",
    re.I,
)
_A_NUMBER = re.compile(r"^how many\b|^what (is|was) the (total )?number of\b", re.I)


def misfits(draft: Draft) -> list[str]:
    unused = dict.fromkeys([*_unused_values(draft), *_unused_limits(draft), *_unused_columns(draft)])
    return [
        *(f"The question says {phrase!r}, and the query does not use that." for phrase in unused),
        *(f"The query adds up {name}, which only identifies rows." for name in _summed_keys(draft)),
        *wrong_operations(draft.brief.question, draft.brief.context, draft.tree),
        *(_wrong_kind_of_answer(draft) if draft.brief.is_a_list else ()),
    ]


def _wrong_kind_of_answer(draft: Draft) -> Iterator[str]:
    select, question = draft.tree, draft.brief.question
    if not isinstance(select, exp.Select) or len(select.expressions) != 1:
        return
    value, where = select.expressions[0].unalias(), select.args.get("where")
    place, tests = draft.place(value), conjuncts(where.this) if where else []
    if _A_NAME.search(question) and isinstance(value, exp.Count | exp.Sum | exp.Avg):
        yield "The question asks which, and the query gives only a figure."
    if _A_NUMBER.search(question) and (select.is_star or (place and _has_no_digits(place.column))):
        yield "The question asks how many, and the query gives no figure."
    given = {one.column.name for node in value.find_all(exp.Column) if (one := draft.place(node))}
    if (asked := _asked_for(draft, select)) and asked not in given and not _A_NUMBER.search(question):
        yield f"The question asks for the {asked}, and the query gives something else."
    if place and any(
        isinstance(test, exp.EQ) and draft.place(test.this) == place and test.right.is_string
        for test in tests
    ):
        yield f"The query gives only the {place.column.name} that the question names."


def _asked_for(draft: Draft, select: exp.Select) -> str | None:
    """The column of text in "which team" or "what was the largest town"."""
    found = _WHICH.search(draft.brief.question)
    columns = (one for table in draft.tables(select).values() for one in table.columns if one.kind == "text")
    return next((one.name for one in columns if found and _spoken(one.name) == _spoken(found[1]) != ""), None)


def _has_no_digits(column: ColumnFacts) -> bool:
    return column.kind == "text" and not any(map(str.isdigit, "".join(column.values)))


def _summed_keys(draft: Draft) -> list[str]:
    places = [draft.place(node.this) for node in draft.tree.find_all(exp.Sum, exp.Avg)]
    return [place.column.name for place in places if place and split(place.column.name)[-1:] == ["id"]]


def _unused_values(draft: Draft) -> list[str]:
    texts = [fold(node.name) for node in draft.tree.find_all(exp.Literal) if node.is_string]
    matches = draft.brief.matches
    used = {
        m.phrase for m in matches if any(fold(m.value) in text or fold(m.phrase) in text for text in texts)
    }
    return [match.phrase for match in matches if match.phrase not in used]


def _unused_limits(draft: Draft) -> list[str]:
    """As in "two or more". To be more than one is the same, so a neighbour will do."""
    figures = (node for node in draft.tree.find_all(exp.Literal) if not isinstance(node.parent, exp.Select))
    used = {float(node.name) for node in figures if node.is_number}
    limits = [(one[0], count_of(one[1] or one[2])) for one in _A_LIMIT.finditer(draft.brief.question)]
    scaled = any(number > 999 or number % 1 for number in used)
    return [said for said, n in limits if n > 1 and not scaled and not used & {n - 1, n, n + 1}]


def _unused_columns(draft: Draft) -> list[str]:
    """Columns that the question names in full, with a word that nothing in the query accounts for."""
    if draft.tree.is_star:
        return []
    nodes = draft.tree.find_all(exp.Column, exp.Table, exp.Literal, exp.AggFunc)
    used = stems(" ".join(node.key if isinstance(node, exp.AggFunc) else node.name for node in nodes))
    used |= stems(f"{_ASKED_OF_ANY_COLUMN} {' '.join(draft.brief.definitions)}")
    used |= stems(" ".join(period.phrase for period in draft.brief.periods))
    used |= {
        word for table in draft.catalogue.tables if len(named := stems(table.name)) == 1 for word in named
    }
    said = f" {_spoken(draft.brief.question)} "
    return [
        " ".join(split(column.name))
        for table in draft.catalogue.tables
        for column in table.columns
        if f" {_spoken(column.name)} " in said
        and not all(_covered(word, used) for word in stems(column.name))
    ]


_ASKED_OF_ANY_COLUMN = "number count total average sum order name type amount value year month day date time"


def _covered(word: str, used: set[str]) -> bool:
    return any(word in other or (len(other) > 2 and word.startswith(other)) for other in used)


def _spoken(text: str) -> str:
    return " ".join(stem(word) for word in split(text) if word not in FUNCTION_WORDS)
