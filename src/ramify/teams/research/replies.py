"""Asking for a reply of plain lines, whose form the embedded model is held to, and any other copies."""

import json
import re
from collections.abc import Sequence

import ramify
from ramify.teams.research.prompts import NOT_STATED
from ramify.teams.research.rope import current_rope

LINE = r'[^\n]+ "\n"'
"""GBNF for the rest of a line."""
_NOTHING = re.compile(
    rf"\W*$|\W*({NOT_STATED}|no source)\b"
    r"|\W*(not (specified|mentioned|given|provided|found|available|applicable)|unknown|unspecified|n/a"
    r"|none (stated|given|specified|mentioned))(\W*$| \(| in (the|any) (source|text|document))"
    r"|the (sources?|text|documents?) do(es)? not (say|state|mention|specify|give|provide)",
    re.IGNORECASE,
)


async def lines_for(lesson: Sequence[ramify.Message], asked: str, grammar: str, start: str = "") -> list[str]:
    return (await reply_to(lesson, asked, grammar, start=start))[0]


async def reply_to(
    lesson: Sequence[ramify.Message],
    asked: str,
    grammar: str,
    *,
    longer: int = 1,
    start: str = "",
    stop: Sequence[str] = (),
) -> tuple[list[str], bool]:
    """Its whole lines, and whether it was cut off."""
    is_steered = ramify.current_model().steerable
    reply = await ramify.generate(
        ramify.Request(
            messages=[*lesson, ramify.Message(role="user", content=asked)],
            max_tokens=min(current_rope().reply_tokens * longer, 4096),
            grammar=grammar if is_steered else None,
            prefill=start if is_steered else "",
            stop=[*stop],
        )
    )
    lines = reply.message.content.replace("**", "").split("\n")
    return [line.strip() for line in lines[: len(lines) - reply.truncated] if line.strip()], reply.truncated


def literal(text: str) -> str:
    """As GBNF."""
    return json.dumps(text, ensure_ascii=False)


def items_in(lines: Sequence[str]) -> list[str]:
    """Those that are bulleted or numbered, without the mark."""
    return [found[1] for line in lines if (found := re.fullmatch(r"(?:[-*•]|\d{1,2}[.)]) +(.+)", line))]


def says_nothing(value: str) -> bool:
    return bool(_NOTHING.match(value))
