"""Which of a run's replies are fit to learn from, and which were rejected in favour of those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ramify.improve.blame.turns import Gist, History, Turn, gist, is_agent, is_correction
from ramify.journal.tree import Node
from ramify.models.calls import after_rejection
from ramify.models.protocol import Message
from ramify.recall.chains.values import parts_of

_BEFORE_REASON, _AFTER_REASON = map(re.escape, after_rejection("\0").split("\0"))
_FEEDBACK = re.compile(rf"(?:\A|\n\n){_BEFORE_REASON}.*{_AFTER_REASON}\Z", re.DOTALL)

Prompt = tuple[Gist, ...]


@dataclass(eq=False)
class Example:
    turn: Turn
    messages: list[Message]
    """The prompt as it would have been had nothing been rejected."""
    tools: list[dict[str, Any]]
    flaw: str | None
    """Why the reply is not one to imitate."""

    @property
    def reply(self) -> Message:
        return self.turn.reply.message

    @cached_property
    def prompt(self) -> Prompt:
        return tuple(map(gist, self.messages))


@dataclass(frozen=True)
class Conversation:
    last: Example
    replies: dict[int, Example]
    """By place in `messages`. Any other message of the assistant's is a part of the prompt."""

    @property
    def messages(self) -> list[Message]:
        return [*self.last.messages, self.last.reply]


def examples_of(history: History) -> list[Example]:
    examples = [
        Example(turn, _without_feedback(turn.messages), history.tools(turn), _flaw(history, turn))
        for turn in history.turns
    ]
    losers = {node for rivals in _rivals(examples) for node in _losers(history, rivals)}
    for one in examples:
        if one.flaw is None and not losers.isdisjoint(history.lineage(one.turn.node)):
            one.flaw = "it is one of several answers, and was not seen to win"
    return examples


def conversations(examples: Sequence[Example], *, flawed: bool = False) -> list[Conversation]:
    """Each is as long as it can be. It ends in a reply with no flaw, unless the `flawed` are wanted."""
    made = {(one.turn.caller, one.turn.node.attempt, *one.prompt, gist(one.reply)): one for one in examples}
    found: list[Conversation] = []
    covered: set[Example] = set()
    for last in reversed(examples):
        if last not in covered and (flawed or last.flaw is None):
            whole = (last.turn.caller, last.turn.node.attempt, *last.prompt)
            within = {
                at: made.get(whole[: at + 3]) for at, one in enumerate(last.prompt) if one[0] == "assistant"
            }
            replies = {at: one for at, one in within.items() if one} | {len(last.prompt): last}
            covered.update(replies.values())
            found.append(Conversation(last, replies))
    return found[::-1]


def rejections(history: History, examples: Sequence[Example]) -> Iterator[list[Example]]:
    """Each reply that was refused, and the replies of each attempt that was."""
    attempts: dict[tuple[str, int], list[Example]] = defaultdict(list)
    for example in examples:
        if example.turn.refusal:
            yield [example]
        for attempt, task in history.failed_attempts_around(example.turn.node):
            if (task.key, attempt) in history.rejected:
                attempts[task.key, attempt].append(example)
    yield from attempts.values()


def preferences(
    good: Iterable[Example], bad: Iterable[Sequence[Example]]
) -> Iterator[tuple[Example, Example]]:
    """For each bad series of replies, where it first parts from the good: the good reply, and its own."""
    accepted: dict[Prompt, list[Example]] = defaultdict(list)
    for example in good:
        if example.flaw is None:
            accepted[example.prompt].append(example)
    for series in bad:
        for worse in series:
            better = [one for one in accepted.get(worse.prompt, ()) if one.tools == worse.tools]
            if better and all(gist(one.reply) != gist(worse.reply) for one in better):
                yield better[0], worse
                break


def _without_feedback(messages: Sequence[Message]) -> list[Message]:
    kept: list[Message] = []
    for message in messages:
        if is_correction(message) and len(kept) > 1 and kept[-1].role == "assistant":
            kept.pop()
        elif message.role != "user" or not (feedback := _FEEDBACK.search(message.content)):
            kept.append(message)
        elif feedback.start():
            kept.append(message.model_copy(update={"content": message.content[: feedback.start()]}))
    return kept


def _flaw(history: History, turn: Turn) -> str | None:
    if any(history.failed_attempts_around(turn.node)):
        return "its attempt was rejected"
    if any(node.status != "done" for node in history.lineage(turn.node)):
        return "its task did not finish"
    if turn.reply.truncated:
        return "it was cut off"
    if turn.refusal:
        return "it was refused, or its call failed"
    if not history.unanswered.isdisjoint(history.lineage(turn.caller)):
        return "its team had no answer"
    if any(message.images for message in turn.messages):
        return "its prompt has images"
    return None if turn.said else "it is empty"


def _rivals(examples: Sequence[Example]) -> Iterator[list[Example]]:
    """Different answers to one prompt, or to it with a hint added, as in a vote."""
    answers = [
        one for one in examples if not one.reply.tool_calls and (one.flaw is None or _may_win(one.turn))
    ]
    prompts = {one.prompt for one in examples}
    groups: dict[Prompt, list[Example]] = defaultdict(list)
    for one in answers:
        groups[one.prompt[:-1] if one.prompt[:-1] in prompts else one.prompt].append(one)
    return (group for group in groups.values() if len({gist(one.reply) for one in group}) > 1)


def _may_win(turn: Turn) -> bool:
    """A team may ask for a better candidate, and then keep this one after all."""
    return bool(turn.correction) and not turn.errors and not is_agent(turn.caller)


def _losers(history: History, rivals: Sequence[Example]) -> list[Node]:
    """The task above them all returns the winner, or lists them all and names the winner again."""
    lines = [[*history.lineage(one.turn.node)][::-1] for one in rivals]
    depth = sum(len(set(level)) == 1 for level in zip(*lines, strict=False))
    result = _compact(history.read(lines[0][depth - 1].stored_output or ""))
    parts = [_compact(str(part)) for _, part in parts_of(history.output(lines[0][depth - 1]))]
    counts, whole = {}, {}
    for one, branch in zip(rivals, (line[depth] for line in lines), strict=True):
        gave = one.reply.content if branch is one.turn.node else history.read(branch.stored_output or "null")
        counts[branch], whole[branch] = result.count(_compact(gave)), parts.count(_compact(gave))
    counts = whole if any(whole.values()) else counts  # or "4" would be found in "42"
    most = max(*counts.values(), 1)
    return [branch for branch, count in counts.items() if count < most]


def _compact(text: str) -> str:
    """Alike for a text and its JSON."""
    return re.sub(r'\\[nrt]|[\s"\\]', "", text)
