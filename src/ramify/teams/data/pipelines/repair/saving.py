"""A repair as edits of the recipe's own files, which keep their comments, layout and encoding."""

import codecs
import difflib
import itertools
import shutil
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ramify.errors import RamifyError
from ramify.files.placing import move_all
from ramify.recipes.pipelines import Pipeline
from ramify.recipes.recipe_file import read_text
from ramify.recipes.toml_text import toml_value

BACKUPS = ".before-repair"
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def texts_of(recipe: Path, pipeline: Pipeline) -> dict[str, str]:
    """The files that a repair might change, by their paths from the recipe's folder."""
    names = [recipe.name, *(f"steps/{name}.sql" for name in pipeline.sources)]
    names += [f"steps/{step.name}{suffix}" for step in pipeline.steps for suffix in (".sql", ".py")]
    return {name: read_text(recipe.parent / name) for name in names if (recipe.parent / name).exists()}


def edited(recipe: Path, texts: Mapping[str, str], before: Pipeline, after: Pipeline) -> dict[str, str]:
    """The new text of each file that changes. One that is to go has none."""
    written = texts[recipe.name].replace("\r\n", "\n")
    document: Any = tomlkit.parse(written)
    new: dict[str, str] = {}
    for name, source in after.sources.items():
        table, old = document["sources"][name], before.sources[name]
        if source.adapter != old.adapter:
            table.pop("adapter", None)
            new[f"steps/{name}.sql"] = source.adapter and f"{source.adapter}\n"
        if source.file_columns is None:
            table.pop("file_columns", None)
        elif source.file_columns != old.file_columns:
            _put(table, "file_columns", source.file_columns)
    for step, old_step, table in zip(after.steps, before.steps, document["steps"], strict=True):
        for language, suffix in (("sql", ".sql"), ("python", ".py")):
            if (code := getattr(step, language)) == getattr(old_step, language):
                continue
            if table.get(language):
                table[language] = tomlkit.string(code, multiline="\n" in code)
            else:
                new[f"steps/{step.name}{suffix}"] = f"{code}\n"
    if reading := {name: value for name, value in after.reading.items() if value != before.reading.get(name)}:
        if "reading" in document:
            document["reading"].update(reading)
        else:
            _put(document, "reading", reading)
    new[recipe.name] = _without_new_gaps(written, tomlkit.dumps(document))
    for name, text in new.items():
        if "\r\n" in texts.get(name, texts[recipe.name]):
            new[name] = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return {name: text for name, text in new.items() if text != texts.get(name, "")}


def _without_new_gaps(old: str, new: str) -> str:
    """tomlkit puts an empty line before the next heading, even under that heading's comment."""
    lines = _lines(new)
    edits = difflib.SequenceMatcher(None, _lines(old), lines, autojunk=False).get_opcodes()
    closed = "".join(
        line
        for edit, _, _, start, end in edits
        for line in lines[start:end]
        if edit == "equal" or line.strip()
    )
    return closed if tomllib.loads(closed) == tomllib.loads(new) else new


def _put(table: Any, name: str, value: Mapping[str, str]) -> None:
    table[name] = tomlkit.value(toml_value(dict(value)))


def diff(texts: Mapping[str, str], new: Mapping[str, str]) -> str:
    lines = (
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for name, text in sorted(new.items())
        for line in difflib.unified_diff(
            _lines(texts.get(name, "")),
            _lines(text),
            f"a/{name}" if name in texts else "/dev/null",
            f"b/{name}" if text else "/dev/null",
        )
    )
    return "".join(lines)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def save(folder: Path, texts: Mapping[str, str], new: Mapping[str, str]) -> Path:
    """All the files or none. Gives the folder that holds the earlier ones."""
    for name in new:
        if (read_text(folder / name) if (folder / name).exists() else None) != texts.get(name):
            raise RamifyError(
                f"{folder / name} was edited during the repair, so it is left alone. Run it again."
            )
    try:
        backup = next(one for at in itertools.count(1) if not (one := folder / BACKUPS / str(at)).exists())
        backup.mkdir(parents=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=folder) as temporary:
            moves = []
            for at, (name, text) in enumerate(new.items()):
                file, draft = (folder / name).resolve(), Path(temporary, f"new-{at}")
                old = file.read_bytes() if name in texts else b""
                mark, encoding = next((one for one in _MARKS if old.startswith(one[0])), (b"", "utf-8"))
                draft.write_bytes(mark + text.encode(encoding))
                file.parent.mkdir(exist_ok=True)
                if name in texts:
                    (backup / name).parent.mkdir(exist_ok=True)
                    shutil.copy2(file, backup / name)
                    shutil.copymode(file, draft)
                moves += [(file, Path(temporary, f"old-{at}"))] * (name in texts) + [(draft, file)] * bool(
                    text
                )
            move_all(moves)
    except OSError as error:
        raise RamifyError(
            f"The repair passed every check, but {error.filename or folder} cannot be written: "
            f"{error.strerror}. Copy the recipe to a folder that you can write to, and repair it there."
        ) from error
    return backup
