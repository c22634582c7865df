"""Three views of a schema: in full for checking, compact for a prompt, and an outline of a result."""

import json
from collections import Counter

from ramify.tools.openapi.fields import Node
from ramify.tools.openapi.keywords import kinds_of
from ramify.tools.openapi.schemas import Schemas, name_in, names_used, with_children

# In characters of JSON.
_MOST_SHOWN = 12_000
_MOST_DESCRIBED = 6_000
_REPEATABLE = 100

_DEEPEST_INLINE = 12
_MOST_OUTLINED = 80
_UNSHOWN = frozenset({"readOnly", "writeOnly"})
_LARGE = 500  # a model does not come near a limit on length above this


class Views:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._sent: dict[str, Node] = {}
        self._measures: dict[str, tuple[int, int, list[str]]] = {}

    def writable(self, schema: Node) -> Node:
        """Without the fields that only the server sets."""
        fields = schema.get("properties", {})
        if unsent := {name for name, one in fields.items() if self._schemas.resolved(one).get("readOnly")}:
            schema = schema | {"properties": {k: v for k, v in fields.items() if k not in unsent}}
            if required := [name for name in schema.pop("required", ()) if name not in unsent]:
                schema["required"] = required
        return with_children(schema, self.writable)

    def in_full(self, schema: Node) -> Node:
        definitions, waiting = {}, list(names_used(schema))
        while waiting:
            if (name := waiting.pop()) not in definitions:
                definitions[name] = self._definition(name)
                waiting += self._measure(name)[2]
        return schema | {"$defs": definitions}

    def compact(self, schema: Node) -> Node:
        """A definition is written in place unless it repeats. Past a size, inner descriptions are left out,
        and past another, so are the definitions that lie deepest."""
        bare, described = _size(_shown(schema, False)), _size(schema)
        uses, kept = Counter(names_used(schema)), set()
        nearest_first = list(uses)
        for name in nearest_first:  # the list grows
            without, with_descriptions, used = self._measure(name)
            if bare + without <= _MOST_SHOWN or self._is_repeatable(name, False):
                bare, described = bare + without, described + with_descriptions
                kept.add(name)
                nearest_first += [other for other in dict.fromkeys(used) if other not in uses]
                uses.update(used)
        describes = described <= _MOST_DESCRIBED
        shared: list[str] = []

        def written(part: Node, depth: int = 0) -> Node:
            if "$ref" in part:
                name = name_in(part)
                beside = {key: value for key, value in part.items() if key != "$ref"}
                if name not in kept:
                    part = {k: v for k, v in self._definition(name).items() if k == "type"} | beside
                    part |= {"items": {}} if "array" in kinds_of(part) else {}
                elif depth < _DEEPEST_INLINE and (uses[name] == 1 or self._is_repeatable(name, describes)):
                    part = self._definition(name) | beside
                elif name not in shared:
                    shared.append(name)
            part = _shown_here(part, describes or depth == 1)
            return _folded(with_children(part, lambda child: written(child, depth + 1)))

        compact = written(schema)
        definitions = {name: written(self._definition(name), 2) for name in shared}  # the list grows
        return compact | {"$defs": definitions} if definitions else compact

    def outline(self, schema: Node) -> Node:
        """The names and types in a result, as deep as keeps them few."""
        outline = self._outlined(schema, 1, [10 * _MOST_OUTLINED])
        for depth in range(2, 5):
            room = [_MOST_OUTLINED]
            deeper = self._outlined(schema, depth, room)
            if room[0] < 0:
                break
            outline = deeper
        return outline

    def _outlined(self, schema: Node, depth: int, room: list[int]) -> Node:
        room[0] -= 1
        if room[0] < 0:
            return {}
        schema = self._schemas.resolved(schema)
        outline = {"type": schema["type"]} if "type" in schema else {}
        if "anyOf" in schema:
            options = [self._outlined(option, depth, room) for option in schema["anyOf"]]
            distinct = list({json.dumps(option): option for option in options}.values())
            return outline if outline or {} in distinct else _folded({"anyOf": distinct})
        if "items" in schema:
            outline["items"] = self._outlined(schema["items"], depth, room)
        if depth and "properties" in schema and not schema.get("additionalProperties"):
            outline["properties"] = {
                name: self._outlined(field, depth - 1, room)
                for name, field in schema["properties"].items()
                if not field.get("writeOnly")
            }
        return outline

    def _definition(self, name: str) -> Node:
        if name not in self._sent:
            self._sent[name] = self.writable(self._schemas.definition(name))
        return self._sent[name]

    def _measure(self, name: str) -> tuple[int, int, list[str]]:
        """Its size without descriptions and with them, and the definitions that it uses."""
        if name not in self._measures:
            schema = self._definition(name)
            sizes = _size(_shown(schema, False)), _size(_shown(schema, True))
            self._measures[name] = *sizes, list(names_used(schema))
        return self._measures[name]

    def _is_repeatable(self, name: str, described: bool) -> bool:
        without, with_descriptions, used = self._measure(name)
        return not used and (with_descriptions if described else without) <= _REPEATABLE


def _shown(schema: Node, described: bool) -> Node:
    return with_children(_shown_here(schema, described), lambda child: _shown(child, described))


def _shown_here(schema: Node, described: bool) -> Node:
    def says_little(key: str) -> bool:
        if key in ("maxLength", "maxItems", "maxProperties"):
            return bool(schema[key] > _LARGE)
        if key in ("minLength", "minItems", "minProperties"):
            return not schema[key]
        return key in _UNSHOWN or (key == "description" and not described)

    return {key: value for key, value in schema.items() if not says_little(key)}


def _folded(schema: Node) -> Node:
    """A choice of null or one type, as a list of types."""
    options = schema.get("anyOf", ())
    others = [option for option in options if option != {"type": "null"}]
    if len(others) != 1 or "type" not in others[0] or "anyOf" in others[0] or "type" in schema:
        return schema
    folded = others[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    if len(options) > 1 and "null" not in kinds_of(folded):
        folded["type"] = [*kinds_of(folded), "null"]
        folded |= {"enum": [*folded["enum"], None]} if "enum" in folded else {}
    return dict(folded)


def _size(schema: Node) -> int:
    return len(json.dumps(schema, separators=(",", ":")))
