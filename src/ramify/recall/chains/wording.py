"""A chain's parts as Python expressions, in which any text stays text."""

import keyword
import math
import re
from collections.abc import Collection

from ramify.recall.chains.chain import Chain, Constant, Fields, Given, Items, Result, Source, Step, Text
from ramify.recall.chains.names import identifier

_VERB = re.compile(r"^(get|find|fetch|look_?up|read|load|list|search)_(?=.)")


def escaped(text: str) -> str:
    """For the inside of double quotes."""
    return "".join('\\"' if one == '"' else repr(one)[1:-1] for one in text)


def literal(value: object) -> str:
    if isinstance(value, str):
        return f'"{escaped(value)}"'
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(key)}: {literal(item)}' for key, item in value.items())}}}"
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


class Wording:
    def __init__(self, chain: Chain, taken: Collection[str] = ()) -> None:
        used = {*taken, *(parameter.name for parameter in chain.parameters), *(s.tool for s in chain.steps)}
        self._steps = chain.steps
        self.results: list[str] = []
        """A variable for each step's."""
        for step in chain.steps:
            noun = identifier(_VERB.sub("", step.tool))
            is_free = noun not in used or noun in self.results
            self.results.append(identifier(noun if is_free else f"{noun}_result", {*used, *self.results}))

    def lines(self) -> list[str]:
        return [
            f"{result} = {step.tool}({', '.join(self.arguments(step))})"
            for step, result in zip(self._steps, self.results, strict=True)
        ]

    def arguments(self, step: Step) -> list[str]:
        written = {name: self.expression(source) for name, source in step.arguments.items()}
        if all(name.isascii() and name.isidentifier() and not _is_reserved(name) for name in written):
            return [f"{name}={value}" for name, value in written.items()]
        return [f"**{{{', '.join(f'{literal(name)}: {value}' for name, value in written.items())}}}"]

    def expression(self, source: Source) -> str:
        match source:
            case Given(name=name):
                return name
            case Constant(value=value):
                return literal(value)
            case Result(step=step, path=path):
                written = self.results[step]
                for key in path:
                    written = f"json.loads({written})" if key is None else f"{written}[{literal(key)}]"
                return written
            case Items(items=items):
                return f"[{', '.join(map(self.expression, items))}]"
            case Fields(fields=fields):
                pairs = (f"{literal(key)}: {self.expression(one)}" for key, one in fields.items())
                return f"{{{', '.join(pairs)}}}"
            case Text():
                return self._text(source)

    def _text(self, text: Text) -> str:
        inner = [self.expression(part) for part in text.parts if not isinstance(part, str)]
        is_plain = all(re.fullmatch(r'[\w.()\[\]" -]+', one) for one in inner)
        body = "".join(
            escaped(part).replace("{", "{{").replace("}", "}}")
            if isinstance(part, str)
            else "{" + self.expression(part).replace('"', "'") * is_plain + "}"
            for part in text.parts
        )
        return f'f"{body}"' if is_plain else f'"{body}".format({", ".join(inner)})'


def _is_reserved(name: str) -> bool:
    return keyword.iskeyword(name) or name == "__debug__"
