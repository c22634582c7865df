"""Cutting an English goal into its instructions, each in the person's own words."""

import re

PREPARE = (
    r"clean|tidy|trim|strip|(?:lower|upper|title)[- ]?case|capitali[sz]e|normali[sz]e|standardi[sz]e|convert|"
    r"cast|parse|turn|drop|remove|delete|discard|exclude|ignore|skip|"
    r"omit|suppress|hide|leave out|throw|weed out|snap|patch|get rid|keep|filter|"
    r"de-?dup\w*|fill|(?:forward|back)[- ]?fill|carry|replace|impute|"
    r"rename|add(?! up)|flag|mark|bin|bucket|extract|"
    r"classify|label|tag|categori[sz]e|split|round|cap|clip|stack|append|concatenate|pivot|unpivot|melt|reshape|"
    r"(?:fuzzy[- ])?match|fix|correct|map|recode|set|derive|sort|treat|"
    r"put(?! together)|change|collapse|reformat|take|use|"
    r"make(?! (?:an?|one|two|three|me)\b)"
)
BUILD = (
    r"build|create|make(?= (?:an?|one|two|three|me)\b)|produce|break|give|list|show|return|"
    r"output|report|compute|calculate|count|sum|total|add up|"
    r"average|summari[sz]e|aggregate|group|roll|join|merge|combine|"
    r"attach|enrich|look up|bring in|pull|tell me|tally|put together|find|write|save|select|"
    r"work out|get|rank|generate|i (?:want|need|would like)|i'd like|we (?:want|need)|for (?:each|every)|per"
)
CHART = r"plot|chart|draw|graph|visuali[sz]e"
LEAD_IN = (
    r"(?:(?:and|then|also|first|next|finally|now|please|just|only|lastly|after that|afterwards|can you|"
    r"could you|so|but|(?:in|from|using) [\w.]+(?=,)|(?:from|with|using|out of) (?:that|those|this|these)|"
    r"(?:from|using) the(?: [\w.'-]+){1,3}?),? ){0,4}"
)
_VERB = rf"(?:{PREPARE}|{BUILD}|{CHART})\b(?![_.-]\w)"
_ALSO_A_NOUN = re.compile(
    r"(list|output|report|count|sum|total|average|group|rank|label|tag|flag|mark|bin|bucket|set|match|map|"
    r"round|cap|split|return|change|use|per|for|chart|graph|make|show|cast|roll|take|put|title|fill)\b"
    r"(?! (the|them|it|each|every|all|any|those|these|a|an|how|by|up|rows|"
    r"me|only|missing|in|empty|blank)\b)|for\b|per\b",
    re.I,
)
_STARTS_AN_ORDER = re.compile(rf"{LEAD_IN}{_VERB}", re.I)
_JOINT = re.compile(rf"(?:[,;:] | (?=(?:and|then) ))(?={LEAD_IN}({_VERB}.{{0,20}}))", re.I)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\bNo\.)(?<!\betc\.)(?<!approx\.)[ \t]+|\s*\n\s*"
)
_LIST_MARK = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+", re.M)
_ASIDE = re.compile(r"""\([^()]*\)|"[^"]*"|(?<!\w)'[^']*'(?!\w)|`[^`]*`""")


def sentences_of(goal: str) -> list[str]:
    """A line that is wrapped is one sentence, and a list's item is one."""
    unwrapped = re.sub(r"(?<=[\w,])[ \t]*\n[ \t]*(?=[a-z(`])(?![\w`]+ ?[:=-] )", " ", goal.strip())
    return [part for part in _SENTENCE_END.split(_LIST_MARK.sub("", unwrapped)) if part.strip()]


def is_an_order(text: str) -> bool:
    return bool(_STARTS_AN_ORDER.match(text)) and not re.match(r"`?\w+`?:", text)


def clauses_of(sentence: str) -> list[str]:
    """Joined by spaces, they are the sentence again."""
    masked = _ASIDE.sub(lambda aside: "_" * len(aside[0]), sentence)
    cuts = [0]
    for joint in _JOINT.finditer(masked):
        so_far = re.sub(rf"^{LEAD_IN}", "", masked[cuts[-1] : joint.start()], flags=re.I)
        is_whole = len(so_far.split()) > 1 and not re.match(
            r"(for|per|if|where|when|within|in)\b", so_far, re.I
        )
        if is_whole and (joint[0] == "; " or not _ALSO_A_NOUN.match(joint[1])):
            cuts.append(joint.end())
    return [sentence[start:end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
