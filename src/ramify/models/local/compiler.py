"""What llama.cpp's grammar compiler makes of a JSON schema.

Given a schema that it cannot compile, llama.cpp decodes with no constraint and reports nothing. So the same
compiler is asked here first: `llguidance`, pinned to the release that is built into `xllamacpp`.
"""

import json
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from llguidance import LLMatcher, LLTokenizer


def compiles(schema: Any) -> bool:
    return _compiles(_grammar(schema))


def allows(schema: Any, text: str, *, whole: bool) -> bool:
    """Whether decoding that was held to the schema could have written the text, or begun with it."""
    matcher = _matcher(_grammar(schema))
    return matcher.consume_tokens(list(text.encode(errors="replace"))) and (
        not whole or matcher.is_accepting()
    )


@lru_cache(512)
def _compiles(grammar: str) -> bool:
    matcher = _matcher(grammar)
    matcher.compute_bitmask()  # some faults show only at the first token
    return not matcher.is_error()


def _grammar(schema: Any) -> str:
    written = json.dumps(schema, ensure_ascii=False).encode(errors="replace").decode()
    return f"%llguidance {{}}\nstart: %json {written}"


def _matcher(grammar: str) -> "LLMatcher":
    from llguidance import LLMatcher

    return LLMatcher(_bytes(), grammar, log_level=0)


@cache
def _bytes() -> "LLTokenizer":
    from llguidance import LLTokenizer

    return LLTokenizer("byte")
