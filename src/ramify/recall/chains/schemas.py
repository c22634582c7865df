"""The JSON Schemas of tools: whether one still takes a step's calls, and what a composite takes."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from ramify.kernel.scope import digest
from ramify.recall.chains.chain import Step

Schema = Mapping[str, Any]


def schema_digest(schema: Schema) -> str:
    """Rewording does not change it."""
    return digest(json.dumps(_without_words(schema), sort_keys=True))[:16]


def _without_words(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return [*map(_without_words, schema)] if isinstance(schema, list) else schema
    return {
        key: _without_words(value)
        for key, value in schema.items()
        if not (key in ("description", "title") and isinstance(value, str))
    }


def properties_of(schema: Schema) -> dict[str, Schema]:
    listed = schema.get("properties")
    named = listed.items() if isinstance(listed, Mapping) else ()
    return {name: one if isinstance(one, Mapping) else {} for name, one in named}


def allows(schema: Any, types: Collection[str]) -> bool:
    """False only if it plainly rules out one of these JSON types."""
    if not isinstance(schema, Mapping):
        return True
    if isinstance(options := schema.get("anyOf", schema.get("oneOf")), list):
        return all(any(allows(option, [kind]) for option in options) for kind in types)
    declared = schema.get("type")
    if not isinstance(declared, str | list):
        return True
    allowed = [declared] if isinstance(declared, str) else declared
    return all(kind in allowed or (kind == "integer" and "number" in allowed) for kind in types)


def still_takes(schema: Schema, step: Step) -> bool:
    if step.schema_digest is not None:
        return step.schema_digest == schema_digest(schema)
    properties, required = properties_of(schema), schema.get("required")
    takes_any = not properties and schema.get("additionalProperties") is not False
    return (
        (takes_any or step.arguments.keys() <= properties.keys())
        and all(name in step.arguments for name in (required if isinstance(required, list) else ()))
        and all(allows(properties.get(name), types) for name, types in step.types.items())
    )


def inlined(schema: Any, root: Schema, depth: int = 0) -> Any:
    """With its references written out, so that it can stand in another schema. Deep down it allows all."""
    if isinstance(schema, list):
        return [inlined(one, root, depth) for one in schema]
    if not isinstance(schema, Mapping):
        return schema
    if not isinstance(reference := schema.get("$ref"), str):
        return {key: inlined(one, root, depth) for key, one in schema.items() if key != "$defs"}
    target: Any = root if depth < 3 else None
    for part in reference.split("/")[1:]:
        target = target.get(part) if isinstance(target, Mapping) else None
    rest = {key: one for key, one in schema.items() if key != "$ref"}
    return inlined({**(target if isinstance(target, Mapping) else {}), **rest}, root, depth + 1)
