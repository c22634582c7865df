"""What a small model may reply when it is asked for operators. Left free, it passes far too readily."""

import json
import re
from collections.abc import Collection

from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.pipelines.planning.clauses import LEAD_IN, clauses_of, is_an_order, sentences_of
from ramify.teams.data.pipelines.planning.work import DROP, work_in

PASS = "pass"

_ABOUT_MEANING = re.compile(
    r"\b(about|mention\w*|complain\w*|says?|said|sounds?|describ\w+|talks?|asks?|refers?|relat\w+|express\w*|"
    r"positive|negative|angry|happy|spam|text|comments?|reviews?|remarks?|notes?|messages?|feedback)\b",
    re.I,
)
_BESIDE_THE_WORK = {"pivot": ["keep"], "stack": ["compute"]}
_CALLED_FOR = [
    (DROP, ["drop", "deduplicate", "drop_columns"]),
    (r"keep|filter|use only", ["keep", "select", "keep_if", "deduplicate"]),
    (r"trim|strip|(lower|upper|title)[- ]?case|capitali[sz]e", ["normalise", "compute"]),
    (r"add|derive|flag|mark|bin|bucket|round", ["compute"]),
    (r"convert|cast|parse", ["cast", "compute", "recode", "normalise"]),
    (r"classify|label|tag|categori[sz]e", ["classify", "compute"]),
    (r"extract", ["extract", "compute"]),
    (r"rename", ["rename", "recode"]),
    (r"sort", ["sort"]),
    (r"(clean|tidy)( [\w.'-]+){1,4}\W*$", ["clean"]),
]
"""How a clause may begin, and the operators with which a reply to it may. The first that fits counts."""
_NEED_ONLY_A_TABLE = {"clean", "deduplicate", "describe", "stack"}
_ENOUGH_ALONE = {"clean", "stack", "unpivot", "fuzzy_match", "outliers"}


def called_for(instruction: str, work: str | None = None) -> list[str]:
    clauses = [clause for sentence in sentences_of(instruction) for clause in clauses_of(sentence)]
    clause = next(filter(is_an_order, clauses), "")
    if work := work or work_in(clause or instruction):
        return [work, *_BESIDE_THE_WORK.get(work, [])]
    return next((names for start, names in _CALLED_FOR if re.match(f"{LEAD_IN}({start})", clause, re.I)), [])


def grammar_for(instruction: str, work: str | None, taught: Collection[str], tables: Collection[str]) -> str:
    if not _ABOUT_MEANING.search(instruction):  # or it would ask itself about every number
        taught = [name for name in taught if name != "keep_if"]
    first = [name for name in called_for(instruction, work) if name in taught]
    more = "" if _ENOUGH_ALONE.intersection(first) else " more{0,4}"
    rules = [
        f"root ::= ({_calls(first or taught)}){more}{'' if first else f' | {json.dumps(PASS)}'}",
        f'more ::= "\\n" ({_calls(taught)})',
        f'table ::= "(" ({_any_of([spelt(table) for table in tables])})',
    ]
    return "\n".join(rules)


def _calls(names: Collection[str]) -> str:
    bare = [f'{json.dumps(name)} table ")"' for name in names if name in _NEED_ONLY_A_TABLE]
    if list(names) == ["fuzzy_match"]:  # left free, it makes up a page of settings
        return '"fuzzy_match" table ("," [^,=()\\n]+){3} ")"'
    return " | ".join([f'({_any_of(names)}) table "," [^\\n]+', *bare])


def _any_of(words: Collection[str]) -> str:
    return " | ".join(json.dumps(word, ensure_ascii=False) for word in words)
