"""Writing a value as JSON and reading it back as its declared type."""

from typing import Any, Generic, TypeVar

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from ramify.errors import UsageError

T = TypeVar("T")

_LOSSLESS = ConfigDict(ser_json_inf_nan="constants", ser_json_bytes="base64", val_json_bytes="base64")
_MASKED = '"**********"'
"""How Pydantic writes a `SecretStr`."""
WHAT_VALUES_ARE = (
    "A value must be something that Pydantic can write as JSON, or a ramify.Artifact. "
    "Clients, connections and secrets belong in deps."
)


class Codec(Generic[T]):
    def __init__(self, declared: Any, subject: str) -> None:
        """`subject` names the value in errors, as in "the result of survey"."""
        self._subject = subject
        self._undeclared = declared in (Any, object, dict, list) or isinstance(declared, TypeVar)
        try:
            self._adapter: TypeAdapter[T] = _adapter_for(declared)
        except PydanticUserError as error:
            raise UsageError(
                f"{subject} is declared as {_name(declared)}, which cannot be journalled. {WHAT_VALUES_ARE}"
            ) from error
        self._declared = declared

    def coerce(self, value: object) -> T:
        """Convert a value from outside a run, such as text given for a path."""
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            raise self._mismatch(value, error) from None

    def round_trip(self, value: T) -> tuple[str, T]:
        """The value's JSON, and the value as read back from it: a first run sees what a replay will."""
        if self._declared in (int, str) and type(value) is self._declared and str(value).isascii():
            return to_json(value).decode(), value
        adapter = self._adapter
        try:
            written = adapter.serializer.to_json(value, by_alias=True, round_trip=True, warnings="error")
            text, copy = written.decode(), adapter.validator.validate_json(written)
        except (PydanticSerializationError, ValidationError) as error:
            raise self._mismatch(value, error) from None
        if _MASKED in text and "Secret" in repr(copy) and copy != value:
            raise UsageError(
                f"{self._subject} holds a secret, which the journal would lose. {WHAT_VALUES_ARE}"
            )
        if self._undeclared and "NaN" not in text and copy != value:
            raise UsageError(
                f"{self._subject} is a {type(value).__name__} that would not come back from JSON as it was. "
                "Declare its full type in the function's signature."
            )
        return text, copy

    def read(self, text: str) -> T:
        try:
            return self._adapter.validate_json(text)
        except ValidationError as error:
            raise UsageError(
                f"the journal's record of {self._subject} is not a valid {_name(self._declared)} "
                f"({first_problems(error)}). Restore the type, or start a new run."
            ) from None

    def read_edited(self, text: str) -> T:
        try:
            return self._adapter.validate_json(text)
        except ValidationError as error:
            raise UsageError(
                f"as edited, {self._subject} is not a valid {_name(self._declared)} "
                f"({first_problems(error)}). Fork again with one that is."
            ) from None

    def _mismatch(self, value: object, error: Exception) -> UsageError:
        detail = first_problems(error) if isinstance(error, ValidationError) else " ".join(str(error).split())
        if self._undeclared:
            return UsageError(f"{self._subject} cannot be journalled ({detail[:300]}). {WHAT_VALUES_ARE}")
        return UsageError(
            f"{self._subject} is declared as {_name(self._declared)}, but the {type(value).__name__} "
            f"given does not fit ({detail[:300]}). Correct the value or the annotation."
        )


def first_problems(error: ValidationError) -> str:
    problems = ((".".join(map(str, found["loc"])), found["msg"]) for found in error.errors()[:5])
    return "; ".join(f"{where}: {what}" if where else what for where, what in problems)


def _adapter_for(declared: Any) -> TypeAdapter[Any]:
    try:
        return TypeAdapter(declared, config=_LOSSLESS)
    except PydanticUserError as error:
        if error.code != "type-adapter-config-unused":  # a model has a configuration of its own
            raise
        return TypeAdapter(declared)


def _name(declared: Any) -> str:
    return declared.__name__ if isinstance(declared, type) else str(declared)
