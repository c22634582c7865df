"""Skills: folders with a SKILL.md, which has YAML front matter and then instructions."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import JsonValue

from ramify.errors import UsageError
from ramify.files.reading import UnreadableFile
from ramify.files.text.encoding import decode
from ramify.front_matter import split_front_matter
from ramify.kernel.conduct import Conduct
from ramify.kernel.errors import Rejected
from ramify.kernel.grants import real_path
from ramify.kernel.task import Task
from ramify.recall.catalogue.cards import Card, Contents, Owner

SKILL_FILE = "skill.md"
"""In any case."""

_LARGEST = 900_000
_MOST_FILES_LISTED = 50
_SKIPPED = {".git", ".venv", "node_modules", "__pycache__"}
_PARAMETERS: dict[str, JsonValue] = {
    "type": "object",
    "properties": {"file": {"type": "string", "description": "Leave it out to read the instructions."}},
}


def read_skills(folder: Path) -> Contents:
    owner, warnings = Owner(folder.name or str(folder)), []
    for file in _skill_files(folder):
        try:
            fields, body = _parts_of(_text_of(file))
            if not body and not fields:
                raise UsageError(f"{file} is empty. Give it a name, a description and instructions.")
        except UsageError as error:
            warnings.append(str(error))
            continue
        name = fields.get("name") or file.parent.name
        if name in owner.bodies:
            warnings.append(f"{file}: another skill is called {name!r}, so this one goes by its folder.")
            name = file.parent.relative_to(folder).as_posix()
        card = Card(
            kind="skill",
            source=str(folder),
            owner=owner.name,
            tool=name,
            description=fields.get("description") or body.partition("\n")[0].strip("# ")[:200],
            parameters=_PARAMETERS,
            read_only=True,
            folder=str(file.parent),
        )
        owner.cards.append(card)
        owner.bodies[name] = body
    if warnings and not owner.cards:
        raise UsageError("\n".join(warnings))
    return Contents([owner] if owner.cards else [], warnings)


def _parts_of(text: str) -> tuple[dict[str, str], str]:
    """The name and the description, as far as it gives them, and the rest of the text."""
    _, texts, _, rest = split_front_matter(text)
    return {
        key: " ".join(texts[key].split()) for key in ("name", "description") if key in texts
    }, rest.strip()


@cache
def reading_step(name: str) -> Task[[str, str], str]:
    """Named for the skill, so that grants and the tree know it by that name."""
    return Task(_read, kind="tool", name=name, conduct=Conduct(effect="pure", reads=["skill"]))


def _read(skill: str, file: str) -> str:
    files = _files_in(Path(skill))
    main = next((name for name in files if name.lower() == SKILL_FILE), None)
    if main is None:
        raise Rejected(f"{skill} no longer holds a skill. Add its folder to the catalogue again.")
    others = ", ".join([name for name in files if name != main][:_MOST_FILES_LISTED])
    wanted = file.strip().removeprefix("./") or main
    if wanted not in files:
        raise Rejected(f"the skill has no file {file!r}. Leave `file` out, or name one of: {others or main}.")
    try:
        text = _text_of(files[wanted])
    except UsageError as error:
        raise Rejected(str(error)) from None
    if wanted != main:
        return text
    fields, body = _parts_of(text)
    return (body or fields.get("description", "")) + (
        f"\n\n[Its files are in {skill}. To read one, give it as `file`: {others}]" if others else ""
    )


def _files_in(folder: Path) -> dict[str, Path]:
    """All but hidden files, which may hold secrets, and links that lead out of it."""
    files, root = {}, real_path(folder)
    for above, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _SKIPPED and not name.startswith("."))
        for file in (Path(above, name) for name in sorted(names) if not name.startswith(".")):
            name = file.relative_to(folder).as_posix()
            if file.is_file() and (name.lower() == SKILL_FILE or real_path(file).is_relative_to(root)):
                files[name] = file
    return files


def _skill_files(folder: Path) -> Iterator[Path]:
    """Skills are often linked into a folder, so links are followed, but to no folder twice."""
    seen = set()
    for above, folders, names in os.walk(folder, followlinks=True):
        if (real := real_path(above)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name not in _SKIPPED)
        yield from [Path(above, name) for name in sorted(names) if name.lower() == SKILL_FILE][:1]


def _text_of(file: Path) -> str:
    try:
        if not file.is_file():
            raise UsageError(f"{file} is not a file. Check where it leads.")
        if file.stat().st_size > _LARGEST:
            raise UsageError(f"{file} is over 900 kB, which is too large for a skill's text. Split it.")
        return re.sub(r"\r\n?", "\n", decode(file.read_bytes()))
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}. Check its permissions.") from None
    except UnreadableFile:
        raise UsageError(f"{file} is not text. Only text, such as UTF-8, is read from a skill.") from None
