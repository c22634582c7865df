"""What a job may cost, worked out before any of its reading is done."""

import math
from dataclasses import dataclass

import ramify
from ramify.teams.research.long import SPAN
from ramify.teams.research.rope import Rope

_CHARACTERS_A_TOKEN = 4
_CHECK_TOKENS = 150
_SPLIT_TOKENS = 100
_REPLY_TOKENS = 100


@dataclass(frozen=True)
class Estimate:
    fewest_calls: int
    most_calls: int
    most_tokens: int
    """Roughly, and without the worked examples, which are cached."""

    def __str__(self) -> str:
        tokens = math.ceil(self.most_tokens / 100) * 100
        return (
            f"{self.fewest_calls:,} to {self.most_calls:,} model calls, and up to about {tokens:,} new tokens"
        )


def for_a_question(depth: int, breadth: int, rope: Rope) -> Estimate:
    """A worker reads and checks, and may do so again for a contradiction. A manager does each once."""
    reading = rope.room // _CHARACTERS_A_TOKEN + _REPLY_TOKENS + _CHECK_TOKENS
    calls, tokens = 4, 2 * reading
    for _ in range(depth if breadth > 1 else 0):
        calls, tokens = 5 + breadth * calls, 2 * reading + _SPLIT_TOKENS + breadth * tokens
    return Estimate(2, calls, tokens)


def for_a_table(pieces: int, characters: int, fields: int) -> Estimate:
    """For one row to a piece."""
    tokens = characters // _CHARACTERS_A_TOKEN + pieces * (_REPLY_TOKENS + fields * _CHECK_TOKENS)
    return Estimate(pieces, pieces * (1 + 3 * fields), tokens * 2)


def for_reading_it_all(stretches: int, characters: int, rope: Rope) -> Estimate:
    managers, left = 0, stretches
    while left > 1:
        left = math.ceil(left / SPAN)
        managers += left
    read = (characters + managers * rope.stretch) // _CHARACTERS_A_TOKEN
    tokens = read + (stretches + managers) * _REPLY_TOKENS + rope.points * _CHECK_TOKENS
    return Estimate(stretches, stretches + managers + rope.points, tokens)


@ramify.task(name="estimate")
def announce(cost: str) -> None:
    ramify.note(cost)
