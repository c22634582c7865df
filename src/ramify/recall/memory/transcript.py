"""Reading a file of turns: JSON Lines with `text`, and optionally `id`, `speaker` and `time`."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from ramify.errors import UsageError
from ramify.files.text.json_lines import records
from ramify.recall.memory.turns import Said

EXPORT_FORMAT = 1
LONGEST_TURN = 100_000
_EXAMPLE = '{"text": "I moved to Leeds.", "speaker": "Ann", "time": "2025-03-31T09:30"}'
_NUMERIC_DAY = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b")


def read_turns(text: str, name: str) -> list[Said]:
    """A JSON array does as well. So does an export, of which only the turns are taken."""
    turns: dict[str, Said] = {}
    last = ""
    for line, record in _records(text, name):
        try:
            if not isinstance(record, dict):
                raise UsageError(f"it is not an object. Write each like {_EXAMPLE}")
            fields = {key.strip().lower(): value for key, value in record.items()}
            if "text" not in fields:
                raise UsageError(
                    f"it has no `text`, only {', '.join(record) or 'nothing':.200}. "
                    f"Write each like {_EXAMPLE}"
                )
            version = fields.get("format") if "kind" in fields else None
            if isinstance(version, int) and version > EXPORT_FORMAT:
                raise UsageError(f"it was exported in format {version}. Upgrade Ramify to read that.")
            is_exported = version == EXPORT_FORMAT
            if (is_exported and fields["kind"] in ("fact", "reflection")) or _is_blank(fields["text"]):
                continue
            turn = said(*map(fields.get, ("text", "id", "speaker", "time")), after=last)
            if is_exported and isinstance(drawn_from := fields.get("drawn_from"), list):
                turn = replace(turn, drawn_from=tuple(id for id in map(str, drawn_from) if id in turns))
            if turns.setdefault(last := turn.id, turn).text != turn.text:
                raise UsageError(f"the id {turn.id!r} already names something else. Give each turn its own.")
        except UsageError as error:
            raise UsageError(f"{name}, line {line}: {error}") from None
    if not turns:
        raise UsageError(f"{name} holds nothing that was said. Write a line for each turn, like {_EXAMPLE}")
    return [*turns.values()]


def said(text: object, id: object, speaker: object, time: object, *, after: str = "") -> Said:
    """With no id, it gets one from its content and the turn before, so a file can be added again."""
    words, who, when = _text(text, "text", LONGEST_TURN), _text(speaker, "speaker", 200), _time(time)
    if words is None:
        raise UsageError("there is no text to remember.")
    who = who and who.strip()
    if (name := _text(id, "id", 500)) is None:
        content = ascii((words, who, when and when.isoformat(), after))
        name = hashlib.sha256(content.encode()).hexdigest()[:12]
    return Said(words, name, who, when)


def _records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    cure = f", so nothing was added. Write a line for each turn, like {_EXAMPLE}"
    for line, value in records(text, name, cure):
        is_listing = isinstance(value, dict) and value.keys() == {"scope", "memories"}
        listed = value["memories"] if is_listing and isinstance(value["memories"], list) else [value]
        yield from ((line, record) for record in listed)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text(value: object, field: str, longest: int) -> str | None:
    if _is_blank(value):
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UsageError(f"`{field}` must be text, not {value!r:.80}.")
    if len(text := str(value)) > longest:
        raise UsageError(f"`{field}` has {len(text):,} characters, and the limit is {longest:,}. Split it.")
    return text.encode(errors="replace").decode()


def _time(value: object) -> datetime | None:
    if _is_blank(value):
        return None
    try:
        time = _as_time(value)
    except (ValueError, OverflowError, OSError):
        time = None
    if time is None or not 1000 < time.year < 9000:
        raise UsageError(
            f"{value!r:.80} is not a time that can be read one way only. Write it like 2025-03-31T09:30."
        )
    return time


def _as_time(value: object) -> datetime | None:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    if not isinstance(value, str | int | float):
        return None
    text = " ".join(str(value).split())
    if re.fullmatch(r"(\d{9,10}|\d{12,13})(\.\d+)?", text):  # seconds or milliseconds since 1970
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if (day := _NUMERIC_DAY.search(text)) and not re.match(r"\d{4}", text):
        first, second = int(day[1]), int(day[2])
        if first != second and max(first, second) <= 12:
            return None
    from dateutil.parser import parse

    one, other = (
        parse(text, default=datetime(year, year % 12, year % 12), ignoretz=True) for year in (2005, 2006)
    )
    return one if one == other else None  # if they differ, part of the date was left out
