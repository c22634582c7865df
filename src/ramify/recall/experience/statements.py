"""Telling a lasting correction from a passing request, by a plain rule for English.

Each is put in one of three forms, "Term excludes thing.", "Term includes thing." and "Term means thing.",
or else kept as it was said.
"""

import re
from typing import NamedTuple

from ramify.words import stems

LONGEST = 400

_TO_KEEP = r"(?:please )?(?:remember(?: that\b|[:,])|from now on\b|going forward\b)[\s,:]*"
_OBJECTION = (
    r"(?:no|nope|wrong|actually|but|sorry|(?:that|this|it)(?:['’]s| is) (?:wrong|not right|incorrect))\b"
)
_LEAD_IN = re.compile(rf"(?:(?:{_OBJECTION}|(?:please )?note(?: that|:)|correction:)[\s,.:;!–—-]*)*", re.I)
_HELPERS = (
    r"(?P<helpers>(?:(?:(?:should|must|does|do|can|ca|is|are)(?:n['’]?t|not)?|needs? to|ha(?:s|ve) to|"
    r"always|never|not|also|be) )*)"
)
_VERB = r"(?P<verb>(?:ex|in)clude[sd]?|ignore[sd]?|leaves? out|left out|count(?:s|ed)?|net of)"
_INTO = r"(?:from|of|in|as|towards?)"
_SCOPES = [
    rf"(?P<helpers>(?:always|never|remember to|we(?: don['’]?t| do not| never| always)?) ){_VERB} "
    rf"(?P<thing>.+) {_INTO} (?P<term>.+)",
    rf"(?P<thing>.+?) {_HELPERS}{_VERB} {_INTO} (?P<term>.+)",
    rf"(?P<term>.+?) {_HELPERS}{_VERB} (?P<thing>.+)",
    r"(?P<thing>.+?) (?P<helpers>(?:is|are)(?: not|n['’]t) )(?P<verb>part of |)(?P<term>\w+(?: \w+)?)",
]
_MEANING = re.compile(
    r"(?P<term>.+?) (?:means|equals|(?:is|are) defined as|(?P<weak>is|are|should be|must be|=)) "
    r"(?P<thing>.+)",
    re.I,
)
_A_FORMULA = re.compile(
    r"\b(times|minus|plus|multiplied|divided|(sum|average|number) of)\b|\s[*×/+-]\s", re.I
)
_NO_TERM = re.compile(
    r"\b(what|which|who|whose|where|with|how|why|does|do|did|is|if|when|for|by|find|show|list|give|now|"
    r"only|and|also|please|just|it|that|this|you|i|table|output|result|answer|report|chart|query|columns?)"
    r"\b|[,:]",
    re.IGNORECASE,
)
_FOR_ONCE = re.compile(r"\b(this (time|once|question|one)|for now|just (here|now))\b", re.I)
_FORM = re.compile(r"(.+?) (excludes|includes|means) (.+)\.")


class Statement(NamedTuple):
    term: set[str]
    verb: str
    thing: set[str]


def read(correction: str) -> Statement | None:
    """The stems of its parts, if it has one of the three forms."""
    form = _FORM.fullmatch(correction)
    return Statement(stems(form[1]), form[2], stems(form[3])) if form and _is_a_term(form[1]) else None


def in_form(text: str) -> str:
    text = " ".join(text.split())
    text = _restated(text, objected=True) or text
    return f"{text[0].upper()}{text[1:]}" + ("" if text[-1] in ".!。" else ".")


def corrections_in(said: str, earlier: str, *, whole: bool = True) -> tuple[list[str], str]:
    """The corrections in what a person `said` after the `earlier` goals, and whatever else they said.

    With `whole`, a first goal that is nothing but a definition is one too.
    """
    if len(said) > 3 * LONGEST or _FOR_ONCE.search(said):
        return [], said
    lead_in = _LEAD_IN.match(said := said.strip())
    assert lead_in is not None
    sentences = re.split(r"(?<=[.!?])\s+|\n+|, so ", said[lead_in.end() :])
    found, rest = [], []
    for place, sentence in enumerate(sentences):
        marker = None if place else re.match(_TO_KEEP, sentence, re.I)
        if "?" in sentence or not 0 < len(sentence) <= LONGEST:
            correction = None
        elif marker:
            correction = sentence[marker.end() :].strip(". ")
        elif earlier or (whole and len(sentences) == 1):
            correction = _about(earlier, sentence, objected=bool(lead_in[0]))
        else:
            correction = None  # a definition among the other sentences of a goal belongs to that goal
        if correction:
            found.append(in_form(correction))
        else:
            rest.append(sentence)
    is_a_complaint = any("?" not in one for one in rest) and any(" includes " in one for one in found)
    return (found, " ".join(rest).strip()) if found and not is_a_complaint else ([], said)


def _about(earlier: str, sentence: str, *, objected: bool) -> str | None:
    """It may come after a remark, as in "Too high, revenue excludes tax"."""
    for claim in (sentence, sentence.partition(", ")[2] if earlier else ""):
        restated = _restated(claim, objected=objected and bool(earlier), earlier=earlier)
        if restated and (statement := read(restated)) and (not earlier or statement.term <= stems(earlier)):
            return restated
    return None


def _restated(claim: str, *, objected: bool, earlier: str = "") -> str | None:
    claim = claim.strip(".! ")
    for pattern in _SCOPES:
        if (found := re.fullmatch(pattern, claim, re.I)) and _is_a_term(found["term"]):
            verb, helpers = found["verb"].lower(), found["helpers"].lower()
            is_a_noun = bool(re.search("count|net|ed$|left", verb)) and not helpers
            if is_a_noun or (not verb and not stems(found["term"]) <= stems(earlier)):
                continue
            excludes = bool(re.search("exclud|ignor|out|net", verb)) != bool(
                re.search(r"n['’o]?t\b|never", helpers)
            )
            thing = (
                found["thing"][0].lower() + found["thing"][1:]
                if found.start("thing") == 0
                else found["thing"]
            )
            return f"{_bare(found['term'])} {'excludes' if excludes else 'includes'} {thing}."
    found = _MEANING.fullmatch(claim)
    if (
        found
        and _is_a_term(found["term"])
        and (not found["weak"] or (objected and _A_FORMULA.search(found["thing"])))
    ):
        return f"{_bare(found['term'])} means {found['thing']}."
    return None


def _is_a_term(text: str) -> bool:
    return 0 < len(stems(text)) <= 4 and not _NO_TERM.search(text)


def _bare(term: str) -> str:
    return re.sub(r"(?i)^(?:(?:the|our|my) )?(?:total (?=\w))?", "", term)
