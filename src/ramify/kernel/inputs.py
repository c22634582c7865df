"""A call's arguments as JSON that is the same in every process, and the files that they refer to."""

import dataclasses
import json
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ramify.errors import UsageError
from ramify.kernel.artifact import Artifact
from ramify.kernel.values import WHAT_VALUES_ARE

_PLAIN = frozenset({str, int, float, bool, type(None)})
_encode = json.JSONEncoder(separators=(",", ":")).encode
_QUICK: dict[type, Callable[[Any], str]] = {str: _encode, int: str, type(None): lambda _: "null"}


def _write(plain: object) -> str:
    return "[]" if plain == [] else _encode(plain)


class Inputs:
    def __init__(self, arguments: dict[str, object], callee: str) -> None:
        self.paths: list[Path] = []
        self.artifacts: list[Artifact] = []
        self.texts: dict[str, str] = {}
        for name, value in arguments.items():
            try:
                quick = _QUICK.get(type(value))
                self.texts[name] = quick(value) if quick else _write(self._plain(value))
            except (PydanticSerializationError, ValueError, RecursionError) as error:
                raise UsageError(
                    f"the argument {name!r} of {callee} cannot be journalled ({error}). {WHAT_VALUES_ARE}"
                ) from None

    def _plain(self, value: object) -> object:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, list | tuple | deque):
            return [item if type(item) in _PLAIN else self._plain(item) for item in value]
        if isinstance(value, dict):
            return {self._key(key): self._plain(item) for key, item in value.items()}
        if isinstance(value, set | frozenset):  # their order differs from process to process
            return sorted((self._plain(item) for item in value), key=_encode)
        if isinstance(value, Path):
            self.paths.append(value)
            return str(value)
        if isinstance(value, Artifact):
            self.artifacts.append(value)
        if isinstance(value, BaseModel):
            return self._plain_model(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {
                field.name: self._plain(getattr(value, field.name)) for field in dataclasses.fields(value)
            }
        if isinstance(value, Enum):
            return self._plain(value.value)
        if isinstance(value, Secret | SecretStr | SecretBytes):
            raise ValueError("it holds a secret")
        if isinstance(value, Iterator):
            raise ValueError("reading an iterator would use it up, so pass a list")
        return to_jsonable_python(value, bytes_mode="base64")

    def _plain_model(self, model: BaseModel) -> object:
        declared = type(model).model_fields
        plain = {}
        for name, value in model:
            if name in declared and declared[name].exclude:
                continue
            try:
                plain[name] = self._plain(value)
            except PydanticSerializationError:  # the model may know how to write it
                plain[name] = model.model_dump(mode="json", include={name})
        return plain

    def _key(self, key: object) -> str:
        return key if isinstance(key, str) else _encode(self._plain(key))
