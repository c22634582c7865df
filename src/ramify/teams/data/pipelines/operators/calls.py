"""Reading `name(argument, key = argument)`, where an argument is a word, a `[list]` or a SQL expression."""

import re
from dataclasses import dataclass

from ramify.teams.data.pipelines.desk import Fault

_PIECE = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|.""", re.S)
_CALL = re.compile(r"\s*(\w+)\s*\((.*)\)\s*;?\s*", re.S)
_NAMED = re.compile(r"""\s*("(?:[^"]|"")+"|'(?:[^']|'')*'|\w+)\s*=(?!=)(.+)""", re.S)


@dataclass(frozen=True)
class Call:
    operator: str
    arguments: list[str]


def read_calls(text: str) -> list[Call]:
    calls = []
    for line in split_at(text, "\n"):
        if not (found := _CALL.fullmatch(line)):
            raise Fault(f"{line[:80]!r} is not a call such as keep(orders, amount > 0).")
        calls.append(Call(found[1].lower(), split_at(found[2], ",")))
    if not calls:
        raise Fault("The reply has no call.")
    return calls


def split_at(text: str, mark: str) -> list[str]:
    """Outside quotes and brackets. Empty parts are left out."""
    parts, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if piece == mark and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def named(argument: str) -> tuple[str, str] | None:
    found = _NAMED.fullmatch(argument)
    return (unquoted(found[1]), found[2].strip()) if found else None


def items(argument: str) -> list[str]:
    """One item needs no brackets."""
    is_list = argument.startswith("[") and argument.endswith("]")
    return split_at(argument[1:-1] if is_list else argument, ",")


def unquoted(word: str) -> str:
    mark = word[:1]
    is_quoted = len(word) > 1 and mark in "'\"`" and word.endswith(mark)
    return word[1:-1].replace(mark * 2, mark) if is_quoted else word
