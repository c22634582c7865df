"""A model that repeats recorded replies, from a run's journal or from a file."""

import json
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ramify.errors import ModelError, UsageError
from ramify.journal.opening import open_store
from ramify.journal.store import find_run, read_stored
from ramify.journal.tree import Tree
from ramify.kernel.scope import digest
from ramify.kernel.values import first_problems
from ramify.models.protocol import Bound, CallUsage, Choice, Message, Model, Reply, Request
from ramify.models.recorded import read_calls
from ramify.models.selection import as_model


class _Recorded(BaseModel):
    prompt: str
    """The digest of the whole prompt."""
    ending: str
    """Its last words, for whoever reads the file."""
    reply: Reply | None = None
    choice: Choice | None = None


class _Recording(BaseModel):
    version: Literal[1]
    model: str
    context_tokens: int
    steerable: bool
    calls: list[_Recorded]


class ReplayModel:
    """Gives a new run the replies that were recorded for the same prompts.

    `source` is a run's id, or a `.json` file that `save` wrote. Any other prompt goes to `fallback`,
    and without one it is an error. With a fallback, the file need not exist yet.
    """

    priced = True

    def __init__(
        self,
        source: str | Path,
        *,
        fallback: str | Model | None = None,
        context_tokens: int = 32_768,
        steerable: bool = False,
    ) -> None:
        source = Path(source) if str(source).endswith(".json") else source
        self.name = f"replay:{source.name if isinstance(source, Path) else source}"
        self.context_tokens, self.steerable = context_tokens, steerable
        self._fallback = None if fallback is None else as_model(fallback)
        self._author = self.name
        self._waiting: dict[str, deque[_Recorded]] = defaultdict(deque)
        self._given: list[_Recorded] = []
        calls = [] if isinstance(source, Path) else _read_run(source)
        if isinstance(source, Path) and (source.exists() or fallback is None):
            recording = _read_file(source)
            calls, self._author = recording.calls, recording.model
            self.context_tokens, self.steerable = recording.context_tokens, recording.steerable
        if self._fallback is not None:
            self.context_tokens, self.steerable = self._fallback.context_tokens, self._fallback.steerable
            self._author = self._fallback.name
        for call in calls:
            self._waiting[call.prompt].append(call)

    async def bound(self, request: Request, options: Sequence[str] = ()) -> Bound:
        return Bound(tokens=len(request.model_dump_json().encode()) + request.max_tokens, cost=0.0)

    async def generate(self, request: Request) -> Reply:
        call = self._recall(request.messages, ())
        if call.reply is None:
            call.reply = await self._fall_back(call).generate(request)
        self._given.append(call)
        return call.reply

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice:
        call = self._recall(messages, options)
        if call.choice is None:
            call.choice = await self._fall_back(call).choose(messages, options)
        self._given.append(call)
        return call.choice

    def save(self, path: Path) -> None:
        """Write the replies that it has given so far."""
        recording = _Recording(
            version=1,
            model=self._author,
            context_tokens=self.context_tokens,
            steerable=self.steerable,
            calls=self._given,
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(recording.model_dump_json(indent=1, exclude_defaults=True) + "\n", "utf-8")

    def _recall(self, messages: Sequence[Message], options: Sequence[str]) -> _Recorded:
        blank = _blank(messages, options)
        return self._waiting[blank.prompt].popleft() if self._waiting[blank.prompt] else blank

    def _fall_back(self, call: _Recorded) -> Model:
        if self._fallback is None:
            raise ModelError(
                f"{self.name} has no reply left for the prompt that ends {call.ending!r}. Record it again."
            )
        return self._fallback


def _blank(messages: Sequence[Message], options: Sequence[str]) -> _Recorded:
    said = [
        (one.role, one.content, [(call.name, call.arguments) for call in one.tool_calls]) for one in messages
    ]
    return _Recorded(prompt=digest(json.dumps([said, list(options)])), ending=messages[-1].content[-200:])


def _read_run(run_id: str) -> list[_Recorded]:
    calls = []
    with open_store() as store:
        root = Tree(store.events(find_run(store, run_id).id)).root
        for call in read_calls(root, partial(read_stored, store)) if root else ():
            recorded = _blank(call.messages, call.options)
            recorded.reply = call.reply
            if call.probabilities is not None:
                recorded.choice = Choice(
                    probabilities=[*call.probabilities.values()], usage=CallUsage(cost=0)
                )
            if recorded.reply or recorded.choice:
                calls.append(recorded)
    return calls


def _read_file(path: Path) -> _Recording:
    try:
        return _Recording.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        problem = error.strerror if isinstance(error, OSError) else first_problems(error)
        raise UsageError(
            f"{path} cannot be read as recorded replies ({problem}). Record them with "
            "ReplayModel(path, fallback=MODEL) and its save(path)."
        ) from None
