"""A reply that code lays out, and in which a model fills one blank at a time."""

from pydantic import BaseModel

import ramify

_TOKENS_FOR_A_BLANK = 220


class Slot(BaseModel):
    given: str
    """What code writes before the blank."""
    grammar: str | None = None
    """With none, there is no blank."""


class Blanks(BaseModel):
    request: ramify.Request
    slots: list[Slot]

    @property
    def is_mostly_given(self) -> bool:
        return 2 * sum(slot.grammar is None for slot in self.slots) > len(self.slots)


async def fill_in(blanks: Blanks) -> str:
    """Each call starts as the one before ended, so only the new words are read."""
    text = ""
    for slot in blanks.slots:
        text += slot.given
        if slot.grammar is not None:
            changes = {"prefill": text, "grammar": slot.grammar, "max_tokens": _TOKENS_FOR_A_BLANK}
            text = (await ramify.generate(blanks.request.model_copy(update=changes))).message.content.rstrip()
    return text
