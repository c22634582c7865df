"""A skill as a folder in the Agent Skills format: SKILL.md, and one Python file."""

import os
import re
import secrets
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import yaml

from ramify.errors import UsageError
from ramify.harmless import harmless
from ramify.recall.chains.names import identifier
from ramify.recall.chains.wording import escaped

_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True, kw_only=True)
class Skill:
    name: str
    description: str
    module: str
    function: str
    source: str
    example: str
    """The arguments of a call, as Python."""
    sections: dict[str, list[str]]
    """Lists in Markdown, by heading."""
    notes: Sequence[str] = ()
    """What the person should know before they trust it."""


def skill_name(chosen: str | None, words: str) -> str:
    if chosen is None:
        return "-".join(re.findall(r"[a-z0-9]+", identifier(words).lower()))
    if not _NAME.fullmatch(chosen) or len(chosen) > _LONGEST_NAME:
        raise UsageError(
            f"{chosen!r:.100} cannot be a skill's name. Use up to {_LONGEST_NAME} lower-case letters, digits "
            "and single hyphens, like refund-order."
        )
    return chosen


def module_name(function: str, imported: Sequence[str]) -> str:
    """One that hides no module which the skill or Ramify may need."""
    tops = {module.partition(".")[0] for module in imported}
    is_taken = function in tops or function in sys.modules or find_spec(function) is not None
    return f"{function}_skill" if is_taken else function


def shortened(text: str, width: int) -> str:
    line = " ".join(harmless(text).split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def docstring(text: str, indent: str = "") -> str:
    """Nothing in the text can close it."""
    lines = textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)
    body = f"\n{indent}".join(map(escaped, lines))
    return f'{indent}"""{body}' + (f'\n{indent}"""' if len(lines) > 1 else '"""')


def as_code(text: str) -> str:
    """A Markdown code span that the text cannot end."""
    line = shortened(text, 300)
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def write_skill(skill: Skill, within: Path, add_files: Callable[[Path], object] | None = None) -> Path:
    """The new folder, which appears whole or not at all."""
    folder, draft = within / skill.name, within / f".{skill.name}.{secrets.token_hex(4)}"
    if os.path.lexists(folder):
        raise UsageError(f"{folder} exists already. Remove it, or choose another name or folder.")
    try:
        draft.mkdir(parents=True)
        (draft / "SKILL.md").write_text(_page(skill), "utf-8", newline="\n")
        (draft / f"{skill.module}.py").write_text(skill.source, "utf-8", newline="\n")
        if add_files is not None:
            add_files(draft)
        draft.rename(folder)
    except OSError as error:
        raise UsageError(
            f"cannot write {folder}: {error.strerror}. Choose a folder that you may write in."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def _page(skill: Skill) -> str:
    fields = {
        "name": skill.name,
        "description": re.sub("-{3,}", "--", shortened(skill.description, _LONGEST_DESCRIPTION)),
        "metadata": {"ramify-format": "1", "ramify-task": f"{skill.module}:{skill.function}"},
    }
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=4 * _LONGEST_DESCRIPTION)
    call = ", ".join(filter(None, [skill.function, skill.example]))
    parts = [
        f"---\n{front}---",
        f"# {skill.name}",
        f"`{skill.module}.py` holds a Ramify task. With this folder on Python's path, run it:",
        f"```python\nimport ramify\nfrom {skill.module} import {skill.function}\n\n"
        f"print(ramify.run({call}).output)\n```",
        f"Or give it to an agent: `ramify.Agent(..., tools=[{skill.function}])`.",
    ]
    for heading, lines in {**skill.sections, "Good to know": [f"- {note}" for note in skill.notes]}.items():
        parts += [f"## {heading}", "\n".join(lines)] if lines else []
    return "\n\n".join(parts) + "\n"
