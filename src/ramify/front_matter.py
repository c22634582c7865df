"""The fields that open a Markdown file, in YAML or TOML, read as leniently as people write them."""

import re
from contextlib import suppress
from typing import NamedTuple

import yaml

_BLOCK = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.{0,20000}?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"""^([\w-]+)[ \t]*[:=][ \t]*["']?(.*?(?:\n[ \t].*?)*)["']?$(?!\n[ \t])""", re.MULTILINE)


class FrontMatter(NamedTuple):
    fields: dict[str, object]
    written: str
    rest: str
    """The text after it."""


def split_front_matter(text: str) -> FrontMatter:
    """A value with a colon and no quotes is common, and is not YAML."""
    found = _BLOCK.match(text)
    fields: dict[str, object] = dict(_FIELD.findall(found[2])) if found else {}
    if not (found and fields):
        return FrontMatter({}, "", text)
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(parsed := yaml.load(found[2], yaml.BaseLoader), dict):
            fields |= parsed
    return FrontMatter(fields, found[2], text[found.end() :])
