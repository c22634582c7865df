"""How a remote task stands, as the journal keeps it."""

from typing import Literal

from pydantic import BaseModel

State = Literal["working", "asking", "done", "failed", "cancelled"]


class Standing(BaseModel):
    state: State
    text: str
    """Its progress, its question, its result, or why there is none."""
    task: str = ""
    context: str = ""
    message: str = ""
    """The id of its status message."""
    since: int = 0
    options: list[str] = []
    is_for_a_person: bool = False

    def asks_as(self, earlier: "Standing") -> bool:
        if self.state != "asking":
            return False
        if self.message:
            return (self.message, self.text) == (earlier.message, earlier.text)
        return self.since == earlier.since  # a server may drop the message before it changes the state
