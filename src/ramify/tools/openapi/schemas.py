"""A document's schemas as JSON Schema 2020-12. Each `$ref` becomes one to a named definition."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from ramify.tools.openapi.fields import Node, brief, flag, listed, mapping, text
from ramify.tools.openapi.keywords import LONGEST_NOTE, kinds_of, plain_keywords
from ramify.tools.openapi.names import Names
from ramify.tools.openapi.references import References, Unresolved

DEFS = "#/$defs/"

_NOTES = frozenset({"description", "default", "readOnly", "writeOnly"})
_ONE = ("items", "additionalProperties")
_SEVERAL = ("anyOf", "allOf", "prefixItems")


class Schemas:
    """A definition is converted when it is first needed. No schema is changed once it is returned."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._names = Names()
        self._name_of: dict[str, str] = {}
        self._makers: dict[str, Callable[[], Node]] = {}
        self._definitions: dict[str, Node] = {}
        self.warnings: list[str] = []

    def define(self, wanted: str, raw: object) -> Node:
        return self._deferred(wanted, partial(self.convert, raw))

    def definition(self, name: str) -> Node:
        if name not in self._definitions:
            self._definitions[name] = {}  # what it is to a schema that it is made from
            schema = self._definitions[name] = self.resolved(self._makers[name]())
            if self._chooses(schema, name, set()):  # as a subtype does, whose parent lists the subtypes
                self._definitions[name] = {k: v for k, v in schema.items() if k not in ("anyOf", "allOf")}
        return self._definitions[name]

    def resolved(self, schema: Node) -> Node:
        """With the definition in place of a `$ref` at its top."""
        if "$ref" not in schema:
            return schema
        return self.definition(name_in(schema)) | {k: v for k, v in schema.items() if k != "$ref"}

    def convert(self, value: object) -> Node:
        raw = mapping(value)
        schema = plain_keywords(raw) | self._inner(raw)
        parts = [self.convert(part) for part in listed(raw.get("allOf"))]
        parts += [self._reference(raw["$ref"])] if isinstance(raw.get("$ref"), str) else []
        # Real documents list overlapping options under oneOf, so it is taken for anyOf.
        parts += [self._choice(raw[key]) for key in ("oneOf", "anyOf") if listed(raw.get(key))]
        parts.append(schema)
        limiting = [part for part in parts if part.keys() - _NOTES]
        if len(limiting) > 1 and (base := next((part for part in limiting if "$ref" in part), None)):
            # Copying a definition into each place that extends it could double the size at every level.
            merged = self._deferred(name_in(base), partial(reduce, self._merged, parts))
            merged |= {key: value for key, value in schema.items() if key in _NOTES}
        else:
            merged = reduce(self._merged, parts)
        return _or_null(merged) if flag(raw.get("nullable")) or flag(raw.get("x-nullable")) else merged

    def _deferred(self, wanted: str, make: Callable[[], Node]) -> Node:
        name = self._names.take(wanted, "Schema")
        self._makers[name] = make
        return {"$ref": DEFS + name}

    def _inner(self, raw: Node) -> Node:
        inner: Node = {}
        if fields := mapping(raw.get("properties")):
            inner["properties"] = {name: self.convert(field) for name, field in fields.items()}
        if places := listed(raw.get("prefixItems")) or listed(raw.get("items")):
            inner["prefixItems"] = [self.convert(item) for item in places]
        if isinstance(raw.get("items"), dict) or raw.get("type") == "array":
            inner["items"] = self.convert(raw.get("items"))
        others = raw.get("additionalProperties")
        if raw.get("patternProperties"):
            inner["additionalProperties"] = True
        elif isinstance(others, bool | dict):
            inner["additionalProperties"] = others is not False and (self.convert(others) or True)
        return inner

    def _reference(self, written: str) -> Node:
        reference = self._references.canonical(written)
        if reference not in self._name_of:
            try:
                raw = self._references.target(reference)
            except Unresolved as error:
                self.warnings.append(f"{error} Until then, any value fits there.")
                raw = {}
            wanted = reference.rstrip("#").rpartition("/")[2]
            self._name_of[reference] = name_in(self.define(wanted, raw))
        return {"$ref": DEFS + self._name_of[reference]}

    def _choice(self, raws: list[Any]) -> Node:
        if all("const" in mapping(raw) for raw in raws):
            named = [f"{raw['const']}={raw['title']}" for raw in raws if _title_says_more(raw)]
            legend = {"description": brief(", ".join(named), 2 * LONGEST_NOTE)} if named else {}
            return plain_keywords({"enum": [raw["const"] for raw in raws]}) | legend
        options = [self.convert(raw) for raw in raws]
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _merged(self, first: Node, second: Node) -> Node:
        """One schema for what both allow. Where a limit is in both, the second's is taken."""
        if first.keys() <= _NOTES or second.keys() <= _NOTES or first == second:
            return first | second
        first, second = self.resolved(first), self.resolved(second)
        merged = first | second
        for key in first.keys() & second.keys():
            one, other = first[key], second[key]
            if key == "properties":
                # Merging the definitions of two fields could go on for ever.
                both = {k: self._merged(one[k], v) for k, v in other.items() if _mergeable(one.get(k), v)}
                merged[key] = one | other | both
            elif key in ("required", "allOf"):
                merged[key] = one + [item for item in other if item not in one]
            elif key == "enum":
                merged[key] = [option for option in other if option in one] or other
        if "anyOf" in first and "anyOf" in second and first["anyOf"] != second["anyOf"]:
            merged["allOf"] = [*merged.get("allOf", ()), {"anyOf": first["anyOf"]}]
        if len(merged.get("enum", ())) == 1 < len(first.get("enum", ())) and "description" not in second:
            merged.pop("description", None)  # it is about the other options
        return merged

    def _chooses(self, schema: Node, name: str, seen: set[str]) -> bool:
        if "$ref" in schema:
            if (other := name_in(schema)) == name or other in seen:
                return other == name
            seen.add(other)
            schema = self.definition(other)
        return any(
            self._chooses(one, name, seen) for key in ("anyOf", "allOf") for one in schema.get(key, ())
        )


