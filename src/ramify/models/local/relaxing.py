"""A schema without the keywords that decoding cannot be held to. It allows all that the schema does."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from ramify.models.local.compiler import compiles

Schema = dict[str, Any]
Place = tuple[str | int, ...]

_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_IN_A_ROW = ("anyOf", "oneOf", "allOf", "prefixItems", "items")
_ALONE = ("items", "additionalItems", "additionalProperties")
_SHAPE = ("type", "required", *_BY_NAME, *_IN_A_ROW, *_ALONE, "$ref", "$id", "$anchor", "$schema")
_CHOICES = ("const", "enum")
_FOR_THE_REST = {
    "properties": "additionalProperties",
    "patternProperties": "additionalProperties",
    "prefixItems": "items",
    "items": "additionalItems",
}
"""Left without the first, the second would bar values that the schema allows."""
_MOST_TRIALS = 200


def holdable(schema: Schema) -> Schema:
    """The schema itself, if it compiles."""
    return schema if compiles(schema) else json.loads(_relaxed(json.dumps(schema)))


def outline(schema: Schema, *, choices: bool) -> Schema:
    """Its fields and their types, with no limits on values unless they are `choices`."""
    kept = (*_SHAPE, *_CHOICES) if choices else _SHAPE
    schema = _mended(schema)
    return holdable(_without(schema, {place for place in _keywords(schema)[1] if place[-1] not in kept}))


@lru_cache(256)
def _relaxed(written: str) -> str:
    """Keywords are put back, the weightiest first, in runs that are halved wherever one does not compile."""
    schema = _mended(json.loads(written))
    structure, limits = _keywords(schema)
    limits.sort(key=lambda place: (place[-1] != "type", place[-1] not in (*_SHAPE, *_CHOICES)))
    left_out = {*structure, *limits}
    runs = [structure + [place for place in limits if compiles({place[-1]: _at(schema, place)})]]
    for _ in range(_MOST_TRIALS):
        if not runs:
            break
        run = runs.pop()
        if compiles(_without(schema, left_out - {*run})):
            left_out -= {*run}
        elif len(run) > 1:
            runs += [run[len(run) // 2 :], run[: len(run) // 2]]
    return json.dumps(_without(schema, left_out))


def _mended(schema: Schema) -> Schema:
    """A copy with `anyOf` for `oneOf`, and any value allowed where what should be a schema is none."""
    copy: Schema = json.loads(json.dumps(schema))
    for part in [_at(copy, place) for place in _places(copy)]:
        for *holder, last in _children(part):
            if not isinstance(_at(part, (*holder, last)), dict | bool):
                _at(part, tuple(holder))[last] = {}
        if "oneOf" in part and "anyOf" not in part:
            for key in list(part):  # the order of keywords decides that of the fields
                part["anyOf" if key == "oneOf" else key] = part.pop(key)
    return copy


def _keywords(schema: Schema) -> tuple[list[Place], list[Place]]:
    """Those that lead to other schemas, and the rest."""
    places = _places(schema)
    leading = {place[:end] for place in places for end in range(len(place))} | {*places}
    every = [(*place, key) for place in places for key in _at(schema, place)]
    holders, others = [one for one in every if one in leading], [one for one in every if one not in leading]
    references = [one for one in others if one[-1] == "$ref"]
    return holders + references, [one for one in others if one[-1] != "$ref"]


def _places(schema: Schema) -> list[Place]:
    """Where it holds schemas. Each comes after one that uses it, so a fault is met where it lies."""
    places: dict[Place, None] = {}
    used: list[Place] = [()]
    defined: list[Place] = []
    while used or defined:
        place = (used or defined).pop(0)
        if place not in places and isinstance(part := _at(schema, place), dict):
            places[place] = None
            used += _target(schema, part.get("$ref"))
            for child in _children(part):
                (defined if child[0] in ("$defs", "definitions") else used).append(place + child)
    return list(places)


def _children(part: Schema) -> Iterator[Place]:
    for key, value in part.items():
        if key in _BY_NAME and isinstance(value, dict):
            yield from ((key, name) for name in value)
        elif key in _IN_A_ROW and isinstance(value, list):
            yield from ((key, index) for index in range(len(value)))
        elif key in _ALONE:
            yield (key,)


def _target(schema: Schema, reference: object) -> list[Place]:
    if isinstance(reference, str) and reference.startswith("#/"):
        with suppress(LookupError, TypeError, ValueError):
            place: Place = ()
            for step in unquote(reference).split("/")[1:]:
                is_index = isinstance(_at(schema, place), list)
                place += (int(step) if is_index else step.replace("~1", "/").replace("~0", "~"),)
            _at(schema, place)
            return [place]
    return []


def _at(value: Any, place: Place) -> Any:
    for step in place:
        value = value[step]
    return value


def _without(schema: Schema, keywords: Collection[Place]) -> Schema:
    copy: Schema = json.loads(json.dumps(schema))
    for part, key in [(_at(copy, place[:-1]), str(place[-1])) for place in keywords]:
        part.pop(key, None)
        part.pop(_FOR_THE_REST.get(key, key), None)
    return copy
