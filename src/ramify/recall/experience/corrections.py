"""A person's corrections: whose words may be one, keeping it, and what it bears on and overrules."""

import re
from collections.abc import Sequence

from ramify.errors import UsageError
from ramify.kernel.scope import current_place
from ramify.recall.experience.lessons import Lesson, Lessons
from ramify.recall.experience.statements import LONGEST, in_form, read
from ramify.words import stems


def is_the_persons(goal: str) -> bool:
    """Whether this task's goal is the run's own. A model's words must not become a lasting instruction."""
    scope, _ = current_place("A correction")
    return (scope.step is not None and scope.step.parent is None) or scope.run.record.labels.get(
        "goal"
    ) == goal


def teach(lessons: Lessons, text: str, subject: str, keys: Sequence[str], run: str | None = None) -> Lesson:
    """It ends an earlier one on the same point."""
    if not isinstance(text, str) or not 0 < len(text.strip()) <= LONGEST:
        raise UsageError(
            f'a correction is a sentence of up to {LONGEST} characters, like "Revenue excludes refunds".'
        )
    text = in_form(text)
    lessons.drop(old for old in lessons.taught(keys) if is_overruled(old.text, [text]))
    return lessons.keep(
        Lesson(level="insight", subject=subject, text=text, taught=True, run=run), keys, same=text
    )


def bears_on(correction: str, asked: str) -> bool:
    """One about a term applies where the term is named. Any other always does."""
    statement = read(correction)
    return statement is None or statement.term <= stems(asked)


def things(corrections: Sequence[str], verb: str) -> list[set[str]]:
    """The stems of each thing that is said to be excluded, or included."""
    return [one.thing for one in filter(None, map(read, corrections)) if one.verb == verb]


def is_overruled(note: str, corrections: Sequence[str]) -> bool:
    """A correction defines its term anew, or says how the same thing bears on that term."""
    if not corrections:
        return False
    own, subject = read(in_form(note)), re.split(r" (?:is|are) ", note)[0]
    for new in filter(None, map(read, corrections)):
        if new.verb == "means":
            if (own.verb, own.term) == ("means", new.term) if own else stems(subject) == new.term:
                return True
        elif (own and own.verb != "means" and own.term == new.term and is_the_same(own.thing, new.thing)) or (
            subject != note
            and is_the_same(stems(subject), new.thing)
            and new.term <= stems(note) - stems(subject)
        ):
            return True
    return False


def is_the_same(one: set[str], other: set[str]) -> bool:
    """As "refunds" and "refunded orders" are."""
    return bool(one and other) and (one <= other or other <= one)
