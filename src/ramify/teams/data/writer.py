"""One candidate: the model writes a query, and code tries it."""

from pydantic import BaseModel

import ramify
from ramify.teams.data.candidate import Trial, try_query
from ramify.teams.data.forks import Fork, follow
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.prompts import read_reply
from ramify.teams.data.rope import Rope


class Candidate(BaseModel):
    written: str
    trial: Trial | None = None
    declined: str | None = None
    """Why the model thinks that the data cannot answer, in which case there is no trial."""
    chance: float = 1.0
    """The model's own probability for it. Where a model gives none, every candidate has one vote."""
    forks: list[Fork] = []
    tokens: int = 0


def request_for(rope: Rope, messages: list[ramify.Message], fork: Fork, seed: int | None) -> ramify.Request:
    """With a `seed`, the reply is sampled."""
    return ramify.Request(
        messages=messages,
        max_tokens=rope.reply_tokens,
        temperature=0.0 if seed is None else 0.7,
        seed=seed,
        prefill=fork.start,
        logprobs=rope.steered,
    )


@ramify.task
async def write(
    inputs: Inputs, brief: Brief, rope: Rope, messages: list[ramify.Message], fork: Fork, seed: int | None
) -> Candidate:
    reply = await ramify.generate(request_for(rope, messages, fork, seed))
    sql, declined = read_reply(reply.message.content)
    chance, forks = follow(fork, reply.tokens)
    if declined is not None:
        ramify.note(f"declined: {declined}")
        return Candidate(written=sql, declined=declined, chance=chance)
    ramify.note(" ".join(sql.split()))
    if reply.truncated:
        trial = Trial(sql=sql, fault="The query was too long. Write a shorter one.")
    else:
        trial = await try_query(inputs, brief, sql, rope.led)
    return Candidate(written=sql, trial=trial, chance=chance, forks=forks, tokens=reply.usage.output_tokens)
