"""A pipeline as a folder that people can review and edit."""

import os
from collections.abc import Iterator
from pathlib import Path

from ramify.errors import UsageError
from ramify.files import as_given
from ramify.files.own_results import Record
from ramify.files.placing import Placing, placing
from ramify.recipes.pipelines.asking.answers import ANSWERS, answers_text, known_answers, read_answers
from ramify.recipes.pipelines.completing import completed, default_rows_of
from ramify.recipes.pipelines.pipeline import Contract, Pipeline, Step
from ramify.recipes.pipelines.readme import readme
from ramify.recipes.recipe_file import RECIPE_NAME, read_fields, read_text
from ramify.recipes.toml_text import toml_key, toml_pairs, toml_value

_LANGUAGES = {"sql": ".sql", "python": ".py"}
_FIRST = ("name", "about", "output")
_WIDEST = 110


def read_pipeline(path: Path) -> Pipeline:
    """From its `recipe.toml`, and the files in `steps/` beside that. Raises `UsageError`."""
    pipeline = read_fields(path, "pipeline", Pipeline)
    for name, source in pipeline.sources.items():
        file = path.parent / "steps" / f"{name}.sql"
        if source.file_columns is not None and not source.adapter and os.path.lexists(file):
            source.adapter = read_text(file)
    for step in pipeline.steps:
        if step.ask:
            step.answers |= read_answers(path.parent / "steps" / f"{step.name}{ANSWERS}", step.ask)
        if not (step.sql or step.python):
            for language, suffix in _LANGUAGES.items():
                if os.path.lexists(file := path.parent / "steps" / f"{step.name}{suffix}"):
                    setattr(step, language, read_text(file))
    try:
        return completed(pipeline)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def write_pipeline(pipeline: Pipeline, folder: Path) -> Path:
    """Replaces any recipe there, but no README of someone else's. Returns the path of `recipe.toml`."""
    with placing(folder) as place:
        _draft(completed(pipeline), place, Path(), replaces=True)
    return folder / RECIPE_NAME


def draft_beside_outputs(pipeline: Pipeline, place: Placing) -> Path:
    """Where someone else's files are in its way, it goes in a folder of its own. The path is relative."""
    texts = _texts(pipeline)
    needed = [*texts, *_code_files(pipeline)]
    within = next(
        folder
        for folder in (Path(), *map(Path, _numbered("recipe", "")))
        if all(_is_free(place.record, folder / name, texts.get(name)) for name in needed)
    )
    _draft(pipeline, place, within, replaces=False)
    return within / RECIPE_NAME


def _draft(pipeline: Pipeline, place: Placing, within: Path, *, replaces: bool) -> None:
    texts = _texts(pipeline)
    names = ("README.md", *_numbered("PIPELINE", ".md"))
    about = readme(pipeline)
    texts[next(name for name in names if _is_free(place.record, within / name, about))] = about
    for name in place.record.names():
        is_old_readme = name.parent == within and name.suffix == ".md"
        if is_old_readme or name.parent == within / "steps":
            place.remove(name)
    for relative in _code_files(pipeline) if replaces else ():
        place.remove(within / relative, whoever_wrote_it=True)
    for relative, text in texts.items():
        place.remove(within / relative, whoever_wrote_it=True)
        place.draft(within / relative).write_text(text, encoding="utf-8", newline="\n")


def _numbered(stem: str, suffix: str) -> list[str]:
    return [f"{stem}{suffix}", *(f"{stem}-{number}{suffix}" for number in range(2, 1000))]


def _is_free(record: Record, name: Path, text: str | None) -> bool:
    file = record.folder / name
    folders = [record.folder / parent for parent in name.parents[:-1]]
    if any(one.is_symlink() or (one.exists() and not one.is_dir()) for one in folders):
        return False
    if not os.path.lexists(file) or record.is_unchanged(name):
        return True
    content = (text or "").encode()
    is_as_long = text is not None and not file.is_symlink() and file.lstat().st_size == len(content)
    return is_as_long and file.is_file() and file.read_bytes() == content


def _code_files(pipeline: Pipeline) -> list[str]:
    """Those that would be read for its steps, if they were there."""
    return [
        f"steps/{step.name}{suffix}" for step in pipeline.steps for suffix in (*_LANGUAGES.values(), ANSWERS)
    ]


def _texts(pipeline: Pipeline) -> dict[str, str]:
    texts = {RECIPE_NAME: "\n".join(_lines(pipeline)) + "\n"}
    texts |= {
        f"steps/{name}.sql": f"{one.adapter}\n" for name, one in pipeline.sources.items() if one.adapter
    }
    for step in pipeline.steps:
        for language, suffix in _LANGUAGES.items():
            if code := getattr(step, language):
                texts[f"steps/{step.name}{suffix}"] = f"{code}\n"
        if step.ask:
            texts[f"steps/{step.name}{ANSWERS}"] = answers_text(step.ask, known_answers(step))
    return texts


def _lines(pipeline: Pipeline) -> Iterator[str]:
    yield "# A Ramify pipeline, which you may edit. To run it: ramify rerun RECIPE [PATH...] --out DIR"
    if asking := [step.name for step in pipeline.steps if step.ask]:
        yield f"# It needs a model for new rows, in {', '.join(asking)}."
    fields = pipeline.model_dump(exclude_defaults=True, exclude={"sources", "steps"})
    if pipeline.inputs:
        fields["inputs"] = list(map(_from_anywhere, pipeline.inputs))
    yield from _table("", {"format": 1, "kind": "pipeline", **fields})
    for name, source in pipeline.sources.items():
        yield f"\n[sources.{name}]"
        yield from _table(f"sources.{name}.", source.model_dump(exclude_defaults=True, exclude={"adapter"}))
    for step in pipeline.steps:
        yield "\n[[steps]]"
        yield from _table("steps.", _step_fields(step))


def _step_fields(step: Step) -> dict[str, object]:
    fields = step.model_dump(exclude_defaults=True, exclude={*_LANGUAGES, "answers"})
    if step.rows_of == default_rows_of(step):
        fields.pop("rows_of", None)
    order = dict.fromkeys([*_FIRST, *Contract.model_fields, *fields])
    return {name: fields[name] for name in order if name in fields}


def _table(prefix: str, fields: dict[str, object]) -> Iterator[str]:
    """A list or a table that is too wide for one line gets a line for each item."""
    later: list[str] = []
    for (name, value), line in zip(fields.items(), toml_pairs(fields), strict=True):
        if isinstance(value, dict) and (len(line) > _WIDEST or name == "usual"):
            inner = f"{prefix}{toml_key(name)}"
            later += [f"\n[{inner}]", *_table(f"{inner}.", value)]
        elif len(line) > _WIDEST and isinstance(value, list):
            yield from (f"{toml_key(name)} = [", *(f"    {toml_value(item)}," for item in value), "]")
        else:
            yield line
    yield from later


def _from_anywhere(given: str) -> str:
    """In the file, a relative path would be taken from the recipe's folder."""
    return given if "://" in given or given.startswith("~/") else as_given(Path(given).absolute())
