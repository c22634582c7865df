"""What a small model may reply when it is asked for operators. Left free, it passes far too readily."""

import json
import re
from collections.abc import Collection

from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.pipelines.planning.clauses import LEAD_IN, clauses_of, is_an_order, sentences_of
from ramify.teams.data.pipelines.planning.kinds import ONE_ROW_OF_SEVERAL

PASS = "pass"

_DROP = "drop|remove|delete|discard|exclude|ignore|skip|omit|leave out|throw|get rid"
_OUTLIERS = r"outlier|\bIQR\b|standard deviations|z-score"
_CALLED_FOR = [
    (r"unpivot|melt|(reshape|turn|convert)\b.*\blong", ["unpivot"]),
    (r"pivot|(reshape|turn|convert)\b.*\bwide", ["pivot", "keep"]),
    (r"stack|append|concatenate|combine", ["stack", "compute"]),
    (r"fuzzy|(match|map|fix|correct)\b.*(fuzz|misspel|\btypo|closest|nearest)", ["fuzzy_match"]),
    (rf"({_DROP}|treat|flag|mark|cap|clip|filter)\b.*({_OUTLIERS})", ["outliers"]),
    (rf"de-?dup|({_DROP})( \w+){{0,3}} (duplicate|repeat|copies)", ["deduplicate"]),
    (r"(forward[- ]?|back[- ]?)?fill\b|impute|carry", ["fill"]),
    (_DROP, ["drop", "deduplicate", "drop_columns"]),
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
_ENOUGH_ALONE = {"clean", "stack", "unpivot", "fuzzy_match", "outliers"}


def called_for(instruction: str) -> list[str]:
    if ONE_ROW_OF_SEVERAL.search(instruction):
        return ["deduplicate"]
    clauses = (clause for sentence in sentences_of(instruction) for clause in clauses_of(sentence))
    clause = next(filter(is_an_order, clauses), "")
    return next((names for start, names in _CALLED_FOR if re.match(f"{LEAD_IN}({start})", clause, re.I)), [])


def grammar_for(instruction: str, taught: Collection[str], tables: Collection[str]) -> str:
    first = [name for name in called_for(instruction) if name in taught]
    more = "" if _ENOUGH_ALONE.intersection(first) else " more{0,4}"
    rules = [
        f"root ::= first rest{more}{'' if first else f' | {json.dumps(PASS)}'}",
        f"first ::= {_any_of(first or taught)}",
        f'more ::= "\\n" ({_any_of(taught)}) rest',
        f'rest ::= "(" ({_any_of([spelt(table) for table in tables])}) (")" | "," [^\\n]+)',
    ]
    return "\n".join(rules)


def _any_of(words: Collection[str]) -> str:
    return " | ".join(json.dumps(word, ensure_ascii=False) for word in words)
