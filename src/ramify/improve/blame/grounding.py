"""Whether a reply keeps to what it was given: nothing made up, nothing lost, nothing merely echoed."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence

from ramify.improve.blame.signs import Sign, Weight, quoted
from ramify.improve.blame.turns import History, Turn, said
from ramify.recall.chains.values import is_telling, text_of
from ramify.recipes.checks.text import unfounded_numbers
from ramify.words import NUMBERS, split, stem, stems

_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
_COMMON_NUMBERS = (0, 1, 2, 100)
_NUMBERING = re.compile(r"(?m)^\s*\d+[.)] |\[\d+\]|(?<=[A-Za-z_])\d{1,2}\b|(?:^|(?<= ))#(?= ).*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b|(?<!\w)'[^'\n]{3,40}'(?!\w)|\b[A-Za-z]+(?:_[A-Za-z]+)+\b")
_DATA = re.compile(r'<data name="[^"]*">\n(.*?)\n</data>', re.DOTALL)
_FEW_ENOUGH_TO_COMBINE = 12
_SHORT = 300


def signs_in_replies(history: History) -> Iterator[Sign]:
    for turn in history.turns:
        given = "\n".join(map(said, turn.messages))
        given += "".join(history.read(turn.node.stored_inputs.get(name, "")) for name in ("tools", "schema"))
        yield from _made_up_numbers(turn, given)
        yield from _made_up_names(turn, given)
        yield from _neglect(turn)


def numbers_in(text: str) -> list[float]:
    return [float(found.replace(",", "")) for found in _NUMBER.findall(text)]


def missing_from(text: str, wanted: str) -> list[str]:
    """The wanted numbers and words that the text lacks."""
    words = set(map(stem, split(_NUMBER.sub(" ", text))))
    lacking = [word for word in split(_NUMBER.sub(" ", wanted)) if stem(word) not in words]
    return unfounded_numbers(wanted, numbers_in(text)) + lacking


def content_of(turn: Turn) -> str:
    """The reply without the names of its JSON fields."""
    message = turn.reply.message
    return "\n".join(
        map(_values, (message.content, *(call.arguments for call in message.tool_calls)))
    ).strip()


def _values(text: str) -> str:
    try:
        return text_of(json.loads(text))
    except (ValueError, RecursionError):
        return text


def _results(turn: Turn) -> list[str]:
    """What tools and other agents handed to it."""
    return [
        text
        for message in turn.messages
        if not message.stable
        for text in ([message.content] if message.role == "tool" else _DATA.findall(message.content))
    ]


def _made_up_numbers(turn: Turn, given: str) -> Iterator[Sign]:
    spelt = [NUMBERS.index(word) for word in set(split(given)) if word in NUMBERS]
    text = _NUMBERING.sub(" ", content_of(turn))
    unfounded = unfounded_numbers(text, [given, *_COMMON_NUMBERS, *spelt, *set(numbers_in(given))])
    fresh = "\n".join(said(message) for message in turn.messages if not message.stable)
    known = [*dict.fromkeys(numbers_in(fresh))]
    from_data = bool(_results(turn) or turn.reply.message.tool_calls or turn.effects)
    for shown in unfounded:
        percent = f"{shown}%" if f"{shown}%" in text else shown
        number = float(shown.replace(",", ""))
        like = next((one for one in _NUMBER.findall(fresh) if _is_miscopied(shown, one)), None)
        worked_out = not unfounded_numbers(percent, _combinations(known))
        if worked_out and like is None:
            known.append(number)
            continue
        is_likely = not worked_out and (like is not None or (from_data and is_telling(number)))
        reason = f"it says {shown}, which is in nothing that it was given" + f" (it was given {like})" * bool(
            like
        )
        yield Sign(turn.node, Weight.LIKELY if is_likely else Weight.DOUBT, reason, value=shown)


def _combinations(numbers: Sequence[float]) -> list[float]:
    """What one step of arithmetic makes of them. Of very many, it would make anything."""
    if len(numbers) > _FEW_ENOUGH_TO_COMBINE:
        return []
    pairs = itertools.permutations(numbers, 2)
    made = [one for a, b in pairs for one in (a + b, a - b, a * b, *((a / b, (a - b) / b) if b else ()))]
    return [*made, *itertools.accumulate(reversed(numbers))]


def _is_miscopied(shown: str, source: str) -> bool:
    if len(shown) != len(source) or len(shown) < 3:
        return False
    return 0 < sum(a != b for a, b in zip(shown, source, strict=True)) <= min(len(shown) // 2, 2)


def _made_up_names(turn: Turn, given: str) -> Iterator[Sign]:
    text, known = re.sub(r"(?m)(?:^|(?<= ))# .*", "", content_of(turn)), stems(given)
    is_data = content_of(turn) != turn.said
    values = [line for line in text.splitlines() if len(line.split()) <= 3] if is_data else []
    for name in dict.fromkeys([*values, *_NAME.findall(text)]):
        is_defined = re.search(rf"(?i)\bAS {re.escape(name)}|{re.escape(name)}\s?(?:=(?!=)|AS \()", text)
        words = {word for word in stems(name) if word.isalpha()} - stems("true false")
        if words - known and not is_defined and ("_" in name or words.isdisjoint(known)):
            value = name.strip("'")
            yield Sign(
                turn.node,
                Weight.DOUBT,
                f"it says {value!r}, which is in nothing that it was given",
                value=value,
            )


def _neglect(turn: Turn) -> Iterator[Sign]:
    reply, last = turn.reply.message, turn.messages[-1]
    results = [last.content] if last.role == "tool" else _DATA.findall(last.content)
    request = _DATA.sub("", last.content).strip() if last.role == "user" else ""
    if len(request.split()) > 3 and request in reply.content and len(reply.content) < len(request) + 20:
        yield Sign(turn.node, Weight.LIKELY, "it only repeats what it was sent")
    used = numbers_in(turn.said)
    if len(request) <= _SHORT and not results and used:
        for shown in unfounded_numbers(request, used):
            if is_telling(numbers_in(shown)[0]):
                yield Sign(turn.node, Weight.DOUBT, f"it was asked about {shown}, and makes no use of that")
    if reply.tool_calls:
        return
    if "tools" in turn.node.stored_inputs and not any(one.role == "tool" for one in turn.messages):
        yield Sign(turn.node, Weight.DOUBT, "it answered without calling any of its tools")
    for result in results:
        held = numbers_in(result) if len(result) <= _SHORT and not result.startswith("Error: ") else []
        if held and unfounded_numbers(reply.content, held) == unfounded_numbers(reply.content, []):
            reason = f"it was given {quoted(result, 80)}, and its answer uses no figure from that"
            yield Sign(turn.node, Weight.DOUBT, reason)
