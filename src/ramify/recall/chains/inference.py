"""Working out where each argument comes from. A source counts only if it holds in every occurrence."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic import JsonValue

from ramify.recall.chains.chain import (
    Chain,
    Constant,
    Fields,
    Given,
    Items,
    Parameter,
    Result,
    Source,
    Step,
    Text,
)
from ramify.recall.chains.episodes import Occurrence
from ramify.recall.chains.names import chain_name, identifier
from ramify.recall.chains.values import (
    is_blank,
    is_evidence,
    is_number,
    json_type,
    pattern_of,
    pick,
    same,
    varies,
)

Column = list[Any]
"""A value from each occurrence."""

_LONGEST_TEXT = 20_000
_MOST_ITEMS = 50


def infer(occurrences: Sequence[Occurrence]) -> Chain:
    """They have the same tools, with the same arguments by name. The first is the newest."""
    inference, first = _Inference(occurrences), occurrences[0]
    steps = [inference.step(number) for number in range(len(first.calls))]
    return Chain(
        name=chain_name([step.tool for step in steps]),
        agent=first.episode.agent,
        parameters=inference.parameters,
        steps=steps,
    )


class _Inference:
    def __init__(self, occurrences: Sequence[Occurrence]) -> None:
        self._occurrences, self._is_single = occurrences, len(occurrences) == 1
        self.parameters: list[Parameter] = []
        self._values: dict[str, Column] = {}
        self._step = 0

    def step(self, number: int) -> Step:
        self._step, calls = number, [one.calls[number] for one in self._occurrences]
        columns = {name: [call.arguments[name] for call in calls] for name in calls[0].arguments}
        arguments: dict[str, Source] = {}
        for name, column in columns.items():
            is_default = all(name in call.unspoken for call in calls)
            if calls[0].sandboxed:  # nothing is ever spliced into code
                arguments[name] = Constant(value=column[0])
            else:
                arguments[name] = self._derived(name, column) or self._free(name, column, is_default)
        return Step(
            tool=calls[0].tool,
            arguments=arguments,
            types={name: _types(column) for name, column in columns.items()},
            schema_digest=calls[0].schema_digest,
        )

    def _derived(self, name: str, column: Column) -> Source | None:
        """From a parameter that there is already, or from results."""
        for other, values in self._values.items():
            if all(map(same, column, values)) and self._is_one_thing(name, other, column):
                return Given(name=other)
        if self._in_goals(column):
            return None
        links = [
            result
            for result, values in self._results(lambda value: same(value, column[0]))
            if all(map(same, column, values)) and is_evidence(column, expected=_is_expected(result, name))
        ]
        if links:
            return min(links, key=lambda one: (not _is_expected(one, name), len(one.path), -one.step))
        if all(isinstance(value, str) and len(value) <= _LONGEST_TEXT for value in column):
            return self._text(name, column)
        return self._structure(name, column)

    def _free(self, name: str, column: Column, is_default: bool = False) -> Given | Constant:
        value, in_goals = column[0], self._in_goals(column)
        if not varies(column):
            is_empty = not value and not isinstance(value, int | float)
            if is_empty or is_default or not (in_goals or self._may_be_worked_out()):
                return Constant(value=value)
        return self._parameter(name, column)

    def _may_be_worked_out(self) -> bool:
        """A value that never changed is shown to be a constant only if something else did change."""
        return self._is_single or (
            not varies([[call.arguments for call in one.calls] for one in self._occurrences])
            and any(one.calls[self._step].turn > one.turn for one in self._occurrences)
        )

    def _parameter(self, name: str, column: Column) -> Given:
        name = identifier(name, self._values)
        self._values[name] = column
        self.parameters.append(
            Parameter(name=name, types=_types(column), reasoned=not self._in_goals(column))
        )
        return Given(name=name)

    def _in_goals(self, column: Column) -> bool:
        return all(one.episode.given.mentions(v) for one, v in zip(self._occurrences, column, strict=True))

    def _is_one_thing(self, name: str, other: str, column: Column) -> bool:
        """In "3 nights for 3 people", the two are not."""
        if is_number(column[0]) and not varies(column):
            mentions = self._occurrences[0].episode.given.mentions(column[0])
            if mentions:
                return identifier(name) == other if mentions > 1 or is_blank(column[0]) else True
        return is_evidence(column, expected=identifier(name) == other or self._in_goals(column))

    def _results(self, wanted: Callable[[JsonValue], bool]) -> Iterator[tuple[Result, Column]]:
        """The parts of earlier results that are wanted in the first occurrence, and are there in all."""
        for step in range(self._step):
            if all(one.calls[step].ended < one.calls[self._step].began for one in self._occurrences):
                for path, value in self._occurrences[0].calls[step].parts:
                    if wanted(value):
                        try:
                            values = [pick(one.calls[step].result, path) for one in self._occurrences]
                        except LookupError:
                            continue
                        yield Result(step=step, path=path), values

    def _structure(self, name: str, column: Column) -> Source | None:
        first = column[0]
        if not isinstance(first, list | dict) or len(first) > _MOST_ITEMS:
            return None
        if any(type(value) is not type(first) or _keys(value) != _keys(first) for value in column):
            return None
        inner = {key: [value[key] for value in column] for key in _keys(first)}
        names = {key: key if isinstance(key, str) else name for key in inner}
        derived = {key: self._derived(names[key], values) for key, values in inner.items()}
        if not any(derived.values()):
            return None
        sources = {key: source or self._free(names[key], inner[key]) for key, source in derived.items()}
        return Fields(fields=sources) if isinstance(first, dict) else Items(items=[*sources.values()])

    def _text(self, name: str, column: Column) -> Text | None:
        pieces: list[Column | Given | Result] = [column]
        for source, words in self._words_in(column):
            pieces = [part for piece in pieces for part in _split(piece, source, words)]
        gaps = [piece for piece in pieces if isinstance(piece, list)]
        if len(pieces) == 1:
            is_first_turn = all(one.calls[self._step].turn == one.turn for one in self._occurrences)
            if is_first_turn or not varies(column) or not self._in_goals(_frame(column)[1]):
                return None
        if self._may_be_worked_out() and any(re.search(r"\d", gap[0]) for gap in gaps):
            return None  # a figure of the model's own, which would go stale
        if any(varies(gap) and not self._in_goals(_frame(gap)[1]) for gap in gaps):
            return None
        parts: list[str | Given | Result] = []
        for piece in pieces:
            if not isinstance(piece, list):
                parts.append(piece)
            elif not varies(piece):
                parts.append(piece[0])
            else:
                before, middles, after = _frame(piece)
                parts += [before, self._parameter(f"{name}_part", middles), after]
        return Text(parts=[part for part in parts if part != ""])

    def _words_in(self, column: Column) -> list[tuple[Given | Result, list[str]]]:
        """The sources that each text may hold, the longest first."""

        def is_inside(value: JsonValue, text: str = column[0]) -> bool:
            return (isinstance(value, str) or is_number(value)) and value != "" and str(value) in text

        sources: list[tuple[Given | Result, Column]] = [(Given(name=n), v) for n, v in self._values.items()]
        sources += self._results(is_inside)
        found = [
            (source, [*map(str, values)])
            for source, values in sources
            if all(map(is_inside, values, column))
            and is_evidence(values, expected=isinstance(source, Given) or not source.path)
            and (isinstance(source, Given) or self._is_single or varies(values) or not source.path)
        ]
        return sorted(found, key=lambda one: -sum(map(len, one[1])))[:_MOST_ITEMS]


def _is_expected(result: Result, argument: str) -> bool:
    """A whole result, or a field that is named like the argument."""
    keys = [key for key in result.path if key is not None]
    if keys in ([], ["result"]):
        return True
    field, argument = str(keys[-1]).casefold(), argument.casefold()
    return field == argument or (field == "id" and argument.endswith("id"))


def _split(
    piece: Column | Given | Result, source: Given | Result, words: list[str]
) -> list[Column | Given | Result]:
    if not isinstance(piece, list):
        return [piece]
    gaps = [re.split(pattern_of(word), text) for word, text in zip(words, piece, strict=True)]
    if len({*map(len, gaps)}) > 1:
        return [piece]
    between: list[Column | Given | Result] = []
    for gap in zip(*gaps, strict=True):
        between += [source, list(gap)]
    return between[1:]


def _frame(texts: list[str]) -> tuple[str, Column, str]:
    """The whole words that they all begin with, what is left of each, and those that they all end with."""
    before = re.sub(r"[\w-]+\Z", "", os.path.commonprefix(texts))  # noqa: RUF071
    reverse = [text[len(before) :][::-1] for text in texts]
    after = re.sub(r"[\w-]+\Z", "", os.path.commonprefix(reverse))[::-1]  # noqa: RUF071
    return before, [text[len(before) : len(text) - len(after)] for text in texts], after


def _keys(value: Any) -> list[Any]:
    return sorted(value) if isinstance(value, dict) else [*range(len(value))]


def _types(column: Column) -> list[str]:
    return sorted({json_type(value) for value in column})
