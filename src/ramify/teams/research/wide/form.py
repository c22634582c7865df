"""What a table is to hold. Code reads the usual wordings, and the model reads the rest."""

import re

from pydantic import BaseModel

import ramify
from ramify.teams.research.prompts import FORMS
from ramify.teams.research.replies import LINE, lines_for
from ramify.words import squash, stems

MOST_FIELDS = 20
DOCUMENT_KINDS = stems(
    "contract agreement lease nda invoice receipt paper article report email letter memo resume cv policy "
    "deck presentation proposal statement filing"
)
ANY_FILE = stems("file document pdf")
_WANTS_A_TABLE = re.compile(
    r"\b(for|of|from) (each|every)\b|\bextract\b.* from all\b|\b(in|into|as) a (table|spreadsheet)\b"
    r"|\b(make|build|create|give me|compile|produce|fill in) an? (\w+ )?(table|spreadsheet|list)\b"
    r"|^\W*(please )?(tabulate\b|an? table of\b|list (all|every|each)\b|list .* with\b)"
    r"|^\W*(für jede|pour chaque|para cada|per ogni|voor elke?)[^:?]*:",
    re.IGNORECASE,
)
_EACH = re.compile(r"\b(?:for|of|in|does|is) (?:each|every) (?:of (?:the|these|our) )?(\w+)")
_SENTENCE_END = re.compile(r"(?<=[a-z)]{2})[.?] (?=[A-Z])")
_PLAIN = re.compile(
    r"\W*for (?:each|every) (?:of (?:the(?:se)? )?)?(?P<rows>[^:]+?)"
    r"(?::|,? (?:give(?: me)?|list|find|extract|tell me|report|state|get):?)\s+(?P<fields>.+)",
    re.IGNORECASE,
)
_WHERE = re.compile(
    r" (mentioned|described|listed|named|(in|from) (the|these|this|our|my))\b.*", re.IGNORECASE
)
_BETWEEN = re.compile(r"\s*[,;]\s*(?![^()]*\))(?:and )?")
_ARTICLE = re.compile(r"^(the|its|their|his or her|his|her|an?) ", re.IGNORECASE)
_NAME = re.compile(r"(full )?name|title", re.IGNORECASE)


class Form(BaseModel):
    kind: str
    """What a row is: a contract, a supplier."""
    fields: list[str]
    names: list[str] = []
    """The rows, if the goal lists them."""
    ignored: str = ""
    """What the goal says after its columns."""


def wants_a_table(goal: str) -> bool:
    """A question does if it is about each document: `What is the fee for each return?` does not."""
    is_a_question = re.match(r"\W*(how|what|who|when|where|why|which|is|are|does|do|did|can)\b", goal, re.I)
    if (is_a_question or goal.endswith("?")) and not _PLAIN.fullmatch(goal):
        return any(stems(word) & (DOCUMENT_KINDS | ANY_FILE) for word in _EACH.findall(goal))
    return bool(_WANTS_A_TABLE.search(goal))


@ramify.task(name="design the table")
async def form_for(goal: str) -> Form:
    rest: list[str] = []
    if plain := _PLAIN.fullmatch(goal):
        rows, (fields, *rest) = plain["rows"], _SENTENCE_END.split(plain["fields"], 1)
    else:
        lines = await lines_for(FORMS, goal, rf'root ::= "Rows: " {LINE} "Columns:" [^\n]*')
        said = {label.lower(): text.strip() for label, _, text in (line.partition(":") for line in lines)}
        rows, fields = said.get("rows", ""), said.get("columns", "")
    names = _listed(rows, least=2) if re.search(r"[A-Z0-9].*(,| and ).*[A-Z0-9]", rows) else []
    kind = "name" if names else _ARTICLE.sub("", _WHERE.sub("", rows)).strip(" ,")
    listed = {squash(one): _ARTICLE.sub("", one) for one in reversed(_listed(fields.rstrip(".?"), least=1))}
    columns = [one for one in reversed(listed.values()) if squash(one) not in ("", squash(kind))]
    if not squash(kind) or len(columns) > MOST_FIELDS:
        raise ramify.UsageError(
            f"Say what a row is, and name up to {MOST_FIELDS} columns, as in: "
            '"For each contract: counterparty, renewal date"'
        )
    form = Form(kind=kind, fields=columns, names=names, ignored="".join(rest))
    ramify.note(f"a row for each {', '.join(names) or kind}: {', '.join(form.fields)}")
    return form


def without_the_name(form: Form) -> Form:
    """The first column has it already."""
    own = (squash(f"{form.kind} name"), squash(f"{form.kind} title"))
    fields = [one for one in form.fields if not _NAME.fullmatch(one) and squash(one) not in own]
    return form.model_copy(update={"fields": fields})


def _listed(text: str, least: int) -> list[str]:
    """Only the last `and` parts two items, so `terms and conditions, price` has two."""
    *items, last = _BETWEEN.split(text)
    is_closed = bool(re.search(r"[,;]\s*and ", text))
    items += [last] if is_closed else last.rsplit(" and ", 1)
    items = [item.strip() for item in items if item.strip()]
    return items if len(items) >= least else []
