"""The fields that open a Markdown file, in YAML or TOML, read as leniently as people write them."""

import re
from contextlib import suppress
from typing import NamedTuple

import yaml

_BLOCK = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.{0,20000}?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"""^([\w-]+)[ \t]*[:=][ \t]*["']?(.*?(?:\n[ \t].*?)*)["']?$(?!\n[ \t])""", re.MULTILINE)


class FrontMatter(NamedTuple):
    fields: dict[str, object]
    texts: dict[str, str]
    """The same, with each list or mapping as it was written."""
    written: str
    rest: str
    """The text after it."""


def split_front_matter(text: str) -> FrontMatter:
    """A value with a colon and no quotes is common, and is not YAML."""
    found = _BLOCK.match(text)
    texts = dict(_FIELD.findall(found[2])) if found else {}
    if not (found and texts):
        return FrontMatter({}, {}, "", text)
    fields: dict[str, object] = {**texts}
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(parsed := yaml.load(found[2], yaml.BaseLoader), dict):
            fields |= parsed
    texts |= {name: value for name, value in fields.items() if isinstance(value, str)}
    return FrontMatter(fields, texts, found[2], text[found.end() :])
