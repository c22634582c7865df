"""Text that stays text in Markdown, GitHub's dialect included."""

import re

from ramify.harmless import harmless

_MARKUP = re.compile(
    r"""[\\`*\[\]<|~]
    | (?<![^\W_])_ | _(?![^\W_])   # but not within a word
    | ^[>+-] | (?<!\S)\#
    | &(?=\#?\w+;)
    | :(?=//) | (?<=www)\.         # an address would become a link
    | \$(?=[^$]*\$)                # a pair would enclose a formula
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^([0-9]+)([.)])(?!\S)")


def prose(text: str) -> str:
    """On one line, and with nothing that Markdown would take for a link, a tag, a heading or a cell's end."""
    escaped = _MARKUP.sub(r"\\\g<0>", harmless(" ".join(text.split())))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
