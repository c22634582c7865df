"""Work that a tested operator does far better than a small model's SQL, as known by the words for it."""

import re

from ramify.teams.data.pipelines.planning.clauses import LEAD_IN

DROP = (
    "drop|remove|delete|discard|exclude|ignore|skip|omit|leave out|throw|get rid|weed out|take out|strip out"
)
GAP = r"(?:blanks?|missing|empty|nulls?|gaps?|empties|holes|absent|NaNs?)\b"
NEWEST = "latest|last|newest|most recent|final"
_AN_END = f"{NEWEST}|earliest|first"
_A_VERSION = "rows?|records?|entry|entries|versions?|one|updates?|copy|submissions?|revisions?|snapshots?"

_WORK = {
    "unpivot": [
        r"\bun-?pivot|\bmelt\b|\bwide to long\b|\b(in|to|into) (a )?(long|"
        r"tall|tidy)( \w+)? ?(form|table|layout|shape)",
        r"\b(reshape|turn|convert|make)\b.*\b(long\b(?! [a-z]+s\b)|columns (in)?to rows)",
    ],
    "pivot": [
        r"\bpivot|\b(reshape|turn|convert)\b.*\bwide\b|\bwide (form|table)|\b(one|a) column (for each|per)\b"
    ],
    "stack": [
        rf"^{LEAD_IN}(stack|append|concatenate|union|combine(?!.*\b(on|by|with their)\b))\b",
        r"\b(put|merge|bring|pool|combine)\b (the )?(both|two|three|four|all( the)?) [^.;]{0,60}"
        r"\b(together|in(to)? (one|a single))\b(?!.*\b(on|by|per)\b)",
        r"\bon top of (each other|one another)\b",
    ],
    "fuzzy_match": [
        r"fuzz|(?<!the )\b(match|map|fix|correct|snap|tie|link|resolve|"
        r"reconcile|replace|assign|standardi[sz]e)\b"
        r".*(misspel|\btypo|spelling|\b(closest|nearest|most similar)\b(?! (whole|dollar|cent|integer|\d)))"
    ],
    "outliers": [
        r"\boutlier|\bIQRs?\b|interquartile|\bz-?scores?\b|standard deviations? (from|of|above|below|away)"
    ],
    "deduplicate": [
        rf"\bde-?dup|\b({DROP}|collapse|lose)( \w+){{0,3}} (duplicat|repeat|copies|dupes)",
        rf"\b(only|just|keep|use|take|go by|trust) (\w+ ){{0,2}}({_AN_END}) ({_A_VERSION})\b",
        rf"\b({_AN_END}) ({_A_VERSION})\b[^.;]{{0,50}}\b(wins|counts|applies|stands|is the (\w+ )?one)\b",
        r"\bonly once\b|\b(counted|appear|kept|listed) (just )?once\b|\bkeep (it|them|each \w+) once\b",
    ],
    "fill": [
        rf"\bimpute|\b(forward|back)[- ]?fill|\bcarr(y|ied)\b[^.;]{{0,50}}\b(forward|"
        rf"over|down)\b|^{LEAD_IN}fill\b",
        rf"\b(fill|replace|patch|set)\b[^.;]{{0,30}}\b{GAP}|\b(treat|"
        rf"count)\b[^.;]{{0,20}}\b{GAP}[^.;]{{0,30}} as\b",
        rf"\b(where|if|when(ever)?)\b[^.;,]{{0,50}}\b(is|are) {GAP},? (use|put|take|set|assume|fill|repeat)",
        rf"\b{GAP} [\w ]{{1,30}}? (should (be|become|get|take)|gets?|becomes?|counts? as|means?|takes?)\b",
        rf"\b(use|put|take|assume) [^.;]{{0,80}}\b(where|if|when|for) [\w ]{{0,30}}\b{GAP}",
    ],
}
OPERATORS = frozenset(_WORK)
_PATTERNS = {name: re.compile("|".join(cues), re.I) for name, cues in _WORK.items()}


def work_in(clause: str) -> str | None:
    """The operator's name. The first that fits counts."""
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(clause)), None)
