"""Telling a lasting correction from a passing request, by a plain rule for English, and keeping it."""

import re
from collections.abc import Sequence

from ramify.errors import UsageError
from ramify.recall.experience.lessons import Lesson, Lessons
from ramify.words import stems

_LONGEST = 400
_TO_KEEP = r"(?:please )?(?:remember(?: that\b|[:,])|from now on\b|going forward\b|for the record\b)"
_OBJECTION = (
    r"(?:no|nope|wrong|actually|but|correction|sorry|note(?: that)?|remember|"
    r"(?:that|this|it)(?:['’]s| is) (?:wrong|not right|incorrect))\b"
)
_LEAD_IN = re.compile(rf"(?:(?:(?P<keep>{_TO_KEEP})|{_OBJECTION})[\s,.:;!–—-]*)*", re.I)
_SCOPE = (
    r"(?:(?:should|must|does|do|always|never|not|doesn['’]t|don['’]t|shouldn['’]t|only|also|be|is|are) )*"
    r"(?:(?:ex|in)clude[sd]?|ignores?|leaves? out|(?<=t )count|(?<=only )counts?|"
    r"counts? only|(?:(?<=is )|(?<=are )|(?<=be ))net of)"
)
_MEANING = r"(?:means?|equals?|refers? to|(?:is|are) defined as|(?P<weak>is|are|should be|must be|=))"
_STATEMENT = re.compile(rf"(?P<term>.+?) (?:(?P<scope>{_SCOPE})|{_MEANING}) (?P<rest>.+)", re.I)
_NO_TERM = re.compile(
    r"\b(what|which|who|how|show|list|give|now|only|and|also|please|just|it|that|this)\b", re.I
)


def corrections_in(said: str, earlier: str) -> tuple[list[str], str]:
    """The corrections in what a person `said` after the `earlier` goals, and whatever else they said."""
    found, rest, objected = [], [], False
    for sentence in re.split(r"(?<=[.!?])\s+|\n+", said.strip()):
        lead_in = _LEAD_IN.match(sentence)
        assert lead_in is not None
        claim, objected = sentence[lead_in.end() :].strip(), objected or bool(lead_in[0])
        is_a_claim = "?" not in claim and 0 < len(claim) <= _LONGEST
        if is_a_claim and (lead_in["keep"] or _redefines(claim, earlier, objected)):
            found.append(claim)
        elif claim:
            rest.append(sentence)
    return (found, " ".join(rest)) if found else ([], said)


def _redefines(claim: str, earlier: str, objected: bool) -> bool:
    """ "The region is North" only narrows one question, so a plain "is" needs an objection and a formula."""
    statement = _STATEMENT.fullmatch(claim)
    if statement is None or _NO_TERM.search(statement["term"]):
        return False
    term = stems(statement["term"])
    is_firm = not statement["weak"] or (objected and len(stems(statement["rest"])) > 2)
    return is_firm and 0 < len(term) <= 4 and bool(term & stems(earlier))


def bears_on(correction: str, asked: str) -> bool:
    """One about a term applies where the term is named. Any other always does."""
    statement = _STATEMENT.fullmatch(correction)
    term = stems(statement["term"]) if statement else set()
    return len(term) > 4 or term <= stems(asked)


def left_out(correction: str) -> set[str]:
    """The stems of what it says is not to be counted."""
    statement = _STATEMENT.fullmatch(correction)
    scope = (statement and statement["scope"]) or ""
    excludes = bool(re.search(r"exclud|ignor|out|net of", scope, re.I)) != bool(
        re.search(r"n['’o]t\b|never", scope, re.I)
    )
    return stems(statement["rest"]) if statement and excludes else set()


def is_overruled(note: str, corrections: Sequence[str]) -> bool:
    """A correction settles the same point, or the note speaks only of how that thing bears on that term."""
    for correction in corrections:
        statement = _STATEMENT.fullmatch(correction)
        if _point(note) == _point(correction):
            return True
        if statement and statement["scope"] and (own := _STATEMENT.fullmatch(note)):
            thing, term = stems(statement["rest"]), stems(statement["term"])
            if stems(own["term"]) == thing and term <= stems(own["rest"]):
                return True
    return False


def teach(lessons: Lessons, text: str, subject: str, keys: Sequence[str], run: str | None = None) -> Lesson:
    """It ends an earlier one that it contradicts."""
    if not isinstance(text, str) or not 0 < len(text := " ".join(text.split())) <= _LONGEST:
        raise UsageError(
            f'a correction is a sentence of up to {_LONGEST} characters, such as "Revenue excludes refunds".'
        )
    text = f"{text[0].upper()}{text[1:]}" + ("" if text[-1] in ".!。" else ".")
    lessons.drop(lessons.taught(keys), lambda old: is_overruled(old.text, [text]))
    lesson = Lesson(level="insight", subject=subject, text=text, taught=True, run=run)
    return lessons.keep(lesson, keys, same=text)


def _point(correction: str) -> object:
    """What it settles: a term's meaning, or whether the term takes in some one thing."""
    statement = _STATEMENT.fullmatch(correction)
    if statement is None:
        return correction.casefold()
    return stems(statement["term"]), stems(statement["rest"]) if statement["scope"] else None
