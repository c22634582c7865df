"""A second opinion, where another source speaks to the same question and lacks the answer that was given."""

from ramify.recall.passages import Passage
from ramify.recall.terms import terms
from ramify.teams.research.answers import agree, yes_or_no
from ramify.teams.research.citing import share_within
from ramify.teams.research.excerpts import sentences_in
from ramify.teams.research.findings import Claim, Finding
from ramify.teams.research.looking import Material, mentions, names_asked
from ramify.teams.research.reader import read
from ramify.teams.research.sources import Sources

_ON_THE_POINT = 0.5
_SHORT_WORDS = 8


async def with_contradictions(finding: Finding, material: Material, sources: Sources) -> Finding:
    """Only a short answer from one passage is tried: another source cannot stand in for a chain alone."""
    answer = finding.answer
    if answer is None or len(answer.split()) > _SHORT_WORDS or yes_or_no(answer):
        return finding
    holders = [one for one in finding.passages if share_within(answer, one.text) == 1]
    if not any(_bearing(one, finding.question, material) >= _ON_THE_POINT for one in holders):
        return finding
    rivals = {
        one: _bearing(one, finding.question, material)
        for one in (*material.passages, *material.spare)
        if one.source not in {holder.source for holder in holders} and share_within(answer, one.text) < 1
    }
    if not rivals or rivals[rival := max(rivals, key=rivals.__getitem__)] < _ON_THE_POINT:
        return finding
    other = await read(finding.question, Material(passages=[rival], wanted=material.wanted), sources)
    if other.answer and not agree(answer, other.answer):
        best = max(other.claims, key=lambda claim: share_within(str(other.answer), claim.text))
        finding.conflicts = [Claim(text=other.answer, citation=best.citation)]
        finding.claims = [claim for claim in finding.claims if claim.citation.passage != rival.text]
    return finding


def _bearing(passage: Passage, question: str, material: Material) -> float:
    """How much of the question its best sentence has, if it names all that the question does."""
    if not all(mentions([passage], name) for name in names_asked(question)):
        return 0.0
    context, asked = set(terms(passage.context)), material.wanted.keys()
    held = (len(asked & (one.terms | context)) for one in sentences_in([passage]))
    return max(held, default=0) / max(len(asked), 1)
