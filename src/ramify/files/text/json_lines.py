"""JSON values in a file as people write them: a line each, spread over lines, or in one array."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ramify.errors import UsageError
from ramify.files.reading import UnreadableFile
from ramify.files.text.encoding import decode
from ramify.folders import absolute

_LARGEST_FILE = 200_000_000
_BETWEEN = re.compile(r"[\s,\ufeff\x1a\x00]*")


def text_of(name: str | Path) -> str:
    """`-` is the standard input."""
    try:
        with sys.stdin.buffer if name == "-" else Path(absolute(name)).open("rb") as stream:
            content = stream.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise UsageError(f"{name} is larger than {_LARGEST_FILE // 10**6} MB. Split it into parts.")
        return decode(content)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}. Name a JSON Lines file.") from None
    except UnreadableFile as error:
        raise UsageError(f"cannot read {name}: {error}") from None


def records(text: str, name: str, cure: str) -> Iterator[tuple[int, Any]]:
    """Each value, or each item of one that is an array, after the number of the line where that begins."""
    decoder, at, line, counted = json.JSONDecoder(strict=False), 0, 1, 0
    while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "it is too large or too deeply nested")
            raise UsageError(
                f"{name}, line {getattr(error, 'lineno', line)}: this is not JSON ({problem}){cure}"
            ) from None
        yield from ((line, record) for record in (value if isinstance(value, list) else [value]))