def name_in(reference: Node) -> str:
    return str(reference["$ref"]).removeprefix(DEFS)


def with_children(schema: Node, change: Callable[[Node], Node]) -> Node:
    changed = dict(schema)
    for key, value in schema.items():
        if key == "properties":
            changed[key] = {name: change(field) for name, field in value.items()}
        elif key in _SEVERAL:
            changed[key] = [change(one) for one in value]
        elif key in _ONE and isinstance(value, dict):
            changed[key] = change(value)
    return changed


def names_used(schema: Node) -> Iterator[str]:
    """The definition of each `$ref` in it."""
    if "$ref" in schema:
        yield name_in(schema)
    several = (one for key in _SEVERAL for one in schema.get(key, ()))
    for child in (*schema.get("properties", {}).values(), *several, *map(schema.get, _ONE)):
        yield from names_used(child) if isinstance(child, dict) else ()


def _mergeable(one: Node | None, other: Node) -> bool:
    if one is None:
        return False
    return one.keys() <= _NOTES or other.keys() <= _NOTES or not ("$ref" in one or "$ref" in other)


def _title_says_more(option: Node) -> bool:
    return text(option.get("title")).lower() not in ("", text(option["const"]).lower())


def _or_null(schema: Node) -> Node:
    if schema.keys() & {"$ref", "anyOf", "allOf"}:
        notes = {key: value for key, value in schema.items() if key in _NOTES}
        return {"anyOf": [{k: v for k, v in schema.items() if k not in notes}, {"type": "null"}], **notes}
    widened = dict(schema)
    if (kinds := kinds_of(schema)) and "null" not in kinds:
        widened["type"] = [*kinds, "null"]
    if None not in schema.get("enum", [None]):
        widened["enum"] = [*schema["enum"], None]
    return widened
