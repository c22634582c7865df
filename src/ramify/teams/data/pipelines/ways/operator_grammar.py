"""What a small model may reply when it is asked for operators. Left free, it passes far too readily."""

import json
import re
from collections.abc import Collection

from ramify.teams.data.grounding.schema import spelt

PASS = "pass"

_CALLED_FOR = {
    r"unpivot|\bmelt|\blong\b": ["unpivot"],
    r"\b(stack|append|concatenate|union|combine)\b": ["stack"],
    r"\bpivot|\bwide\b": ["pivot", "keep"],
    r"fuzz|misspel|\btypos?\b|closest|nearest": ["fuzzy_match"],
    r"outlier|\bIQR\b|standard deviations|z-score": ["outliers"],
    r"duplicat|de-?dup|\brepeats\b|only once|(latest|last|newest|recent|earliest|first) (row|record|entry|version)": [
        "deduplicate"
    ],
    r"\bfill|\bimput|\bcarry\b.*\b(forward|back|over)": ["fill"],
    r"\b(drop|remove|delete|discard|exclude|ignore|skip|omit|leave out|throw)\b": [
        "drop",
        "deduplicate",
        "drop_columns",
    ],
    r"\b(keep|filter|only)\b": ["keep", "select", "keep_if"],
    r"\b(trim|strip)|(lower|upper|title)[- ]?case|capitali[sz]e": ["normalise", "compute"],
    r"\b(add|derive|flag|mark|bin|bucket)\b": ["compute"],
    r"\b(convert|cast|parse)\b": ["cast", "compute", "recode"],
    r"\b(classify|label|tag|categori[sz]e)\b": ["classify", "compute"],
    r"\bextract\b": ["extract", "compute"],
    r"\brename\b": ["rename", "recode"],
    r"\bsort\b": ["sort"],
}
"""Words, and the operators with which a reply to them may begin."""
_TELLING = 7
"""The first so many leave no doubt, so that a vaguer word beside them adds nothing."""


def grammar_for(instruction: str, taught: Collection[str], tables: Collection[str]) -> str:
    cued = [names if re.search(words, instruction, re.I) else [] for words, names in _CALLED_FOR.items()]
    called = [name for names in (cued[:_TELLING] if any(cued[:_TELLING]) else cued) for name in names]
    first = [name for name in dict.fromkeys(called) if name in taught]
    rules = [
        f"root ::= first rest more{{0,5}}{'' if first else f' | {json.dumps(PASS)}'}",
        f"first ::= {_any_of(first or taught)}",
        f'more ::= "\\n" ({_any_of(taught)}) rest',
        f'rest ::= "(" ({_any_of([spelt(table) for table in tables])}) (")" | "," [^\\n]+)',
    ]
    return "\n".join(rules)


def _any_of(words: Collection[str]) -> str:
    return " | ".join(json.dumps(word, ensure_ascii=False) for word in words)
