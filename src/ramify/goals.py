"""The shape of a goal, as far as its English wording shows it."""

import re

_ORDER_TO_MAKE = re.compile(
    r"(^|[.;,] |\band |\bthen )(please |can you |could you )?"
    r"((translate|proofread|rewrite|draft(?! (me )?an? (\w+ )?(table|list|chart|query))) "
    r"(an?|the|it|them|this|these|me|my|our)|"
    r"(write|make|create) (me |us )?an? (\w+ ){0,2}"
    r"(email|letter|memo|note|paragraph|script))\b",
    re.IGNORECASE,
)
_ASKS = r"(?:(?:by|in|to|for|from|since) )?(?:what|how|why|when|where|who|which)\b"
_NEXT_QUESTION = re.compile(
    rf"(?<=\?) (?:[Aa]nd )?(?=[^?]+\?|(?:Give|Show|List|Calculate|Total|Count) )|[,;]? and (?={_ASKS})"
    r"|[,;] and (?=(?:did|does|is|was|has|will) (?:it|that|this|they|we)\b)"
)
_TELL_ME = re.compile(rf"^(?:please )?(?:tell me|explain|find out|show me) (?={_ASKS})", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"\b(it|its|that|they|them|their|those|these|then|he|she|him|his|her|the change"
    r"|this(?! (year|quarter|month|week)))\b",
    re.IGNORECASE,
)


def orders_writing(goal: str) -> bool:
    """Such as a letter or a translation, which takes the general lead."""
    return bool(_ORDER_TO_MAKE.search(goal.strip()))


def questions_in(goal: str) -> list[str]:
    """`How did it change, and what did it cost?` has two."""
    goal = " ".join(goal.split())
    first, *others = (part.strip() for part in _NEXT_QUESTION.split(_TELL_ME.sub("", goal)))
    if " " not in first:  # as in "When and where was she born?"
        return [goal]
    if not others or not (first.endswith("?") or re.match(_ASKS, first, re.IGNORECASE)):
        return [goal]
    return [f"{part[0].upper()}{part[1:].rstrip('?.')}?" for part in (first, *others) if part.strip("?. ")]


def points_back(question: str) -> bool:
    """Whether it may lean on what was said before it."""
    is_a_fragment = len(question.split()) < 4 or re.match(r"(and|what about|how about)\b", question, re.I)
    return bool(is_a_fragment or _POINTS_BACK.search(question))
