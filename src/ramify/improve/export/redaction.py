"""Taking secrets out of a record: by their shape, by their names, and by the environment's values."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ramify.tools.mcp.secrecy import Secrets

_HIDDEN = "[hidden secret]"
_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|account|secret|private|signing|encryption|licen[cs]e|master|auth)[_ -]?key)"
)
_SECRET_FIELD = re.compile(rf"(?:{_NAME}|^pwd|^auth)$", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(rf"(?:{_NAME}|_key|_pat|_auth|webhook(?:_url)?)(?:_\d+)?$", re.IGNORECASE)
_KEY_SHAPES = (
    r"sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}",
    r"(?:gh[pousr]|github_pat|npm|gsk|whsec)_(?=\w{0,200}[A-Z\d])\w{30,}",
    r"hf_[A-Za-z0-9]{30,}",
    r"(?:glpat|xox[abeprs]|xapp|xai|pypi)-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{20,}",
    r"SG\.[\w-]{20,}\.[\w-]{20,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
)
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_NOT_A_WORD = r"(?=[^\s\"']{0,200}?(?:\d|[!@#$%^&*+/=]\w|(?-i:[a-z][A-Z][a-z]*[A-Z])))"
_BARE = r"[^\s\"'`\\,;&<>(){}\[\]]"
_IN_A_URL = re.compile(r"://[^\s/:@\"']{0,200}:(?!\d+[/?,\"'])(?P<secret>[^\s\"']{1,200})@(?=[\w\[])")
_PATTERNS = [
    re.compile(
        r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
        r"(?:(?:(?!-----).){0,20000}-----END [A-Z ]+-----|(?:(?:\s|\\n)+[\w+/=]{16,})*))",
        re.DOTALL,
    ),
    re.compile(rf"{_START}(?P<secret>{'|'.join(_KEY_SHAPES)})"),
    _IN_A_URL,
    *(
        re.compile(pattern, re.IGNORECASE)
        for pattern in (
            r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
            r"authorization\\?[\"']?\s?[:=]\s?\\?[\"']?(?:bearer|basic|token) (?P<secret>[\w.~+/=-]{4,})",
            rf"\bbearer {_NOT_A_WORD}(?P<secret>[\w.~+/=-]{{8,}})",
            r"\bcookie: (?P<secret>[\w.-]+=[^\r\n\"'\\]+)",
            r"[?&](?:key|sig|(?:x-amz-|x-goog-)?signature)=(?P<secret>[\w%.~+/=-]{16,})",
            rf"{_START}(?-i:[A-Z0-9_]{{0,60}}(?:PASSWORD|SECRET|TOKEN|_KEY|_KEY_BASE))=(?!\[hidden)"
            r"(?P<secret>[^\s\"'\\]{6,})",
            rf"{_NAME}(?:: ?str)?\\?[\"']?\s{{0,40}}[:=]\s{{0,40}}"
            r"(?P<quote>\\?[\"'])(?P<secret>(?:\\.|[^\\\n]){1,500}?)(?P=quote)",
            rf"(?:{_NAME}|;pwd)=(?!(?:none|null|true|false)\b)(?P<secret>{_BARE}{{4,}}+)(?![(\[])",
            rf"{_NAME}(?: ?: ?| = | is )[\"'`]?{_NOT_A_WORD}(?P<secret>{_BARE}{{6,}}+)(?![(\[])",
            rf"--[\w-]{{0,30}}{_NAME} {_NOT_A_WORD}(?P<secret>{_BARE}{{6,}})",
        )
    ),
]
_UNMISTAKABLE = re.compile(r"(?=.*[A-Za-z])(?=.*[\d!@#$%^&*+/=])\S{6,}|\S{16,}")
"""So unlike a word that it can be hidden wherever else it stands."""


class Redactor:
    def __init__(self, environment: Mapping[str, str]) -> None:
        named = [
            ("secret", value)
            for name, value in environment.items()
            if _SECRET_VARIABLE.search(name) and len(value) >= 6 and not value.startswith(("/", "~"))
        ]
        in_urls = (found["secret"] for value in environment.values() for found in _IN_A_URL.finditer(value))
        self._known = [*named, *(("secret", value) for value in in_urls if _UNMISTAKABLE.fullmatch(value))]

    def redacted(self, value: Any) -> Any:
        """The same JSON value. A secret that shows itself once is hidden throughout."""
        found: set[str] = set()
        value = _cleaned(Secrets(self._known, (), "").hide(value), found)
        repeated = [("secret", one) for one in found if _UNMISTAKABLE.fullmatch(one)]
        return Secrets(repeated, (), "").hide(value)


def _cleaned(value: Any, found: set[str], is_secret: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            _in_text(name, found): _cleaned(item, found, bool(_SECRET_FIELD.search(name)))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_cleaned(item, found, is_secret) for item in value]
    if is_secret and type(value) in (str, int) and value != "":
        found.add(str(value))
        return _HIDDEN
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("{", "[")):
        try:
            inside = json.loads(value)
            cleaned = _cleaned(inside, found)
        except (ValueError, RecursionError):
            pass
        else:
            return value if cleaned == inside else json.dumps(cleaned, ensure_ascii=False)
    return _in_text(value, found)


def _in_text(text: str, found: set[str]) -> str:
    def hide(match: re.Match[str]) -> str:
        found.add(match["secret"].rstrip(".!?"))
        start, end = (place - match.start() for place in match.span("secret"))
        return match[0][:start] + _HIDDEN + match[0][end:]

    for pattern in _PATTERNS:
        text = pattern.sub(hide, text)
    return text
