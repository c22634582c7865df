"""A worker: it reads a few passages for one question, and its answer stands only if quotes support it."""

import re

import ramify
from ramify.recall.terms import terms
from ramify.teams.research.answers import in_order, is_held, shortened, yes_or_no
from ramify.teams.research.citing import SUPPORTED, quoted, sentences_for, share_within, support
from ramify.teams.research.excerpts import Sentence, excerpt, orders_among, shown
from ramify.teams.research.findings import Claim, Finding
from ramify.teams.research.looking import Material
from ramify.teams.research.prompts import READING
from ramify.teams.research.replies import LINE, items_in, lines_for, says_nothing
from ramify.teams.research.rope import current_rope
from ramify.teams.research.sources import Sources

_GRAMMAR = rf"""root ::= fact? fact? fact? fact? remark? "Answer: " [^\n]+
fact ::= "- " {LINE}
remark ::= [A-Z0-9] [^\n:.]+ "."? "\n"
"""
_ANSWER = re.compile(
    r"(?:^\W*|(?<=\. ))(?:final |short )?answer ?:(.*)", re.IGNORECASE | re.MULTILINE | re.DOTALL
)


@ramify.task
async def read(question: str, material: Material, sources: Sources) -> Finding:
    finding = Finding(
        question=question,
        works=material.works,
        warnings=[*material.warnings, *orders_among(material.passages)],
    )
    if sentences := excerpt(material.passages, material.wanted, current_rope().room):
        await _answer(finding, sentences, sources)
    ramify.note(finding.answer or finding.gap or "the passages do not say")
    return finding


async def _answer(finding: Finding, sentences: list[Sentence], sources: Sources) -> None:
    question = finding.question
    lines = await lines_for(READING, f"{shown(sentences)}\n\nQuestion: {question}", _GRAMMAR)
    found = [*_ANSWER.finditer("\n".join(lines))]
    if not found:
        finding.gap = None if says_nothing(" ".join(lines)) else "The model's reply had no answer in it."
        return
    if says_nothing(said := " ".join(found[-1][1].split())):
        return
    lines = found[-1].string[: found[-1].start()].split("\n")
    facts = {fact: sentences_for(fact, sentences) for fact in items_in(lines)}
    ordered = in_order(question, [*facts]) if current_rope().led and all(facts.values()) else None
    answer = ordered or shortened(said, question)
    cited = [one for own in facts.values() for one in own]
    if yes_or_no(answer) and not facts:
        cited = sentences_for(question, sentences)
    quotes = _quotes(question, answer, cited, sentences)
    # A model asked whether quotes support "no" tends to repeat the "no", so it is asked about the facts.
    by_facts = bool(ordered) or (yes_or_no(answer) == "no" and bool(facts))
    claim = " ".join(facts) if by_facts else f"{question} {answer}"
    if not quotes or not is_held(answer, question, shown(quotes)):
        finding.gap = "The model's answer is not in the passages, and was dropped."
    elif await support(claim, quotes) < SUPPORTED:
        finding.gap = "The quotes did not support the model's answer, and it was dropped."
    elif None in (citations := await quoted(quotes, sources)):
        finding.gap = "A source changed while it was being read."
    else:
        finding.answer = answer
        finding.claims = [Claim(text=one.quote, citation=one) for one in citations if one]
        finding.passages = [*dict.fromkeys(one.passage for one in quotes)]


def _quotes(question: str, answer: str, cited: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """A model often leaves the last step out of its facts, so the answer's own sentence is added."""
    if not yes_or_no(answer) and share_within(answer, " ".join(one.text for one in cited)) < 1:
        holders = [one for one in sentences if share_within(answer, one.text) == 1]
        asked = set(terms(question))
        best = max(holders, key=lambda one: len(asked & one.terms), default=None)
        cited = [*cited, *([best] if best else sentences_for(answer, sentences, most=4))]
    return [one for one in sentences if one in cited]
