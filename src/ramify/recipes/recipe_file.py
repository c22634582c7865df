"""A recipe as a TOML file that people can edit."""

import re
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ramify.errors import RamifyError, UsageError
from ramify.files import as_given
from ramify.recipes.recipe import Recipe
from ramify.recipes.toml_text import toml_key, toml_pairs, toml_value
from ramify.services.urls import is_url

RECIPE_NAME = "recipe.toml"
_FORMAT = 1
_KIND = "query"
_MAX_BYTES = 10_000_000
_Shape = TypeVar("_Shape", bound=BaseModel)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def read_recipe(path: Path) -> Recipe:
    """A recipe of one query. Raises `UsageError`."""
    recipe = read_fields(path, _KIND, Recipe)
    recipe.sql = recipe.sql.strip()
    return recipe


def kind_of_recipe(path: Path) -> object:
    return _read_toml(path).get("kind", _KIND)


def read_fields(path: Path, kind: str, shape: type[_Shape]) -> _Shape:
    """Relative inputs are taken from the recipe's own folder."""
    fields = _read_toml(path)
    version, written_kind = fields.pop("format", None), fields.pop("kind", _KIND)
    if type(version) is not int or version < 1:
        raise UsageError(f"{path} is not a recipe: it must start with the line `format = {_FORMAT}`.")
    if version > _FORMAT or written_kind != kind:
        raise UsageError(
            f"{path} is a {written_kind!r} recipe in format {version}, and this Ramify reads 'query', "
            f"'pipeline' and 'prediction' recipes in format {_FORMAT}. Upgrade Ramify."
        )
    if isinstance(fields.get("reading"), dict):
        fields["reading"] = {name: str(value) for name, value in fields["reading"].items()}
    if isinstance(fields.get("inputs"), list):
        folder = path.absolute().parent
        fields["inputs"] = [
            str(folder / _at_home(one)) if isinstance(one, str) and not is_url(one) else one
            for one in fields["inputs"]
        ]
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise UsageError(f"{path} has a mistake: {_explained(error)}. Correct it and rerun.") from None


def read_text(path: Path, cure: str = "") -> str:
    """One of a recipe's files, as any editor saves it."""
    try:
        with path.open("rb") as file:
            raw = file.read(_MAX_BYTES + 1)
        if len(raw) > _MAX_BYTES:
            raise UsageError(f"{path} is too large to be a recipe. {cure}")
        return raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read the recipe {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        if path.suffix.lower() not in (".toml", ".sql", ".py"):
            raise UsageError(f"{path} is not a recipe. {cure}") from None
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def write_recipe(recipe: Recipe, path: Path) -> None:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text("\n".join(_lines(recipe)) + "\n", encoding="utf-8", newline="\n")
        draft.replace(path)
    except OSError as error:
        raise RamifyError(
            f"Cannot write the recipe to {path}: {error.strerror}. Choose a folder that you can write to."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _at_home(given: str) -> Path:
    return Path.home() / given[2:] if given.startswith("~/") else Path(given)


def _read_toml(path: Path) -> dict[str, Any]:
    order = "The recipe comes first: ramify rerun RECIPE [PATH…]"
    try:
        return tomllib.loads(read_text(path, order))
    except tomllib.TOMLDecodeError as error:
        if path.suffix.lower() != ".toml":
            raise UsageError(f"{path} is not a recipe. {order}") from None
        raise UsageError(f"{path} is not valid TOML: {error}. Correct that line.") from None


def _explained(error: ValidationError) -> str:
    first = error.errors()[0]
    steps = [
        f"#{step + 1}" if isinstance(step, int) else step for step in first["loc"] if step != "PeriodPart"
    ]
    place = ".".join(steps)
    if first["type"] == "extra_forbidden":
        return f"{place} is not a setting that a recipe has"
    if first["type"] == "missing":
        return f"{place} is missing"
    if first["loc"][0] == "parameters" and first["type"] == "model_type":
        return f'{place} must be a text, a number, a date, true, false or {{ period = "last month" }}'
    message = first["msg"].removeprefix("Value error, ")
    return f"{place}: {message[0].lower()}{message[1:]}"


def _lines(recipe: Recipe) -> Iterator[str]:
    fields = recipe.model_dump(exclude_none=True)
    yield "# A Ramify recipe, which you may edit. To run it with no model: ramify rerun RECIPE [PATH...]"
    yield from toml_pairs({"format": _FORMAT, "kind": _KIND, "goal": recipe.goal})
    yield "\n# What is read when no PATH is given."
    yield from toml_pairs({"inputs": [one if is_url(one) else as_given(Path(one)) for one in recipe.inputs]})
    if recipe.periods:
        yield "\n# Worked out anew at each run, from today or from --as-of."
        yield from toml_pairs({"periods": recipe.periods})
    yield "\n# One DuckDB SELECT. $name is a parameter."
    is_plain = "'''" not in recipe.sql and not _CONTROL.search(recipe.sql)
    yield f"sql = '''\n{recipe.sql}\n'''" if is_plain else f"sql = {toml_value(recipe.sql)}"
    yield '\n# Add your own, such as region = "West". Override any with --set NAME=VALUE.\n[parameters]'
    yield from toml_pairs(fields["parameters"])
    yield "\n# The text, by size of result. {name} or {#1} is that column in the first row.\n[answer]"
    yield from toml_pairs(fields["answer"])
    if recipe.reading:
        yield "\n# As the flags --dates, --decimal and so on.\n[reading]"
        yield from toml_pairs(recipe.reading)
    if recipe.conditions:
        yield "\n# The SQL must use one value of each. If you change one on purpose, edit or delete it."
    for at, condition in enumerate(recipe.conditions):
        yield "\n[[conditions]]" if at else "[[conditions]]"
        yield from toml_pairs(condition.model_dump(exclude_defaults=True))
    yield "\n# What new files must have. A table with another name is found by these columns.\n[contract]"
    yield from toml_pairs({"result": recipe.contract.result})
    for name, columns in recipe.contract.tables.items():
        yield f"\n[contract.tables.{toml_key(name)}]"
        yield from toml_pairs(columns)
