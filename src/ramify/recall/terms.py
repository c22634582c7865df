"""A text's words, in any script, as the numbers that the index stores.

Stored indexes hold these numbers, so a change here needs a migration that makes them again.
"""

import unicodedata
import zlib
from functools import cache, lru_cache

import regex
from py_rust_stemmers import SnowballStemmer

from ramify.words import FUNCTION_WORDS

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(rf"([{_UNSPACED}]+)|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.VERSION1)
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_OPTIONAL_MARK = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}]\p{M}*)\p{M}")
_STEMMERS = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic"}


def terms(text: str) -> list[str]:
    """Stems. Where a script has no spaces, or glues endings on, each character and each pair stands in."""
    found: list[str] = []
    for match in _WORD.finditer(unicodedata.normalize("NFKC", text)):
        if run := match[1]:
            found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
        else:
            found += _stems(match[0])
    return found


def numbered(text: str) -> list[int]:
    return [zlib.crc32(term.encode()) for term in terms(text)]


@lru_cache(maxsize=1 << 15)
def _stems(word: str) -> tuple[str, ...]:
    """`GitHub` is found as github, and `getUser` as user."""
    parts = [part.casefold() for part in dict.fromkeys([word, *_HUMP.split(word)])]
    return tuple(_stem(part) for part in parts if part not in FUNCTION_WORDS)


def _stem(word: str) -> str:
    if not word.isascii():
        word = unicodedata.normalize("NFC", _OPTIONAL_MARK.sub("", unicodedata.normalize("NFD", word)))
    language = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    return str(_stemmer(language).stem_word(word)) if language else word


@cache
def _stemmer(language: str) -> SnowballStemmer:
    return SnowballStemmer(language)
