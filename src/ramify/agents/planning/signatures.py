"""Tools and their JSON Schemas, as a planner sees them."""

import json
import keyword
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from ramify.models.protocol import ToolSpec
from ramify.tools.protocol import Tool

Schema = Mapping[str, Any]

_DEEPEST = 6
_MOST_ADDED = 8_000
"""How many characters a type may have beyond those of its schema, once the references are written out."""
_SHAPES: dict[str, Any] = {
    "required": list,
    "enum": list,
    "anyOf": list,
    "oneOf": list,
    "properties": Mapping,
    "type": str | list,
}
"""Servers send schemas that break the standard. A keyword of any other shape is ignored."""
_TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_TYPES = (*_TYPE_NAMES, "array", "object")
_NESTING = ("$ref", "allOf", "anyOf", "oneOf", "properties", "items")


def python_name(name: str) -> str:
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return f"{plain}_" if keyword.iskeyword(plain) else f"_{plain}" if plain[:1].isdigit() else plain


def expanded(schema: Any) -> Schema:
    """The schema with its `$ref`s written out, to as many levels as keep it short. Below, anything fits."""
    most = _MOST_ADDED + len(json.dumps(schema, ensure_ascii=False, default=str))
    expansion = _Expansion(schema)
    for levels in range(_DEEPEST + 1, 0, -1):
        plain = expansion.of(schema, 0, levels)
        if all(size <= most for size in accumulate(_lengths(plain))):
            return plain
    names: Schema = {"properties": {name: {} for name in plain["properties"]}} if _has_fields(plain) else {}
    return {**expansion.of(schema, 0, 0), **names}


class _Expansion:
    """A part that is used many times is written out once."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._written: dict[tuple[int, int, int], Schema] = {}

    def of(self, schema: Any, depth: int, levels: int) -> Schema:
        """`depth` counts references too, so that recursion ends. `levels` is the nesting that is left."""
        if not isinstance(schema, Mapping) or depth > _DEEPEST:
            return {}
        if (key := (id(schema), depth, levels)) not in self._written:
            self._written[key] = self._with_bases(schema, depth + 1, levels)
        return self._written[key]

    def _with_bases(self, schema: Schema, depth: int, levels: int) -> Schema:
        plain = self._own(schema, depth, levels)
        if isinstance(reference := schema.get("$ref"), str):
            target = self._root
            for part in reference.split("/")[1:]:
                target = target.get(part) if isinstance(target, Mapping) else None
            return {**self.of(target, depth, levels), **plain}
        for part in parts if isinstance(parts := schema.get("allOf"), list) else ():
            inner = self.of(part, depth, levels)
            fields = (
                {"properties": {**inner["properties"], **plain["properties"]}}
                if _has_fields(inner) and _has_fields(plain)
                else {}
            )
            plain = {**inner, **plain, **fields}
        return plain

    def _own(self, schema: Schema, depth: int, levels: int) -> Schema:
        given = {key: value for key, value in schema.items() if isinstance(value, _SHAPES.get(key, object))}
        plain = {key: value for key, value in given.items() if key not in _NESTING}
        if isinstance(plain.get("type"), list):
            kinds = dict.fromkeys(kind if kind in _TYPES else None for kind in plain.pop("type"))
            plain |= {"type": list(kinds)} if kinds else {}
        if levels and (options := given.get("oneOf", given.get("anyOf"))):
            plain["anyOf"] = [self.of(option, depth, levels - 1) for option in options]
        if levels and _has_fields(given):
            plain["properties"] = {k: self.of(v, depth, levels - 1) for k, v in given["properties"].items()}
        if levels and "items" in given:
            plain["items"] = self.of(given["items"], depth, levels - 1)
        return plain


def _lengths(schema: Schema, is_top: bool = True) -> Iterator[int]:
    """About those of the pieces of its signature, one at a time, so that counting can stop early."""
    for option in schema.get("anyOf", ()):
        yield from _lengths(option, False)
    for _ in schema["type"] if isinstance(schema.get("type"), list) else [None]:
        yield 6
        yield from (len(str(value)) + 3 for value in schema.get("enum", ()))
        yield from _lengths(schema["items"], False) if "items" in schema else ()
        for name, field in schema.get("properties", {}).items():
            yield len(name) + (len(str(field.get("description", ""))) if is_top else 0)
            yield from _lengths(field, False)


def _has_fields(schema: Schema) -> bool:
    return isinstance(schema.get("properties"), Mapping)


def alternatives(schema: Schema) -> list[Schema]:
    """The schema as a choice among ones that each have at most one type."""
    if "anyOf" in schema:
        return [plain for option in schema["anyOf"] for plain in alternatives(option)]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": kind} for kind in schema["type"]]
    return [schema]


def is_numeric(schema: Schema) -> bool:
    return all(option.get("type") in ("number", "integer") for option in alternatives(schema))


def parameters_of(spec: ToolSpec) -> dict[str, Schema]:
    """Those that are required come first, as they may be given by position."""
    parameters, required = expanded(spec.parameters).get("properties", {}), required_of(spec)
    parameters = {**parameters, **{name: {} for name in required if name not in parameters}}
    return dict(sorted(parameters.items(), key=lambda named: named[0] not in required))


def required_of(spec: ToolSpec) -> list[str]:
    return [str(name) for name in expanded(spec.parameters).get("required", ())]


def type_name(schema: Schema) -> str:
    names = []
    for option in alternatives(schema):
        if "enum" in option:
            names += [json.dumps(value, ensure_ascii=False) for value in option["enum"]]
        elif option.get("type") == "array":
            names.append(f"list[{type_name(option.get('items', {}))}]")
        elif option.get("properties"):
            names.append(f"{{{', '.join(f'{k}: {type_name(v)}' for k, v in option['properties'].items())}}}")
        else:
            names.append(
                "dict" if option.get("type") == "object" else _TYPE_NAMES.get(option.get("type", ""), "Any")
            )
    return " | ".join(dict.fromkeys(names))


def signature(tool: Tool) -> str:
    spec = tool.spec
    parameters, required = parameters_of(spec), required_of(spec)
    listed = ", ".join(
        f"{python_name(name)}: {type_name(schema)}{'' if name in required else ' = ...'}"
        for name, schema in parameters.items()
    )
    notes = [
        f"{name}: {schema['description']}" for name, schema in parameters.items() if "description" in schema
    ]
    about = " ".join(" ".join([spec.description, *notes]).split())
    return f"{python_name(spec.name)}({listed}) -> {type_name(expanded(tool.returns))}  # {about}"
