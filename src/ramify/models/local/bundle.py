"""Several schemas inside one, where each `$ref` still means what it meant in its own."""

import json
import re

from ramify.models.local.relaxing import Schema, holdable

_REFERENCE = re.compile(r'"\$ref": "(#/\$defs/)?([^"/]*)')


class Bundle:
    def __init__(self) -> None:
        self.definitions: Schema = {}
        """The `$defs` of the schema that holds the others."""
        self._ids: set[str] = set()

    def add(self, schema: Schema, field: str | None = None) -> Schema:
        """What stands in the bundle for the schema, or for one field of it."""
        if self._can_share(schema):
            schema = holdable(schema)
            self.definitions |= schema.get("$defs", {})
            return schema if field is None else schema.get("properties", {}).get(field, {})
        return self._apart(schema if field is None else _field_of(schema, field))

    def _can_share(self, schema: Schema) -> bool:
        """Whether it refers only to its own `$defs`, and their names mean nothing else here."""
        own = schema.get("$defs", {})
        references = _REFERENCE.findall(json.dumps(schema, ensure_ascii=False))
        return (
            isinstance(own, dict)
            and not (references and "$id" in schema)
            and all(is_defined and name in own for is_defined, name in references)
            and all(
                json.dumps(self.definitions.get(name, one)) == json.dumps(one) for name, one in own.items()
            )
        )

    def _apart(self, schema: Schema) -> Schema:
        """With an `$id`, a schema is the root for the references in it."""
        own = schema.get("$id")
        if not isinstance(own, str) or not re.fullmatch(r"https?://[\w./-]+", own, re.A) or own in self._ids:
            own = f"https://ramify.invalid/{len(self._ids)}"
            schema = {key: value for key, value in schema.items() if key != "$schema"}  # old drafts differ
        self._ids.add(own)
        return holdable(schema | {"$id": own}) | {"$id": own}


def _field_of(schema: Schema, field: str) -> Schema:
    """The engine loses track of an `$id` when a reference leads inside it, so these are rewritten instead."""
    written = json.dumps({key: value for key, value in schema.items() if key != "$id"})
    whole = json.loads(re.sub(r'("\$ref": "#)(?=[/"])', r"\1/$defs/whole", written))
    return {"$ref": f"#/$defs/whole/properties/{field}", "$defs": {"whole": whole}}
