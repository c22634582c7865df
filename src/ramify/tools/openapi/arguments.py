"""Checking a call's arguments against its operation's schema, and saying what to change."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators

from ramify.kernel.errors import Rejected
from ramify.tools.openapi.document import Operation
from ramify.tools.openapi.fields import listed

_MOST_PROBLEMS = 3
_MOST_UNROLLED = 100_000
_PATTERN_SECONDS = 0.25


def _pattern(validator: object, pattern: str, value: object, schema: object) -> Iterator[ValidationError]:
    """One that backtracks for too long, or would unroll to a vast size, is left to the server."""
    if math.prod(int(count) or 1 for count in regex.findall(r"\{([0-9]+)", pattern)) > _MOST_UNROLLED:
        return
    try:
        if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
            yield ValidationError(f"{value!r} does not match {pattern}")
    except (TimeoutError, regex.error):
        return


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def checked_arguments(operation: Operation, given: Mapping[str, Any]) -> dict[str, Any]:
    """A null counts as left out, unless the body may hold one there. What is required gets its default."""
    validator, inputs = _Validator(operation.full_schema()), operation.inputs

    def is_left_out(name: str) -> bool:
        if given[name] is not None or name not in inputs:
            return False
        in_body = inputs[name].place in ("field", "body")
        return not (in_body and validator.evolve(schema=inputs[name].schema).is_valid(None))

    arguments = {name: value for name, value in given.items() if not is_left_out(name)}
    errors = list(islice(validator.iter_errors(arguments), _MOST_PROBLEMS))
    if errors:
        raise Rejected(
            f"the arguments do not fit ({'; '.join(map(_problem, errors))}). "
            f"{operation.spec.name} takes: {', '.join(inputs) or 'no arguments'}."
        )
    defaults = {
        name: one.schema["default"]
        for name, one in inputs.items()
        if one.required and "default" in one.schema
    }
    return defaults | arguments


def _problem(error: ValidationError) -> str:
    if error.context:
        # An option whose type or tag differs is not the one that was meant.
        others = {inner.relative_schema_path[0] for inner in error.context if _is_other_kind(inner)}
        meant = [inner for inner in error.context if inner.relative_schema_path[0] not in others]
        firsts = {inner.relative_schema_path[0]: inner for inner in reversed(meant or error.context)}
        return ", or ".join(dict.fromkeys(map(_problem, [*firsts.values()][::-1][:_MOST_PROBLEMS])))[:600]
    value = repr(error.instance)
    message = error.message.replace(value, f"{value[:60]}…") if len(value) > 60 else error.message
    if error.validator in ("maxLength", "minLength", "maxItems", "minItems"):
        message += f" ({error.validator} is {error.validator_value})"
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {message:.400}" if place else f"{message:.400}"


def _is_other_kind(error: ValidationError) -> bool:
    is_tag = error.validator == "enum" and len(listed(error.validator_value)) == len(error.relative_path) == 1
    return is_tag or (error.validator == "type" and not error.relative_path)
